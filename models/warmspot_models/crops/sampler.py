"""Batches of small crops. People fill so little of a frame that whole frames would waste most of the work."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from warmspot.detect.boxes import Boxes, areas
from warmspot.detect.prepare import NETWORK_SIZE_PX, normalise
from warmspot_models.crops.composer import Composer, Stock
from warmspot_models.crops.geometry import moved
from warmspot_models.crops.noise import Plane, log_uniform
from warmspot_models.crops.remix import remixed_ground
from warmspot_models.crops.scenes import Scene, Scenes, load_scene
from warmspot_models.crops.sensor import degrade
from warmspot_models.sample import Sample

Share = Annotated[float, Field(ge=0, le=1)]
MIN_VISIBLE_SHARE = 0.5
MINED_PLACES = 1500


class CropSettings(BaseModel, frozen=True, extra="forbid"):
    crop_px: int = Field(default=128, ge=64, multiple_of=32)
    batch: int = Field(default=32, ge=2)
    at_people: Share = Field(
        default=0.45, description="Share of real crops that are centred near a labelled person"
    )
    at_false_alarms: Share = Field(
        default=0.25, description="Share of real crops where the network was lately wrong"
    )
    mine_again: Share = Field(
        default=1.0, description="The chance that a false alarm which recurs is remembered once more"
    )
    balance: Share = Field(default=0.5, description="0 weighs every person alike, 1 every flight")
    untouched: Share = Field(default=0.0, description="Share of real crops that are not scaled or turned")
    close_ups: Share = Field(default=0.0, description="Share of crops that are enlarged 2 to 5 times")
    mosaic: Share = Field(default=0.0, description="Share of crops that are four crops joined")
    drawn_ground: Share = Field(default=0.0, description="Share of crops of drawn wilderness; thermal only")
    inverted_ground: Share = Field(
        default=0.0, description="Share of crops in negative, as new clutter; thermal only"
    )
    remixed_ground: Share = Field(
        default=0.0, description="Share of crops of real ground, warped and overlaid; thermal only"
    )
    added_people: Share = Field(
        default=0.0, description="Share of crops without people that get some; thermal only"
    )
    degrade: Share = Field(default=0.3, description="How often blur, noise, compression and overlays strike")


@dataclass(slots=True)
class Crop:
    picture: Plane
    people: Boxes
    ignored: Boxes
    scene: Scene | None = None  # where a false alarm in this crop can be found again
    to_scene: NDArray[np.float64] | None = None


class CropSampler:
    def __init__(
        self,
        samples: Sequence[Sample],
        channels: int,
        settings: CropSettings,
        rng: Generator,
        size_px: tuple[int, int] = NETWORK_SIZE_PX,
    ) -> None:
        self._settings, self._rng = settings, rng
        self._scenes = Scenes(
            samples, lambda sample: load_scene(sample, channels, size_px), rng, settings.balance
        )
        self._composer = Composer(self._scenes.resident if settings.added_people else [], rng)
        self._remixes = Stock(rng, lambda: remixed_ground(rng, self._scenes), size=100, uses=4)
        self._false_alarms: deque[tuple[Scene, NDArray[np.float32]]] = deque(maxlen=MINED_PLACES)

    def batch(self) -> list[Crop]:
        self._scenes.rotate(4)
        mosaics = self._rng.random(self._settings.batch) < self._settings.mosaic
        return [self._mosaic() if mosaic else self._crop() for mosaic in mosaics]

    def remember_false_alarm(self, crop: Crop, x: float, y: float) -> None:
        if crop.scene is not None and crop.to_scene is not None:
            self._false_alarms.append((crop.scene, (crop.to_scene @ [x, y, 1]).astype(np.float32)))

    def _crop(self) -> Crop:
        settings, rng = self._settings, self._rng
        ground, place = rng.random(2)
        inverted = 0 <= ground - settings.drawn_ground < settings.inverted_ground
        forget = False
        if ground < settings.drawn_ground or 1 - ground < settings.remixed_ground:
            scene = (self._composer.grounds if ground < settings.drawn_ground else self._remixes).take()
            centre = np.asarray(rng.random(2) * len(scene.picture), np.float32)
        elif place < settings.at_people and not inverted:
            scene, centre = self._scenes.at_person()
        elif 1 - place < settings.at_false_alarms and len(self._false_alarms) > 50 and not inverted:
            scene, centre = self._false_alarms[rng.integers(len(self._false_alarms))]
            # Those that never yield would fill the list, and many of them are people with no label.
            forget = settings.mine_again < 1 and rng.random() > settings.mine_again
        else:
            scene, centre = self._scenes.at_clutter()
        crop = self._cut(scene, centre, freely=ground < settings.drawn_ground or inverted)
        mean = scene.mean
        if forget:
            crop.scene = None
        crop = self._trim(crop)
        if inverted:
            crop, mean = (
                Crop(255 - crop.picture, crop.people[:0], np.vstack([crop.people, crop.ignored])),
                255 - mean,
            )
        if len(crop.people) < 2 and rng.random() < settings.added_people:
            taken = np.vstack([crop.people, crop.ignored])
            self._composer.add_objects(crop.picture, taken)
            crop.people = np.vstack([crop.people, self._composer.add_people(crop.picture, taken)])
        picture = degrade(rng, crop.picture, settings.degrade)
        # The rest of the frame sets the mean and spread, and on another flight it could be anything.
        spread = scene.spread * np.exp(rng.normal(0, 0.3))
        crop.picture = normalise(picture, mean + rng.normal(0, 0.5) * scene.spread, spread)
        return self._trim(crop)

    def _cut(self, scene: Scene, centre: NDArray[np.float32], freely: bool) -> Crop:
        rng, side = self._rng, self._settings.crop_px
        wide = freely or rng.random() < 0.25
        zoom = log_uniform(rng, 0.6, 2.6) if wide else log_uniform(rng, 0.8, 1.3)
        angle_deg = rng.uniform(0, 360) if freely or rng.random() < 0.12 else 0
        # Resampling smooths the mottling that tells a person from a lamp, so many crops are left as they are.
        if not freely and rng.random() < self._settings.untouched:
            zoom, angle_deg = 1, 0
        if self._settings.close_ups and rng.random() < self._settings.close_ups:
            zoom, angle_deg = log_uniform(rng, 2, 5), rng.uniform(0, 360) if rng.random() < 0.4 else 0
        linear = cv2.getRotationMatrix2D((0, 0), angle_deg, zoom)[:, :2] * [rng.choice([-1, 1]), 1]
        # Kept inside the picture where it fits, so that little of the crop is padding.
        reach = np.minimum(
            side / 2 * np.abs(np.linalg.inv(linear)).sum(axis=1), np.array(scene.picture.shape[1::-1]) / 2
        )
        middle = np.clip(
            centre + rng.uniform(-0.4, 0.4, 2) * side / zoom, reach, scene.picture.shape[1::-1] - reach
        )
        matrix = np.column_stack([linear, np.rint(side / 2 - linear @ middle)])
        # OpenCV counts from pixel centres and boxes from pixel corners.
        on_centres = np.column_stack([linear, matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5])
        picture = cv2.warpAffine(
            scene.picture, on_centres, (side, side), flags=cv2.INTER_CUBIC, borderValue=(scene.mean,) * 3
        )
        people, ignored = (moved(boxes, matrix) for boxes in (scene.people, scene.ignored))
        return Crop(
            picture.astype(np.float32),
            people,
            ignored,
            scene,
            cv2.invertAffineTransform(matrix).astype(float),
        )

    def _trim(self, crop: Crop, window: Sequence[int] | None = None) -> Crop:
        """Cuts boxes to the window. A person who is mostly outside counts neither way."""
        x0, y0, x1, y1 = window or (0, 0, self._settings.crop_px, self._settings.crop_px)
        people, ignored = (
            np.clip(boxes, [x0, y0] * 2, [x1, y1] * 2, dtype=np.float32)
            for boxes in (crop.people, crop.ignored)
        )
        visible = areas(people) > MIN_VISIBLE_SHARE * areas(crop.people)
        ignored = np.vstack([ignored, people[~visible]])
        crop.people, crop.ignored = people[visible], ignored[areas(ignored) > 0]
        return crop

    def _mosaic(self) -> Crop:
        side = self._settings.crop_px
        x, y = self._rng.integers(side // 4, 3 * side // 4, 2).tolist()
        windows = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
        parts = [self._trim(self._crop(), window) for window in windows]
        picture = parts[0].picture
        for part, (x0, y0, x1, y1) in zip(parts, windows, strict=True):
            picture[y0:y1, x0:x1] = part.picture[y0:y1, x0:x1]
        return Crop(picture, np.vstack([p.people for p in parts]), np.vstack([p.ignored for p in parts]))
