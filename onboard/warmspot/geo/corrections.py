"""Applies to estimates what the picture's own motion has shown of the sensors."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from warmspot.geo.budget import DELAY
from warmspot.geo.fusion import ERRORS, PLACE, Estimates
from warmspot.geo.grid import Array


class Clue(NamedTuple):
    """A measurement of the sensor errors themselves: their weighted sum."""

    weights: Array  # (SOURCES,)
    value: float
    sigma: float


def inform(estimates: Estimates, clue: Clue) -> Estimates:
    weights = np.concatenate([np.zeros(ERRORS.start), clue.weights, clue.weights])
    return _measure(estimates, weights, clue.value, clue.sigma)


def retime(estimates: Estimates, change_s: float, sigma_s: float) -> Estimates:
    """The picture delay in use has changed by `change_s`, and is now known to `sigma_s`."""
    index = ERRORS.start + DELAY
    weights = np.eye(ERRORS.stop)[index]
    # Only what is new may be counted: the filter has had the earlier estimate already.
    known_s = estimates.prior_sigma[:, DELAY].max()
    gained = max(sigma_s**-2 - known_s**-2, known_s**-2 * (abs(change_s) > known_s), 1e-6)
    # The measurement that would turn the earlier estimate into the new one, which has weighed both.
    measured_s = -change_s / (known_s**2 * gained)
    shifted = replace(estimates, mean=estimates.mean + change_s * weights)
    revised = _measure(shifted, weights, measured_s, gained**-0.5)
    prior_sigma = estimates.prior_sigma.copy()
    prior_sigma[:, DELAY] = (known_s**-2 + gained) ** -0.5
    return replace(revised, prior_sigma=prior_sigma)


def widened(estimates: Estimates, by_m: float) -> Estimates:
    covariance = estimates.covariance.copy()
    covariance[..., PLACE, PLACE] += by_m**2 * np.eye(2)
    return replace(estimates, covariance=covariance)


def _measure(estimates: Estimates, weights: Array, value: float, sigma: float) -> Estimates:
    shared = estimates.covariance @ weights
    gain = shared / (shared @ weights + sigma**2)[..., None]
    mean = estimates.mean + gain * (value - estimates.mean @ weights)[..., None]
    return replace(
        estimates, mean=mean, covariance=estimates.covariance - gain[..., None] * shared[..., None, :]
    )
