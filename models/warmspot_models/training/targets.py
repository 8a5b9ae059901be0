"""Which cells of an output map answer for which person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warmspot.detect.boxes import Boxes, Level, centres

_NEIGHBOURS = np.array([(x, y) for y in range(-5, 6) for x in range(-5, 6)])
_MIN_CLOSENESS = 0.08
_MAX_ANCHOR_RATIO = 2.5


@dataclass(frozen=True)
class Truth:
    """One crop's lesson. `people` has a fifth column: 1 for a label, and the score for a teacher's box."""

    people: Boxes
    ignored: Boxes


@dataclass(frozen=True)
class Assignment:
    """The positive cells of one level."""

    places: NDArray[np.int64]  # rows of crop, anchor, row, column
    people: Boxes
    closeness: NDArray[np.float32]  # 1 at the cell nearest to the person's centre
    counted: NDArray[np.bool_]  # (crops, 1, rows, columns): where a score is right or wrong at all


def assign(truths: Sequence[Truth], levels: Sequence[Level], side_px: int) -> list[Assignment]:
    people = np.vstack([truth.people for truth in truths])
    crops = np.repeat(np.arange(len(truths)), [len(truth.people) for truth in truths])
    sizes = (people[:, 2:4] - people[:, :2]).clip(1)
    misfits = [np.abs(np.log(sizes[:, None] / np.array(level.anchors))).max(axis=2) for level in levels]
    # Everyone gets their best anchor, however poor, and any other that fits.
    limit = np.maximum(np.hstack(misfits).min(axis=1, keepdims=True), np.log(_MAX_ANCHOR_RATIO))
    assignments = []
    for level, misfit in zip(levels, misfits, strict=True):
        person, anchor = np.nonzero(misfit <= limit)
        cells_a_side = side_px // level.stride
        middles = centres(people[person])[:, None] / level.stride
        cells = middles.astype(int) + _NEIGHBOURS
        # A large person has no sharp centre, and a narrow target would leave every cell unsure.
        sigmas = (sizes[person][:, None] / level.stride / 6).clip(0.55, 3)
        distances = (((cells + 0.5 - middles) / sigmas) ** 2).sum(axis=2)
        closeness = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
        pair, neighbour = np.nonzero(
            (closeness > _MIN_CLOSENESS) & ((cells >= 0) & (cells < cells_a_side)).all(axis=2)
        )
        places = np.column_stack([crops[person[pair]], anchor[pair], cells[pair, neighbour, ::-1]])
        # Where two people claim a cell, the nearer and surer one has it.
        order = np.argsort(-closeness[pair, neighbour] * people[person[pair], 4], kind="stable")
        shape = (len(truths), len(level.anchors), cells_a_side, cells_a_side)
        won = order[np.unique(np.ravel_multi_index(tuple(places[order].T), shape), return_index=True)[1]]
        assignments.append(
            Assignment(
                places[won],
                people[person[pair[won]]],
                closeness[pair, neighbour][won].astype(np.float32),
                outside([truth.ignored for truth in truths], level.stride, cells_a_side),
            )
        )
    return assignments


def outside(boxes_by_crop: Sequence[Boxes], stride: int, cells_a_side: int) -> NDArray[np.bool_]:
    """(crops, 1, rows, columns): the cells that no box touches."""
    masks = np.ones((len(boxes_by_crop), 1, cells_a_side, cells_a_side), bool)
    for mask, boxes in zip(masks, boxes_by_crop, strict=True):
        for x0, y0, x1, y1 in (boxes[:, :4] // stride).clip(0).astype(int).tolist():
            mask[0, y0 : y1 + 1, x0 : x1 + 1] = False
    return masks
