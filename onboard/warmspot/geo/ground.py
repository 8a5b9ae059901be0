"""The surface that rays meet, in metres above the take-off point, so that no two datums ever mix."""

import logging
import math
from typing import NamedTuple

import numpy as np

from warmspot.geo.grid import Array, Grid
from warmspot.geo.terrain import LocalTerrain, Terrain
from warmspot.pose import Pose

_log = logging.getLogger(__name__)

MAX_RANGE_M = 2000.0
LANDED_M = 2.0
# Flatter than this, a degree of error moves the point by a large part of its range.
MIN_GRAZING_DEG = 4.0

# One sigma of ground that no model describes: it grows with distance from ground of known height.
_RELIEF_M, _RELIEF_SLOPE, _RELIEF_MAX_M = 3.0, 0.06, 60.0
_RANGED_OVER_S = 5.0
_CROSS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
_FINE_M = 4.0  # ground is taken as straight over this distance
_MOST_STEPS = 100  # in one stretch of a ray
_SIGHT_LINE = np.array([0.04, 0.1, 0.2, 0.35, 0.55, 0.8])
_NEARBY_M = np.array([(east, north) for east in range(-300, 301, 100) for north in range(-300, 301, 100)])


class Hits(NamedTuple):
    depth: Array  # (N,) multiples of each ray; NaN where it meets no usable ground
    slope: Array  # (N, 2) rise a metre east and north
    sigma_m: Array  # (N,) of the ground's height there


class Ground:
    def __init__(self, grid: Grid, terrain: Terrain | None = None) -> None:
        self.grid = grid
        self.takeoff: tuple[float, float] | None = None
        self.takeoff_msl_m: float | None = None
        self._terrain = terrain
        self._model = LocalTerrain(terrain, grid) if terrain else None
        self._model_sigma_m = 0.7 + 0.09 * terrain.cell_m if terrain else 0.0
        self._anchor_m: float | None = None  # the take-off point's height in the model's datum
        self._anchor_sigma_m = 0.0
        # The last ground of known height, which is taken to go on level where the model ends.
        self._known = np.zeros(2)
        self._known_m = 0.0
        self._followed: Array | None = None
        self._ranged_s = -math.inf
        self._first = True
        self._warned = False

    def follow(self, pose: Pose, place: Array) -> float:
        """Take note of where the aircraft is, and return the ground's height under it."""
        # Later on, a height near zero may as well be over a valley.
        landed = (pose.lat, pose.lon) if self._first and abs(pose.height_m) < LANDED_M else None
        self._first = False
        if (takeoff := pose.takeoff or landed) and takeoff != self.takeoff:
            self._anchor_at(takeoff)
        if pose.msl_m is not None and self._anchor_m is None:
            self.takeoff_msl_m = pose.msl_m - pose.height_m
        if self._model is None:
            return self._level_under(pose)
        if self._followed is not None and math.dist(place, self._followed) < _FINE_M / 2:
            return self._known_m
        self._followed = place
        under_m = float(self._model.heights_m(place))
        if math.isnan(under_m):
            self._warn(f"does not cover {pose.lat:.4f}, {pose.lon:.4f}: level ground is assumed there")
            return self._known_m
        if self._anchor_m is None:
            # Reported sea-level altitude is often tens of metres off, so nearby ground is the better guess.
            self._warn(
                "lacks the take-off point: the ground under the first pose stands in, with wider radii"
            )
            spread_m = np.sqrt(np.nanmean((self._model.heights_m(place + _NEARBY_M) - under_m) ** 2))
            self._anchor_m = self.takeoff_msl_m = under_m
            self._anchor_sigma_m = math.hypot(spread_m, self._relief_sigma_m(place))
        self._known, self._known_m = place, under_m - self._anchor_m
        return self._known_m

    def heights_m(self, places: Array) -> Array:
        if self._model is None or self._anchor_m is None:
            return np.zeros(places.shape[:-1])
        return self._filled(self._model.heights_m(places) - self._anchor_m)

    def meet(self, eye: Array, rays: Array, level_m: float | None = None) -> Hits:
        """Where (N, 3) rays from an eye above the ground first meet it, or the plane at `level_m`."""
        lengths = np.sqrt((rays * rays).sum(axis=1))
        least_fall = lengths * math.sin(math.radians(MIN_GRAZING_DEG))
        above_m = max(eye[2] - (self._known_m if level_m is None else level_m), 0.1)
        level_depth = above_m / np.maximum(-rays[:, 2], least_fall)
        if level_m is not None or self._model is None or self._anchor_m is None:
            depth, slope, fall = level_depth, np.zeros((len(rays), 2)), -rays[:, 2]
            sigma_m = self._relief_sigma_m(eye[:2] + rays[:, :2] * depth[:, None])
        else:
            depth = self._march(eye, rays, 1.4 * level_depth, MAX_RANGE_M / lengths)
            places = eye[:2] + rays[:, :2] * np.fmax(depth, 0)[:, None]
            step_m = max(self._model.cell_m, _FINE_M)
            cross = places[:, None] + step_m * _CROSS
            around = self._model.heights_m(cross)
            slope = (around[:, :2] - around[:, 2:]) / (2 * step_m)
            void = np.isnan(slope[:, 0] + slope[:, 1])
            slope[void] = 0
            fall = (slope * rays[:, :2]).sum(axis=1) - rays[:, 2]
            sigma_m = np.hypot(
                self._model_sigma_m + void * self._relief_sigma_m(places), self._anchor_sigma_m
            )
        usable = (fall >= least_fall) & (depth * lengths <= MAX_RANGE_M)
        return Hits(np.where(usable, depth, np.nan), slope, sigma_m)

    def in_sight(self, eye: Array, points: Array) -> Array:
        """Whether no hill stands between the eye and each of (N, 3) points."""
        if self._model is None:
            return np.ones(len(points), bool)
        line = points[:, None] + (eye - points)[:, None] * _SIGHT_LINE[:, None]
        return np.asarray((line[..., 2] + 1 > self.heights_m(line[..., :2])).all(axis=1))

    def _level_under(self, pose: Pose) -> float:
        """A rangefinder or the autopilot's terrain sets the plane, slowly enough to pass over a tree."""
        if pose.above_ground_m is not None:
            share = min(abs(pose.time_s - self._ranged_s) / _RANGED_OVER_S, 1)
            self._known_m += share * (pose.height_m - pose.above_ground_m - self._known_m)
            self._ranged_s = pose.time_s
        return self._known_m

    def _march(self, eye: Array, rays: Array, stride: Array, limit: Array) -> Array:
        """Walk out along each ray in ever longer stretches, then look closely at the step that went under."""
        near, far = np.zeros(len(rays)), np.minimum(stride, limit)
        found = np.full(len(rays), np.nan)
        walking = np.arange(len(rays))
        while len(walking):
            under, before, after, crossing = self._cross(eye, rays[walking], near[walking], far[walking])
            found[walking[under]] = crossing[under]
            long = under & ((after - before) * np.hypot(*rays[walking, :2].T) > _FINE_M)
            onward = ~under & (far[walking] < limit[walking])
            near[walking], far[walking] = (
                np.where(long, before, far[walking]),
                np.where(long, after, np.minimum(2 * far[walking], limit[walking])),
            )
            walking = walking[long | onward]
        return found

    def _cross(self, eye: Array, rays: Array, near: Array, far: Array) -> tuple[Array, Array, Array, Array]:
        steps = min(int(((far - near) * np.hypot(*rays[:, :2].T)).max() / _FINE_M) + 4, _MOST_STEPS)
        depths = near[:, None] + (far - near)[:, None] * (np.arange(steps + 1) / steps)
        points = eye + rays[:, None] * depths[..., None]
        clearance = points[..., 2] - self.heights_m(points[..., :2])
        rows, step = np.arange(len(rays)), (clearance[:, 1:] <= 0).argmax(axis=1)
        above, below = clearance[rows, step], clearance[rows, step + 1]
        before, after = depths[rows, step], depths[rows, step + 1]
        return below <= 0, before, after, before + (after - before) * above / np.maximum(above - below, 1e-9)

    def _filled(self, heights_m: Array) -> Array:
        return np.where(np.isnan(heights_m), self._known_m, heights_m)

    def _relief_sigma_m(self, places: Array) -> Array:
        away_m = np.hypot(*(places - self._known).T)
        return np.asarray(np.minimum(np.hypot(_RELIEF_M, _RELIEF_SLOPE * away_m), _RELIEF_MAX_M))

    def _anchor_at(self, takeoff: tuple[float, float]) -> None:
        self.takeoff, self._followed = takeoff, None
        self._known, self._known_m = np.array(self.grid.to_metres(*takeoff)), 0.0
        if self._terrain:
            height_m = float(self._terrain.heights_m(np.array(takeoff[:1]), np.array(takeoff[1:]))[0])
            self._anchor_m = self.takeoff_msl_m = None if math.isnan(height_m) else height_m
            self._anchor_sigma_m = 0.0

    def _warn(self, fault: str) -> None:
        if self._terrain and not self._warned:
            _log.warning("The terrain model %s %s", self._terrain.path, fault)
        self._warned = True
