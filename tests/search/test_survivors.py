"""One marker for each person. The flights are simulated, and the boxes come from their own projection."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchmarks.box_flight import UTC_S, Flight, Log, Person, new_search, place_of
from benchmarks.survivor_accuracy import measure, summary
from warmspot.search.settings import SearchSettings

NOISY = {
    "bias": np.array([1.5, -1.0, 1.0, 3.0, 1.5, -1.0]),
    "wander": np.array([0.6, 0.6, 0.5, 1.0, 0.3, 0.3]),
    "noise": np.full(6, 0.15),
    "found_share": 0.7,
}


def fly(flight, **options):
    return Log().fly(flight, new_search(**options))


@pytest.mark.parametrize("frames_per_s", [1, 2, 7.5, 30, 60])
def test_a_person_is_one_survivor_soon_at_any_frame_rate(frames_per_s):
    log = fly(Flight([Person(40 + 10j)], leg_m=80, frames_per_s=frames_per_s))
    (survivor,) = log.latest.values()
    assert survivor.status == "confirmed"
    assert abs(place_of(survivor) - (40 + 10j)) < 0.1
    assert (survivor.speed_m_s, survivor.origin) == (None, "simulated")
    enters_s = survivor.first_seen.timestamp() - UTC_S
    assert log.first_alerts[survivor.id][0] - enters_s <= 1.0


def test_confidence_does_not_depend_on_the_frame_rate():
    flights = (Flight([Person(40)], leg_m=80, frames_per_s=rate) for rate in (5, 60))
    slow, fast = (fly(flight).confirmed[0].confidence for flight in flights)
    assert slow == pytest.approx(fast, abs=0.02)


@pytest.mark.parametrize("apart", [3, 3j])
@pytest.mark.parametrize("pitch_deg", [-90, -45])
def test_two_people_three_metres_apart_stay_two_over_several_passes(apart, pitch_deg):
    people = [Person(90), Person(90 + apart)]
    log = fly(Flight(people, leg_m=180, legs=2, pitch_deg=pitch_deg, frames_per_s=5, **NOISY))
    assert len(log.confirmed) == len(log.first_alerts) == 2


@pytest.mark.parametrize(("velocity", "heading_deg"), [(1.4j, 0), (-1 - 1j, 225)])
def test_a_walker_is_one_survivor_with_a_heading_and_speed(velocity, heading_deg):
    walker = Person(60 - 6 * velocity, velocity)
    (survivor,) = fly(Flight([walker], leg_m=80, speed_m_s=5, height_m=80, textured=True, **NOISY)).confirmed
    assert survivor.speed_m_s == pytest.approx(1.4, abs=0.5)
    assert abs((survivor.heading_deg - heading_deg + 180) % 360 - 180) < 20
    assert abs(place_of(survivor) - walker.at(survivor.last_seen.timestamp() - UTC_S)) < survivor.radius_m


def test_a_walker_met_again_on_the_next_leg_stays_one():
    log = fly(
        Flight([Person(50 - 12j, 1.4j)], legs=2, spacing_m=30, speed_m_s=7, frames_per_s=5, textured=True)
    )
    (survivor,) = log.confirmed
    assert survivor.id == "1-1"
    assert place_of(survivor).imag > 30
    assert all(other.merged_into == "1-1" for other in log.latest.values() if other is not survivor)


def test_video_that_trails_telemetry_makes_no_twin_on_opposite_passes():
    log = fly(Flight([Person(60 + 5j)], legs=2, speed_m_s=12, delay_s=0.3))
    (survivor,) = log.latest.values()
    assert abs(place_of(survivor) - (60 + 5j)) < 1


def test_a_height_spike_moves_no_marker_and_makes_no_twin():
    flight = Flight([Person(30 + 10j)], height_m=30, speed_m_s=4, leg_m=50)
    true_pose = flight.pose_at
    flight.pose_at = lambda t: replace(true_pose(t), height_m=9) if 7 <= t < 7.3 else true_pose(t)
    log = fly(flight)
    assert len(log.latest) == 1
    assert all(abs(place_of(record) - (30 + 10j)) < 0.5 for _, step in log.steps for record in step.survivors)


@pytest.mark.parametrize(
    "odd_one",
    [Person(40, score=0.33), Person(40, length_m=6.0), Person(40, length_m=0.1)],
    ids=["weak", "as long as a van", "as small as a mug"],
)
def test_doubtful_targets_are_kept_for_review_and_raise_no_alert(odd_one):
    log = fly(Flight([odd_one], leg_m=80))
    assert [record.status for record in log.latest.values()] == ["candidate"]
    assert not log.first_alerts


def test_misses_in_plain_view_count_against_a_target():
    steady = fly(Flight([Person(40, score=0.6)], leg_m=80))
    flight = Flight([Person(40, score=0.6)], leg_m=80)
    every_box = flight.boxes
    flight.boxes = lambda t: every_box(t)[: round(10 * t) % 8 == 0]
    (flickering,) = fly(flight).latest.values()
    assert steady.confirmed
    assert flickering.status == "candidate"


@pytest.mark.parametrize("at_s", [4, 4.1])
def test_a_blip_in_one_frame_of_video_is_not_recorded(at_s):
    blip = Person(40, from_s=at_s - 0.01, until_s=at_s + 0.01)
    assert not fly(Flight([blip], leg_m=80, frames_per_s=30)).latest


def test_the_alert_confidence_is_a_setting():
    assert not fly(Flight([Person(40)], leg_m=80), settings=SearchSettings(alert_confidence=0.9)).confirmed


def test_a_survey_of_stills_confirms_from_two_views_or_one_strong_one():
    people = [Person(40), Person(80 + 8j, score=0.9, until_s=7), Person(120 - 8j, score=0.45, until_s=11)]
    log = fly(Flight(people, leg_m=160, frames_per_s=0.5), stills=True)
    by_east = {round(place_of(record).real): record for record in log.latest.values()}
    assert {east: record.status for east, record in by_east.items()} == {
        40: "confirmed",
        80: "confirmed",
        120: "candidate",
    }
    assert by_east[80].sightings == 1


@pytest.mark.parametrize("photo", range(2, 8))
def test_one_strong_view_will_do_in_quick_stills_whichever_is_the_last(photo):
    at_s = photo * 0.7
    flight = Flight([Person(10 * at_s, score=0.9, from_s=at_s - 0.1)], frames_per_s=1 / 0.7)
    search = new_search(stills=True)
    log = Log().fly(flight, search, end_s=at_s + 0.7)
    log.add(at_s, search.finish())
    assert [record.sightings for record in log.confirmed] == [1]


@pytest.mark.parametrize(("gap_s", "apart_m"), [(2, 12), (3, 20), (5, 35)])
def test_in_stills_someone_who_is_missed_is_not_taken_to_have_walked_to_the_next_person(gap_s, apart_m):
    last_s = 3 * gap_s + 0.1
    people = [Person(40 - 15j, until_s=last_s), Person(40 - 15j + apart_m, from_s=last_s + 2 * gap_s)]
    flight = Flight(people, 90, speed_m_s=10 / gap_s, frames_per_s=1 / gap_s)
    found = fly(flight, stills=True).confirmed
    assert [round(place_of(record).real) for record in found] == [40, 40 + apart_m]


def test_two_walkers_minutes_apart_and_far_off_one_course_stay_two():
    people = [Person(50 - 12j, 1.4j, until_s=20), Person(125 - 20j, 1.4j, from_s=190)]
    flight = Flight(people, legs=7, leg_m=180, spacing_m=45, speed_m_s=7, frames_per_s=5, textured=True)
    search = new_search()
    log = Log().fly(flight, search, end_s=14).fly(flight, search, start_s=200, end_s=214)
    log.add(214, search.finish())
    assert [record.speed_m_s is not None for record in log.confirmed] == [True, True]


def test_a_photos_logged_zoom_is_allowed_for():
    flight = Flight([Person(40 + 9j)], leg_m=80, speed_m_s=5, frames_per_s=0.5, zoom_at=lambda _: 2.0)
    true_pose = flight.pose_at
    flight.pose_at = lambda t: replace(true_pose(t), zoom=2.0)
    (survivor,) = fly(flight, stills=True).confirmed
    assert abs(place_of(survivor) - (40 + 9j)) < 0.2


def test_two_boxes_on_one_person_are_one_survivor():
    log = fly(Flight([Person(40, length_m=1.8), Person(40.3, length_m=0.6, score=0.6)], leg_m=80))
    assert len(log.latest) == 1


def test_the_thumbnail_is_the_best_view_and_says_where_the_box_is():
    flight = Flight([Person(40, score=0.6)], leg_m=80)
    boxes, picture = flight.boxes, flight.picture
    flight.boxes = lambda t: boxes(t) * [1, 1, 1, 1, 1.5 if 5 <= t < 5.2 else 1]
    flight.picture = lambda t: picture(t) // (4 if 5 <= t < 5.2 else 1)
    thumbnails = [jpeg for _, step in fly(flight).steps for jpeg in step.thumbnails.values()]
    best = Image.open(io.BytesIO(thumbnails[-1]))
    assert best.size == (96, 96)
    assert np.mean(best) < 50
    x0, y0, x1, y1 = json.loads(best.info["comment"])["box"]
    assert ((x0 + x1) / 2, (y0 + y1) / 2) == pytest.approx((48, 48), abs=1)


def test_the_thumbnail_is_not_one_that_the_pictures_edge_cuts():
    flight = Flight([Person(40)], leg_m=80)
    boxes = flight.boxes
    flight.boxes = lambda t: boxes(t) * [1, 1, 1, 1, 1.3 if t < 2.2 else 1]
    thumbnails = [jpeg for _, step in fly(flight).steps for jpeg in step.thumbnails.values()]
    assert json.loads(Image.open(io.BytesIO(thumbnails[-1])).info["comment"])["box"][1] > 35


def test_a_crowd_of_200_gets_one_marker_and_few_records_each():
    random = np.random.default_rng(1)
    spots = random.choice(18 * 18, 200, replace=False)
    people = [Person(complex(38 + spot // 18 * 2.5, spot % 18 * 2.5 - 21), length_m=0.8) for spot in spots]
    log = fly(Flight(people, height_m=70, legs=2, frames_per_s=5, bias=NOISY["bias"]))
    assert 200 <= len(log.confirmed) <= 204
    assert sum(len(step.survivors) for _, step in log.steps) <= 200 * 4


def test_a_restart_keeps_ids_and_makes_no_twin():
    flight = Flight(
        [Person(40 + 5j), Person(90 - 9j, from_s=15)], legs=2, textured=True, frames_per_s=5, **NOISY
    )
    log = Log().fly(flight, new_search(), end_s=14)
    before = log.latest["1-1"]
    restarted = new_search()
    restarted.restore(log.latest.values(), [tile for _, step in log.steps for tile in step.coverage])
    log.fly(flight, restarted, start_s=15)
    assert [record.id for record in log.confirmed] == ["1-1", "1-2"]
    after = log.latest["1-1"]
    assert after.revision > before.revision
    assert after.sightings > before.sightings
    assert after.first_seen == before.first_seen
    assert after.radius_m > 3.5  # both passes had one GPS offset


def test_whoever_is_in_view_after_a_long_dropout_is_not_taken_for_the_last_one_seen():
    flight, search = Flight([Person(30), Person(400)], leg_m=420, frames_per_s=5), new_search()
    log = Log().fly(flight, search, end_s=4).fly(flight, search, start_s=39)
    assert [round(place_of(record).real) for record in log.confirmed] == [30, 400]


def test_a_replay_gives_the_same_records_every_time():
    first, second = (
        fly(Flight([Person(30), Person(33 + 4j)], leg_m=60, textured=True, **NOISY)) for _ in "12"
    )
    assert first.steps == second.steps


@pytest.mark.parametrize("flights", [6, pytest.param(60, marks=pytest.mark.slow)])
def test_radii_twins_and_speed_over_random_flights(flights):
    result = summary(measure(range(2000, 2000 + flights)))
    assert result["inside_percent"] >= 93
    assert result["twin_percent"] <= (2 if flights > 6 else 3)
    assert result["in_time_percent"] >= 97
    # The people of one flight share its biases, so only many flights can show a radius to be too wide.
    if result["people"] >= 200:
        assert result["median_radius_m"] < 3 * result["median_error_m"] + 1
        assert result["inside_percent"] <= 99
