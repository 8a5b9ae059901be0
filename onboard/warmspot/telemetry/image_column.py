"""Which row of a table belongs to which picture, by the table's `image` column."""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite
from pathlib import Path, PureWindowsPath

import numpy as np

from warmspot.errors import UserError
from warmspot.tables import fold_name
from warmspot.telemetry.log import PoseLog, Rows, make_rows
from warmspot.video.pictures import PICTURE_SUFFIXES

Parts = tuple[str, ...]
_CURE = "give each picture's folder too in the image column"


def rows_by_name(pictures: Sequence[Path], log: PoseLog) -> Rows:
    """Match on as much of each path as the table gives, since camera folders reuse file names."""
    rows = make_rows(len(pictures))
    for row, claims in _claims(pictures, log).items():
        longest = max(claims.values())
        owners = [number for number, length in claims.items() if length == longest]
        if len({pictures[number].parent for number in owners}) > 1:
            raise UserError(f"{log.path}: {log.images[row]} fits pictures in several folders: {_CURE}")
        rows[owners] = log.rows[row]
    if log.knows("lat") and np.isnan(rows["lat"]).all():
        raise UserError(
            f"{log.path} gives no position for {pictures[0].name} or the rest: check its image column"
        )
    return rows


def _claims(pictures: Sequence[Path], log: PoseLog) -> dict[int, dict[int, int]]:
    """For each row, the pictures that fit it best, each with how many parts of its path agree."""
    listed = [_parts(image) for image in log.images]
    by_tail = defaultdict(list)
    for row, parts in enumerate(listed):
        for tail in _tails(parts):
            by_tail[tail].append(row)
    claims: dict[int, dict[int, int]] = defaultdict(dict)
    for number, picture in enumerate(pictures):
        tail = next((tail for tail in _tails(_parts(str(picture.absolute()))) if tail in by_tail), ())
        if fitting := [row for row in by_tail.get(tail, []) if listed[row] == tail] or by_tail.get(tail):
            claims[_one_place(fitting, log, picture)][number] = len(tail)
    return claims


def _one_place(fitting: list[int], log: PoseLog, picture: Path) -> int:
    """A sightings table repeats a picture's row, with the same position."""
    lat, lon = log.rows["lat"], log.rows["lon"]
    places = {(lat[row], lon[row]): row for row in fitting if isfinite(lat[row])}
    if len(places) > 1:
        raise UserError(f"{log.path} has {len(places)} positions for {picture.name}: keep one, or {_CURE}")
    return next(iter(places.values()), fitting[0])


def _parts(name: str) -> Parts:
    """Without the ending, which changes when radiometric photos are converted."""
    path = PureWindowsPath(fold_name(name))
    return (path.with_suffix("") if path.suffix in PICTURE_SUFFIXES else path).parts


def _tails(parts: Parts) -> list[Parts]:
    return [parts[start:] for start in range(len(parts))]
