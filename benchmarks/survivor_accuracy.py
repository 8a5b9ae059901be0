"""Are the radii true, is each person one marker, and how soon is each confirmed? All flights are simulated.

python -m benchmarks.survivor_accuracy [FLIGHTS] [FIRST_SEED]
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.box_flight import CAMERA, Flight, Log, Person, new_search, place_of, rolling, write_terrain
from warmspot.geo.terrain import Terrain

PEOPLE_A_FLIGHT = 6
_APART_M = 30.0


@dataclass(frozen=True)
class Outcome:
    """Of one person who was in view for a second."""

    seed: int
    with_terrain: bool
    markers: int
    error_m: float
    radius_m: float
    inside_at_alert: bool
    wait_s: float  # from the end of that second to the alert


def random_flight(seed: int) -> Flight:
    random = np.random.default_rng(seed)
    height_m, pitch_deg = random.uniform(15, 120), -random.uniform(30, 90)
    flight = Flight(
        height_m=height_m,
        pitch_deg=pitch_deg,
        speed_m_s=min(random.uniform(6, 14), height_m / 3),
        leg_m=210,
        legs=int(random.integers(2, 4)),
        spacing_m=0.2 * height_m,
        frames_per_s=float(random.choice([4, 7.5, 10, 15])),
        hills=rolling(random.uniform(0.05, 0.25) * height_m, random.uniform(400, 900)),
        delay_s=random.uniform(0, 0.45),
        found_share=0.7,
        textured=seed % 4 < 2,
        bias=random.normal(0, [1.5, 1.5, 1.5, 3.0, 1.5, 1.5]),
        wander=np.array([0.8, 0.8, 0.7, 1.2, 0.3, 0.3]),
        noise=np.array([0.15, 0.15, 0.15, 0.2, 0.15, 0.15]),
        seed=seed,
    )
    for index in range(PEOPLE_A_FLIGHT):
        place = complex(25 + index * _APART_M + random.uniform(-4, 4), random.uniform(-0.1, 0.3) * height_m)
        flight.people.append(
            Person(place, score=random.uniform(0.6, 0.85), length_m=random.uniform(0.7, 1.8))
        )
    return flight


def fly(seed: int, folder: Path) -> list[Outcome]:
    flight = random_flight(seed)
    terrain = Terrain(write_terrain(folder / f"{seed}.tif", flight.hills)) if seed % 2 else None
    camera = CAMERA.model_copy(update={"hfov_deg": CAMERA.hfov_deg * flight.random.normal(1, 0.02)})
    log = Log().fly(flight, new_search(camera=camera, terrain=terrain))

    def nearest(place: complex) -> int:
        return min(range(PEOPLE_A_FLIGHT), key=lambda index: abs(flight.people[index].place - place))

    markers = defaultdict(list)
    for record in log.confirmed:
        markers[nearest(place_of(record))].append(record)
    outcomes = []
    for index, due_s in _seen_for_a_second(flight).items():
        found, place = markers[index], flight.people[index].place
        alerts = [log.first_alerts[record.id] for record in found]
        error_m, radius_m = (
            (abs(place_of(found[0]) - place), found[0].radius_m or 0) if found else (np.inf, 0)
        )
        alert_s, first = min(alerts, key=lambda alert: alert[0], default=(np.inf, None))
        inside = first is not None and abs(place_of(first) - place) <= (first.radius_m or 0)
        wait_s = alert_s - due_s
        outcomes.append(Outcome(seed, terrain is not None, len(found), error_m, radius_m, inside, wait_s))
    return outcomes


def _seen_for_a_second(flight: Flight) -> dict[int, float]:
    """When each person has first been in the picture for a second without a break."""
    since_s: dict[int, float] = {}
    due_s: dict[int, float] = {}
    for time_s in np.arange(0, flight.duration_s, 0.1).tolist():
        since_s = {index: since_s.get(index, time_s) for index in flight.in_view(time_s)}
        due_s = {index: time_s for index, start_s in since_s.items() if time_s - start_s >= 1} | due_s
    return due_s


def measure(seeds: range) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        return [outcome for seed in seeds for outcome in fly(seed, Path(folder))]


def summary(outcomes: list[Outcome]) -> dict[str, float]:
    return {
        "people": len(outcomes),
        "inside_percent": 100 * float(np.mean([one.error_m <= one.radius_m for one in outcomes])),
        "inside_at_alert_percent": 100 * float(np.mean([one.inside_at_alert for one in outcomes])),
        "twin_percent": 100 * float(np.mean([one.markers > 1 for one in outcomes])),
        "in_time_percent": 100 * float(np.mean([one.wait_s <= 2 for one in outcomes])),
        "median_error_m": float(np.median([one.error_m for one in outcomes])),
        "median_radius_m": float(np.median([one.radius_m for one in outcomes])),
    }


def main(flights: int = 60, first_seed: int = 1000) -> None:
    outcomes = measure(range(first_seed, first_seed + flights))
    groups = {
        "all": outcomes,
        "terrain model": [one for one in outcomes if one.with_terrain],
        "none": [one for one in outcomes if not one.with_terrain],
    }
    for name, group in groups.items():
        print(f"{name:14}", "  ".join(f"{key} {value:.1f}" for key, value in summary(group).items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
