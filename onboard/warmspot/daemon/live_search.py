"""The search's thread: it waits for each frame's pose, so that the detector never has to."""

import time
from contextlib import suppress
from queue import Empty, Queue

from warmspot.daemon.flight import Flight
from warmspot.daemon.look import Look
from warmspot.daemon.loop import POLL_S, Loop
from warmspot.geo.camera import Camera
from warmspot.telemetry.history import MAX_GAP_S, PoseHistory

_MAX_WAITING = 80  # MAX_GAP_S of frames, at thirty a second
_POSE_POLL_S = 0.02
_HELD_UP_S = 1.5


class LiveSearch:
    def __init__(self, flight: Flight, camera: Camera | None, history: PoseHistory) -> None:
        self.frame_s: float | None = None  # when the last frame that was searched was taken
        self._flight = flight
        self._history = history
        self._search = flight.begin(camera)
        self._looks: Queue[Look] = Queue(_MAX_WAITING)
        self.loop = Loop("search", self._run)
        self.loop.start()

    def put(self, look: Look) -> None:
        self._looks.put(look)

    def problem(self) -> str | None:
        return "the search is held up: check the disk" if self.loop.silent_s > _HELD_UP_S else None

    def close(self) -> None:
        """Searches the frames that are waiting first."""
        self.loop.stop()

    def _run(self) -> None:
        while not (self.loop.stopping.is_set() and self._looks.empty()):
            self.loop.beat()
            self._flight.apply_verdicts()
            with suppress(Empty):
                look = self._looks.get(timeout=POLL_S)
                while self._pose_is_coming(look) and not self.loop.stopping.wait(_POSE_POLL_S):
                    self.loop.beat()
                self._flight.search(look, self._history.at)
                self.frame_s = look.frame.time_s
        self._flight.finish()

    def _pose_is_coming(self, look: Look) -> bool:
        newest = self._history.newest()
        if newest is None or newest.time_s >= look.frame.time_s - self._search.delay_s:
            return False
        return time.monotonic() - newest.time_s < MAX_GAP_S
