"""The detector's thread: it takes the newest frame, and replaces a back end that fails."""

import logging
import os
from collections.abc import Callable
from contextlib import closing

from warmspot.config import DetectorSettings
from warmspot.daemon.look import Look, look_at, open_detector
from warmspot.daemon.loop import POLL_S, Backoff, Loop, Newest
from warmspot.detect.backend import BackendError
from warmspot.detect.detector import Detector
from warmspot.errors import UserError
from warmspot.frame import Frame

log = logging.getLogger(__name__)

_HUNG_S = 1.5
# Every layer waits for its slowest thread, so none may share a core with the decoder or the search.
_CORES_FOR_THE_REST = 2
_MOST_THREADS = 4


class LiveDetector:
    def __init__(
        self,
        settings: DetectorSettings,
        frames: Newest[Frame],
        publish: Callable[[Look], None],
        on_look: Callable[[Look], None],
    ) -> None:
        self.backend_name = "none"
        threads = min(max(1, (os.cpu_count() or 1) - _CORES_FOR_THE_REST), _MOST_THREADS)
        self._settings = settings.model_copy(update={"threads": settings.threads or threads})
        self._frames = frames
        self._publish, self._on_look = publish, on_look
        self._fault: str | None = "the detector is starting: a new TensorRT engine takes minutes to build"
        self._backoff = Backoff()
        self.loop = Loop("detector", self._run)
        self.loop.start()

    def problem(self) -> str | None:
        hung = self.loop.silent_s > _HUNG_S
        return self._fault or (
            "the detector does not answer: it is hung, or the computer is overloaded" if hung else None
        )

    def close(self) -> None:
        self.loop.stop(_HUNG_S)

    def _run(self) -> None:
        worked = False
        while not self.loop.stopping.is_set():
            try:
                self.loop.rest()
                with closing(open_detector(self._settings)) as detector:
                    log.info("Detecting with %s", detector.backend_name)
                    self.backend_name, self._fault, worked = detector.backend_name, None, True
                    self._detect(detector)
            except BackendError as error:
                if not worked:
                    raise UserError(f"the detector cannot start: {error}") from error
                self._fault = f"{error}: restarting it"
                self.loop.stopping.wait(self._backoff.next_s())

    def _detect(self, detector: Detector) -> None:
        preparer = detector.preparer(self._settings.black_hot)
        while not self.loop.stopping.is_set():
            frame = self._frames.take(POLL_S)
            self.loop.beat()
            if frame:
                self._on_look(look_at(frame, preparer.prepare(frame.picture), detector, self._publish))
                self._backoff.reset()
