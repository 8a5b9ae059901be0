"""Which part of a log belongs to a video or a picture."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, isnan, nan
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from warmspot.errors import UserError
from warmspot.tables import unix_seconds
from warmspot.telemetry.aim import derive_velocity
from warmspot.telemetry.history import MAX_GAP_S
from warmspot.telemetry.image_column import rows_by_name
from warmspot.telemetry.log import FIRST_UNIX_S, PoseLog, Rows, make_rows, spread_within_seconds
from warmspot.telemetry.photo import read_photos
from warmspot.video.files import open_video

logger = logging.getLogger(__name__)

# Pictures that follow faster than this are a video's frames, not separate photos.
_STILLS_APART_S = 0.6
_MARGIN_S = 5.0
_SAME_LENGTH_S = 2.0
# A table that outlasts its video by this much is a whole flight's, such as `poses` writes.
_WHOLE_FLIGHT_SPARE_S = 60.0
_ASK_START = "give --video-start, as a time on the log's clock or +SECONDS after its first pose"


@dataclass(frozen=True)
class Clip:
    """A video or one picture, with the poses around it."""

    path: Path
    rows: Rows
    start_s: float  # of its first frame, on the clock of the rows
    duration_s: float
    utc_s: float  # NaN if unknown
    max_gap_s: float = MAX_GAP_S


def are_stills(steps_s: NDArray[np.float64]) -> bool:
    # Not the median: a camera with two sensors takes its photos in pairs.
    return not len(steps_s) or bool(np.percentile(steps_s, 75) >= _STILLS_APART_S)


def rows_around(rows: Rows, start_s: float, end_s: float, max_gap_s: float) -> Rows:
    """Those of sorted rows that are needed to interpolate, and to judge spikes, between two times."""
    times_s, margin_s = rows["time_s"], _MARGIN_S + max_gap_s
    return rows[bisect_left(times_s, start_s - margin_s) : bisect_left(times_s, end_s + margin_s)]


class Timed:
    """A log in order of time."""

    def __init__(self, log: PoseLog) -> None:
        rows = log.rows
        if not (np.diff(rows["time_s"]) >= 0).all() or isnan(rows["time_s"][0]):
            rows = rows[np.argsort(rows["time_s"], kind="stable")[: np.isfinite(rows["time_s"]).sum()]]
        if not len(rows):
            raise UserError(f"{log.path} has no times: fill its time column")
        if len(np.unique(rows["time_s"][:1000])) < len(rows[:1000]) and not (rows["time_s"] % 60).any():
            raise UserError(
                f"{log.path} has times without seconds, as spreadsheets save them: export it again"
            )
        self.times_s = rows["time_s"] = spread_within_seconds(np.array(rows["time_s"]))
        self.log, self.rows = log, rows
        self.first_s, self.last_s = float(self.times_s[0]), float(self.times_s[-1])
        usual_gap_s = float(np.median(np.diff(self.times_s))) if len(rows) > 1 else 0.0
        self.max_gap_s = max(MAX_GAP_S, 1.5 * usual_gap_s)

    def clip(self, path: Path, start_s: float, duration_s: float, utc_s: float) -> Clip:
        end_s = self.last_s if isnan(duration_s) else start_s + duration_s
        rows = rows_around(self.rows, start_s, end_s, self.max_gap_s)
        if start_s > FIRST_UNIX_S:
            utc_s = start_s
        elif isnan(utc_s) and self.log.clock_to_utc_s is not None:
            utc_s = start_s + self.log.clock_to_utc_s
        return Clip(path, rows, start_s, end_s - start_s, utc_s, self.max_gap_s)

    def given_start_s(self, start: str | float) -> float:
        try:
            if isinstance(start, str) and ":" in start:
                start_s = unix_seconds(start)
            else:
                start_s = float(start) + (self.first_s if str(start).startswith("+") else 0)
        except ValueError:
            start_s = nan
        if not self.first_s - 86_400 < start_s <= self.last_s:
            raise UserError(f"the start {start} is no time within {self.log.path}: {_ASK_START}")
        return start_s


def video_clip(video: Path, timed: Timed | None, start: str | float | None, alone: bool) -> Clip:
    """`alone` says that the log has no other video to serve."""
    stamp_s, duration_s = _stamp_and_duration(video)
    if timed is None:
        return Clip(video, make_rows(0), 0.0, duration_s, stamp_s)
    if start is not None:
        return timed.clip(video, timed.given_start_s(start), duration_s, stamp_s)
    start_s = _video_start_s(timed, stamp_s, duration_s, alone)
    if start_s is None:
        raise UserError(f"nothing says where in {timed.log.path} {video.name} starts: {_ASK_START}")
    other_length = abs(timed.last_s - timed.first_s - duration_s) > _SAME_LENGTH_S
    is_inferred = timed.log.covers == "flight" or (other_length and start_s != 0)
    if is_inferred and not timed.log.simulated:
        late_s = start_s - timed.first_s
        logger.info(
            "%s starts %.1f s into %s; --video-start changes that", video.name, late_s, timed.log.path.name
        )
    return timed.clip(video, start_s, duration_s, stamp_s)


def _video_start_s(timed: Timed, stamp_s: float, duration_s: float, alone: bool) -> float | None:
    log = timed.log
    as_long = [start for start, end in log.videos if abs(end - start - duration_s) < _SAME_LENGTH_S]
    if len(as_long) == 1:
        return as_long[0]
    if as_long and not isnan(stamp_s):  # the camera's clock may be in any time zone
        return min(as_long, key=lambda start_s: abs((start_s - stamp_s + 450) % 900 - 450))
    if log.covers != "video" and timed.first_s - _MARGIN_S <= stamp_s < timed.last_s:
        return stamp_s
    if not alone:
        return None
    if log.covers == "video" or (log.covers == "table" and timed.first_s < np.nan_to_num(duration_s, nan=60)):
        return 0.0
    spare_s = timed.last_s - timed.first_s - duration_s
    if log.covers == "table":
        return None if spare_s > _WHOLE_FLIGHT_SPARE_S else timed.first_s
    return timed.first_s if log.simulated or abs(spare_s) < _SAME_LENGTH_S else None


def _stamp_and_duration(video: Path) -> tuple[float, float]:
    try:
        with open_video(video) as container:
            duration_s = container.duration / av.time_base if container.duration else nan
            stamp = container.metadata.get("creation_time")
    except UserError:
        return nan, nan  # reported when its frames are read, after the other files have been searched
    try:
        return unix_seconds(stamp) if stamp else nan, duration_s
    except ValueError:
        return nan, duration_s


def picture_clips(
    source: Path, pictures: Sequence[Path], log: PoseLog, start: str | float | None
) -> list[Clip]:
    if log.images:
        rows = rows_by_name(pictures, log)
    elif log.covers == "table" and len(log.rows) == len(pictures):
        rows = log.rows.copy()
    else:
        return _clips_by_time(source, pictures, Timed(log), start)
    steps_s = np.diff(rows["time_s"])
    if (steps_s > 0).all() and not are_stills(steps_s):
        timed = Timed(PoseLog(log.path, rows, "table"))
        return [
            timed.clip(path, time_s, 0, nan) for path, time_s in zip(pictures, timed.times_s, strict=True)
        ]
    if np.isnan(rows["north_m_s"]).all():
        derive_velocity(rows)
    times_s = rows["time_s"].tolist()
    rows["time_s"] = np.nan_to_num(rows["time_s"])
    return [
        Clip(
            path,
            rows[index : index + 1],
            0 if isnan(time_s) else time_s,
            0,
            time_s if time_s > FIRST_UNIX_S else nan,
        )
        for index, (path, time_s) in enumerate(zip(pictures, times_s, strict=True))
    ]


def _clips_by_time(
    source: Path, pictures: Sequence[Path], timed: Timed, start: str | float | None
) -> list[Clip]:
    taken_s = read_photos(source, pictures).rows["time_s"]
    if np.isnan(taken_s).all():
        cure = "give a pose table with an image column, or with one row for each picture"
        raise UserError(f"nothing says which pose of {timed.log.path} belongs to which picture: {cure}")
    if start is not None:
        taken_s = taken_s - np.nanmin(taken_s) + timed.given_start_s(start)
    elif not timed.first_s <= np.nanmedian(taken_s) <= timed.last_s:
        raise UserError(
            f"the camera's clock is not that of {timed.log.path}: for the first photo, {_ASK_START}"
        )
    return [
        timed.clip(path, time_s, 0, nan) if isfinite(time_s) else Clip(path, make_rows(0), 0, 0, nan)
        for path, time_s in zip(pictures, taken_s.tolist(), strict=True)
    ]
