"""One flight's search, and where its results go. A live flight and a replay share all of this."""

import logging
import threading
import time
from collections import deque
from pathlib import Path

from warmspot.config import Config
from warmspot.daemon.look import Look
from warmspot.detect.model import SHIPPED_MODEL, ModelInfo
from warmspot.geo.camera import Camera
from warmspot.geo.terrain import Terrain
from warmspot.geojson import survivor_feature, write_geojson
from warmspot.journal import Journal
from warmspot.link.links import Links
from warmspot.records import Aircraft, Alarm, Origin, Survivor
from warmspot.search.search import PoseLookup, Search, Step

log = logging.getLogger(__name__)

SURVIVORS_NAME = "survivors.geojson"
_RATE_WINDOW_S = 3.0
_INVERTED: dict[Alarm, str] = {
    "looks_inverted": "people show only in the negative: make --black-hot agree with the camera's palette"
}


class Flight:
    """One thread searches. Another may ask how it is going, and never waits for the disk."""

    def __init__(
        self,
        config: Config,
        folder: Path,
        journal: Journal,
        links: Links,
        terrain: Terrain | None,
        origin: Origin,
    ) -> None:
        self.folder, self.journal, self.links = folder, journal, links
        self.aircraft = config.aircraft
        self.origin = origin
        # Whether the last frame was searched, and its alarms.
        self.state: tuple[bool, dict[Alarm, str]] = (False, {"no_video": "waiting for the first picture"})
        self._config = config
        self._terrain = terrain
        self._model = ModelInfo.read(config.detector.model or SHIPPED_MODEL)
        self._search: Search | None = None
        self._lock = threading.Lock()
        self._looked_s: deque[float] = deque(maxlen=300)
        self._announced = {survivor.id for survivor in journal.survivors() if survivor.status == "confirmed"}

    def begin(self, camera: Camera | None, stills: bool = False) -> Search:
        """Start on a new timeline, knowing all that the journal knows."""
        self.finish()
        search = Search(
            camera,
            flight=self.journal.flight,
            aircraft=self.aircraft,
            origin=self.origin,
            terrain=self._terrain,
            settings=self._config.search,
            min_score=self._config.detector.min_score or self._model.min_score,
            recall_by_size=self._model.recall_by_size,
            stills=stills,
        )
        search.restore(self.journal.survivors(), self.journal.coverage())
        self._search = search
        return search

    def publish(self, look: Look) -> None:
        self.links.detection(look.detection())

    def search(self, look: Look, pose_at: PoseLookup) -> None:
        assert self._search
        with self._lock:
            step = self._search.step(look.frame, look.prepared, look.boxes, pose_at)
            self._looked_s.append(time.monotonic())
        self.state = (step.searching, step.alarms | _INVERTED if look.looks_inverted else step.alarms)
        self._record(step)

    def apply_verdicts(self) -> None:
        assert self._search
        for survivor_id, verdict in self.journal.take_verdicts().items():
            with self._lock:
                step = self._search.set_verdict(survivor_id, verdict)
            self._record(step)

    def finish(self) -> None:
        """Record what the search was holding back."""
        if self._search:
            with self._lock:
                step = self._search.finish()
            self._record(step)

    def position(self) -> Aircraft | None:
        with self._lock:
            return self._search.position() if self._search else None

    def frames_per_s(self) -> float:
        now_s = time.monotonic()
        with self._lock:
            recent = [each for each in self._looked_s if now_s - each < _RATE_WINDOW_S]
        return (len(recent) - 1) / max(now_s - recent[0], 1e-3) if recent else 0.0

    def write_survivors(self) -> list[Survivor]:
        """A merged record is left out: the one that it joined stands for the same person."""
        survivors = [each for each in self.journal.survivors(every_flight=True) if each.status != "merged"]
        write_geojson(self.folder / SURVIVORS_NAME, map(survivor_feature, survivors))
        return survivors

    def _record(self, step: Step) -> None:
        if not (step.survivors or step.thumbnails or step.coverage):
            return
        # A simulated autopilot shows itself only after the search has begun.
        survivors = [each.model_copy(update={"origin": self.origin}) for each in step.survivors]
        self.links.record(survivors, step.thumbnails, step.coverage)
        for survivor in survivors:
            if survivor.status == "confirmed" and survivor.id not in self._announced:
                self._announced.add(survivor.id)
                log.info("Survivor %s %s (%s)", survivor.id, describe_place(survivor), survivor.origin)


def describe_place(survivor: Survivor) -> str:
    if survivor.lat is None:
        return "with no position"
    return f"at {survivor.lat:.5f},{survivor.lon:.5f} within {survivor.radius_m:.0f} m"
