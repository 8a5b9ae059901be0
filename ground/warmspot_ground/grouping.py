"""Which hits, from different flights, are the same person. The order of arrival does not matter."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import product

from warmspot.records import Survivor

EARTH_RADIUS_M = 6_371_000
# However wide their circles, a team at one marker would not see a person further off than this.
SAME_PERSON_M = 25.0
# Joining a closed marker silences a hit, and a needless alert costs far less than a silenced person.
CLOSING_VERDICTS = {"rejected", "reached"}
SAME_SPOT_M = 3.0
# A store may be used again for another search, and then the same spot holds another person.
SEARCH_BREAK = timedelta(hours=12)
MOVING_M_S = 0.3
CELL_M = 2 * SAME_PERSON_M

Point = tuple[float, float, float]


def is_moving(hit: Survivor) -> bool:
    return (hit.speed_m_s or 0) >= MOVING_M_S


def apart_m(first: Survivor, second: Survivor) -> float:
    one, other = _point(first), _point(second)
    return math.dist(one, other) if one and other else 0.0


class Grouping:
    """A change regroups only the hits that a chain of overlapping circles ties to it."""

    def __init__(self) -> None:
        self._hits: dict[str, Survivor] = {}
        # Each hit's point and flight, by cell.
        self._cells: dict[tuple[int, ...], dict[str, tuple[Point, int]]] = defaultdict(dict)
        self._overlaps: dict[str, dict[str, float]] = {}  # with the distance between the two

    def update(self, changed: Iterable[Survivor]) -> list[list[Survivor]]:
        """Every group that may have changed. A merged hit is in none."""
        touched: set[str] = set()
        for hit in changed:
            touched |= self._remove(hit.id)
            if hit.status != "merged":
                self._add(hit)
                touched.add(hit.id)
        touched &= self._hits.keys()
        waiting = list(touched)
        while waiting:
            found = self._overlaps[waiting.pop()].keys() - touched
            touched |= found
            waiting += found
        return self._group(touched)

    def _add(self, hit: Survivor) -> None:
        self._hits[hit.id], self._overlaps[hit.id] = hit, {}
        if (point := _point(hit)) is None:
            return
        flight = hit.flight
        spans = [{int((axis + way * SAME_PERSON_M) // CELL_M) for way in (-1, 1)} for axis in point]
        for cell in product(*spans):
            for id_, (other, other_flight) in self._cells.get(cell, {}).items():
                distance_m = math.dist(point, other)
                near = other_flight != flight and distance_m <= SAME_PERSON_M
                if near and distance_m <= (hit.radius_m or 0) + (self._hits[id_].radius_m or 0):
                    self._overlaps[hit.id][id_] = self._overlaps[id_][hit.id] = distance_m
        self._cells[_cell(point)][hit.id] = point, flight

    def _remove(self, id_: str) -> set[str]:
        """Returns the hits that it overlapped."""
        if (hit := self._hits.pop(id_, None)) and (point := _point(hit)):
            del self._cells[_cell(point)][id_]
        neighbours = set(self._overlaps.pop(id_, ()))
        for neighbour in neighbours:
            del self._overlaps[neighbour][id_]
        return neighbours

    def _group(self, ids: set[str]) -> list[list[Survivor]]:
        """Join the nearest first. A flight that saw two people saw two, so no group holds a flight twice."""
        groups = {id_: {self._hits[id_].flight: self._hits[id_]} for id_ in ids}
        pairs = [(gap_m, a, b) for a in ids for b, gap_m in self._overlaps[a].items() if a < b]
        for distance_m, first, second in sorted(pairs):
            kept, joined = groups[first], groups[second]
            if kept.keys().isdisjoint(joined) and _may_join([*kept.values()], [*joined.values()], distance_m):
                kept |= joined
                groups.update((hit.id, kept) for hit in joined.values())
        return [list(group.values()) for group in {id(group): group for group in groups.values()}.values()]


def _may_join(first: list[Survivor], second: list[Survivor], distance_m: float) -> bool:
    if first[0].origin != second[0].origin:
        return False
    for one, another in product(first, second):
        if one.verdict != another.verdict and abs(one.last_seen - another.last_seen) > SEARCH_BREAK:
            return False
    closed = [CLOSING_VERDICTS & {hit.verdict for hit in hits} for hits in (first, second)]
    if closed[0] == closed[1]:
        return True
    other = second if closed[0] else first
    return distance_m <= SAME_SPOT_M and not any(hit.verdict or is_moving(hit) for hit in other)


def _point(hit: Survivor) -> Point | None:
    """In metres from the earth's centre, where the poles and the 180th meridian are ordinary places."""
    if hit.lat is None or hit.lon is None:
        return None
    lat, lon = math.radians(hit.lat), math.radians(hit.lon)
    ring_m = EARTH_RADIUS_M * math.cos(lat)
    return ring_m * math.cos(lon), ring_m * math.sin(lon), EARTH_RADIUS_M * math.sin(lat)


def _cell(point: Point) -> tuple[int, ...]:
    return tuple(int(axis // CELL_M) for axis in point)
