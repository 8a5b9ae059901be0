"""The search: frames, boxes and poses go in, and survivors and searched area come out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from warmspot.detect.prepare import Prepared
from warmspot.frame import Frame
from warmspot.geo import corrections
from warmspot.geo.camera import Camera
from warmspot.geo.grid import Array, Grid
from warmspot.geo.ground import Ground
from warmspot.geo.terrain import Terrain
from warmspot.geo.view import NO_GROUND, View, still_view
from warmspot.pose import Pose
from warmspot.records import Aircraft, Alarm, Coverage, Origin, Survivor, Verdict
from warmspot.search import surroundings, thumbnail
from warmspot.search.advice import Advice
from warmspot.search.coverage import SearchedArea
from warmspot.search.look import SPARSE_S, Look, Placed, on_sensor
from warmspot.search.recall import Recall
from warmspot.search.repeats import Repeats
from warmspot.search.reports import Reporter
from warmspot.search.sensors import Sensors
from warmspot.search.settings import SearchSettings
from warmspot.search.survivors import Survivors
from warmspot.search.tracker import Tracker

PoseLookup = Callable[[float], Pose | None]

# Frames closer than this share their noise and add next to nothing, unless they hold something new.
_LEAST_GAP_S = 0.19
# While a target is new, looks come twice as often, so that its alert is soon and rests on more frames.
_NEW_FOR_S, _NEW_GAP_S = 1.0, 0.09
_MOST_BOXES_A_SECOND = 1000
_COVERAGE_GAP_S = 0.45
_RATE_GAP_S = 0.3
_ZOOM_NOTICED_S = 3.5
_RETIMED_S = 600.0
_NO_POSE = "no pose for this picture: check the telemetry link, the GPS fix and the gimbal's messages"
_NO_CAMERA = "the camera is not known: name it with --camera"


@dataclass(frozen=True, slots=True)
class Step:
    survivors: list[Survivor] = field(default_factory=list)  # new revisions
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    coverage: list[Coverage] = field(default_factory=list)  # changed tiles
    alarms: dict[Alarm, str] = field(default_factory=dict)  # all that hold now
    searching: bool = False


class Search:
    """One flight. Call it from one thread."""

    def __init__(
        self,
        camera: Camera | None,
        *,
        flight: int,
        aircraft: str,
        origin: Origin,
        terrain: Terrain | None = None,
        settings: SearchSettings | None = None,
        min_score: float = 0.0,
        recall_by_size: Sequence[tuple[float, float]] = (),
        stills: bool = False,
    ) -> None:
        self.camera = camera
        self._terrain, self._stills, self._min_score = terrain, stills, min_score
        self._settings = settings or SearchSettings()
        self._recall = Recall(recall_by_size)
        self._tracker = Tracker(self._recall)
        self._reporter = Reporter(flight, aircraft, origin)
        self._survivors = Survivors(self._tracker, self._reporter, self._settings.alert_confidence)
        self._area = SearchedArea(flight, self._recall)
        self._advice = Advice(self._recall)
        self._sensors = Sensors(camera)
        self._repeats = Repeats()
        self._ground: Ground | None = None
        self._view: View | None = None
        self._faults: dict[Alarm, str] = {"no_video": "no picture has come yet"}

        # Our own time line only runs forward, even if a folder's pictures are out of order.
        self._time_s = 0.0
        self._frame_s: float | None = None
        self._look_s = self._covered_s = -math.inf
        self._look_boxes = 0
        self._gap_s = SPARSE_S if stills else _NEW_GAP_S

    @property
    def delay_s(self) -> float:
        """How long before a frame's own time its pose is looked up."""
        return 0.0 if self._stills else self._sensors.delay.delay_s

    def restore(self, survivors: Iterable[Survivor], coverage: Iterable[Coverage]) -> None:
        """Carry on a flight from its journal. Call it before the first step."""
        if tiles := list(coverage):
            self._lay_grid(tiles[0].origin_lat, tiles[0].origin_lon)
            self._area.restore(tiles)
        self._survivors.restore(survivors)

    def step(self, frame: Frame, prepared: Prepared, boxes: Array, pose_at: PoseLookup) -> Step:
        """`boxes` are (N, 5) x0, y0, x1, y1 and score, in the source's pixels."""
        if self._frame_s is not None:
            self._time_s += max(abs(frame.time_s - self._frame_s), SPARSE_S if self._stills else 1e-3)
        self._frame_s = frame.time_s
        pose = pose_at(frame.time_s - self.delay_s)
        if prepared.blank:
            self._idle({"no_video": "the picture is blank: check the camera and its cable"})
        elif prepared.not_thermal:
            self._idle({"not_thermal": "the picture is not thermal: set the display to thermal only"})
        elif self._repeats.is_repeat(prepared.grey, pose, self._time_s):
            if self._repeats.is_frozen(self._time_s):
                self._idle({"frozen_picture": "the picture is not changing: restart the camera"})
        elif self._is_due(len(boxes)):
            self._look(frame, prepared, boxes, pose, pose_at)
        return self._result(self._time_s)

    def set_verdict(self, survivor_id: str, verdict: Verdict | None) -> Step:
        self._survivors.set_verdict(survivor_id, verdict)
        return self._result(self._time_s)

    def finish(self) -> Step:
        self._survivors.close(self._time_s, after_s=0)
        return self._result(math.inf)

    def position(self) -> Aircraft | None:
        if (view := self._view) is None:
            return None
        corners = np.empty((0, 2)) if view.fault else view.outline(self._area.reach_m(view)).corners
        lat, lon = view.ground.grid.to_degrees(corners[:, 0], corners[:, 1])
        return Aircraft(
            lat=view.pose.lat,
            lon=view.pose.lon,
            height_m=view.pose.height_m,
            yaw_deg=view.pose.yaw_deg % 360,
            takeoff=view.ground.takeoff,
            footprint=list(zip(lat.tolist(), lon.tolist(), strict=True)),
        )

    def _is_due(self, boxes: int) -> bool:
        gap_s = self._time_s - self._look_s
        if gap_s < boxes / _MOST_BOXES_A_SECOND:
            return False
        if boxes > self._look_boxes:
            return True
        return gap_s >= (_NEW_GAP_S if self._time_s - self._tracker.newest_s < _NEW_FOR_S else _LEAST_GAP_S)

    def _idle(self, faults: dict[Alarm, str]) -> None:
        self._faults = faults
        self._survivors.close(self._time_s)

    def _look(
        self, frame: Frame, prepared: Prepared, boxes: Array, pose: Pose | None, pose_at: PoseLookup
    ) -> None:
        if math.isfinite(self._look_s):
            # One long gap is a dropout, not a slow camera.
            self._gap_s = min(self._time_s - self._look_s, max(3 * self._gap_s, 2.0))
        self._look_s, self._look_boxes = self._time_s, len(boxes)
        view = self._make_view(pose, pose_at)
        cause = view.fault if view else _NO_CAMERA if pose else _NO_POSE
        self._faults = {"no_pose": cause} if cause else {}
        usable = None if cause else view

        size = self.camera.lens.size if self.camera else np.array(prepared.grey.shape[1::-1], float)
        self._recall.detail = min(prepared.grey.shape[1] / size[0], 1.0)
        if len(boxes) or self._tracker.open or self._survivors.awaits_pose:
            boxes = on_sensor(boxes[boxes[:, 4] >= self._min_score], prepared.area, size)
            self._track(frame, prepared.grey, boxes, size, view, cause)
        if usable and self._time_s - self._covered_s >= _COVERAGE_GAP_S:
            self._covered_s = self._time_s
            outline, self._sensors.level_m = usable.outline(self._area.reach_m(usable))
            self._advice.update(usable, outline, self._time_s, self._gap_s)
            self._area.add(usable, outline, self._time_s, self._advice.credit)
        if not self._stills and self._repeats.small is not None:
            self._learn(self._repeats.small, size, usable)

    def _track(
        self, frame: Frame, grey: Array, boxes: Array, size: Array, view: View | None, cause: str | None
    ) -> None:
        utc_s = frame.time_s if frame.utc_s is None else frame.utc_s
        pixels = (boxes[:, :2] + boxes[:, 2:4]) / 2
        clear = self._survivors.overlays.clear_of(pixels, self._time_s)
        boxes, pixels = boxes[clear], pixels[clear]
        placed = None
        if view and not cause:
            budget = self._sensors.budget(view, self._stills)
            self._survivors.place_restored(view.ground, budget, self._time_s, utc_s)
            clue = partial(self._sensors.slip.clue, budget, view.pose.time_s)
            placed = Placed(view, budget, view.locate(pixels, budget), clue)
        look = Look(
            time_s=self._time_s,
            utc_s=utc_s,
            gap_s=self._gap_s,
            picture_gap_s=min(self._repeats.gap_s, self._gap_s),
            picture_size=size,
            pixels=pixels,
            lengths_px=(boxes[:, 2:4] - boxes[:, :2]).max(axis=1),
            scores=boxes[:, 4],
            flow_px_s=self._sensors.flow_px_s,
            placed=placed,
            no_position_cause=cause or NO_GROUND,
            parked=view is not None and view.parked,
        )
        seen = self._survivors.see(look)
        thumbnail.keep_best(seen, grey, boxes, size)
        if placed:
            surroundings.keep_best(seen, grey, pixels, placed)
        self._survivors.judge(seen, look)

    def _make_view(self, pose: Pose | None, pose_at: PoseLookup) -> View | None:
        if pose is None or self.camera is None:
            return None
        if self._settings.takeoff:
            pose = replace(pose, takeoff=self._settings.takeoff)
        ground = self._ground or self._lay_grid(pose.lat, pose.lon)
        camera = self._sensors.zoomed(self.camera, pose.zoom)
        if self._stills:
            self._view = still_view(camera, pose, ground, self._view.pose if self._view else None)
        else:
            self._view = View(camera, pose, ground, pose_at(pose.time_s - _RATE_GAP_S))
        return self._view

    def _lay_grid(self, lat: float, lon: float) -> Ground:
        self._ground = self._reporter.ground = Ground(Grid(lat, lon), self._terrain)
        return self._ground

    def _learn(self, small: Array, size: Array, view: View | None) -> None:
        learnt = self._sensors.watch(self._time_s, small, size, view)
        if learnt.delay_change_s is not None:
            sigma_s = self._sensors.delay.sigma_s
            retime = partial(corrections.retime, change_s=learnt.delay_change_s, sigma_s=sigma_s)
            self._survivors.revise(retime, since_s=self._time_s - _RETIMED_S)
        if learnt.zoom_changed and view:
            # The last few seconds were placed with the wrong scale, by up to a quarter of the picture.
            by_m = view.clearance_m / max(-view.axes[2, 2], 0.3) * size[0] / view.lens.focal_px / 8
            self._survivors.revise(
                partial(corrections.widened, by_m=by_m), since_s=self._time_s - _ZOOM_NOTICED_S
            )

    def _result(self, time_s: float) -> Step:
        alarms = self._faults.copy() if self._faults else self._advice.alarms.copy()
        if warning := self._sensors.zoom.warning:
            alarms["zoom_mismatch"] = warning
        coverage = self._area.take(self._ground.grid, time_s) if self._ground else []
        return Step(*self._reporter.take(), coverage, alarms, searching=not self._faults)
