"""Poses from the subtitles that DJI aircraft write beside a video, or into it."""

import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import isnan, nan
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from warmspot.errors import UserError
from warmspot.tables import unix_seconds
from warmspot.telemetry.log import COLUMNS, ROW, PoseLog, forget_missing_fixes
from warmspot.telemetry.motion import METRES_PER_DEGREE
from warmspot.telemetry.pose_table import METRES_PER_FOOT
from warmspot.video.files import open_video

MAX_SUBTITLES_MB = 500
_MAX_LINE_CHARS = 2000
_MAX_BLOCK_LINES = 20
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_TIMECODE = re.compile(r"(\d+):(\d\d):(\d\d)[,.](\d{1,3})\s*-+>")
_DATE = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ t](\d\d?:\d\d:\d\d)(?:[.,](\d{3}))?")
_LABELLED = re.compile(
    r"\b(l[ao]\w+ude|altitude|\w+_alt|gb_\w+|drone_yaw|dzoom_ratio|barometer|hb)\s*:\s*([-+]?\d+(?:[.,]\d+)?)"
)
_FIX = re.compile(rf"(?:gps|rtk)\s*\(\s*{_NUMBER}\s*,\s*{_NUMBER}\s*,\s*{_NUMBER}\s*(m?)\s*\)")
_HOME = re.compile(rf"home\s*\(\s*{_NUMBER}\s*,\s*{_NUMBER}")
_HEIGHT = re.compile(rf",\s*h\s+{_NUMBER}\s*(m|ft)")
_ANGLES = re.compile(rf"([fg])\.pry\s*\(\s*{_NUMBER}[^,]*,\s*{_NUMBER}[^,]*,\s*{_NUMBER}")
_LABELS = {
    "latitude": "lat", "longitude": "lon", "longtitude": "lon", "rel_alt": "height_m", "abs_alt": "msl_m",
    "barometer": "height_m", "hb": "height_m", "gb_yaw": "yaw_deg", "gb_pitch": "pitch_deg",
    "gb_roll": "roll_deg", "drone_yaw": "nose_deg", "dzoom_ratio": "zoom",
}  # fmt: skip


def read_subtitles(path: Path) -> PoseLog:
    if path.stat().st_size > MAX_SUBTITLES_MB * 1e6:
        raise UserError(f"{path} is over the limit of {MAX_SUBTITLES_MB} MB for subtitles: give one video's")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        log = _parse(path, _whole(_blocks(iter(lambda: file.readline(_MAX_LINE_CHARS), ""))))
    if log is None:
        raise UserError(f"{path} holds no GPS position: give DJI's own subtitles, unchanged, from a flight")
    return log


def read_subtitle_track(video: Path) -> PoseLog | None:
    """Some aircraft write their subtitles into the video itself."""
    try:
        container = open_video(video)
    except UserError:
        return None  # reported when its frames are read
    with container:
        return _parse(video, _track_blocks(container)) if container.streams.subtitles else None


def _track_blocks(container: InputContainer) -> Iterator[str]:
    with suppress(av.FFmpegError):  # as above
        for packet in container.demux(container.streams.subtitles[0]):
            if packet.pts is not None:
                minutes, seconds = divmod(float(packet.pts * packet.time_base), 60)
                text = bytes(packet)[:_MAX_LINE_CHARS].decode(errors="replace").lower()
                yield f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f} -->\n{text}"


def _parse(path: Path, blocks: Iterable[str]) -> PoseLog | None:
    values = array("d")
    clock_to_utc_s, decimals = nan, 0
    for block in blocks:
        fields = _fields(block)
        timecode = _TIMECODE.search(block)
        date_s = _date_s(block) if isnan(clock_to_utc_s) or not timecode else nan
        if timecode:
            hours, minutes, seconds, fraction = timecode.groups()
            time_s = int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
        else:
            time_s = 0.0 if isnan(clock_to_utc_s) and not isnan(date_s) else date_s - clock_to_utc_s
        if isnan(clock_to_utc_s):
            clock_to_utc_s = date_s - time_s
        if "lat" in fields and "lon" in fields and not isnan(time_s):
            decimals = max(decimals, len(fields["lat"].partition(".")[2]))
            values.append(time_s)
            values.extend([float(fields.get(name, nan)) for name in COLUMNS[1:]])
    rows = np.frombuffer(values, ROW)
    forget_missing_fixes(rows)
    if np.isnan(rows["lat"]).all():
        return None
    if np.nanmax(np.abs(rows["lat"])) > 90 or np.nanmax(np.abs(rows["lon"])) > 180:
        raise UserError(
            f"{path} has a latitude beyond 90 degrees, so its dialect is unknown: give a pose table"
        )
    rows["zoom"][rows["zoom"] >= 1000] /= 10_000  # older firmware writes 1x as 10000
    rows["zoom"][rows["zoom"] < 1] = nan
    rows["roll_deg"][np.isnan(rows["roll_deg"]) & ~np.isnan(rows["pitch_deg"])] = 0
    if decimals < 5:  # four decimals round a position by up to 5.6 m
        rows["gps_sigma_m"] = np.hypot(1.5, METRES_PER_DEGREE * 10.0**-decimals / 12**0.5)
    return PoseLog(path, rows, "video", clock_to_utc_s=None if isnan(clock_to_utc_s) else clock_to_utc_s)


def _blocks(lines: Iterable[str]) -> Iterator[str]:
    """Blocks start at their number: editors add and remove the empty lines between them."""
    block: list[str] = []
    for line in lines:
        text = line.strip().lstrip("\ufeff").lower().replace("\N{MINUS SIGN}", "-")
        if text.isdigit():
            if block:
                yield "\n".join(block)
            block = []
        elif text and len(block) < _MAX_BLOCK_LINES:
            block.append(text)
    if block:
        yield "\n".join(block)


def _whole(blocks: Iterable[str]) -> Iterator[str]:
    """Leave out a last block that a power cut ended early: half a number still reads as a number."""
    previous = last = ""
    for block in blocks:
        if last:
            yield last
        previous, last = last, block
    before, final = (re.sub(r"-?\d+|-$", "0", block) for block in (previous, last))
    if last and (before == final or not before.startswith(final)):
        yield last


def _fields(block: str) -> dict[str, str]:
    labelled = {label: value.replace(",", ".") for label, value in _LABELLED.findall(block)}
    fields = {_LABELS[label]: value for label, value in labelled.items() if label in _LABELS}
    if "altitude" in labelled:
        # The Air 2's dialect, which has SrtCnt, counts from take-off. The Mavic 2's counts from sea level.
        fields.setdefault("height_m" if "srtcnt" in block else "msl_m", labelled["altitude"])
    if "lat" in fields or not (fix := _FIX.search(block)):
        return fields
    # The Matrice 300 gives latitude, longitude and metres. The rest give longitude, latitude and satellites.
    lat, lon = (1, 2) if fix[4] else (2, 1)
    fields.update(lat=fix[lat], lon=fix[lon])
    if home := _HOME.search(block):
        fields.update(takeoff_lat=home[lat], takeoff_lon=home[lon])
    if height := _HEIGHT.search(block):
        fields["height_m"] = str(float(height[1]) * METRES_PER_FOOT) if height[2] == "ft" else height[1]
    for part, pitch, roll, yaw in _ANGLES.findall(block):
        fields |= {"nose_deg": yaw} if part == "f" else {"pitch_deg": pitch, "roll_deg": roll, "yaw_deg": yaw}
    return fields


def _date_s(block: str) -> float:
    if not (date := _DATE.search(block)):
        return nan
    year, month, day, clock, milliseconds = date.groups("0")
    try:
        return unix_seconds(f"{year}-{month:0>2}-{day:0>2}T{clock:0>8}.{milliseconds}")
    except ValueError:
        return nan
