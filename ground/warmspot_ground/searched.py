"""The searched area of every flight, drawn as one picture with its gaps."""

import io
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from warmspot.geo.grid import Grid
from warmspot.records import TILE_CELLS, Coverage, Origin
from warmspot_ground.view import View

SEARCHED_PERCENT = 50
# Ground under that figure is a gap where searched ground lies within this distance on both sides.
GAP_REACH_M = 30.0
RAGGED_EDGE_M = 6.0  # the steps between cells along the outer edge are no gaps
FINEST_PIXEL_M = 1.0
MOST_PIXELS = 900

SEARCHED_RGB, GAP_RGBA = (70, 140, 210), (235, 60, 200, 150)
GAP = 101
# The page reads the figure back from the opacity.
PALETTE = [*((*SEARCHED_RGB, percent) for percent in range(GAP)), GAP_RGBA]


@dataclass
class SearchedArea:
    """One flight's tiles, by east and north index."""

    origin: tuple[float, float]
    cell_m: float
    tiles: dict[tuple[int, int], bytes] = field(default_factory=dict)

    def corners(self) -> list[tuple[float, float]]:
        """Latitude and longitude of the south-west and north-east corners."""
        indices = np.array(list(self.tiles))
        grid, tile_m = Grid(*self.origin), self.cell_m * TILE_CELLS
        ends = (indices.min(axis=0) * tile_m, (indices.max(axis=0) + 1) * tile_m)
        return [(float(lat), float(lon)) for lat, lon in (grid.to_degrees(*end) for end in ends)]

    def paint(self, percent: NDArray[np.uint8], view: View) -> None:
        """Raise each pixel to this flight's figure. Flights do not add up: what hid a person from one
        hides them from the next."""
        height, width = percent.shape
        x, y = view.to_fractions(*np.transpose(self.corners()))
        slack = 0.05 * max(np.ptp(x), np.ptp(y))  # the flight's grid turns a little against the map's
        left, right = np.clip(
            [(x.min() - slack) * width - 1, (x.max() + slack) * width + 2], 0, width
        ).astype(int)
        top, bottom = np.clip(
            [(y.min() - slack) * height - 1, (y.max() + slack) * height + 2], 0, height
        ).astype(int)
        if left == right or top == bottom:
            return
        # Projecting every pixel is slow, and between the points of a lattice the projection is straight.
        lattice = np.meshgrid(np.linspace(left, right, 9) / width, np.linspace(top, bottom, 9) / height)
        metres = Grid(*self.origin).to_metres(*view.to_degrees(*lattice))
        across, down = _blend(right - left, 9), _blend(bottom - top, 9)
        east, north = (np.floor(down @ axis @ across.T / self.cell_m).astype(np.int64) for axis in metres)
        window = percent[top:bottom, left:right]
        np.maximum(window, self._look_up(east, north), out=window)

    def _look_up(self, east: NDArray[np.int64], north: NDArray[np.int64]) -> NDArray[np.uint8]:
        tiles = sorted(self.tiles.copy().items())
        keys = np.array([(tile_east << 32) + tile_north for (tile_east, tile_north), _ in tiles])
        cells = np.frombuffer(b"".join(cells for _, cells in tiles), np.uint8).reshape(
            -1, TILE_CELLS, TILE_CELLS
        )
        wanted = (east // TILE_CELLS << 32) + north // TILE_CELLS
        index = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(
            keys[index] == wanted, cells[index, north % TILE_CELLS, east % TILE_CELLS], np.uint8(0)
        )


class Searched:
    """Every flight's tiles. One thread may add while others draw."""

    def __init__(self) -> None:
        self.version = 0
        self._areas: dict[tuple[int, float, float, float], SearchedArea] = {}
        self._ranks: dict[tuple[int, int, int], int] = {}
        self._origins: dict[int, Origin] = {}

    def set_origin(self, flight: int, origin: Origin) -> None:
        if self._origins.get(flight) != origin:
            self._origins = self._origins | {flight: origin}
            self.version += 1

    def add(self, tile: Coverage, rank: int) -> None:
        place = tile.tile_east, tile.tile_north
        if rank <= self._ranks.get((tile.flight, *place), -1):
            return
        self._ranks[tile.flight, *place] = rank
        origin = tile.origin_lat, tile.origin_lon
        key = (tile.flight, *origin, tile.cell_m)
        area = self._areas.get(key) or SearchedArea(origin, tile.cell_m)
        area.tiles[place] = bytes(tile.percent)
        self._areas[key] = area
        self.version += 1

    def corners(self) -> list[tuple[float, float]]:
        return [corner for area in self._counted() for corner in area.corners()]

    def survey(self, view: View) -> NDArray[np.uint8]:
        """The view as per cent searched, with `GAP` for gaps."""
        pixel_m = max(FINEST_PIXEL_M, max(view.width_m, view.height_m) / MOST_PIXELS)
        width, height = max(1, round(view.width_m / pixel_m)), max(1, round(view.height_m / pixel_m))
        reach = GAP_REACH_M / pixel_m
        # A gap at the edge of the view depends on ground just outside it.
        margin = int(2 * reach + RAGGED_EDGE_M / pixel_m) + 3
        percent = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
        for area in self._counted():
            area.paint(percent, view.grown(margin / width, margin / height))
        missed = percent < SEARCHED_PERCENT
        enclosed = _depth(_depth(missed) <= reach) > reach + 1 + RAGGED_EDGE_M / pixel_m
        percent[missed & enclosed] = GAP
        return percent[margin:-margin, margin:-margin]

    def draw(self, view: View) -> bytes:
        """A transparent PNG that fills the view."""
        picture = Image.fromarray(self.survey(view))
        picture.putpalette([value for colour in PALETTE for value in colour], "RGBA")
        encoded = io.BytesIO()
        picture.save(encoded, "PNG", compress_level=3)
        return encoded.getvalue()

    def _counted(self) -> list[SearchedArea]:
        """A rehearsal searched nothing, so it is drawn only until there is a real flight."""
        origins = self._origins
        all_simulated = set(origins.values()) == {"simulated"}
        areas = self._areas.copy().items()
        return [area for (flight, *_), area in areas if all_simulated or origins.get(flight) != "simulated"]


def _depth(mask: NDArray[np.bool_]) -> cv2.typing.MatLike:
    """Each pixel's distance to the nearest one outside the mask."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _blend(pixels: int, points: int) -> NDArray[np.float64]:
    """Weights that interpolate from evenly spaced points to the centres of the pixels between them."""
    centres = (np.arange(pixels) + 0.5) / pixels * (points - 1)
    weights: NDArray[np.float64] = np.maximum(0.0, 1 - np.abs(centres[:, None] - np.arange(points)))
    return weights
