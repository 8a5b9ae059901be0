"""What a replay reads: a camera's own files with their telemetry, or a flight that the daemon recorded."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

from warmspot.config import Config, with_options
from warmspot.daemon.recording import layout
from warmspot.daemon.recording.reader import RecordedRun, recorded_runs
from warmspot.errors import UserError
from warmspot.frame import Frame
from warmspot.geo.camera import Camera, load_camera
from warmspot.geo.photo_camera import camera_from_photo
from warmspot.pose import Pose
from warmspot.search.search import PoseLookup
from warmspot.telemetry.aim import missing_angles
from warmspot.telemetry.files import find_beside, read_log
from warmspot.telemetry.history import MAX_GAP_S, PoseHistory
from warmspot.telemetry.log import each_pose
from warmspot.telemetry.recording import open_recording
from warmspot.video.folders import is_picture
from warmspot.video.source import media_files, read_files

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """Frames and poses that share one timeline."""

    frames: Iterator[Frame]
    pose_at: PoseLookup
    camera: Camera | None
    stills: bool = False
    # For photos, each of which says what took it.
    camera_of: Callable[[Frame], Camera | None] | None = None


@dataclass(frozen=True)
class Plan:
    config: Config
    parts: list[Part]
    files: list[Path]
    simulated: bool


def plan_replay(source: Path, config: Config, telemetry: Path | None, video_start: str | None) -> Plan:
    """Raises for every fault that can be seen before the first frame."""
    camera = load_camera(config.camera) if config.camera else None
    if not any((run / layout.SETTINGS_NAME).exists() for run in layout.runs(source)):
        return _plan_files(source, config, camera, telemetry, video_start)
    if video_start is not None:
        raise UserError(f"{source} is a recorded flight, which knows its own times: leave out --video-start")
    return _plan_flight(source, config, camera, telemetry)


def _plan_files(
    source: Path, config: Config, camera: Camera | None, telemetry: Path | None, video_start: str | None
) -> Plan:
    files = media_files(source)
    with closing(read_files(files)) as trial:
        next(trial)  # a source that has no frame at all must not cost the last replay's result
    beside = (source if source.is_dir() else source.parent) / "camera.toml"
    camera = camera or (load_camera(beside) if beside.is_file() else None)
    config = config.for_camera(camera)
    if "aircraft" not in config.model_fields_set:  # this computer's own name is not that of what flew
        config = with_options(config, {"aircraft": "recording"})
    recording = open_recording(source, telemetry, config.pose, video_start)
    tagged = None if camera else next(filter(None, map(camera_from_photo, filter(is_picture, files))), None)
    if recording.has_poses and not (camera or tagged):
        raise UserError(f"nothing says which camera took {source}: give --camera, a preset or a camera file")

    def camera_of(frame: Frame) -> Camera | None:
        path = Path(frame.source)
        if not is_picture(path):  # a video has no tags, but shares a card with the photos
            return tagged.model_copy(update={"zoom": 1.0}) if tagged else None
        return camera_from_photo(path)

    frames = (recording.place(frame) for frame in read_files(files))
    part = Part(frames, recording.at, camera or tagged, bool(recording.stills), camera_of if tagged else None)
    logs = [telemetry] if telemetry else find_beside(filterfalse(is_picture, files)).values()
    return Plan(config, [part], [*files, *sorted(logs)], recording.origin == "simulated")


def _plan_flight(source: Path, config: Config, camera: Camera | None, telemetry: Path | None) -> Plan:
    runs = recorded_runs(source)
    if not runs:
        raise UserError(f"{source} holds no recorded video: `warmspot report` shows what the flight found")
    flown = with_options(Config(), _flown_settings(runs[-1]))
    config = with_options(flown, config.model_dump(exclude_unset=True))
    if config.pose != flown.pose and not telemetry:
        tlog = runs[-1].folder / layout.TLOG_NAME
        raise UserError(f"the recorded poses have their angles: to change them, add --telemetry {tlog}")
    config = config.for_camera(camera or runs[-1].settings.camera)
    given = read_log(telemetry, config.pose) if telemetry else None
    if given and (question := missing_angles(given)):
        raise question
    parts = [
        Part(
            run.frames(),
            _lookup(iter(each_pose(given.rows)) if given else run.poses()),
            camera or run.settings.camera,
        )
        for run in runs
    ]
    files = [index for run in runs for index in layout.indexes(run.folder)]
    return Plan(config, parts, [*files, *filter(None, [telemetry])], any(run.simulated for run in runs))


def _flown_settings(run: RecordedRun) -> dict[str, Any]:
    """The settings that shape the result. Never the links: a replay must not reach the ground by surprise."""
    flown = run.settings.config
    settings: dict[str, Any] = {
        key: flown[key] for key in ("aircraft", "simulated", "dem", "pose", "search") if key in flown
    }
    detector = {
        key: value for key, value in flown.get("detector", {}).items() if key not in ("backend", "threads")
    }
    for table, key in ((settings, "dem"), (detector, "model")):
        if table.get(key) and not Path(table[key]).exists():
            log.warning(
                "The flight used %s, which is not on this computer: --%s names a copy", table.pop(key), key
            )
    return settings | {"detector": detector}


def _lookup(poses: Iterator[Pose]) -> PoseLookup:
    """Reads only as far as it is asked, so memory does not grow with the flight."""
    history = PoseHistory()
    read_to_s = -float("inf")

    def pose_at(time_s: float) -> Pose | None:
        nonlocal read_to_s
        while read_to_s < time_s + MAX_GAP_S and (pose := next(poses, None)):
            history.add(pose)
            read_to_s = pose.time_s
        return history.at(time_s)

    return pose_at
