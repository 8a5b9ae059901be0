"""CPU time that the search takes for a frame, with terrain, over a long simulated flight.

python -m benchmarks.search_speed [HOURS]
"""

import itertools
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.box_flight import Array, Flight, Person, new_search, rolling, write_terrain
from warmspot.detect.prepare import Prepared
from warmspot.frame import Frame
from warmspot.geo.terrain import Terrain
from warmspot.search import reports, surroundings, thumbnail
from warmspot.search.repeats import Repeats
from warmspot.search.search import Search
from warmspot.search.sensors import Sensors

LEG_M, SPACING_M, SPEED_M_S = 3000.0, 40.0, 10.0
TARGET_EVERY_M = 100.0  # 360 people and warm objects an hour
TIMED_S = 60.0
FRAME_RATES = 30, 7.5
# All that works on the picture's pixels. The rest of a step is geolocation, fusion and searched area.
PICTURE_WORK = [
    (Repeats, "is_repeat"),
    (Sensors, "watch"),
    (thumbnail, "keep_best"),
    (surroundings, "keep_best"),
    (reports, "encode"),
]


class Stopwatch:
    def __init__(self) -> None:
        self.spent_s = 0.0

    def timing(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            began_s = time.thread_time()
            result = function(*arguments)
            self.spent_s += time.thread_time() - began_s
            return result

        return timed


def cost_a_frame(flight: Flight, search: Search, frames: Iterable[tuple[Frame, Prepared, Array]]) -> str:
    """The time that it takes to make the pictures and poses is left out."""
    whole, poses, pictures = Stopwatch(), Stopwatch(), Stopwatch()
    step, pose_at = whole.timing(search.step), poses.timing(flight.pose_at)
    with ExitStack() as stack:
        for owner, name in PICTURE_WORK:
            stack.enter_context(patch.object(owner, name, pictures.timing(getattr(owner, name))))
        count = sum(1 for frame in frames if step(*frame, pose_at))
    whole_ms, pictures_ms = 1000 * (whole.spent_s - poses.spent_s) / count, 1000 * pictures.spent_s / count
    return f"{flight.frames_per_s} | {whole_ms - pictures_ms:.2f} ms | {pictures_ms:.2f} ms |"


def long_flight(terrain: Terrain, hours: int) -> None:
    flight = Flight(pitch_deg=-70, leg_m=LEG_M, spacing_m=SPACING_M, hills=rolling(12), found_share=0.7)
    search, now_s = new_search(terrain=terrain), 0.0
    leg_s = Flight(leg_m=LEG_M, legs=2).duration_s - LEG_M / SPEED_M_S
    timed_legs = {round(hour * 3600 / leg_s): hour for hour in (1, hours)}
    peaks_mb = []
    for leg in range(max(timed_legs) + 1):
        easts = np.arange(50, LEG_M, TARGET_EVERY_M) + leg % 3 * 30
        flight.people = [Person(complex(east, leg * SPACING_M + 5)) for east in easts]
        if leg in timed_legs:
            flight.textured = True
            for flight.frames_per_s in FRAME_RATES:
                cost = cost_a_frame(flight, search, flight.frames(now_s, now_s := now_s + TIMED_S))
                print(f"| After {timed_legs[leg]} h | {cost}")
            peaks_mb.append(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
        # The hours between are flown with few frames, which leaves as many targets and tiles behind.
        flight.textured, flight.frames_per_s = False, 1
        cost_a_frame(flight, search, flight.frames(now_s, now_s := (leg + 1) * leg_s))
    print(f"\nPeak memory at those hours: {peaks_mb} MB")


def busy_scenes(terrain: Terrain) -> None:
    for count, rate in itertools.product((5, 200), FRAME_RATES):
        people = [
            Person(complex(index % 20 * 2 - 10, index // 20 * 3 - 15), length_m=0.8) for index in range(count)
        ]
        flight = Flight(people, 80, speed_m_s=1, leg_m=15, hills=rolling(12), textured=True)
        flight.frames_per_s = rate
        cost = cost_a_frame(flight, new_search(terrain=terrain), flight.frames())
        print(f"| {count} people always in view | {cost}")
    people = [Person(east + 5j) for east in np.arange(150, 700, TARGET_EVERY_M)]
    for rate in FRAME_RATES:
        flight = Flight(people, 100, -30, leg_m=300, frames_per_s=rate, hills=rolling(12), textured=True)
        cost = cost_a_frame(flight, new_search(terrain=terrain), flight.frames())
        print(f"| Camera 30° down from 100 m | {cost}")


def main(hours: int = 10) -> None:
    with tempfile.TemporaryDirectory() as folder:
        terrain = Terrain(write_terrain(Path(folder) / "hills.tif", rolling(12), reach_m=3500 + 500 * hours))
        print("| Flight | Frames/s | Geolocation, fusion and area | Picture work |\n|---|---|---|---|")
        busy_scenes(terrain)
        long_flight(terrain, hours)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
