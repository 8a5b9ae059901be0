"""One loss for every network: quality focal loss on scores (Li et al., 2020) and generalised IoU on boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from warmspot.detect.boxes import FIELDS, Level, corners
from warmspot_models.training.targets import Assignment, Truth, assign, outside

_BOX_WEIGHT = 1.0
_FALSE_ALARM_SCORE = 0.2
# Scores that make clutter a lookalike. The surest weigh no more, as many are people with no label.
_LOOKALIKE_SCORES = (0.04, 0.35)
_LOOKALIKE_SHARE = 0.6


@dataclass(frozen=True)
class Loss:
    total: Tensor
    # Each crop's worst false alarm, if it has one: the crop's index, and x and y in it.
    false_alarms: list[tuple[int, float, float]]


def detection_loss(maps: Sequence[Tensor], levels: Sequence[Level], truths: Sequence[Truth]) -> Loss:
    device = maps[0].device
    total, positives, false_alarms = torch.zeros((), device=device), 0.0, []
    assignments = assign(truths, levels, maps[0].shape[-1] * levels[0].stride)
    for raw, level, assigned in zip(maps[: len(levels)], levels, assignments, strict=True):
        fields = torch.unflatten(raw.float(), 1, (len(level.anchors), FIELDS))
        places, people, closeness, counted = (
            torch.from_numpy(array).to(device)
            for array in (assigned.places, assigned.people, assigned.closeness, assigned.counted)
        )
        crop, anchor, row, column = places.T
        picked = fields[crop, anchor, :, row, column]
        anchors_px = torch.tensor(level.anchors, device=device)[anchor]
        low, high = corners(picked[:, 1:3], picked[:, 3:5], places[:, [3, 2]], anchors_px, level.stride)
        iou, generalised_iou = _overlap(low, high, people[:, :2], people[:, 2:4])
        weight = closeness * people[:, 4]

        logits = fields[:, :, 0]
        target = torch.zeros_like(logits)
        # A loose box on a real person is still a find, so the fit only tempers the score.
        target[crop, anchor, row, column] = weight * (0.4 + 0.6 * iou.detach())
        scores = logits.sigmoid()
        errors = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        total = total + (errors * (scores - target) ** 2 * (counted | (target > 0))).sum()
        total = total + _BOX_WEIGHT * (weight * (1 - generalised_iou)).sum()
        positives += float(assigned.closeness.sum())
        false_alarms += _false_alarms(scores.detach() * counted, target, level.stride)
    total = total / max(positives, len(truths))
    if len(maps) > len(levels):
        total = total + _second_look_loss(maps[-1], maps[0][:, :1], levels[0], assignments[0], truths)
    return Loss(total, false_alarms)


def _second_look_loss(
    logits: Tensor, first_logits: Tensor, level: Level, assigned: Assignment, truths: Sequence[Truth]
) -> Tensor:
    """People against the clutter that looks like them, at fixed odds however rare such clutter is."""
    logits, scores = logits.float(), first_logits.detach().float().sigmoid()
    crop, _, row, column = torch.from_numpy(assigned.places).T
    people = torch.zeros_like(logits)
    people[crop, 0, row, column] = torch.from_numpy(assigned.closeness).to(logits.device)
    people /= people.sum((1, 2, 3), keepdim=True).clamp(min=3).sqrt()  # a crowd must not drown a lone person
    clutter = assigned.counted & outside([truth.people for truth in truths], level.stride, logits.shape[-1])
    least, most = _LOOKALIKE_SCORES
    lookalikes = (
        scores.clamp(max=most) ** 1.5 * (scores > least) * torch.from_numpy(clutter).to(logits.device)
    )
    missed = (functional.softplus(-logits) * people).sum() / people.sum().clamp(min=1)
    mistaken = (functional.softplus(logits) * lookalikes).sum() / lookalikes.sum().clamp(min=0.1)
    return (1 - _LOOKALIKE_SHARE) * missed + _LOOKALIKE_SHARE * mistaken


def _overlap(low: Tensor, high: Tensor, true_low: Tensor, true_high: Tensor) -> tuple[Tensor, Tensor]:
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(1)
    union = (high - low).prod(1) + (true_high - true_low).prod(1) - shared
    hull = (high.maximum(true_high) - low.minimum(true_low)).prod(1)
    return shared / union, shared / union - (hull - union) / hull


def _false_alarms(scores: Tensor, target: Tensor, stride: int) -> list[tuple[int, float, float]]:
    near_people = functional.max_pool2d(target.amax(1), 3, 1, 1) > 0
    worst, cells = (scores.amax(1) * ~near_people).flatten(1).max(1)
    columns = scores.shape[-1]
    return [
        (crop, (cell % columns + 0.5) * stride, (cell // columns + 0.5) * stride)
        for crop, (score, cell) in enumerate(zip(worst.tolist(), cells.tolist(), strict=True))
        if score > _FALSE_ALARM_SCORE
    ]
