"""One frame through the detector, the same live and in a replay."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from warmspot.config import DetectorSettings
from warmspot.detect.detector import Detector
from warmspot.detect.prepare import Prepared
from warmspot.frame import Frame
from warmspot.records import Detection


@dataclass(frozen=True, slots=True)
class Look:
    frame: Frame
    prepared: Prepared
    boxes: NDArray[np.float32]
    looks_inverted: bool = False

    def detection(self) -> Detection:
        frame = self.frame
        boxes = [tuple(box) for box in self.boxes.astype(float).round(3).tolist()]
        source = frame.source.encode(errors="replace").decode()  # a file's name need not be UTF-8
        return Detection(source=source, frame=frame.index, boxes=boxes, arrival_s=frame.arrival_s)


def open_detector(settings: DetectorSettings) -> Detector:
    return Detector(settings.model, settings.backend, settings.min_score, settings.threads)


def look_at(
    frame: Frame, prepared: Prepared, detector: Detector, publish: Callable[[Look], None] = lambda look: None
) -> Look:
    """In a picture that is not thermal, bright things are not warm things, so it gets no boxes.

    `publish` has the boxes as soon as they are known.
    """
    # Looks wait in queues, where the source's own pictures could take hundreds of megabytes.
    frame = replace(frame, picture=prepared.grey)
    searchable = not (prepared.blank or prepared.not_thermal)
    look = Look(frame, prepared, detector.find(prepared) if searchable else np.empty((0, 5), np.float32))
    publish(look)
    if not searchable:
        return look
    detector.check_polarity(prepared, look.boxes)
    return replace(look, looks_inverted=detector.looks_inverted)
