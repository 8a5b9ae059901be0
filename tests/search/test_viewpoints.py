"""Hovering over, following and circling someone, and ground whose height is a guess."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.box_flight import EAST_M, LAT, LON, UTC_S, Flight, Log, Person, new_search, place_of
from tests.search.test_survivors import NOISY


def fly(flight, from_takeoff_m):
    true_pose = flight.pose_at
    flight.pose_at = lambda t: replace(true_pose(t), takeoff=(LAT, LON - from_takeoff_m / EAST_M))
    return Log().fly(flight, new_search())


def error_m(record, person):
    return abs(place_of(record) - person.at(record.last_seen.timestamp() - UTC_S))


@pytest.mark.parametrize("from_takeoff_m", [0, 1500])
@pytest.mark.parametrize(
    ("walk_m_s", "path"),
    [
        (0, lambda t: 0j),
        (0, lambda t: complex(math.sin(1.2 * t), math.cos(0.9 * t))),
        (0.5j, lambda t: 0j),
        (1.5, lambda t: 1.5 * t + 0j),
        (3, lambda t: 3 * t + 0j),
    ],
    ids=["hover", "gusts", "walker under a hover", "walker followed", "runner followed"],
)
def test_a_long_look_from_one_side_does_not_draw_the_marker_to_the_aircraft(walk_m_s, path, from_takeoff_m):
    person = Person(60 - 3j, walk_m_s)
    flight = Flight([person], leg_m=500, frames_per_s=4, **NOISY)
    flight.truth = lambda t: np.array([path(t).real, path(t).imag, 60, 90, -45, 0])
    (survivor,) = fly(flight, from_takeoff_m).confirmed
    # The sensors' bias alone puts it 8 m out, and the aircraft is 60 m away.
    assert error_m(survivor, person) < min(survivor.radius_m, 15)


def test_a_slow_orbit_finds_the_height_of_unknown_ground():
    flight = Flight([Person(0j)], leg_m=400, frames_per_s=4, hills=lambda east, _: 0 * east - 20, **NOISY)
    flight.truth = lambda t: np.array(
        [-80 * math.sin(t / 25), -80 * math.cos(t / 25), 60, math.degrees(t / 25), -45, 0]
    )
    (survivor,) = fly(flight, 1500).confirmed
    assert abs(place_of(survivor)) < survivor.radius_m < 10


def test_two_people_on_one_line_of_sight_do_not_make_a_phantom_under_the_aircraft():
    people = [Person(complex(40 + 30 * index, 2 * (-1) ** index)) for index in range(4)]
    flight = Flight(people, pitch_deg=-45, speed_m_s=8, leg_m=150, legs=2, frames_per_s=4, **NOISY)
    found = sorted(fly(flight, 1500).confirmed, key=lambda record: place_of(record).real)
    assert all(error_m(one, person) < one.radius_m for one, person in zip(found, people, strict=True))


@pytest.mark.parametrize(("height_m", "ground_m"), [(300, 260), (4, -70)], ids=["mountainside", "valley"])
def test_size_counts_against_nobody_where_the_range_is_a_guess(height_m, ground_m):
    person = Person(40 + 3j, length_m=1.7)
    flight = Flight([person], height_m, leg_m=80, frames_per_s=4, hills=lambda east, _: 0 * east + ground_m)
    assert fly(flight, 600).confirmed


def test_a_hover_over_a_valley_at_the_height_of_take_off_is_not_taken_for_parked():
    flight = Flight([Person(3j)], 0.5, speed_m_s=0.01, leg_m=0.04, hills=lambda east, _: 0 * east - 60)
    assert fly(flight, 400).confirmed
