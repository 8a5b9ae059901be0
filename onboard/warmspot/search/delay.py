"""Finds how far the picture trails the telemetry, from how much later it shows each turn and stop."""

import statistics
from collections import deque

import numpy as np

from warmspot.geo.budget import stated_delay_sigma_s
from warmspot.geo.camera import Camera
from warmspot.geo.grid import Array
from warmspot.search.flow import Motion

_OFFSETS_S = np.arange(-1.6, 3.0, 0.02)
_WINDOW_S, _KEPT_S = 9.2, 6.2
_LEAST_SAMPLES = 8
_ASIDE = 20  # steps of the offset at which the fit must be clearly worse
_NOISE_PX = 0.3
_FLOOR_S = 0.06  # position and gimbal angles arrive with different lags


class DelayEstimator:
    def __init__(self, camera: Camera | None) -> None:
        stated_s = camera.delay_s if camera else None
        self.delay_s = stated_s or 0.0
        self.sigma_s = stated_delay_sigma_s(camera)
        self._needed = 1 if stated_s is None else 3
        self._motions: list[Motion] = []
        self._found_s: deque[float] = deque(maxlen=9)

    def add(self, motion: Motion) -> bool:
        """Whether the estimate changed."""
        if not np.isfinite(motion.told).all() or (
            self._motions and self._motions[-1].end_s != motion.start_s
        ):
            self._motions.clear()
            return False
        self._motions.append(motion)
        if motion.end_s - self._motions[0].start_s < _WINDOW_S:
            return False
        offset_s = _best_offset_s(self._motions)
        self._motions = [kept for kept in self._motions if motion.end_s - kept.start_s < _KEPT_S]
        if offset_s is None:
            return False
        self._found_s.append(self.delay_s + offset_s)
        return len(self._found_s) >= self._needed and self._adopt()

    def _adopt(self) -> bool:
        delay_s = statistics.median(self._found_s)
        spread_s = 1.5 * statistics.median(abs(found_s - delay_s) for found_s in self._found_s)
        sigma_s = max(spread_s, _FLOOR_S * (1 if len(self._found_s) >= 3 else 1.6))
        if abs(delay_s - self.delay_s) < _FLOOR_S / 2 and 0.7 < sigma_s / self.sigma_s < 1.4:
            return False
        self.delay_s, self.sigma_s = delay_s, sigma_s
        self._motions.clear()
        return True


def _best_offset_s(motions: list[Motion]) -> float | None:
    """None unless the motion changed enough, and the picture shows it clearly enough, to tell."""
    times_s = np.array([motions[0].start_s, *(motion.end_s for motion in motions)])
    travelled = np.cumsum([np.zeros(4), *(motion.told for motion in motions)], axis=0)
    seen = _smoothed(np.array([motion.seen for motion in motions]))
    usable = (times_s[:-1] - _OFFSETS_S[-1] >= times_s[0]) & (times_s[1:] - _OFFSETS_S[0] <= times_s[-1])
    usable = usable[2:-2] & np.isfinite(seen[:, 0])
    if usable.sum() < _LEAST_SAMPLES:
        return None

    earlier_s = times_s - _OFFSETS_S[:, None]
    told = np.diff(np.stack([np.interp(earlier_s, times_s, part) for part in travelled.T], axis=-1), axis=1)
    cost = _misfit(seen[usable], _smoothed(told)[:, usable])
    best = int(cost.argmin())
    if not _ASIDE <= best < len(cost) - _ASIDE:
        return None
    clear = min(cost[best - _ASIDE], cost[best + _ASIDE]) > 2 * cost[best] + _NOISE_PX
    return float(_OFFSETS_S[best]) if clear else None


def _smoothed(series: Array) -> Array:
    """Interpolating noisy telemetry calms it, which would favour offsets halfway between samples."""
    for _ in range(2):
        series = (series[..., :-2, :] + 2 * series[..., 1:-1, :] + series[..., 2:, :]) / 4
    return series


def _misfit(seen: Array, told: Array) -> Array:
    """Mean pixels for each offset. Sliding gets a free scale, because the ground's height is not sure."""
    slide = told[..., :2]
    scale = (slide * seen[:, :2]).sum(axis=(1, 2)) / ((slide * slide).sum(axis=(1, 2)) + 1e-9)
    scaled = np.concatenate([slide * scale.clip(0.3, 9)[:, None, None], told[..., 2:]], axis=-1)
    return np.asarray(np.linalg.norm(scaled - seen, axis=-1).mean(axis=1))
