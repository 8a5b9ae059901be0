"""Detection over recorded files, where every frame counts and the order is kept."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from warmspot.detect.boxes import Boxes
from warmspot.detect.detector import Detector
from warmspot.detect.onnx_backend import OnnxBackend
from warmspot.detect.prepare import Prepared
from warmspot.errors import UserError
from warmspot.frame import Frame
from warmspot.video.source import read_files

log = logging.getLogger(__name__)
Found = TypeVar("Found")
_MAX_LANES = 8  # past this, one decoder cannot keep them fed


def detect_files(
    detector: Detector, files: Sequence[Path], black_hot: bool = False
) -> Generator[tuple[Frame, Boxes], None, None]:
    def find(frame: Frame, prepared: Prepared) -> tuple[Frame, Boxes]:
        boxes = detector.find(prepared)
        detector.check_polarity(prepared, boxes)
        return frame, boxes

    return over_cores(find, _prepared(detector, files, black_hot), detector)


def over_cores(
    find: Callable[[Frame, Prepared], Found],
    frames: Iterable[tuple[Frame, Prepared]],
    detector: Detector,
    most_cores: int = _MAX_LANES,
) -> Generator[Found, None, None]:
    """Each core takes a frame, as a network this small splits badly: give the detector one thread."""
    lanes = min(os.cpu_count() or 1, most_cores) if detector.backend_name == OnnxBackend.name else 1
    waiting: deque[Future[Found]] = deque()

    def finished(keep: int) -> Iterator[Found]:
        while len(waiting) > keep:
            yield waiting.popleft().result()

    with ThreadPoolExecutor(lanes) as pool:
        try:
            for frame, prepared in frames:
                waiting.append(pool.submit(find, frame, prepared))
                yield from finished(keep=2 * lanes)
        except UserError:
            yield from finished(keep=0)
            raise
        yield from finished(keep=0)


def _prepared(detector: Detector, files: Sequence[Path], black_hot: bool) -> Iterator[tuple[Frame, Prepared]]:
    for source, frames in groupby(read_files(list(files)), key=lambda frame: frame.source):
        preparer, warned = detector.preparer(black_hot), False  # each file may come from another camera
        for frame in frames:
            prepared = preparer.prepare(frame.picture)
            if prepared.not_thermal and not warned:
                log.warning("%s is not thermal, or its palette is unknown: record in white-hot", source)
                warned = True
            yield frame, prepared
