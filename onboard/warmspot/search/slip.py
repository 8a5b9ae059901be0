"""How far the ground seems to slip sideways as the aircraft flies over it.

A compass error makes everything that stands still creep across the track, just as a walker would. The
ground's own texture shows how much of that creep is the sensors'.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from warmspot.geo.budget import DELAY, Budget
from warmspot.geo.corrections import Clue
from warmspot.geo.grid import Array
from warmspot.search.flow import Motion

_WINDOW_S = 10.0
_LEAST_FLOWN_M = 12.0
_MOST_TWIST_PX_S = 25.0
_FLOW_ERROR = 0.015  # of the distance flown
_MOST_SLIP, _MOST_WHOLE_SLIP = 0.25, 0.5


class _Piece(NamedTuple):
    time_s: float
    flown_m: Array  # (2,)
    slip_m: Array  # (2,)
    effect: Array  # (2, SOURCES) of each error on the slip


class Slip:
    def __init__(self) -> None:
        self._pieces: deque[_Piece] = deque()
        self._last: Motion | None = None

    def add(self, motion: Motion) -> None:
        turning = not math.hypot(*motion.seen[2:]) < _MOST_TWIST_PX_S * (motion.end_s - motion.start_s)
        broken = self._last is None or self._last.end_s != motion.start_s
        self._last = motion
        if turning or broken:
            self._pieces.clear()
        if not turning and motion.after.found[0] and motion.before.found[0]:
            slip_m = (motion.after.points - motion.before.points)[0, :2]
            effect = (motion.after.effect - motion.before.effect)[0]
            self._pieces.append(_Piece(motion.end_s, motion.flown_m, slip_m, effect))
        while self._pieces and motion.end_s - self._pieces[0].time_s > _WINDOW_S:
            self._pieces.popleft()

    def clue(self, budget: Budget, time_s: float) -> Clue | None:
        """Only across the track: along it, treetops and hills slip too."""
        if not self._pieces or self._last is None or abs(time_s - self._last.end_s) > 1:
            return None
        _, flown_m, slip_m, effect = (np.sum(column, axis=0) for column in zip(*self._pieces, strict=True))
        if (length_m := math.hypot(*flown_m)) < _LEAST_FLOWN_M:
            return None
        if not math.hypot(*slip_m) < _MOST_WHOLE_SLIP * length_m:  # what moves is not the ground
            return None
        across = np.array([-flown_m[1], flown_m[0]]) / length_m
        # The sensors' noise counts at the two ends only, and their drift in between.
        moved = across @ self._last.before.effect[0] * np.hypot(1.4 * budget.jitter, 0.7 * budget.drifting)
        sigma_m = math.hypot(*moved, _FLOW_ERROR * length_m)
        weights = across @ effect
        weights[DELAY] = 0  # differences of noisy rates
        if not (abs(across @ slip_m) < _MOST_SLIP * length_m and math.isfinite(sigma_m)):
            return None
        return Clue(weights, float(across @ slip_m), sigma_m)
