"""Whether a well-formed record can come from a real flight. One that cannot would break the map."""

from collections.abc import Iterable
from datetime import datetime

from warmspot.geo.grid import MAX_REACH_M
from warmspot.records import TILE_CELLS, Coverage, Health, Survivor

MOST_FLIGHT = 10**10 - 1
MOST_REVISION = 2**32


def is_plausible(record: Survivor | Coverage | Health) -> bool:
    if not 0 <= record.flight <= MOST_FLIGHT:
        return False
    if isinstance(record, Survivor):
        whole_position = (record.lat is None) == (record.lon is None) == (record.radius_m is None)
        times = record.first_seen, record.last_seen
        return whole_position and record.revision <= MOST_REVISION and all(map(_is_time, times))
    if isinstance(record, Health):
        position = record.position
        places = [*position.footprint, position.takeoff or (0, 0)] if position else []
        return _is_time(record.time) and _on_earth(places)
    reach_tiles = max(abs(record.tile_east), abs(record.tile_north)) + 1
    return (
        0 <= record.revision <= MOST_REVISION
        and _on_earth([(record.origin_lat, record.origin_lon)])
        and record.cell_m >= 0.1
        and reach_tiles <= MAX_REACH_M / TILE_CELLS / record.cell_m
        and 0 <= min(record.percent) <= max(record.percent) <= 100
    )


def _is_time(time: datetime) -> bool:
    return time.tzinfo is not None and 1900 < time.year < 9000


def _on_earth(places: Iterable[tuple[float, float]]) -> bool:
    return all(abs(lat) <= 90 and abs(lon) <= 180 for lat, lon in places)
