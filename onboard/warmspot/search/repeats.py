"""Tells a new picture from the same one again: a shutter, a slow camera in a fast stream, or a hang."""

import math

import cv2

from warmspot.geo.grid import Array, distance_m
from warmspot.pose import Pose

SMALL_SIZE = (160, 128)
_HALF_SIZE = (320, 256)
_FROZEN_S = 1.25  # a shutter is shorter, and so is the gap between two pictures of the slowest video
# In the small picture: the grey levels that a clean link and a noisy one may add to a repeat...
_CODEC_NOISE, _LINK_NOISE = 3, 12
_LEAST_SHIFT = 0.25  # ...which also differs by less than a shift of this part of a pixel would make it


class Repeats:
    def __init__(self) -> None:
        self._grey: Array | None = None
        self.small: Array | None = None  # the last new picture, shrunk
        self._pose: Pose | None = None
        self._time_s = -math.inf
        self.gap_s = math.inf  # between the last two new pictures

    def is_repeat(self, grey: Array, pose: Pose | None, time_s: float) -> bool:
        # Halving twice is several times quicker than one reduction by four.
        small = cv2.resize(cv2.resize(grey, _HALF_SIZE), SMALL_SIZE, interpolation=cv2.INTER_AREA)
        if self.small is not None and self._grey is not None and self._grey.shape == grey.shape:
            change = cv2.norm(small, self.small, cv2.NORM_INF)
            # A repeat that was encoded again differs slightly, and so does a still scene under a hover.
            alike = change <= _CODEC_NOISE or (change <= _LINK_NOISE and _is_unshifted(small, self.small))
            if alike and _has_moved(self._pose, pose):
                return True
            if change == 0 and cv2.norm(grey, self._grey, cv2.NORM_INF) == 0:
                return True
        self.gap_s = time_s - self._time_s
        self._grey, self.small, self._pose, self._time_s = grey, small, pose, time_s
        return False

    def is_frozen(self, time_s: float) -> bool:
        return time_s - self._time_s > _FROZEN_S


def _is_unshifted(small: Array, before: Array) -> bool:
    shifted = cv2.norm(small[1:, 1:], small[:-1, :-1], cv2.NORM_L1)
    return cv2.norm(small, before, cv2.NORM_L1) < _LEAST_SHIFT * shifted


def _has_moved(before: Pose | None, now: Pose | None) -> bool:
    if before is None or now is None:
        return False
    turned_deg = abs(math.remainder(now.yaw_deg - before.yaw_deg, 360)) + abs(
        now.pitch_deg - before.pitch_deg
    )
    speed_m_s = math.hypot(now.north_m_s or 0, now.east_m_s or 0)
    return speed_m_s > 1 or turned_deg > 3 or distance_m(before.lat, before.lon, now.lat, now.lon) > 5
