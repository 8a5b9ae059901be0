"""False alerts an hour beside the share of people found, for each `alert_confidence`.

    python -m benchmarks.false_alerts HIT-UAV runs/shipped/held-out/model.onnx

Real frames from the sorties that the shipped recipe holds out (train and val lists only) are laid end to end
as terrain, and flown over with the model that has not seen them: those with nobody in them for false alerts,
and those with a few people for finds. The flight is simulated: every frame passes as straight down from 60 m,
nothing is seen from another angle, and with no terrain the rule on a person's size is mostly off.
"""

import math
from pathlib import Path

import cv2
import numpy as np
import typer

from benchmarks.box_flight import FOCAL_PX, HEIGHT, WIDTH, Array, Flight, Log, new_search, place_of
from warmspot.detect.detector import Detector
from warmspot.search.settings import SearchSettings
from warmspot.toml_file import read_toml
from warmspot_models.datasets.dataset import read_dataset
from warmspot_models.recipes.recipe import Recipe
from warmspot_models.sample import Sample

SHIPPED_RECIPE = Path(__file__).parent.parent / "recipes" / "shipped.toml"
MOST_PEOPLE = 6  # crowds on sports grounds are easy, and would swamp the lone people
HEIGHT_M, SPEED_M_S, FRAMES_PER_S = 60.0, 10.0, 7.5
PIXEL_M = HEIGHT_M / FOCAL_PX
SEAM_PX = 24
PITCH_PX = HEIGHT - SEAM_PX
ON_PERSON_M = 1.5


class StripFlight(Flight):
    """Due east over the frames, with a wandering heading so that no two pictures sample them alike."""

    def __init__(self, samples: list[Sample]) -> None:
        leg_m = len(samples) * PITCH_PX * PIXEL_M
        super().__init__([], HEIGHT_M, speed_m_s=SPEED_M_S, leg_m=leg_m, frames_per_s=FRAMES_PER_S)
        self.samples = samples
        self.found: Array = np.empty((0, 6))  # the frame's number, then the box

    def truth(self, time_s: float) -> Array:
        return np.asarray(super().truth(time_s) + np.array([0, 0, 0, 2 * math.sin(time_s), 0, 0]))

    def boxes(self, time_s: float) -> Array:
        return np.asarray(self.found[self.found[:, 0] == round(time_s * FRAMES_PER_S), 1:])

    def detect(self, model: Path) -> Array:
        detector = Detector(model)
        preparer = detector.preparer()
        strip = _lay_out(self.samples)
        rows = []
        for index in range(round(self.duration_s * FRAMES_PER_S)):
            time_s = index / FRAMES_PER_S
            top = max(len(strip) - round(SPEED_M_S * time_s / PIXEL_M) - HEIGHT, 0)
            # From the piece's pixel indices to east, north, up and 1.
            east_m, north_m = (len(strip) - top - 0.5) * PIXEL_M, (WIDTH / 2 - 0.5) * PIXEL_M
            to_world = [[0, -PIXEL_M, east_m], [-PIXEL_M, 0, north_m], [0, 0, 0], [0, 0, 1]]
            picture = cv2.warpPerspective(
                strip[top : top + 2 * HEIGHT],
                self.matrix(time_s) @ to_world,
                (WIDTH, HEIGHT),
                flags=cv2.INTER_CUBIC,
                borderMode=cv2.BORDER_REFLECT,
            )
            rows += [[index, *box] for box in detector.find(preparer.prepare(picture)).tolist()]
        return np.array(rows).reshape(-1, 6)

    def people_places(self) -> Array:
        places = [
            complex(index * PITCH_PX + HEIGHT - (y0 + y1) / 2, (WIDTH - x0 - x1) / 2) * PIXEL_M
            for index, sample in enumerate(self.samples)
            for x0, y0, x1, y1 in sample.boxes.tolist()
        ]
        return np.array([place for place in places if self.is_clear(place)], complex)

    def is_clear(self, place: complex) -> bool:
        """Of the seams, the ends and the mirrored rims, none of which is real ground."""
        along_px, across_px = place.real / PIXEL_M, abs(place.imag) / PIXEL_M
        return 0 < place.real < self.leg_m and along_px % PITCH_PX > SEAM_PX and across_px < WIDTH / 2


def _lay_out(samples: list[Sample]) -> Array:
    """The first frame is at the bottom, and each fades into the next."""
    strip = np.zeros((len(samples) * PITCH_PX + SEAM_PX, WIDTH), np.uint8)
    fade = np.minimum(np.arange(HEIGHT)[::-1, None] / SEAM_PX, 1)
    for index, sample in enumerate(samples):
        rows = strip[len(strip) - index * PITCH_PX - HEIGHT :][:HEIGHT]
        rows[:] = fade * np.asarray(cv2.imread(str(sample.path), cv2.IMREAD_GRAYSCALE)) + (1 - fade) * rows
    return strip


def fly(model: Path, samples: list[Sample]) -> tuple[StripFlight, Array, Array]:
    """The places and best confidences of all that had views enough to be confirmed."""
    flight = StripFlight(samples)
    flight.found = flight.detect(model)
    log = Log().fly(flight, new_search(settings=SearchSettings(alert_confidence=0.01)))
    records = [record for record in log.confirmed if flight.is_clear(place_of(record))]
    return flight, np.array([place_of(one) for one in records]), np.array([one.confidence for one in records])


def main(data: Path, model: Path) -> None:
    dataset, held_out = read_dataset(data), read_toml(SHIPPED_RECIPE, Recipe).hold_out
    samples = [one for name in ("train", "val") for one in dataset.split(name) if one.flight in held_out]
    # Riders and doubtful shapes have no person's box, and are not false either.
    plain = [one for one in samples if not len(one.cycles) and not len(one.ignored)]
    empty, _, false = fly(model, [one for one in plain if not len(one.boxes)])
    peopled, places, confidences = fly(model, [one for one in plain if 0 < len(one.boxes) <= MOST_PEOPLE])
    people = peopled.people_places()
    best = np.where(np.abs(people[:, None] - places) < ON_PERSON_M, confidences, 0).max(axis=1, initial=0)

    hours = empty.duration_s / 3600
    boxes_a_frame = len(empty.found) / (empty.duration_s * FRAMES_PER_S)
    print(f"{len(empty.samples)} empty frames, {60 * hours:.1f} minutes, {boxes_a_frame:.2f} boxes a frame")
    print(f"{len(people)} people in {len(peopled.samples)} frames\n")
    print("| `alert_confidence` | False alerts | An hour | People found |\n|---|---|---|---|")
    for least in np.arange(0.3, 0.91, 0.05).round(2):
        alerts = int((false >= least).sum())
        print(f"| {least:.2f} | {alerts} | {alerts / hours:.0f} | {np.mean(best >= least):.0%} |")


if __name__ == "__main__":
    typer.run(main)
