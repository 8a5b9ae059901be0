"""A folder of labelled pictures in any format that we read, checked and split."""

import logging
import math
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from warmspot.errors import UserError
from warmspot.tables import fold_name
from warmspot.video.limits import MAX_PICTURE_PIXELS, check_size
from warmspot_models.datasets import splits
from warmspot_models.datasets.classes import CYCLE_NAMES, UNSURE_NAMES, person_names
from warmspot_models.datasets.flights import flights
from warmspot_models.datasets.folder import Folder
from warmspot_models.datasets.formats import coco, text, voc
from warmspot_models.datasets.labels import BrokenLabelError, Entry, Label, Labels
from warmspot_models.progress import progress
from warmspot_models.sample import Sample, no_boxes

log = logging.getLogger(__name__)
ALL = "all"
_NO_BOXES = no_boxes()  # shared, since most pictures lack most kinds


@dataclass(frozen=True)
class Dataset:
    folder: Folder
    format: str
    samples: list[Sample]
    splits: dict[str, set[Path]]
    sizes: Counter[tuple[int, int]]
    classes: Counter[str]
    person_classes: list[str]
    # What is wrong, by file name. These pictures are in no split.
    faults: dict[str, str]

    def split(self, name: str) -> list[Sample]:
        members = self.splits.get(name.lower(), set())
        found = [sample for sample in self.samples if name == ALL or sample.path in members]
        if not found:
            others = ", ".join([*sorted(set(self.splits) - {name}), ALL])
            raise UserError(
                f"{self.folder.root} has no {name!r} pictures, only {others}: see `warmspot dataset split`"
            )
        return found

    def warn_of_faults(self) -> None:
        if self.faults:
            name, fault = next(iter(self.faults.items()))
            log.warning(
                "Left out %d file(s), such as %s, which %s. `warmspot dataset check` lists them.",
                *(len(self.faults), name, fault),
            )


def read_dataset(root: Path, person: Collection[str] = ()) -> Dataset:
    folder = Folder(root)
    faults: dict[str, str] = {}
    label_format, entries = _best_format(folder)
    matched = _match(folder, entries, faults)
    labelled: dict[Path, Labels] = {}
    for picture in progress(folder.pictures, "Reading labels"):
        entry = matched.get(picture)
        try:
            # Only YOLO tools agree that no file means nobody. Elsewhere, it means not labelled yet.
            if entry is None and label_format != "YOLO":
                raise BrokenLabelError("has no labels")
            labelled[picture] = _fit(entry.read() if entry else Labels(), _picture_size(picture))
        except BrokenLabelError as error:
            faults[_name(folder, entry, picture)] = str(error)
        except (UserError, OSError) as error:
            faults[folder.relative(picture)] = str(error).removeprefix(f"{picture} ")
    classes = Counter(label.name for labels in labelled.values() for label in labels.objects)
    people = person_names(root, classes, person)
    flight_of = flights(folder)
    label_files = {picture: matched[picture].file if picture in matched else picture for picture in labelled}
    parts = splits.from_lists(folder, faults) or splits.from_paths(folder, label_files)
    splits.refuse_leaks(root, parts)
    if not labelled:
        name, fault = next(iter(faults.items()))
        raise UserError(f"{root} has no usable picture: {name} {fault}")
    samples = [_sample(picture, labels, people, flight_of[picture]) for picture, labels in labelled.items()]
    sizes = Counter(labels.size for labels in labelled.values() if labels.size)
    return Dataset(
        folder, label_format, samples, parts, sizes, classes, sorted(people & set(classes)), faults
    )


def _best_format(folder: Folder) -> tuple[str, list[Entry]]:
    """Folders often hold stray or converted labels too, so the format that covers most pictures wins."""

    def covered(entries: list[Entry]) -> int:
        return sum(bool(folder.find(folder.relative(entry.picture))) for entry in entries)

    offers = [("VOC", voc.entries(folder)), ("COCO", coco.entries(folder)), text.entries(folder)]
    name, entries = max(offers, key=lambda offer: covered(offer[1]))
    if not covered(entries):
        raise UserError(
            f"{folder.root} holds no VOC, YOLO, COCO or VisDrone labels for its pictures: "
            "give the folder above both, and name each label file after its picture"
        )
    return name, entries


def _match(folder: Folder, entries: list[Entry], faults: dict[str, str]) -> dict[Path, Entry]:
    matched: dict[Path, Entry] = {}
    for entry in entries:
        found = folder.find(folder.relative(entry.picture))
        if len(found) != 1:
            faults[_name(folder, entry, entry.picture)] = f"matches {len(found) or 'no'} pictures"
        elif (first := matched.setdefault(found[0], entry)) is not entry:
            faults[_name(folder, entry, found[0])] = (
                f"labels the same picture as {folder.relative(first.file)}"
            )
    return matched


def _name(folder: Folder, entry: Entry | None, picture: Path) -> str:
    if entry is None:
        return folder.relative(picture)
    return folder.relative(entry.file) + ("" if entry.file == entry.picture else f": {picture.name}")


def _picture_size(path: Path) -> tuple[int, int]:
    """From the header alone: decoding 50,000 pictures would take minutes."""
    try:
        with Image.open(path) as image:
            check_size(path, *image.size, MAX_PICTURE_PIXELS)
            return image.size
    except (UnidentifiedImageError, Image.DecompressionBombError, ValueError) as error:
        raise UserError("is damaged, far too large or no picture") from error


def _fit(labels: Labels, size: tuple[int, int]) -> Labels:
    """Labels in pixels, inside the picture, with their names in one letter case."""
    width, height = size
    if labels.size not in (None, size):
        stated = "x".join(map(str, labels.size or ()))
        raise BrokenLabelError(f"was made for a {stated} picture, and the picture is {width}x{height}")
    across, down = size if labels.relative else (1, 1)
    objects = []
    for index, label in enumerate(labels.objects, 1):
        x0, y0, x1, y1 = label.corners
        if not (math.isfinite(sum(label.corners)) and x0 < x1 and y0 < y1):
            raise BrokenLabelError(f"gives object {index} ({label.name}) no area, or swaps its corners")
        x0, y0, x1, y1 = (
            max(x0 * across, 0),
            max(y0 * down, 0),
            min(x1 * across, width),
            min(y1 * down, height),
        )
        if x0 >= x1 or y0 >= y1:
            raise BrokenLabelError(f"puts object {index} ({label.name}) outside the {width}x{height} picture")
        objects.append(Label(sys.intern(fold_name(label.name.strip())), (x0, y0, x1, y1), label.unscored))
    return Labels(objects, size)


def _sample(picture: Path, labels: Labels, people: frozenset[str], flight: str) -> Sample:
    def corners(chosen: list[Label]) -> NDArray[np.float32]:
        return np.array([label.corners for label in chosen], np.float32) if chosen else _NO_BOXES

    scored = [label for label in labels.objects if not label.unscored]
    unscored = [label for label in labels.objects if label.unscored]
    return Sample(
        path=picture,
        boxes=corners([label for label in scored if label.name in people]),
        ignored=corners([label for label in scored if label.name in UNSURE_NAMES]),
        others=corners([label for label in scored if label.name not in people | UNSURE_NAMES]),
        flight=flight,
        unscored=corners(unscored),
        cycles=corners([label for label in scored if label.name in CYCLE_NAMES]),
    )
