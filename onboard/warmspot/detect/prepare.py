"""Any thermal picture as the network sees it. Training and the daemon share this step."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from warmspot.detect.boxes import Boxes, centres, contains
from warmspot.detect.live_area import Area, live_area
from warmspot.detect.palettes import Decolouriser
from warmspot.frame import Picture

NETWORK_SIZE_PX = (640, 512)
MIN_SPREAD = 12.0  # in grey levels; below it, normalising would only magnify noise
MAX_STRETCH = 1.15  # non-square pixels, as from an analogue capture; a wider picture keeps its shape
MAX_ENLARGEMENT = 2.2  # a 336x256 sensor fills the network; anything smaller is a crop, kept as it is
_SMALL_SENSOR_PX = (256, 192)  # smaller, but too common a sensor to be taken for a crop
_BLANK_SPREAD = 2.0
_BLANK_RANGE = 24
_TAIL_RANGES = 3


@dataclass(frozen=True, slots=True)
class Prepared:
    grey: NDArray[np.uint8]  # the live area, white-hot, at the network's scale; BGR for a colour network
    area: Area  # x0, y0, x1, y1 of the live area in the source
    mean: float
    spread: float
    blank: bool = False
    not_thermal: bool = False

    def tensor(self, shape: tuple[int, int, int, int]) -> NDArray[np.float32]:
        """The network's input: normalised, and padded on the right and below."""
        if self.grey.shape[0] > shape[2] or self.grey.shape[1] > shape[3]:
            raise ValueError("the picture was prepared for a larger network: use Detector.preparer")
        padding = (0, shape[2] - self.grey.shape[0], 0, shape[3] - self.grey.shape[1])
        padded = cv2.copyMakeBorder(self.grey, *padding, cv2.BORDER_REFLECT) if any(padding) else self.grey
        planes = np.atleast_3d(normalise(padded, self.mean, self.spread)).transpose(2, 0, 1)
        return np.ascontiguousarray(planes[None])

    def to_source(self, boxes: Boxes) -> Boxes:
        """Boxes in the source's pixels, cut to the live area, less those centred on the padding."""
        height, width = self.grey.shape[:2]
        moved: Boxes = boxes[contains(np.array([[-2, -2, width + 2, height + 2]]), centres(boxes))[0]]
        moved[:, :4] = moved[:, :4].clip(0, [width, height] * 2) / self._scale() + self.area[:2] * 2
        return moved

    def from_source(self, boxes: Boxes) -> Boxes:
        """The corners of a source picture's boxes, in the prepared picture."""
        return np.asarray((boxes[:, :4] - self.area[:2] * 2) * self._scale(), np.float32)

    def _scale(self) -> list[float]:
        x0, y0, x1, y1 = self.area
        return [self.grey.shape[1] / (x1 - x0), self.grey.shape[0] / (y1 - y0)] * 2


def normalise(picture: Picture, mean: float, spread: float) -> NDArray[np.float32]:
    gain = 1 / max(spread, MIN_SPREAD)
    scaled = picture.astype(np.float32)
    scaled -= mean
    scaled *= gain
    return scaled


def statistics(picture: Picture) -> tuple[float, float]:
    """Mean and standard deviation."""
    means, deviations = cv2.meanStdDev(picture[::2])
    return float(means.mean()), float(deviations.mean())


class Preparer:
    """Prepares the pictures of one stream."""

    def __init__(
        self, black_hot: bool = False, size_px: tuple[int, int] = NETWORK_SIZE_PX, channels: int = 1
    ) -> None:
        self._black_hot = black_hot
        self._size_px = size_px
        self._channels = channels
        self._decolouriser = Decolouriser()
        self._area: Area | None = None
        self._shape: tuple[int, ...] = ()

    def prepare(self, picture: Picture) -> Prepared:
        area = live_area(picture, self._area if picture.shape[:2] == self._shape else None)
        self._area, self._shape = area, picture.shape[:2]
        live, thermal = picture[area[1] : area[3], area[0] : area[2]], True
        if live.dtype != np.uint8:
            live = _to_8_bits(live)
        if live.ndim == 3 and self._channels == 1:
            live, thermal = self._decolouriser.intensity(live)
        elif live.ndim == 2 and self._channels == 3:
            live = cv2.cvtColor(live, cv2.COLOR_GRAY2BGR)
        grey = np.ascontiguousarray(_fit(live, self._size_px))
        if self._black_hot:
            grey = 255 - grey
        mean, spread = statistics(grey)
        return Prepared(grey, area, mean, spread, blank=_is_blank(grey, spread), not_thermal=not thermal)


def _is_blank(grey: Picture, spread: float) -> bool:
    """Calm water or snow can be as flat as a lost signal, but for the one person in it."""
    return spread < _BLANK_SPREAD and int(np.ptp(grey)) < _BLANK_RANGE


def _to_8_bits(counts: Picture) -> Picture:
    """Stretches the ground's own range, so that a fire or a dead pixel does not flatten it."""
    low, high = np.percentile(counts[::8, ::8], [10, 90])
    reach = _TAIL_RANGES * max(high - low, 8)
    low, high = max(low - reach, float(counts.min())), min(high + reach, float(counts.max()))
    gain = 255 / max(high - low, 1)
    return cv2.addWeighted(counts, gain, counts, 0, -low * gain, dtype=cv2.CV_8U)


def _fit(picture: Picture, size_px: tuple[int, int]) -> Picture:
    height, width = picture.shape[:2]
    low, high = sorted((size_px[0] / width, size_px[1] / height))
    is_crop = low > MAX_ENLARGEMENT and (width, height) != _SMALL_SENSOR_PX
    if is_crop or (width, height) == size_px:
        return picture
    if high / low > MAX_STRETCH:
        size_px = (max(1, round(width * low)), max(1, round(height * low)))
    # Area averaging is slow at fractional ratios, and linear sampling aliases only past a half.
    method = cv2.INTER_CUBIC if low > 1 else cv2.INTER_LINEAR if low > 0.5 else cv2.INTER_AREA
    return cv2.resize(picture, size_px, interpolation=method)
