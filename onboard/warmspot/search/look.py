"""One frame's boxes, as the tracker sees them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from warmspot.geo.budget import Budget
from warmspot.geo.corrections import Clue
from warmspot.geo.grid import Array
from warmspot.geo.view import Fixes, View
from warmspot.search.picture_track import as_complex

SPARSE_S = 0.9
MOST_BOXES = 500
_SAME_PERSON_OVERLAP = 0.7
# The longest side of a box, from someone standing seen from above to someone lying with arms out.
_SHORTEST_M, _LONGEST_M = 0.3, 2.5
_BLUR_PX = 4.0
_GUESSED_GROUND_M = 10.0  # one sigma; without a terrain model, ground over 160 m from take-off


@dataclass(frozen=True, slots=True)
class Placed:
    view: View
    budget: Budget
    fixes: Fixes
    clue: Callable[[], Clue | None]  # worked out only when a new target needs it


@dataclass(frozen=True, slots=True)
class Look:
    time_s: float
    utc_s: float
    gap_s: float  # since the look before
    picture_gap_s: float  # since the picture before, which may have been passed over
    picture_size: Array  # width and height of the sensor
    pixels: Array  # (N, 2) box centres, in the sensor's pixels
    lengths_px: Array  # (N,) longest sides
    scores: Array  # (N,)
    flow_px_s: Array | None  # how the middle of the picture is seen to move
    placed: Placed | None
    no_position_cause: str
    parked: bool

    @property
    def sparse(self) -> bool:
        """Whether pictures are so far apart that a spot may be in only one or two."""
        return self.gap_s >= SPARSE_S - 1e-6  # quick stills are spaced by just that, less rounding

    @property
    def found(self) -> Array:
        """Which boxes have a place on the ground."""
        return self.placed.fixes.found if self.placed else np.zeros(len(self.scores), bool)

    def slide(self) -> tuple[Array, Array]:
        """How fast the ground goes by under each box, in pixels; and a pixel's width (NaN if unknown)."""
        seen_px_s = np.full(len(self.scores), 0j if self.flow_px_s is None else complex(*self.flow_px_s))
        if self.placed is None:
            return seen_px_s, np.full(len(self.scores), np.nan)
        fixes = self.placed.fixes
        told_px_s = as_complex(fixes.slide_m_s / fixes.pixel_m[:, None])
        return np.where(fixes.found, told_px_s, seen_px_s), fixes.pixel_m

    def size_fit(self) -> Array:
        """1 where a box's size in metres suits a person, or is unknown; less, the less it does."""
        if self.placed is None:
            return np.ones(len(self.scores))
        view, fixes = self.placed.view, self.placed.fixes
        doubt = 2 * fixes.ground_sigma_m / view.clearance_m
        least_m = (self.lengths_px - _BLUR_PX).clip(1) * fixes.pixel_m * np.maximum(1 - doubt, 0.01)
        most_m = self.lengths_px * fixes.pixel_m * (1 + doubt)
        fit = np.fmin(np.minimum(_LONGEST_M / least_m, most_m / _SHORTEST_M), 1) ** 2
        # Up a mountainside or out over a valley, the range may be several times what it is taken for.
        return np.where(fixes.ground_sigma_m < _GUESSED_GROUND_M, fit, 1.0)


def on_sensor(boxes: Array, area: tuple[int, int, int, int], picture_size: Array) -> Array:
    """From the source's pixels to the sensor's: the live area, without bars, is stretched to fit."""
    x0, y0, x1, y1 = area
    across, down = picture_size[0] / (x1 - x0), picture_size[1] / (y1 - y0)
    return np.asarray((_without_doubles(boxes) - (x0, y0, x0, y0, 0)) * (across, down, across, down, 1))


def _without_doubles(boxes: Array) -> Array:
    """Less any box that mostly shares its area with a better one, as a head's does with its body's."""
    if len(boxes) < 2:
        return boxes
    boxes = boxes[np.argsort(-boxes[:, 4], kind="stable")[:MOST_BOXES]]
    x0, y0, x1, y1 = boxes[:, :4].T
    across = np.minimum.outer(x1, x1) - np.maximum.outer(x0, x0)
    down = np.minimum.outer(y1, y1) - np.maximum.outer(y0, y0)
    areas = (x1 - x0) * (y1 - y0)
    doubles = (across > 0) & (across * down > _SAME_PERSON_OVERLAP * np.minimum.outer(areas, areas))
    kept: Array = boxes[~np.tril(doubles, -1).any(axis=1)]
    return kept
