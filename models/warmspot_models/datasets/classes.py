"""Which class names mean a person."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from warmspot.errors import UserError
from warmspot.tables import fold_name

PERSON = "person"
_PERSON_NAMES = frozenset({PERSON, "persons", "people", "pedestrian", "human", "survivor"})
_PERSON_WORD = re.compile(
    r"person|people|pedestrian|human|survivor|victim|casualt|swimmer|hiker|(?<![a-z])((wo)?m[ae]n|child)(?![a-z])"
)
# What a labeller could not make out: training neither rewards nor punishes a box there.
UNSURE_NAMES = frozenset({"dontcare", "dont_care", "dont care", "don't care", "ignore", "ignored"})
CYCLE_NAMES = frozenset({"bicycle", "bike", "motor", "motorbike", "motorcycle", "scooter"})
# The ground station's name for a hit that the operator turned down.
_REJECTED = "rejected"


def person_names(root: Path, seen: Counter[str], chosen: Collection[str]) -> frozenset[str]:
    """Refuses where people might go by another name, since training would teach them as background."""
    known = ", ".join(sorted(seen)[:20])
    if chosen:
        names = frozenset(fold_name(name.strip()) for name in chosen)
        if unknown := sorted(names - set(seen)):
            raise UserError(f"{root} has no class {unknown[0]!r}: choose from {known}")
        return names
    if set(seen) == {"0"}:  # YOLO labels of one class, with no list of names
        return frozenset(seen)
    if _PERSON_NAMES.isdisjoint(seen) and set(seen) - UNSURE_NAMES - {_REJECTED}:
        raise UserError(f"{root} has no class called person, only {known}: name the right one with --person")
    # "person_lying" is one, and "no person" is not: only the labeller knows.
    if doubtful := sorted(name for name in seen if name not in _PERSON_NAMES and _PERSON_WORD.search(name)):
        raise UserError(
            f"{root} has a class {doubtful[0]!r}, which may be people: "
            f"of {known}, name each class of people with --person"
        )
    return _PERSON_NAMES
