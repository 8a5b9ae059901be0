"""The pose table: Warmspot's own CSV format for telemetry."""

import csv
import re
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

import numpy as np

from warmspot.errors import UserError
from warmspot.pose import Pose
from warmspot.tables import Table, read_table
from warmspot.telemetry.log import (
    COLUMNS,
    FIRST_UNIX_S,
    PoseLog,
    Rows,
    batches,
    each_pose,
    forget_missing_fixes,
    make_rows,
    steps_m,
)

POSE_COLUMNS = ("time", "lat", "lon", "height_m", "yaw_deg", "pitch_deg")
METRES_PER_FOOT = 0.3048
ALIASES = {
    "time_s": "time", "time_utc": "time", "timestamp": "time",
    "latitude": "lat", "lat_deg": "lat", "latitude_deg": "lat",
    "longitude": "lon", "lon_deg": "lon", "longitude_deg": "lon", "lng": "lon", "long": "lon",
    "yaw": "yaw_deg", "pitch": "pitch_deg", "roll": "roll_deg",
    "yaw_degrees": "yaw_deg", "pitch_degrees": "pitch_deg", "roll_degrees": "roll_deg",
    "height_feet": "height_ft", "height_metres": "height_m", "height_meters": "height_m",
}  # fmt: skip
_LIMITS = {
    "lat": (-90, 90), "lon": (-180, 360), "height_m": (-3000, 9000),
    "yaw_deg": (-360, 720), "pitch_deg": (-180, 180), "roll_deg": (-360, 360),
    "takeoff_lat": (-90, 90), "takeoff_lon": (-180, 180), "gps_sigma_m": (0, 1e7), "zoom": (0.5, 200),
}  # fmt: skip
_FAR_DEG = 0.5
_CLEAR_CLIMB_M = 30
_ALWAYS_WRITTEN = COLUMNS[:9]


def read_pose_columns(path: Path, also_required: Collection[str] = ()) -> Table:
    """A table with a pose in each row. The height may be in feet, if its column's name says so."""
    required = [name for name in (*POSE_COLUMNS, *also_required) if name != "height_m"]
    table = read_table(path, required, ALIASES)
    if "height_m" not in table and "height_ft" not in table:
        raise UserError(f"{path} has no column named height_m or height_ft: add the height above take-off")
    return table


def read_pose_table(path: Path) -> PoseLog:
    table = read_pose_columns(path)
    images = table.texts("image")
    simulated = any(origin.lower() == "simulated" for origin in set(table.texts("origin")))
    return PoseLog(path, _rows_of(table), "table", images if any(images) else [], simulated)


def poses_of(table: Table) -> list[Pose]:
    """One pose for each row, with NaN for a required value that is empty."""
    return list(each_pose(_rows_of(table)))


def _rows_of(table: Table) -> Rows:
    rows = make_rows(len(table), time_s=table.times("time"))
    for name in COLUMNS[1:]:
        rows[name] = table.numbers(name)
    if "height_m" not in table:
        rows["height_m"] = table.numbers("height_ft") * METRES_PER_FOOT
    elif re.search(r"\b(feet|ft)\b", table.title, re.IGNORECASE):
        raise UserError(f"{table.path} speaks of feet above its header: rename height_m to height_ft if so")
    if np.isnan(rows["roll_deg"]).all():  # a gimbal holds the camera level
        rows["roll_deg"][~np.isnan(rows["pitch_deg"])] = 0
    check_rows(table, rows)
    return rows


def check_rows(table: Table, rows: Rows) -> None:
    """Refuse values that cannot be right, and tidy the two ways of writing a position."""
    for name, (low, high) in _LIMITS.items():
        wrong = (rows[name] < low) | (rows[name] > high)
        if wrong.any():
            row = int(wrong.argmax())
            cure = "are lat and lon swapped?" if name == "lat" else "check its unit"
            raise table.fault(row, f"{name} is {rows[name][row]:g}, outside {low} to {high}: {cure}")
    rows["lon"][rows["lon"] > 180] -= 360
    forget_missing_fixes(rows)
    if _velocity_looks_swapped(rows):
        raise UserError(
            f"{table.path}: the track runs east where the velocity says north, so lat and lon, or the two "
            "speeds, are swapped: correct the header"
        )
    if _takeoff_looks_swapped(rows):
        raise UserError(
            f"{table.path}: lat and lon are swapped, or takeoff_lat and takeoff_lon: correct the header"
        )
    if _height_looks_like_feet(rows):
        raise UserError(
            f"{table.path}: the height changes 3.3 times as much as the altitude, so it is in feet: "
            "say so in the header, as height_ft"
        )


def _takeoff_looks_swapped(rows: Rows) -> bool:
    as_written, swapped = (
        np.hypot(rows[lat] - rows["takeoff_lat"], rows[lon] - rows["takeoff_lon"])
        for lat, lon in (("lat", "lon"), ("lon", "lat"))
    )
    return bool(((as_written > _FAR_DEG) & (swapped < as_written / 10)).any())


def _height_looks_like_feet(rows: Rows) -> bool:
    known = np.isfinite(rows["height_m"] + rows["msl_m"])
    height, msl_m = rows["height_m"][known], rows["msl_m"][known]
    if len(height) < 3 or np.ptp(height) < _CLEAR_CLIMB_M:
        return False
    return bool(np.std(msl_m - height * METRES_PER_FOOT) < np.std(height) / 20)


def _velocity_looks_swapped(rows: Rows) -> bool:
    rows = rows[:20_000]
    rows = rows[
        np.isfinite(rows["time_s"] + rows["lat"] + rows["lon"] + rows["north_m_s"] + rows["east_m_s"])
    ]
    rows = rows[np.unique(rows["time_s"] // 1, return_index=True)[1]]
    elapsed_s = np.diff(rows["time_s"])
    speeds = np.array([rows["north_m_s"], rows["east_m_s"]])
    flown_m = (speeds[:, 1:] + speeds[:, :-1]) / 2 * elapsed_s
    (steps,) = np.nonzero((elapsed_s < 5) & (np.hypot(*flown_m) > 1))
    if len(steps) < 3 or np.abs(rows["lon"]).max() > 90:
        return False
    as_written, swapped = (
        np.median(np.hypot(*(steps_m(rows[lat], rows[lon], steps, steps + 1) - flown_m[:, steps])))
        for lat, lon in (("lat", "lon"), ("lon", "lat"))
    )
    return bool(as_written > 1 and as_written > 3 * swapped)


def write_pose_table(log: PoseLog, file: TextIO) -> None:
    columns = [name for name in COLUMNS if name in _ALWAYS_WRITTEN or log.knows(name)]
    origin = ",simulated" if log.simulated else ""
    header = ["time", *columns[1:], *["origin"] * log.simulated, *["image"] * bool(log.images)]
    file.write(",".join(header) + "\n")
    images = iter(log.images)
    for batch in batches(log.rows):
        for line in _lines(batch, columns):
            if log.images:
                file.write(f"{line}{origin},")
                # "./" keeps a file name from running as a spreadsheet's formula.
                name = re.sub(r"^(?=[=+\-@\s])", "./", next(images))
                csv.writer(file, lineterminator="\n").writerow([name])
            else:
                file.write(f"{line}{origin}\n")


def _lines(rows: Rows, columns: list[str]) -> list[str]:
    times_s = rows["time_s"]
    if (times_s > FIRST_UNIX_S).any():
        moments = np.round(times_s * 1000).astype("datetime64[ms]")
        times = [f"{text}Z" if text != "NaT" else "" for text in np.datetime_as_string(moments).tolist()]
    else:
        times = [f"{time_s:.3f}" for time_s in times_s.tolist()]
    template = "%s" + "".join(",%.8f" if name.endswith(("lat", "lon")) else ",%.3f" for name in columns[1:])
    values = zip(times, *(rows[name].tolist() for name in columns[1:]), strict=True)
    return [(template % row).replace("nan", "") for row in values]
