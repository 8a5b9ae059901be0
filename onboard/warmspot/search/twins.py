"""Which target in view is one that was seen before.

Each pass tracks a person afresh, and is only then compared with earlier passes. At first sight, far off at
the picture's edge, a fix is too rough to choose between neighbours; by the end of the pass it is not.
"""

import math
from typing import NamedTuple

import numpy as np

from warmspot.geo import fusion, passes
from warmspot.geo.fusion import WALKER, Estimates
from warmspot.geo.grid import Array
from warmspot.search import surroundings
from warmspot.search.matching import greedy
from warmspot.search.picture_track import as_complex
from warmspot.search.target import Position, Target, positions

_GATE = 13.0  # squared sigmas
_RIVAL = 0.2  # a second choice this likely, beside the first, makes the first a guess
_CROWD = 4
# Someone may stand just beside a rejected rock.
_REJECTED_REACH_M = 3.0
_CHANGE_OF_PACE_M_S = 0.5
_MOST_STRAYED_M = 30.0  # any farther off course may as well be another person, whom a merge would lose


class Twin(NamedTuple):
    target: Target
    sure: bool  # enough to combine their positions


def find_twins(in_view: list[Target], others: list[Target]) -> dict[Target, Twin]:
    """No two in view get the same twin."""
    placed = {target: target.position for target in [*in_view, *others] if target.position}
    targets, known = list(placed), list(placed.values())
    seekers = sum(target.position is not None for target in in_view)
    places = np.array([position.place for position in known])
    radii_m = np.array([position.radius_m for position in known])
    near = np.abs(places[:seekers, None] - places) < 1.5 * (radii_m[:seekers, None] + radii_m)
    # A twin is an earlier target, and one that was last seen in another picture. Few in a crowd are both.
    first_s, last_s = np.array([(target.first_s, target.last_s) for target in targets]).T
    near &= (first_s[:seekers, None] > first_s) & (last_s[:seekers, None] != last_s)
    pairs = [pair for pair in np.argwhere(near).tolist() if _may_be_one(targets[pair[0]], targets[pair[1]])]
    if not pairs:
        return {}

    one, other = np.array(pairs).T
    times_s = np.array([position.time_s for position in known])
    estimates = Estimates.join([position.estimate for position in known])
    miss, spread = passes.difference(estimates, one, other, times_s[one] - times_s[other])
    squared, density = fusion.surprise(miss, spread)
    inside = squared < _GATE
    one, other, miss, likelihood = one[inside], other[inside], miss[inside], np.exp(density[inside])
    # A weak candidate is no rival to a confirmed person in about the same place.
    likelihood *= np.array([1.0 if targets[row].confirmed else 0.1 for row in other])
    crowded = (np.bincount(one) >= _CROWD).sum() >= _CROWD
    cost = np.abs(as_complex(miss) - _common_shift(miss)) if crowded else -likelihood

    total = np.bincount(one, likelihood, minlength=len(targets))
    chosen = dict(zip(zip(one.tolist(), other.tolist(), strict=True), likelihood / total[one], strict=True))
    return {
        targets[row]: Twin(targets[twin], bool(chosen[row, twin] > 1 / (1 + _RIVAL)))
        for row, twin in greedy(one, other, cost).items()
    }


def find_walker(target: Target, others: list[Target]) -> Target | None:
    """One who was last seen elsewhere, on a course that leads here."""
    misses = [
        (miss, other.serial, other)
        for other in others
        if target.position
        and other.position
        and other.last_s < target.first_s
        and other.verdict != "rejected"
        if (miss := _walk_miss(other.position, target.position)) < 1
    ]
    return min(misses)[2] if misses else None


def merged_position(target: Target, twin: Twin) -> Position | None:
    new, old = target.position, twin.target.position
    if new is None or old is None or twin.target.verdict == "rejected":
        return old
    if new.may_be_walking and (old.may_be_walking or not twin.sure):
        return new
    # Clutter beside a person, or a neighbour, must not pull the marker away and shrink its circle.
    if target.convincing != twin.target.convincing:
        return new if target.convincing else old
    if not twin.sure:
        return min(old, new, key=lambda position: position.radius_m)
    combined = passes.combine(new.estimate, old.estimate, new.time_s - old.time_s)
    return positions(combined, new.time_s, [new.height_m])[0]


def must_stay_apart(new: Target, old: Target) -> bool:
    """They were in one picture together, or a rejection would swallow an alert that has gone out."""
    one_rejected = (new.verdict == "rejected") != (old.verdict == "rejected")
    other = new if old.verdict == "rejected" else old
    return (one_rejected and other.confirmed) or not new.beside.isdisjoint(old.serials)


def _may_be_one(new: Target, old: Target) -> bool:
    if new.position is None or old.position is None or must_stay_apart(new, old):
        return False
    if "rejected" in (new.verdict, old.verdict):
        if new.position.velocity_m_s is not None:
            return False
        same = surroundings.same_spot(new.surroundings, old.surroundings)
        return same or abs(new.position.place - old.position.place) < _REJECTED_REACH_M
    return True


def _common_shift(misses: Array) -> complex:
    """In a crowd the nearest neighbour misleads; the true pairs are those that share one offset."""
    shifts = as_complex(misses)
    cells, counts = np.unique(np.round(shifts), return_counts=True)
    return complex(shifts[np.abs(shifts - cells[counts.argmax()]) < 1].mean())


def _walk_miss(earlier: Position, later: Position) -> float:
    """Under 1 if one walk explains both. One end must be a likely walker, and the other not clearly still."""
    ends = Estimates.join([earlier.estimate, later.estimate])
    chance = ends.chance[:, WALKER]
    if chance.max() < 0.5 or not (earlier.may_be_walking and later.may_be_walking):
        return math.inf
    gap_s = later.time_s - earlier.time_s
    velocity_m_s = earlier.velocity_m_s if later.velocity_m_s is None else None
    velocity_m_s = velocity_m_s or complex(*chance @ ends.velocity / chance.sum())
    missed_m = abs(later.place - earlier.place - velocity_m_s * gap_s)
    strayed_m = min(_CHANGE_OF_PACE_M_S * gap_s, _MOST_STRAYED_M)
    return missed_m / (math.hypot(earlier.radius_m, later.radius_m) + strayed_m)
