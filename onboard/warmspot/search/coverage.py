"""Where the camera really looked: an upper bound on the chance that an uncovered person there was found."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from warmspot.geo.grid import Array, Grid
from warmspot.geo.view import View
from warmspot.records import TILE_CELLS, Coverage
from warmspot.search.recall import Recall

CELL_M = 5.0
PASS_GAP_S = 30.0
_MOST = 0.95  # what hid someone on one pass often hides them on all
_MOST_REACH_M = 600.0
_PUBLISH_S = 5.0


def _cells(value: float = 0.0) -> Array:
    return np.full((TILE_CELLS, TILE_CELLS), value, np.float32)


@dataclass(slots=True)
class _Tile:
    """Rows run north, and columns east."""

    unfound: Array = field(default_factory=lambda: _cells(1))  # the chance of a miss on all earlier passes
    this_pass: Array = field(default_factory=_cells)  # its best single look: more looks add nothing
    seen_s: Array = field(default_factory=lambda: _cells(-math.inf))
    revision: int = -1
    published: bytes = bytes(TILE_CELLS * TILE_CELLS)

    def add(self, chance: Array, time_s: float) -> None:
        seen = chance > 0
        if (again := seen & (time_s - self.seen_s > PASS_GAP_S)).any():
            self.unfound[again] *= 1 - self.this_pass[again]
            self.this_pass[again] = 0
        np.maximum(self.this_pass, chance, out=self.this_pass)
        self.seen_s[seen] = time_s

    def percent(self) -> bytes:
        found = np.minimum(1 - self.unfound * (1 - self.this_pass), _MOST)
        return bytes((100 * found).round().astype(np.uint8).tobytes())


class SearchedArea:
    def __init__(self, flight: int, recall: Recall) -> None:
        self._flight, self._recall = flight, recall
        self._tiles: dict[tuple[int, int], _Tile] = {}
        self._changed: dict[tuple[int, int], _Tile] = {}
        self._published_s = -math.inf

    def restore(self, records: Iterable[Coverage]) -> None:
        for record in records:
            tile = _Tile(revision=record.revision, published=bytes(record.percent))
            # A restart may come in the middle of a pass, so what is stored counts as the pass under way.
            tile.this_pass[:], tile.seen_s[:] = (
                np.reshape(record.percent, (TILE_CELLS, TILE_CELLS)) / 100,
                0.0,
            )
            self._tiles[record.tile_east, record.tile_north] = tile

    def reach_m(self, view: View) -> float:
        return min(self._recall.reach_m(view, 0.05), _MOST_REACH_M)

    def add(self, view: View, outline: Array, time_s: float, credit: float) -> None:
        """`credit` is under 1 where the ground goes by too fast for a person to be confirmed."""
        low = np.floor(outline.min(axis=0) / CELL_M - 1).astype(int)
        high = np.ceil(outline.max(axis=0) / CELL_M + 1).astype(int)
        points = np.empty((*(high - low)[::-1], 3))
        points[..., 0] = (np.arange(low[0], high[0]) + 0.5) * CELL_M
        points[..., 1] = (np.arange(low[1], high[1])[:, None] + 0.5) * CELL_M
        points[..., 2] = view.ground.heights_m(points[..., :2])
        flat = points.reshape(-1, 3)
        off_centre = np.abs(view.pixels(flat) / view.lens.size - 0.5)
        inside = np.flatnonzero(np.maximum(*off_centre.T) < 0.5)
        inside = inside[view.ground.in_sight(view.eye, flat[inside])]
        chance = np.zeros(len(flat), np.float32)
        chance[inside] = credit * self._recall.at(view, np.linalg.norm(flat[inside] - view.eye, axis=1))

        (west, south), (east, north) = (low // TILE_CELLS).tolist(), (-(-high // TILE_CELLS)).tolist()
        whole = np.zeros(((north - south) * TILE_CELLS, (east - west) * TILE_CELLS), np.float32)
        (left, bottom), (rows, columns) = low % TILE_CELLS, points.shape[:2]
        whole[bottom : bottom + rows, left : left + columns] = chance.reshape(rows, columns)
        blocks = whole.reshape(north - south, TILE_CELLS, east - west, TILE_CELLS).swapaxes(1, 2)
        for row, column in np.argwhere(blocks.any(axis=(2, 3))).tolist():
            key = (west + column, south + row)
            self._changed[key] = self._tiles[key] = tile = self._tiles.get(key) or _Tile()
            tile.add(blocks[row, column], time_s)

    def take(self, grid: Grid, time_s: float) -> list[Coverage]:
        """The tiles that changed, every few seconds; at once for an infinite time."""
        if time_s - self._published_s < _PUBLISH_S:
            return []
        self._published_s = time_s if math.isfinite(time_s) else -math.inf
        records = []
        for (east, north), tile in self._changed.items():
            if (percent := tile.percent()) != tile.published:
                tile.published, tile.revision = percent, tile.revision + 1
                records.append(
                    Coverage(
                        flight=self._flight,
                        revision=tile.revision,
                        origin_lat=grid.lat,
                        origin_lon=grid.lon,
                        cell_m=CELL_M,
                        tile_east=east,
                        tile_north=north,
                        percent=list(percent),
                    )
                )
        self._changed.clear()
        return records
