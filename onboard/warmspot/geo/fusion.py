"""Fuses the fixes of one target. Every function works on a batch of targets at once.

A Kalman filter holds the target's place together with the sensor errors that its sightings share. So a
shared bias is never averaged away, views from two sides cancel what they can, and parallax corrects the
ground's height. Two such filters, one for a still target and one for a walker, run side by side as an
interacting multiple model (Blom and Bar-Shalom, 1988).
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from warmspot.geo.budget import DELAY, DRIFT_S, HEIGHT, SOURCES, Budget
from warmspot.geo.grid import Array
from warmspot.geo.view import Fixes, View

STILL, WALKER = 0, 1
# Frames closer than this share their telemetry and their noise, so each counts as part of a view.
VIEW_S = 0.25
GATE = 16.0  # squared sigmas; a true match lies outside once in 3,000

PLACE, _VELOCITY = slice(0, 2), slice(2, 4)
_SHARED, _DRIFTING = slice(4, 4 + SOURCES), slice(4 + SOURCES, 4 + 2 * SOURCES)
ERRORS = slice(_SHARED.start, _DRIFTING.stop)
_HEIGHTS = slice(_SHARED.start + HEIGHT, None, SOURCES)  # the shared and the drifting one
_STATES = 4 + 2 * SOURCES
_ALL, _XY = np.arange(_STATES), np.arange(2)
_WALK_M_S = 1.1  # one sigma on each axis
_COURSE_S = 40.0  # how long a walker keeps a course
_SWITCH_S = np.array([600.0, 600.0])  # mean time until the still start to walk, and walkers stop
# A hover stays this near its own mean place over the last few seconds, gusts and GPS noise included.
_HOVER_M, _WAKE_S = 3.0, 3.0
_FOLLOWING_M_S = 1.0
_RANGE_RATIOS = 0.5, 5.0  # the GPS's share of the noise does not shrink with the range
_MARGIN = 1.05  # real errors have longer tails than a Gaussian's


@dataclass(frozen=True, slots=True)
class Estimates:
    mean: Array  # (N, 2, states): under STILL and WALKER
    covariance: Array  # (N, 2, states, states)
    chance: Array  # (N, 2)
    misfit_m2: Array  # (N,) recent squared distance of fixes that the error budget cannot explain
    prior_sigma: Array  # (N, 2 * SOURCES) of the shared and the drifting errors
    wake: Array  # (N, 3) the camera's mean place over the last few fixes
    last_effect: Array  # (N, 2, SOURCES) of the errors on the last fix

    def __getitem__(self, rows: Array | slice | list[int]) -> Self:
        return type(self)(*[part[rows] for part in self._parts()])

    def _parts(self) -> tuple[Array, ...]:
        viewpoint = self.wake, self.last_effect
        return self.mean, self.covariance, self.chance, self.misfit_m2, self.prior_sigma, *viewpoint

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(part._parts() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def velocity(self) -> Array:
        """If it is a walker."""
        return self.mean[:, WALKER, _VELOCITY]

    def circles(self) -> tuple[Array, Array]:
        """(N, 2) places, and the (N,) radii that hold the target 95 times in 100."""
        places = self.mean[:, :, PLACE]
        centre = (self.chance[..., None] * places).sum(axis=1)
        apart = places - centre[:, None]
        each = self.covariance[:, :, PLACE, PLACE] + apart[..., None] * apart[..., None, :]
        spread = (self.chance[..., None, None] * each).sum(axis=1)
        return centre, np.hypot(_MARGIN * radius_95_m(spread), 1.5 * np.sqrt(self.misfit_m2))


def radius_95_m(covariance: Array) -> Array:
    """From 1.96 sigma for a line to 2.45 for a circle; the curve between is a fit, good to 1%."""
    a, b, c = covariance[:, 0, 0], covariance[:, 0, 1], covariance[:, 1, 1]
    middle, half = (a + c) / 2, np.hypot((a - c) / 2, b)
    roundness = np.maximum(middle - half, 0) / (middle + half)
    return np.asarray(np.sqrt(middle + half) * (1.96 + 0.488 * roundness**1.35))


def view_weight(gap_s: float) -> float:
    return min(max(gap_s / VIEW_S, 0.02), 1.0)


def start(fixes: Fixes, budget: Budget, walking: float) -> Estimates:
    """`walking` is the chance beforehand that the target moves."""
    variance = np.tile(_prior_variance(budget), (len(fixes.points), 1))
    variance[:, _SHARED.start + HEIGHT] += fixes.ground_sigma_m**2
    # The place is the fix less whatever the errors did to it.
    blend = np.tile(np.eye(_STATES), (len(variance), 1, 1))
    blend[:, PLACE] = -_observation(fixes)
    covariance = (blend * variance[:, None]) @ blend.mT
    covariance[:, PLACE, PLACE] += fixes.noise
    wake = np.tile(_wake(fixes.view, fixes.view.velocity * _WAKE_S), (len(variance), 1))
    return _both(fixes.points[:, :2], covariance, variance, walking, (wake, fixes.effect))


def recall(place: Array, radius_m: float, budget: Budget, walking: float) -> Estimates:
    """A target of which only the published circle is left."""
    variance = _prior_variance(budget)
    sigma_m = max(radius_m, 0.1) / _MARGIN / 2.448
    covariance = np.diag(variance)
    covariance[_XY, _XY] = sigma_m**2
    # Part of that circle is the GPS offset, which the next pass will share.
    gps = _SHARED.start + _XY
    covariance[_XY, gps] = covariance[gps, _XY] = -budget.shared[_XY] * budget.shared[_XY].clip(
        max=0.9 * sigma_m
    )
    unknown = np.full((1, 3), np.inf), np.zeros((1, 2, SOURCES))
    return _both(place[None], covariance[None], variance[None], walking, unknown)


def predict(estimates: Estimates, gap_s: Array, budget: Budget, may_switch: bool = True) -> Estimates:
    mean, covariance, chance = estimates.mean, estimates.covariance, estimates.chance
    if may_switch:
        leaving = chance * np.minimum(gap_s[:, None] / _SWITCH_S + 1e-9, 0.3)
        chance = chance - leaving + leaving[:, ::-1]
        share = (leaving[:, ::-1] / chance)[..., None]
        apart = mean[:, ::-1] - mean
        mean = mean + share * apart
        between = (apart * (1 - share))[..., None] * apart[..., None, :]
        covariance = covariance + share[..., None] * (covariance[:, ::-1] - covariance + between)

    # Velocity and drift both forget their past at a steady rate (Ornstein-Uhlenbeck).
    course = np.exp(-gap_s / _COURSE_S)[:, None]
    kept = np.ones(mean.shape)
    kept[:, STILL, _VELOCITY] = 0
    kept[:, WALKER, _VELOCITY] = course
    kept[:, :, _DRIFTING] = np.exp(-gap_s / DRIFT_S)[:, None, None]
    step = np.zeros(covariance.shape)
    step[..., _ALL, _ALL] = kept
    step[:, WALKER, _XY, _XY + 2] = _COURSE_S * (1 - course)

    covariance = step @ covariance @ step.mT
    covariance[..., _ALL, _ALL] += (1 - kept**2) * _prior_variance(budget)
    strayed = 2 * gap_s[:, None] / _COURSE_S - 3 + 4 * course - course**2
    covariance[:, WALKER, _XY, _XY] += (_WALK_M_S * _COURSE_S) ** 2 * strayed
    linked = _WALK_M_S**2 * _COURSE_S * (1 - course) ** 2
    covariance[:, WALKER, _XY, _XY + 2] += linked
    covariance[:, WALKER, _XY + 2, _XY] += linked
    prior_sigma = estimates.prior_sigma.copy()
    prior_sigma[:, SOURCES:] = np.maximum(prior_sigma[:, SOURCES:], budget.drifting)
    mean = (step @ mean[..., None])[..., 0]
    return replace(estimates, mean=mean, covariance=covariance, chance=chance, prior_sigma=prior_sigma)


def expect(estimates: Estimates, like: Fixes) -> tuple[Array, Array]:
    """Where each target would appear in a fix like its own row of `like`: (N, 2, 2), and the covariance."""
    observe = _observation(like)[:, None]
    spread = observe @ estimates.covariance @ observe.mT + like.noise[:, None]
    return (observe @ estimates.mean[..., None])[..., 0], spread


def range_ratio(estimates: Estimates, fixes: Fixes) -> Array:
    """(N, 2) the range that parallax has shown, over that of the fix."""
    below_m = np.maximum(fixes.view.eye[2] - fixes.points[:, 2:], fixes.view.clearance_m)
    return np.asarray(1 - estimates.mean[..., _HEIGHTS].sum(axis=-1) / below_m)


def surprise(miss: Array, spread: Array) -> tuple[Array, Array]:
    """Squared sigmas, and the log of the density a square metre, of (..., 2) misses."""
    a, b, c = spread[..., 0, 0], spread[..., 0, 1], spread[..., 1, 1]
    east, north = miss[..., 0], miss[..., 1]
    determinant = a * c - b * b
    squared = (c * east * east - 2 * b * east * north + a * north * north) / determinant
    return squared, -0.5 * (squared + np.log(determinant)) - math.log(2 * math.pi)


def update(estimates: Estimates, fixes: Fixes, weight: float) -> Estimates:
    covariance = _without_false_parallax(estimates, fixes)
    observe = _observation(fixes)[:, None]
    shared = covariance @ observe.mT
    # A fix's noise is of angles, so it grows with the range, which parallax may have corrected.
    farther = range_ratio(estimates, fixes).clip(*_RANGE_RATIOS)
    own, noise = observe @ shared, fixes.noise[:, None] * farther[..., None, None] ** 2
    miss = fixes.points[:, None, :2] - (observe @ estimates.mean[..., None])[..., 0]
    squared = np.where(estimates.chance > 0, surprise(miss, own + noise)[0], np.inf).min(axis=1)
    # A wild fix hardly moves the marker, but a run of them widens its radius.
    wild = squared > GATE
    doubt = np.where(wild, squared, 1.0)[:, None, None, None]
    misfit_m2 = estimates.misfit_m2 + 0.15 * weight * (
        wild * (miss**2).sum(axis=2).min(axis=1) - estimates.misfit_m2
    )

    spread = (own + noise / weight) * doubt
    gain = shared @ np.linalg.inv(spread)
    density = surprise(miss, spread)[1] + 2 * np.log(farther)
    chance = estimates.chance * np.exp(np.maximum(density - density.max(axis=1, keepdims=True), -30))
    covariance = covariance - gain @ shared.mT
    return Estimates(
        estimates.mean + (gain @ miss[..., None])[..., 0],
        (covariance + covariance.mT) / 2,
        chance / chance.sum(axis=1, keepdims=True),
        misfit_m2,
        estimates.prior_sigma,
        _wake(fixes.view, (fixes.view.eye - estimates.wake) * (1 - weight * VIEW_S / _WAKE_S)),
        fixes.effect,
    )


def _without_false_parallax(estimates: Estimates, fixes: Fixes) -> Array:
    """The covariance, swung round to the new ray wherever the camera has kept station on the target.

    In a hover, or behind a walker, rays differ only by noise or by the target's own steps. They all meet at
    the camera, so taken for parallax they would draw the marker up the ray, to a confident place beneath it.
    """
    hovering = np.linalg.norm(fixes.view.eye - estimates.wake, axis=1) < _HOVER_M
    gaining_m_s = np.hypot(*(fixes.view.velocity[:2] - estimates.velocity).T)
    pace_sigma_m_s = np.sqrt(estimates.covariance[:, WALKER, _VELOCITY.start, _VELOCITY.start])
    following = gaining_m_s < _FOLLOWING_M_S + 2 * pace_sigma_m_s
    kept = np.array([hovering, hovering | following]).T
    if not kept.any():
        return estimates.covariance
    change = fixes.effect - estimates.last_effect
    change[..., DELAY] = 0  # this one shows in a pan, from any viewpoint
    swing = np.zeros(estimates.covariance.shape)
    swing[..., _ALL, _ALL] = 1
    swing[:, :, PLACE, _SHARED] = swing[:, :, PLACE, _DRIFTING] = -change[:, None] * kept[..., None, None]
    return np.asarray(swing @ estimates.covariance @ swing.mT)


def _wake(view: View, behind_m: Array) -> Array:
    """Never far behind, so that a stop is soon noticed."""
    return np.asarray(view.eye - behind_m.clip(-2 * _HOVER_M, 2 * _HOVER_M))


def _prior_variance(budget: Budget) -> Array:
    return np.asarray(np.concatenate([(0, 0, _WALK_M_S, _WALK_M_S), budget.shared, budget.drifting]) ** 2)


def _observation(fixes: Fixes) -> Array:
    observe = np.zeros((len(fixes.points), 2, _STATES))
    observe[:, _XY, _XY] = 1
    observe[:, :, _SHARED] = observe[:, :, _DRIFTING] = fixes.effect
    return observe


def _both(
    places: Array, covariance: Array, variance: Array, walking: float, viewpoint: tuple[Array, Array]
) -> Estimates:
    mean = np.zeros((len(places), 2, _STATES))
    mean[:, :, PLACE] = places[:, None]
    chance = np.tile([1 - walking, walking], (len(places), 1))
    both = np.stack([covariance, covariance], axis=1)
    return Estimates(mean, both, chance, np.zeros(len(places)), np.sqrt(variance[:, ERRORS]), *viewpoint)
