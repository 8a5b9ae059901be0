"""The pipeline over a recording. No frame is skipped, and the same input gives the same result."""

import hashlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.text import Text

from warmspot.config import Config
from warmspot.daemon.flight import SURVIVORS_NAME, Flight, describe_place
from warmspot.daemon.folders import claim
from warmspot.daemon.health import HealthReporter
from warmspot.daemon.look import Look, look_at, open_detector
from warmspot.daemon.loop import POLL_S
from warmspot.daemon.recording.layout import runs
from warmspot.daemon.replay_sources import Part, Plan, plan_replay
from warmspot.detect.backend import BackendError
from warmspot.detect.batch import over_cores
from warmspot.detect.detector import Detector
from warmspot.detect.model import SHIPPED_MODEL
from warmspot.detect.prepare import Prepared
from warmspot.errors import UserError
from warmspot.frame import Frame
from warmspot.geo.terrain import Terrain
from warmspot.journal import JOURNAL_NAME, Journal
from warmspot.link.links import Links
from warmspot.records import Alarm, Origin, Survivor
from warmspot.video.prefetch import prefetch

log = logging.getLogger(__name__)

_LONGEST_PAUSE_S = 3.0  # in real time, between two photos or two videos
_PROGRESS_EVERY = 25
_MOST_CORES = 4  # each holds the network's tensors, and eight would pass 300 MB
_ENDED: dict[Alarm, str] = {"no_video": "the replay has ended"}


def replay_flight(
    source: Path,
    config: Config,
    telemetry: Path | None = None,
    *,
    video_start: str | None = None,
    linger_s: float = 0.0,
    realtime: bool = False,
    stop: threading.Event | None = None,
) -> list[Survivor]:
    """Writes the journal and survivors.geojson in `config.out`, even when a fault then ends it."""
    if config.out is None:
        raise UserError("there is nowhere to write the results: give --out")
    folder = config.out
    plan = plan_replay(source, config, telemetry, video_start)
    config = plan.config
    terrain = Terrain(config.dem) if config.dem else None
    try:
        with ExitStack() as stack:
            one_thread = config.detector.model_copy(update={"threads": 1})  # each core takes a frame
            detector = stack.enter_context(closing(open_detector(one_thread)))
            stack.enter_context(claim(folder))
            _clear_earlier_replay(folder)
            journal = stack.enter_context(closing(Journal(folder, _flight_id(plan, video_start))))
            links = stack.enter_context(Links(journal, config.link_settings(), wait_for_device=False))
            origin: Origin = "simulated" if config.simulated or plan.simulated else "replay"
            flight = Flight(config, folder, journal, links, terrain, origin)
            return _Replay(flight, detector, config, realtime, stop or threading.Event()).run(
                plan.parts, linger_s
            )
    except BackendError as error:
        raise UserError(f"the detector failed: {error}. Try again, or with --backend onnxruntime") from error


def _clear_earlier_replay(folder: Path) -> None:
    """A replay can be made again. A live flight cannot."""
    if not (folder / JOURNAL_NAME).exists():
        return
    with closing(Journal.read(folder)) as earlier:
        was_live = any(each.origin == "live" for each in earlier.survivors(every_flight=True))
    if was_live or runs(folder):
        raise UserError(f"{folder} holds a flight, which a replay must not overwrite: give another --out")
    for path in folder.glob(f"{JOURNAL_NAME}*"):
        path.unlink()


def _flight_id(plan: Plan, video_start: str | None) -> int:
    """The same for the same input, so that a ground station does not show its people twice.

    It must differ for any other, or the station would keep the old positions as revisions that it has.
    """
    settings = plan.config.model_dump_json(include={"dem", "detector", "pose", "search"})
    cameras = [part.camera for part in plan.parts]
    digest = hashlib.sha256(f"{version('warmspot')} {settings} {cameras} {video_start}".encode())
    for path in (*plan.files, plan.config.detector.model or SHIPPED_MODEL):
        digest.update(_fingerprint(path))
    return 100_000_000 + int.from_bytes(digest.digest()) % 900_000_000


def _fingerprint(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".csv":  # a cell that was corrected by hand can be anywhere
                return hashlib.file_digest(file, "sha256").digest()
            size = file.seek(0, 2)
            file.seek(size // 2)
            return str(size).encode() + file.read(4096)
    except OSError:
        return b""  # reported when its turn comes


class _Replay:
    def __init__(
        self, flight: Flight, detector: Detector, config: Config, realtime: bool, stop: threading.Event
    ) -> None:
        self._flight, self._detector, self._config = flight, detector, config
        self._realtime, self._stop = realtime, stop
        self._health = HealthReporter(flight)
        self._frames = 0
        self._alarms: Counter[Alarm] = Counter()
        self._causes: dict[Alarm, str] = {}

    def run(self, parts: list[Part], linger_s: float) -> list[Survivor]:
        fault = None
        try:
            for part in parts:
                self._play(part)
        except UserError as error:
            fault = error
        finally:
            self._flight.finish()
            survivors = self._flight.write_survivors()
        if self._frames:
            survivors = self._linger(linger_s) or survivors
        if fault:
            kept = f". What was found is in {self._flight.folder / SURVIVORS_NAME}" if self._frames else ""
            raise UserError(f"{fault}{kept}")
        self._summarise(survivors)
        return survivors

    def _play(self, part: Part) -> None:
        """Decoding, preparing, detection and the search overlap."""
        search = self._flight.begin(part.camera, part.stills)
        with (
            closing(prefetch(self._detect(part))) as looks,
            Console(stderr=True).status("Searching") as status,
        ):
            for look in self._paced(looks) if self._realtime else looks:
                if self._stop.is_set():
                    raise UserError(f"stopped after {self._frames} frames: run it again to search them all")
                if part.camera_of:
                    search.camera = part.camera_of(look.frame)
                self._flight.publish(look)
                self._flight.apply_verdicts()
                self._flight.search(look, part.pose_at)
                self._count()
                self._health.report(self._detector.backend_name, {}, position=self._flight.position)
                if self._frames % _PROGRESS_EVERY == 1:
                    status.update(Text(f"{self._frames} frames, now in {Path(look.frame.source).name}"))

    def _detect(self, part: Part) -> Iterator[Look]:
        look = partial(look_at, detector=self._detector)
        with closing(self._prepare(part)) as frames:
            yield from over_cores(look, frames, self._detector, self._config.detector.threads or _MOST_CORES)

    def _prepare(self, part: Part) -> Generator[tuple[Frame, Prepared], None, None]:
        black_hot = self._config.detector.black_hot
        preparer = self._detector.preparer(black_hot)
        with closing(prefetch(part.frames, depth=2)) as frames:
            for frame in frames:
                # What a preparer learns of one file's bars and palette says nothing about the next file's.
                if frame.index == 0 or part.stills:
                    preparer = self._detector.preparer(black_hot)
                yield frame, preparer.prepare(frame.picture)

    def _paced(self, looks: Iterator[Look]) -> Iterator[Look]:
        due_s, time_s = time.monotonic(), None
        for look in looks:
            due_s += 0 if time_s is None else min(look.frame.time_s - time_s, _LONGEST_PAUSE_S)
            time_s = look.frame.time_s
            self._stop.wait(due_s - time.monotonic())
            yield look

    def _count(self) -> None:
        _, alarms = self._flight.state
        self._frames += 1
        self._alarms.update(alarms.keys())
        self._causes |= alarms

    def _linger(self, linger_s: float) -> list[Survivor] | None:
        """Waits for the ground to acknowledge. Its verdicts may change the survivors meanwhile."""
        settings = self._config.link_settings()
        if not (settings.mavlink or settings.zmq):
            return None
        deadline_s = time.monotonic() + linger_s
        while True:
            self._health.report(self._detector.backend_name, _ENDED)
            self._flight.apply_verdicts()
            if self._flight.links.settled or time.monotonic() >= deadline_s or self._stop.wait(POLL_S):
                break
        if unacknowledged := self._flight.links.unacknowledged:
            log.warning("No ground station acknowledged %d of the survivors", unacknowledged)
        return self._flight.write_survivors()

    def _summarise(self, survivors: list[Survivor]) -> None:
        for alarm, count in self._alarms.most_common():
            log.warning("In %d of %d frames, %s", count, self._frames, self._causes[alarm])
        if self._flight.journal.fault:
            log.error("%s", self._flight.journal.fault)
        confirmed = [each for each in survivors if each.status == "confirmed"]
        for survivor in confirmed:
            if survivor.lat is not None:  # later sightings have moved it since it was announced
                log.info("Final position: %s %s", survivor.id, describe_place(survivor))
        log.info(
            "%d confirmed and %d for review (%s), from %d frames on %s: %s",
            len(confirmed),
            len(survivors) - len(confirmed),
            self._flight.origin,
            self._frames,
            self._detector.backend_name,
            self._flight.folder / SURVIVORS_NAME,
        )
