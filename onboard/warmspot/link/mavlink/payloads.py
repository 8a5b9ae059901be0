"""Records as TUNNEL payloads. Each `unpack` raises one of MALFORMED on bytes that are not sound."""

import math
import struct
from bisect import bisect_right
from datetime import UTC, datetime
from struct import Struct
from typing import get_args

from warmspot.link.mavlink.tunnel import BODY_BYTES, Kind, Parcel
from warmspot.records import TILE_CELLS, Aircraft, Alarm, Coverage, Health, Origin, Status, Survivor, Verdict

MALFORMED = (ValueError, IndexError, struct.error)

# A value's place in its list is its number on the wire.
STATUSES: tuple[Status, ...] = get_args(Status)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
VERDICTS: tuple[Verdict | None, ...] = (None, *get_args(Verdict))
ALARMS: tuple[Alarm, ...] = get_args(Alarm)
# Searched area is rounded down to one of these, so the radio never claims more than the aircraft does.
PERCENT_LEVELS = (0, 10, 25, 40, 55, 70, 80, 90)

HIT = Struct("<HHIiihHBBBHHBB")
HEALTH = Struct("<IIBHHHhIH")
TRACK = Struct("<iihH?ii")
CORNER = Struct("<hh")
TILE = Struct("<Iiifhh96s")

HAS_POSITION = 0x40
U8, U16, U32, I16 = 2**8 - 1, 2**16 - 1, 2**32 - 1, 2**15 - 1
NAME_BYTES = 32
MAX_CORNERS = 16


def clamp(value: float, most: int, least: int = 0) -> int:
    return round(min(max(value, least), most))


def e7(degrees: float) -> int:
    return round(degrees * 1e7)


def _optional(value: float | None, unit: float, unknown: int, least: int = 0) -> int:
    return unknown if value is None else clamp(value / unit, unknown - 1, least)


def _known(number: int, unit: float, unknown: int) -> float | None:
    return None if number == unknown else round(number * unit, 2)


def _texts(name: str, rest: str, room: int) -> bytes:
    return (name.replace("\0", "").encode()[:NAME_BYTES] + b"\0" + rest.encode())[:room]


def _read_texts(data: bytes) -> tuple[str, str]:
    name, _, rest = data.decode(errors="ignore").partition("\0")  # the last letter may have been cut
    return name, rest


def _wrap_lon(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def fits(record: Survivor | Coverage) -> bool:
    """Whether its name fits the payload. A tile's does within 32,767 tiles of the flight's first place."""
    if isinstance(record, Survivor):
        return record.hit <= U16
    return max(abs(record.tile_east), abs(record.tile_north)) <= I16


def pack_hit(survivor: Survivor) -> Parcel:
    flags = STATUSES.index(survivor.status) | ORIGINS.index(survivor.origin) << 2
    flags |= VERDICTS.index(survivor.verdict) << 4
    lat = lon = radius_dm = 0
    cause = survivor.no_position_cause or ""
    if survivor.lat is not None and survivor.lon is not None and survivor.radius_m is not None:
        if survivor.radius_m * 10 <= U16:
            flags |= HAS_POSITION
            lat, lon, radius_dm = e7(survivor.lat), e7(survivor.lon), math.ceil(survivor.radius_m * 10)
        else:
            cause = "the position is uncertain by more than 6 km"
    last_s = clamp(int(survivor.last_seen.timestamp()), U32)
    body = HIT.pack(
        survivor.hit,
        min(survivor.revision, U16),
        last_s,
        lat,
        lon,
        _optional(survivor.msl_m, 1, I16, -I16),
        radius_dm,
        round(survivor.confidence * 100),
        min(survivor.sightings, U8),
        flags,
        clamp(last_s - int(survivor.first_seen.timestamp()), U16),
        U16 if survivor.merged_into is None else int(survivor.merged_into.partition("-")[2]),
        U8 if survivor.heading_deg is None else round(survivor.heading_deg / 2) % 180,
        _optional(survivor.speed_m_s, 0.1, U8),
    )
    return Parcel(Kind.HIT, survivor.flight, body + _texts(survivor.aircraft, cause, BODY_BYTES - HIT.size))


def unpack_hit(parcel: Parcel) -> Survivor:
    hit, revision, last_s, lat, lon, msl, radius_dm, percent, sightings, flags, *rest = HIT.unpack_from(
        parcel.body
    )
    span_s, merged_into, heading, speed = rest
    aircraft, cause = _read_texts(parcel.body[HIT.size :])
    placed = flags & HAS_POSITION
    return Survivor(
        id=f"{parcel.flight}-{hit}",
        revision=revision,
        status=STATUSES[flags & 3],
        lat=lat / 1e7 if placed else None,
        lon=lon / 1e7 if placed else None,
        radius_m=radius_dm / 10 if placed else None,
        confidence=percent / 100,
        sightings=sightings,
        first_seen=datetime.fromtimestamp(max(last_s - span_s, 0), UTC),
        last_seen=datetime.fromtimestamp(last_s, UTC),
        aircraft=aircraft,
        origin=ORIGINS[flags >> 2 & 3],
        verdict=VERDICTS[flags >> 4 & 3],
        merged_into=None if merged_into == U16 else f"{parcel.flight}-{merged_into}",
        msl_m=_known(msl, 1, I16),
        heading_deg=_known(heading, 2, U8),
        speed_m_s=_known(speed, 0.1, U8),
        no_position_cause=cause or None,
    )


def pack_health(health: Health) -> Parcel:
    body = HEALTH.pack(
        clamp(int(health.time.timestamp()), U32),
        sum(1 << ALARMS.index(alarm) for alarm in health.alarms),
        ORIGINS.index(health.origin) | health.searching << 2,
        clamp(health.frames_per_s * 10, U16),
        _optional(health.frame_age_s, 0.01, U16),
        _optional(health.pose_age_s, 0.01, U16),
        _optional(health.temperature_c, 0.1, I16, -I16),
        _optional(health.disk_free_mb, 1, U32),
        clamp(health.unacknowledged, U16),
    )
    texts = _texts(health.aircraft, health.backend, BODY_BYTES - HEALTH.size)
    return Parcel(Kind.HEALTH, health.flight, body + texts)


def unpack_health(parcel: Parcel, words: dict[Alarm, str], position: Aircraft | None) -> Health:
    """An alarm's words and the position travel by themselves: pass in the latest."""
    time_s, mask, flags, rate, frame_age, pose_age, heat, disk, owed = HEALTH.unpack_from(parcel.body)
    aircraft, backend = _read_texts(parcel.body[HEALTH.size :])
    raised = [alarm for bit, alarm in enumerate(ALARMS) if mask >> bit & 1]
    return Health(
        flight=parcel.flight,
        aircraft=aircraft,
        origin=ORIGINS[flags & 3],
        time=datetime.fromtimestamp(time_s, UTC),
        searching=bool(flags & 4),
        alarms={alarm: words.get(alarm, alarm.replace("_", " ")) for alarm in raised},
        backend=backend,
        frames_per_s=rate / 10,
        frame_age_s=_known(frame_age, 0.01, U16),
        pose_age_s=_known(pose_age, 0.01, U16),
        temperature_c=_known(heat, 0.1, I16),
        disk_free_mb=_known(disk, 1, U32),
        unacknowledged=owed,
        position=position,
    )


def pack_alarm(flight: int, alarm: Alarm, words: str) -> Parcel:
    return Parcel(Kind.ALARM, flight, (bytes([ALARMS.index(alarm)]) + words.encode())[:BODY_BYTES])


def unpack_alarm(parcel: Parcel) -> tuple[Alarm, str]:
    return ALARMS[parcel.body[0]], parcel.body[1:].decode(errors="ignore")


def pack_track(flight: int, position: Aircraft) -> Parcel:
    body = TRACK.pack(
        e7(position.lat),
        e7(position.lon),
        clamp(position.height_m * 10, I16, -I16),
        round(position.yaw_deg * 100) % 36_000,
        position.takeoff is not None,
        *map(e7, position.takeoff or (0, 0)),
    )
    for lat, lon in position.footprint[:MAX_CORNERS]:
        offsets = (lat - position.lat, _wrap_lon(lon - position.lon))
        body += CORNER.pack(*(clamp(degrees * 1e5, I16, -I16) for degrees in offsets))
    return Parcel(Kind.TRACK, flight, body)


def unpack_track(parcel: Parcel) -> Aircraft:
    lat, lon, height_dm, yaw, has_takeoff, takeoff_lat, takeoff_lon = TRACK.unpack_from(parcel.body)
    corners = CORNER.iter_unpack(parcel.body[TRACK.size :])
    return Aircraft(
        lat=lat / 1e7,
        lon=lon / 1e7,
        height_m=height_dm / 10,
        yaw_deg=yaw / 100,
        takeoff=_place(takeoff_lat, takeoff_lon) if has_takeoff else None,
        footprint=[(lat / 1e7 + north / 1e5, _wrap_lon(lon / 1e7 + east / 1e5)) for north, east in corners],
    )


def pack_tile(tile: Coverage) -> Parcel:
    levels = (max(bisect_right(PERCENT_LEVELS, percent) - 1, 0) for percent in tile.percent)
    cells = sum(level << 3 * index for index, level in enumerate(levels)).to_bytes(96, "little")
    origin = e7(tile.origin_lat), e7(tile.origin_lon)
    body = TILE.pack(tile.revision, *origin, tile.cell_m, tile.tile_east, tile.tile_north, cells)
    return Parcel(Kind.TILE, tile.flight, body)


def unpack_tile(parcel: Parcel) -> Coverage:
    revision, lat, lon, cell_m, east, north, cells = TILE.unpack_from(parcel.body)
    origin_lat, origin_lon = _place(lat, lon)
    levels = int.from_bytes(cells, "little")
    return Coverage(
        flight=parcel.flight,
        revision=revision,
        origin_lat=origin_lat,
        origin_lon=origin_lon,
        cell_m=round(cell_m, 3),
        tile_east=east,
        tile_north=north,
        percent=[PERCENT_LEVELS[levels >> 3 * index & 7] for index in range(TILE_CELLS**2)],
    )


def _place(lat_e7: int, lon_e7: int) -> tuple[float, float]:
    if abs(lat_e7) > e7(90) or abs(lon_e7) > e7(180):
        raise ValueError("not a place on earth")
    return lat_e7 / 1e7, lon_e7 / 1e7
