"""Which box is which target: on the ground where both have a place, else in the picture."""

import itertools

import numpy as np

from warmspot.geo import fusion
from warmspot.geo.fusion import STILL, WALKER, Estimates
from warmspot.geo.grid import Array
from warmspot.geo.view import Fixes
from warmspot.search.look import Look
from warmspot.search.picture_track import PINNED_PX, as_complex
from warmspot.search.target import Target

_UNBROKEN_S = 0.6
# After some seconds a walker's gate is tens of metres wide, and would swallow the next person to be seen.
_NEWCOMERS_PER_M2 = 1e-4
_LOOSE_GROUND = 0.15  # one sigma of the ground's height, as a part of the height above it
_LEAST_RANGE_KEPT = 0.3


def match_on_ground(predicted: Estimates, fixes: Fixes) -> dict[int, int]:
    """Rows of `fixes` to rows of `predicted`, likeliest pairs first."""
    places = fixes.points[:, :2]
    apart_m = np.abs(as_complex(predicted.mean[:, 0, :2])[:, None] - as_complex(places))
    expected, spread = fusion.expect(predicted, fixes[apart_m.argmin(axis=1)])

    # Only pairs that could pass the gate are scored, which keeps a crowd cheap.
    variance = spread[..., 0, 0] + spread[..., 1, 1]
    reach_m = np.sqrt(fusion.GATE * variance)
    within = np.abs(as_complex(expected)[..., None] - as_complex(places)) < reach_m[..., None]
    rows, boxes = np.nonzero(within.any(axis=1))

    squared, density = fusion.surprise(places[boxes, None] - expected[rows], spread[rows])
    inside = within[rows, :, boxes] & (squared < fusion.GATE)
    likelihood = predicted.chance[rows] * np.exp(density)
    passes = inside[:, STILL] | (inside[:, WALKER] & (likelihood[:, WALKER] > _NEWCOMERS_PER_M2))
    pairs = greedy(boxes[passes], rows[passes], -likelihood[passes].sum(axis=1))
    if not pairs or fixes.ground_sigma_m.max() < _LOOSE_GROUND * fixes.view.clearance_m:
        return pairs
    sound = _keeps_its_range(predicted[list(pairs.values())], fixes[np.array(list(pairs))])
    return dict(itertools.compress(pairs.items(), sound))


def _keeps_its_range(predicted: Estimates, fixes: Fixes) -> Array:
    """Any two rays meet near the camera, so ground of unknown height can make two people fit as one."""
    after = fusion.range_ratio(fusion.update(predicted, fixes, 1.0), fixes)
    return np.asarray((after > _LEAST_RANGE_KEPT * fusion.range_ratio(predicted, fixes)).any(axis=1))


def match_in_picture(targets: list[Target], boxes: list[int], look: Look) -> dict[int, Target]:
    """For boxes and recent targets that the ground left unmatched."""
    if not targets or not boxes:
        return {}
    pixels, lengths_px = as_complex(look.pixels[boxes]), look.lengths_px[boxes]
    gaps_s = np.array([[look.time_s - target.last_s] for target in targets])
    velocities = np.array([[target.picture.velocity_px_s or 0j] for target in targets])
    last = np.array([[target.picture.pixel] for target in targets])
    unknown_motion = np.array([[target.picture.velocity_px_s is None] for target in targets])
    # Where both have a place, only an unbroken path through the picture overrules the ground's "no".
    both_placed = np.array([[target.position is not None] for target in targets]) & look.found[boxes]
    reach_px = np.where(
        both_placed,
        (lengths_px.clip(8) + 30 * gaps_s) * (gaps_s < _UNBROKEN_S),
        1.5 * lengths_px.clip(8) + gaps_s.clip(max=1.5) * np.where(unknown_motion, 300, 60),
    )
    cost = np.abs(pixels - last - velocities * gaps_s) / (reach_px + 1e-9)
    pinned = np.array([[not target.picture.has_moved] for target in targets])
    cost[pinned & (np.abs(pixels - last) <= PINNED_PX)] = 0
    rows, columns = np.nonzero(cost < 1)
    return {boxes[column]: targets[row] for column, row in greedy(columns, rows, cost[rows, columns]).items()}


def greedy(boxes: Array, rows: Array, cost: Array) -> dict[int, int]:
    order = np.argsort(cost, kind="stable")
    matched: dict[int, int] = {}
    taken = set()
    for box, row in zip(boxes[order].tolist(), rows[order].tolist(), strict=True):
        if box not in matched and row not in taken:
            matched[box] = row
            taken.add(row)
    return matched
