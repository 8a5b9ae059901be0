"""The pictures that a recipe learns from and is judged on. The test list is never among them."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from warmspot.errors import UserError
from warmspot.tables import read_table
from warmspot_models.datasets.dataset import ALL, read_dataset
from warmspot_models.datasets.folder import Folder
from warmspot_models.sample import Sample

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Material:
    train: list[Sample]
    validation: list[Sample]
    held_out: list[Sample] = field(default_factory=list)  # what `hold_out` moved to validation

    @classmethod
    def read(
        cls,
        root: Path,
        person: Collection[str] = (),
        hold_out: Collection[str] = (),
        unlabelled: Path | None = None,
    ) -> Self:
        dataset = read_dataset(root, person)
        dataset.warn_of_faults()
        listed = dataset.split("train" if dataset.splits else ALL)
        if unlabelled:
            listed = _ignoring(listed, unlabelled, dataset.folder)
        flights = {sample.flight for sample in listed}
        if unknown := sorted(set(hold_out) - flights):
            raise UserError(
                f"{root} has no flight {unknown[0]} to hold out: it has {', '.join(sorted(flights))}"
            )
        if flights <= set(hold_out):
            raise UserError("hold_out leaves no flight to train on: shorten it")
        validation = dataset.split("val") if "val" in dataset.splits else []
        held_out = [sample for sample in listed if sample.flight in hold_out]
        validation += held_out
        if not any(len(sample.boxes) for sample in validation):
            log.warning("%s has no people to validate on, so nothing is scored: see `dataset split`", root)
            validation = []
        return cls([sample for sample in listed if sample.flight not in hold_out], validation, held_out)

    def with_held_out(self) -> "Material":
        moved = set(self.held_out)
        return Material(self.train + self.held_out, [one for one in self.validation if one not in moved])

    @cached_property
    def unseen(self) -> list[Sample]:
        """The part of validation from flights that training lacks."""
        trained = {sample.flight for sample in self.train}
        return [sample for sample in self.validation if sample.flight not in trained]

    @cached_property
    def digest(self) -> str:
        """Changes with the labels and the split, and not with where the folder lies."""
        digest = hashlib.sha256()
        for part in (self.train, self.validation):
            for sample in part:
                digest.update(
                    sample.path.name.encode(errors="replace")
                    + sample.boxes.tobytes()
                    + sample.ignored.tobytes()
                )
            digest.update(b"/")
        return digest.hexdigest()


def _ignoring(samples: list[Sample], path: Path, folder: Folder) -> list[Sample]:
    columns = ("x0", "y0", "x1", "y1")
    table = read_table(path, ["image", *columns])
    corners = np.column_stack([table.numbers(column) for column in columns]).astype(np.float32)
    extra = defaultdict(list)
    for row, (image, box) in enumerate(zip(table.texts("image"), corners, strict=True)):
        if len(pictures := folder.find(image)) != 1 or not (box[:2] < box[2:]).all():
            raise table.fault(row, f"name one picture of {folder.root}, and a box with x0 < x1 and y0 < y1")
        extra[pictures[0]].append(box)
    return [replace(sample, ignored=np.vstack([sample.ignored, *extra[sample.path]])) for sample in samples]
