"""Faults of the picture and of the pose."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.box_flight import CAMERA, Flight, Log, Person, level, new_search, place_of, write_terrain
from warmspot.geo.terrain import Terrain


def fly(flight, **options):
    return Log().fly(flight, new_search(**options))


def with_overlay(flight, x, y):
    boxes, random = flight.boxes, np.random.default_rng(0)
    flight.boxes = lambda t: np.vstack(
        [boxes(t), [x - 5, y - 8, x + 5, y + 8, 0.9] + random.normal(0, 0.3, 5) * [1, 1, 1, 1, 0]]
    )
    return flight


def searched(log):
    return sum(sum(tile.percent) for _, step in log.steps for tile in step.coverage)


@pytest.mark.parametrize(
    ("pixel", "speed_m_s", "frames_per_s"),
    [((600, 30), 10, 30), ((600, 30), 1.5, 10), ((40, 480), 10, 0.5), ((320, 256), 8, 10)],
)
def test_a_logo_or_dead_pixel_is_never_a_survivor(pixel, speed_m_s, frames_per_s):
    flight = Flight(
        [Person(4 * speed_m_s + 8j)], speed_m_s=speed_m_s, leg_m=10 * speed_m_s, frames_per_s=frames_per_s
    )
    log = fly(with_overlay(flight, *pixel), stills=frames_per_s < 1)
    (survivor,) = log.latest.values()
    assert abs(place_of(survivor) - flight.people[0].place) < 1


def test_a_logo_that_alerted_in_a_hover_is_taken_back_once_the_aircraft_moves():
    flight = with_overlay(Flight(leg_m=80), 600, 30)
    moving = flight.truth
    flight.truth = lambda t: moving(max(t - 3, 0))
    assert [(record.status, record.confidence) for record in fly(flight).latest.values()] == [
        ("candidate", 0)
    ]


def test_a_logo_is_told_by_the_pictures_own_motion_when_there_is_no_pose():
    flight = with_overlay(Flight(leg_m=50, textured=True), 600, 30)
    flight.pose_at = lambda _: None
    assert not fly(flight).latest


def test_a_person_whom_the_pilot_orbits_alerts():
    flight = Flight([Person(0j)], bias=np.array([0, 0, 6.0, 0, 0, 0]))

    def orbit(time_s):
        bearing = 0.15 * time_s
        return np.array([-60 * math.sin(bearing), -60 * math.cos(bearing), 60, math.degrees(bearing), -45, 0])

    flight.truth = orbit
    assert flight.boxes(0) == pytest.approx(flight.boxes(5))
    (survivor,) = fly(flight).confirmed
    assert abs(place_of(survivor)) < survivor.radius_m


def test_a_walker_whom_the_pilot_follows_alerts():
    flight = Flight([Person(0j, 1.5)], speed_m_s=1.5, leg_m=30)
    assert flight.boxes(0) == pytest.approx(flight.boxes(9))
    (survivor,) = fly(flight).confirmed
    assert survivor.speed_m_s == pytest.approx(1.5, abs=0.3)


def test_a_person_at_the_edge_of_a_long_noisy_hover_stays_confirmed():
    flight = Flight([Person(15 + 20j)], speed_m_s=1e-3, leg_m=0.06, frames_per_s=5, noise=np.full(6, 0.2))
    (survivor,) = fly(flight).latest.values()
    assert survivor.status == "confirmed"


def test_the_crew_round_a_parked_aircraft_raises_no_alert():
    log = fly(Flight([Person(8)], height_m=0.3, pitch_deg=0, speed_m_s=1e-3, leg_m=0.005))
    assert [record.status for record in log.latest.values()] == ["candidate"]


@pytest.mark.parametrize("codec_noise", [0, 2, 12])
def test_a_frozen_picture_adds_no_sightings_and_no_area(codec_noise):
    flight = Flight([Person(10 + 5j)], leg_m=60)
    grey, boxes = flight.picture(0).clip(0, 240), flight.boxes(0)
    flight.picture = lambda _: grey + flight.random.integers(0, codec_noise + 1, grey.shape, np.uint8)
    flight.boxes = lambda _: boxes
    log = fly(flight)
    assert not log.latest
    assert searched(log) == searched(fly(Flight(leg_m=1)))
    states = {time_s: (step.searching, list(step.alarms)) for time_s, step in log.steps}
    assert states[1.0] == (True, [])  # no longer than a shutter yet
    assert states[2.0] == (False, ["frozen_picture"])


def test_faint_ground_that_creeps_by_is_not_taken_for_a_frozen_picture():
    flight = Flight(height_m=120, speed_m_s=1.2, leg_m=5, frames_per_s=30, textured=True)
    picture = flight.picture
    flight.picture = lambda t: picture(t) // 4
    assert all(step.searching for _, step in fly(flight).steps)


def test_a_slow_camera_in_a_fast_stream_counts_each_picture_once():
    flight = Flight([Person(40)], leg_m=80, frames_per_s=30)
    boxes, picture = flight.boxes, flight.picture
    flight.boxes, flight.picture = (
        (lambda t: boxes(round(t * 30) // 6 / 5)),
        (lambda t: picture(round(t * 30) // 6 / 5)),
    )
    (repeated,), (plain,) = (
        fly(flight).confirmed,
        fly(Flight([Person(40)], leg_m=80, frames_per_s=5)).confirmed,
    )
    assert repeated.sightings == plain.sightings
    assert abs(place_of(repeated) - 40) < 0.1


@pytest.mark.parametrize(("flag", "alarm"), [("blank", "no_video"), ("not_thermal", "not_thermal")])
def test_a_picture_that_cannot_be_searched_says_so_and_earns_nothing(flag, alarm):
    flight, search, log = Flight([Person(20)], leg_m=40), new_search(), Log()
    for frame, prepared, boxes in flight.frames():
        log.add(frame.time_s, search.step(frame, replace(prepared, **{flag: True}), boxes, flight.pose_at))
    log.add(4, search.finish())
    assert {(step.searching, *step.alarms) for _, step in log.steps} == {(False, alarm)}
    assert not log.latest
    assert not searched(log)


def test_bars_and_stretched_pixels_of_an_analogue_capture_move_nobody():
    flight, search, log = Flight([Person(40 + 18j)], leg_m=80), new_search(), Log()
    for frame, prepared, boxes in flight.frames():
        captured = boxes * [690 / 640, 560 / 512, 690 / 640, 560 / 512, 1] + [22, 4, 22, 4, 0]
        log.add(0, search.step(frame, replace(prepared, area=(22, 4, 712, 564)), captured, flight.pose_at))
    assert abs(place_of(log.confirmed[0]) - (40 + 18j)) < 0.1


@pytest.mark.parametrize("camera", [CAMERA, None])
def test_without_a_pose_people_are_reported_without_a_position(camera):
    flight = Flight([Person(40), Person(44 + 6j)], leg_m=80, found_share=0.7, textured=True)
    flight.pose_at = lambda _: None
    log = fly(flight, camera=camera)
    assert [(record.lat, record.radius_m) for record in log.confirmed] == [(None, None)] * 2
    assert "no pose" in log.confirmed[0].no_position_cause
    assert {(step.searching, *step.alarms) for _, step in log.steps} == {(False, "no_pose")}
    assert not searched(log)


def test_a_person_keeps_one_id_as_the_pose_comes_and_goes():
    flight = Flight([Person(25)], speed_m_s=4, leg_m=50, textured=True)
    true_pose = flight.pose_at
    flight.pose_at = lambda t: true_pose(t) if 4 < t < 6 or t > 10 else None
    log = fly(flight)
    (survivor,) = log.latest.values()
    assert log.first_alerts[survivor.id][1].lat is None
    assert abs(place_of(survivor) - 25) < 0.1
    assert survivor.no_position_cause is None


def test_an_aircraft_below_the_terrain_reports_no_position_and_the_cause(tmp_path):
    cliff = write_terrain(tmp_path / "cliff.tif", lambda east, north: level(east, north) + 80 * (east > 15))
    log = Log().fly(Flight([Person(70)]), new_search(terrain=Terrain(cliff)), start_s=4)
    (survivor,) = log.confirmed
    assert survivor.lat is None
    assert "below the assumed terrain (-20 m)" in survivor.no_position_cause


@pytest.mark.parametrize("delay_s", [-0.9, 0.0, 0.3, 2.0])
def test_the_picture_delay_is_found_in_the_first_turn_and_corrects_earlier_markers(delay_s):
    flight = Flight(
        [Person(40, until_s=9)], leg_m=80, legs=2, delay_s=delay_s, textured=True, noise=np.full(6, 0.1)
    )
    search = new_search()
    (survivor,) = Log().fly(flight, search).confirmed
    assert search.delay_s == pytest.approx(delay_s, abs=0.05)
    assert abs(place_of(survivor) - 40) < 1 + abs(delay_s)  # it was 10 m out for each second


def test_straight_flight_cannot_show_the_delay_and_does_not_pretend_to():
    search = new_search()
    Log().fly(Flight(leg_m=200, frames_per_s=5, delay_s=0.3, textured=True, noise=np.full(6, 0.2)), search)
    assert search.delay_s == 0


def test_an_unreported_zoom_is_noticed_corrected_and_forgotten():
    people = [Person(66 + 9j), Person(130 + 10j), Person(230 + 20j)]
    flight = Flight(
        people, leg_m=260, frames_per_s=5, textured=True, zoom_at=lambda t: 2 if 5 <= t < 17 else 1
    )
    log = fly(flight)
    warned = {time_s: "zoom_mismatch" in step.alarms for time_s, step in log.steps}
    assert (warned[4], warned[8], warned[16], warned[21]) == (False, True, True, False)
    errors_m = [
        abs(place_of(found) - person.place) for found, person in zip(log.confirmed, people, strict=True)
    ]
    assert all(error_m < found.radius_m for error_m, found in zip(errors_m, log.confirmed, strict=True))
    assert max(errors_m[1:]) < 1


def test_ground_that_rises_unknown_is_not_taken_for_a_zoom_and_widens_the_radius():
    def slope(east, north):
        return np.clip(0.18 * east, 0, 36) + 0 * north

    flight = Flight([Person(260 + 6j)], pitch_deg=-60, leg_m=270, frames_per_s=5, hills=slope, textured=True)
    log = fly(flight)
    (survivor,) = log.confirmed
    assert abs(place_of(survivor) - (260 + 6j)) < survivor.radius_m
    assert "terrain model" in log.steps[-1][1].alarms["zoom_mismatch"]
