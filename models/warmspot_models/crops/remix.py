"""New ground out of old. A network learns a town's few lamps and cars by heart, unless they keep changing."""

import cv2
import numpy as np
from numpy.random import Generator

from warmspot.detect.boxes import Boxes
from warmspot_models.crops.geometry import moved
from warmspot_models.crops.noise import Plane, log_uniform
from warmspot_models.crops.scenes import Scene, Scenes

SIDE_PX = 256


def remixed_ground(rng: Generator, scenes: Scenes) -> Scene:
    """One or two pieces of real ground, warped and laid over each other. Their people count neither way."""
    ground, ignored, spread = _piece(rng, scenes)
    if rng.random() < 0.35:
        other, also_ignored, other_spread = _piece(rng, scenes)
        angle = rng.uniform(0.3, 0.8)
        ground = np.cos(angle) * ground + np.sin(angle) * spread / other_spread * other
        ignored = np.vstack([ignored, also_ignored])
    mean = rng.uniform(90, 140)
    return Scene(np.clip(ground + mean, 0, 255).astype(np.uint8), mean, spread, ignored=ignored)


def _piece(rng: Generator, scenes: Scenes) -> tuple[Plane, Boxes, float]:
    scene, centre = scenes.at_clutter()
    zoom = log_uniform(rng, 0.6, 2.6) * np.exp(rng.normal(0, 0.15, 2))
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] * zoom * [rng.choice([-1, 1]), 1]
    size = np.array(scene.picture.shape[::-1])
    reach = np.minimum(SIDE_PX / 2 * np.abs(np.linalg.inv(linear)).sum(axis=1), size / 2)
    matrix = np.column_stack([linear, SIDE_PX / 2 - linear @ np.clip(centre, reach, size - reach)])
    picture = cv2.warpAffine(
        scene.picture, matrix, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC, borderValue=(scene.mean,)
    )
    sign = -1 if rng.random() < 0.3 else 1
    people = moved(np.vstack([scene.people, scene.ignored]), matrix)
    return sign * (picture.astype(np.float32) - np.float32(scene.mean)), people, max(scene.spread, 1)
