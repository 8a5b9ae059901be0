"""VisDrone-DET: a line is left, top, width, height, scored, category, truncation, occlusion."""

import re
from pathlib import Path

from warmspot_models.datasets.labels import BrokenLabelError, Label, Labels, number, read_lines

_CATEGORIES = (
    *("ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck"),
    *("tricycle", "awning-tricycle", "bus", "motor", "others"),
)
_SEPARATOR = re.compile(r"\s*[,;\t]\s*")


def _fields(line: str) -> list[str]:
    # Some of the published files end their lines with a comma.
    return _SEPARATOR.split(line.strip(",; \t"))


def is_line(line: str) -> bool:
    try:
        values = [float(field) for field in _fields(line)]
    except ValueError:
        return False
    return len(values) == 8 and values[4] in (0, 1) and values[5].is_integer() and max(values[2:4]) > 1


def read(path: Path) -> Labels:
    objects = []
    for index, line in enumerate(read_lines(path), 1):
        if (fields := _fields(line)) == [""]:
            continue
        if len(fields) != 8:
            raise BrokenLabelError(f"line {index} has {len(fields)} values, and VisDrone has 8")
        x, y, width, height, scored, category, _, _ = (number(field, f"line {index}") for field in fields)
        if category not in range(len(_CATEGORIES)):
            raise BrokenLabelError(f"line {index}: VisDrone has no category {category:g}")
        unscored = not scored or not category
        objects.append(Label(_CATEGORIES[int(category)], (x, y, x + width, y + height), unscored))
    return Labels(objects)
