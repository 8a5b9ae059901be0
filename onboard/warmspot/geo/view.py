"""One look at the ground: a camera at a pose. World axes are the grid's east, north and up."""

import cmath
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from warmspot.geo import budget as sources
from warmspot.geo.budget import Budget
from warmspot.geo.camera import Camera
from warmspot.geo.grid import MAX_REACH_M, Array, Grid, distance_m
from warmspot.geo.ground import LANDED_M, MAX_RANGE_M, Ground
from warmspot.pose import Pose

NO_GROUND = f"the line of sight is too near the horizon, or meets no ground within {MAX_RANGE_M:.0f} m"
_MIN_CLEARANCE_M = 1.0
_FASTEST_M_S, _FASTEST_CLIMB_M_S = 40.0, 15.0
_PARKED_WITHIN_M = 25.0
_NEIGHBOUR_S = 5.0
_STILL = np.zeros((3, 3))
_CORNERS_AND_CENTRE = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5]])
_NO_ROWS = np.empty((0, 3)), np.empty(0), np.empty((0, 2, sources.SOURCES)), np.empty(0), np.empty((0, 2, 2))
_NED_TO_ENU = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
CAMERA_TO_BODY = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])


@dataclass(frozen=True, slots=True)
class Fixes:
    """Where N pixels lie on the ground. Rows that meet no ground hold NaN."""

    points: Array  # (N, 3)
    pixel_m: Array  # (N,) the width of a pixel at that range
    effect: Array  # (N, 2, SOURCES) metres east and north for a unit error in each source
    ground_sigma_m: Array  # (N,)
    noise: Array  # (N, 2, 2) covariance of what is new in each view
    view: "View"

    def __getitem__(self, rows: Array | slice) -> Self:
        points, pixel_m, effect = self.points[rows], self.pixel_m[rows], self.effect[rows]
        return type(self)(points, pixel_m, effect, self.ground_sigma_m[rows], self.noise[rows], self.view)

    @property
    def found(self) -> Array:
        return np.asarray(~np.isnan(self.pixel_m))

    @property
    def slide_m_s(self) -> Array:
        """(N, 2) how fast the ground point under each pixel moves, as the aircraft flies and turns."""
        return -self.effect[:, :, sources.DELAY]


class Outline(NamedTuple):
    corners: Array  # (4, 2) of the picture, on the ground
    level_m: float | None  # the ground's height in the middle of the picture


class View:
    def __init__(
        self, camera: Camera, pose: Pose, ground: Ground, other: Pose | None = None, lag_s: float = 0.0
    ) -> None:
        """`other` is a pose a moment away, for the rates. The picture is `lag_s` older than `pose`."""
        self.camera = camera
        self.lens = camera.lens
        self.pose = pose
        self.ground = ground
        east, north, north_deg = ground.grid.place(pose.lat, pose.lon)
        self.eye = np.array([east, north, pose.height_m])
        self.axes = _axes(camera, pose, north_deg)
        self.velocity = _velocity(pose, other, ground.grid, north_deg)
        self._spin = _STILL
        if other is not None and (gap_s := pose.time_s - other.time_s):
            turn = self.axes @ _axes(camera, other, north_deg).T
            self._spin = (turn - turn.T) / (2 * gap_s)
        if lag_s:
            self.eye -= lag_s * self.velocity

        self.fault: str | None = None
        self.clearance_m = 0.0
        if math.hypot(*self.eye[:2]) > MAX_REACH_M:
            self.fault = f"the position is over {MAX_REACH_M / 1000:.0f} km from the flight's first"
            return
        self.clearance_m = pose.height_m - ground.follow(pose, self.eye[:2])
        if self.clearance_m < _MIN_CLEARANCE_M:
            self.fault = (
                f"the aircraft is landed, or below the assumed terrain ({self.clearance_m:.0f} m): "
                "check the take-off point and the terrain model"
            )

    @property
    def parked(self) -> bool:
        """Away from the take-off point, the same height may as well be a hover over a valley."""
        pose, takeoff = self.pose, self.ground.takeoff
        if abs(pose.height_m) >= LANDED_M or math.hypot(*self.velocity) >= 0.5:
            return False
        return takeoff is None or distance_m(pose.lat, pose.lon, *takeoff) < _PARKED_WITHIN_M

    def rays(self, pixels: Array) -> Array:
        rays: Array = self.lens.rays(pixels) @ self.axes.T
        return rays

    def pixels(self, points: Array) -> Array:
        return self.lens.pixels((points - self.eye) @ self.axes)

    def locate(self, pixels: Array, budget: Budget, level_m: float | None = None) -> Fixes:
        """Only for a view without a fault. The plane at `level_m`, if given, stands in for the terrain."""
        if not len(pixels):
            return Fixes(*_NO_ROWS, self)
        rays = self.rays(pixels)
        depth, slope, ground_sigma_m = self.ground.meet(self.eye, rays, level_m)
        reach = rays * depth[:, None]

        # How each error would move the end of the ray in free space...
        right, down, forward = self.axes.T
        turns = np.zeros((sources.SOURCES, 3, 3))
        turns[sources.YAW : sources.PAN + 1] = _about(0, 0, 1), _about(*right), _about(*down)
        turns[sources.SCALE] = np.eye(3) - forward[:, None] * forward
        turns[sources.DELAY] = -self._spin
        moves = (turns @ reach.T).transpose(2, 1, 0)
        moves[:, :, : sources.HEIGHT + 1] += np.eye(3)
        moves[:, :, sources.DELAY] -= self.velocity
        # ...and where that lands, once slid along the ray back onto the sloping ground.
        rise = moves[:, 2] - (slope[:, None] @ moves[:, :2])[:, 0]
        fall = np.maximum((slope * rays[:, :2]).sum(axis=1) - rays[:, 2], 1e-6)
        effect = moves[:, :2] + (rays[:, :2] / fall[:, None])[..., None] * rise[:, None]

        variance = budget.jitter**2
        variance[sources.TILT : sources.PAN + 1] += (sources.PIXEL_SIGMA / self.lens.focal_px) ** 2
        variance[: sources.HEIGHT + 1] += sources.BODY_SIGMA_M**2
        noise = (effect * variance) @ effect.transpose(0, 2, 1)
        return Fixes(self.eye + reach, depth / self.lens.focal_px, effect, ground_sigma_m, noise, self)

    def outline(self, reach_m: float) -> Outline:
        """Cut off at `reach_m` towards the horizon."""
        rays = self.rays(self.lens.size * _CORNERS_AND_CENTRE)
        depth = self.ground.meet(self.eye, rays).depth
        level_m = float(self.eye[2] + rays[4, 2] * depth[4])
        depth = np.fmin(depth, reach_m / np.linalg.norm(rays, axis=1))
        return Outline((self.eye + rays * depth[:, None])[:4, :2], None if math.isnan(level_m) else level_m)


def still_view(camera: Camera, pose: Pose, ground: Ground, neighbour: Pose | None) -> View:
    """For a photo with a pose of its own. Where that has no speed, the photo before or after may show it."""
    if neighbour is not None:
        gap_s = abs(pose.time_s - neighbour.time_s)
        apart_m = distance_m(pose.lat, pose.lon, neighbour.lat, neighbour.lon)
        if pose.north_m_s is not None or gap_s > _NEIGHBOUR_S or apart_m > _FASTEST_M_S * gap_s:
            neighbour = None
    return View(camera, pose, ground, neighbour, lag_s=camera.delay_s or 0.0)


def attitude(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Array:
    """From forward-right-down to north-east-down."""
    yaw, pitch, roll = math.radians(yaw_deg), math.radians(pitch_deg), math.radians(roll_deg)
    cy, sy = math.cos(yaw), math.sin(yaw)
    cp, sp = math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def _velocity(pose: Pose, other: Pose | None, grid: Grid, north_deg: float) -> Array:
    gap_s = pose.time_s - other.time_s if other else 0.0
    up_m_s = (pose.height_m - other.height_m) / gap_s if other and gap_s else 0.0
    if pose.north_m_s is not None and pose.east_m_s is not None:
        level = complex(pose.east_m_s, pose.north_m_s) * cmath.rect(1, -math.radians(north_deg))
    elif other and gap_s:
        level = (
            complex(*grid.place(pose.lat, pose.lon)[:2]) - complex(*grid.place(other.lat, other.lon)[:2])
        ) / gap_s
    else:
        level = 0j
    # Any faster is a spike in the height.
    return np.array([level.real, level.imag, up_m_s if abs(up_m_s) < _FASTEST_CLIMB_M_S else 0.0])


def _axes(camera: Camera, pose: Pose, north_deg: float) -> Array:
    """The camera's right, down and forward as columns."""
    held = attitude(pose.yaw_deg + north_deg, pose.pitch_deg, pose.roll_deg)
    axes: Array = (
        _NED_TO_ENU @ held @ _mount(camera.mount_yaw_deg, camera.mount_pitch_deg, camera.mount_roll_deg)
    )
    return axes


@lru_cache(maxsize=16)
def _mount(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Array:
    return np.asarray(attitude(yaw_deg, pitch_deg, roll_deg) @ CAMERA_TO_BODY)


def _about(x: float, y: float, z: float) -> list[list[float]]:
    """The cross product with an axis, as a matrix."""
    return [[0, -z, y], [z, 0, -x], [-y, x, 0]]
