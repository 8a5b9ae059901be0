"""`locate` and `calibrate`, on real flights and on tables from an independent projection."""

import json
import math

import numpy as np
import pytest

from benchmarks.box_flight import CAMERA, EAST_M, LAT, LON, NORTH_M, Flight, Person
from benchmarks.marker_accuracy import held_out, score
from warmspot.errors import UserError
from warmspot.geo.calibration import calibrate_camera
from warmspot.geo.camera import load_camera
from warmspot.geo.grid import distance_m
from warmspot.geo.photo_camera import camera_from_photo
from warmspot.geo.sightings import Sighting, locate_targets, read_sightings
from warmspot.pose import Pose
from warmspot.telemetry.recording import open_recording
from warmspot.video.source import read_frames

HEADER = "time,lat,lon,height_m,yaw_deg,pitch_deg,roll_deg,north_m_s,east_m_s,target,x,y,true_lat,true_lon\n"
MARKERS = [Person(complex(east, north)) for east in (30, 60, 90) for north in (-15, 0, 18)]


def table(path, flight, surveyed=True, speeds=True):
    rows = []
    for time_s in np.arange(0, flight.duration_s, 1 / flight.frames_per_s):
        # In a turn the angles too depend on the delay, and a table's rows are too far apart to show that.
        if len({flight.truth(time_s - late_s)[3] for late_s in (0, flight.delay_s)}) > 1:
            continue
        pose = flight.pose_at(time_s)
        for index, (x0, y0, x1, y1, _) in flight.in_view(time_s).items():
            place = flight.people[index].place
            truth = (LAT + place.imag / NORTH_M, LON + place.real / EAST_M) if surveyed else ("", "")
            velocity = (pose.north_m_s, pose.east_m_s) if speeds else ("", "")
            where = (pose.lat, pose.lon, pose.height_m, pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
            rows.append((time_s, *where, *velocity, f"m{index}", (x0 + x1) / 2, (y0 + y1) / 2, *truth))
    path.write_text(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def markers(data):
    return read_sightings(data / "xt-markers" / "sightings.csv", load_camera("xt2-13mm"))


def test_the_bare_preset_holds_the_real_markers(markers):
    _, radius_m, inside = score(locate_targets(markers, load_camera("xt2-13mm")))
    assert inside >= 0.95
    assert radius_m <= 8


@pytest.mark.parametrize("seed", range(4))
def test_calibrating_on_half_of_the_real_markers_places_the_others(markers, seed):
    error_m, radius_m, inside = score(held_out(markers, load_camera("xt2-13mm"), seed))
    assert error_m <= 0.6
    assert 4 <= radius_m <= 5
    assert inside >= 0.95


def test_the_h20n_photos_centre_lands_on_its_laser_fix(data):
    photo = data / "photos" / "h20n-two-people-laser.JPG"
    recording = open_recording(photo)
    pose = recording.at(recording.place(next(read_frames(photo))).time_s)
    (found,) = locate_targets(
        [Sighting("centre", pose, np.array([[320.0, 256]]), None)], camera_from_photo(photo)
    )
    assert distance_m(found.lat, found.lon, 22.5960255, 114.0066452) < 3


@pytest.mark.parametrize("gap_s", [0, 0.1, 5])
def test_200_sightings_from_one_side_do_not_average_a_compass_bias_away(gap_s):
    pitch_deg = -math.degrees(math.atan(80 / 150))
    truth = (LAT + 150 / NORTH_M, LON)
    poses = [Pose(gap_s * index, LAT, LON, 80, 3, pitch_deg) for index in range(200)]
    (found,) = locate_targets(
        [Sighting("a", pose, np.array([[320.0, 256]]), truth) for pose in poses], CAMERA
    )
    assert found.error_m == pytest.approx(7.85, abs=0.05)
    assert found.radius_m > 8


def test_noisy_sightings_from_a_hover_are_not_taken_for_parallax():
    noise_deg = np.random.default_rng(0).normal(0, 0.5, (400, 2))
    poses = [Pose(index, LAT, LON, 60, yaw, pitch - 45) for index, (yaw, pitch) in enumerate(noise_deg)]
    truth = (LAT + 60 / NORTH_M, LON)
    (found,) = locate_targets([Sighting("a", one, np.array([[320.0, 256]]), truth) for one in poses], CAMERA)
    assert found.error_m < 1


def test_a_zoom_column_is_allowed_for(tmp_path):
    path = table(tmp_path / "a.csv", Flight([Person(40 + 9j)], frames_per_s=1, zoom_at=lambda _: 2.0))
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([f"{header},zoom", *(f"{row},2" for row in rows)]))
    (found,) = locate_targets(read_sightings(path, CAMERA), CAMERA)
    assert found.error_m < 0.1


def test_times_cut_to_the_minute_leave_each_photo_its_weight():
    def north_m(gap_s):
        poses = [Pose(gap_s * index, LAT + index / NORTH_M, LON, 60, 0, -90, 0, 0, 0) for index in range(3)]
        (found,) = locate_targets(
            [Sighting("a", one, np.array([[320.0, 256]]), None) for one in poses], CAMERA
        )
        return (found.lat - LAT) * NORTH_M

    assert north_m(0) == pytest.approx(north_m(2), abs=0.1)


def test_views_from_all_round_shrink_the_radius_down_to_the_gps():
    def radius_m(bearings_deg):
        sightings = []
        for index, bearing in enumerate(np.radians(bearings_deg)):
            lat, lon = LAT - 100 * math.cos(bearing) / NORTH_M, LON - 100 * math.sin(bearing) / EAST_M
            pose = Pose(5 * index, lat, lon, 100, math.degrees(bearing), -45)
            sightings.append(Sighting("a", pose, np.array([[320.0, 256]]), None))
        return locate_targets(sightings, CAMERA)[0].radius_m

    assert 3.5 < radius_m(range(0, 360, 30)) < 5 < 15 < radius_m([0] * 12)


@pytest.mark.parametrize(("surveyed", "speeds"), [(True, True), (True, False), (False, True)])
def test_calibration_recovers_a_known_camera(tmp_path, surveyed, speeds):
    bias = np.array([0, 0, 0, 4.0, -2.0, 0])
    flight = Flight(MARKERS, legs=2, frames_per_s=1, delay_s=0.3, bias=bias, zoom_at=lambda _: 1.06)
    flight.truth = lambda t, fly=flight.truth: fly(t) + np.array([0, 0, 25 * (t > 15), 0, 0, 0])
    sightings = read_sightings(table(tmp_path / "s.csv", flight, surveyed, speeds), CAMERA)
    sightings = [one for one in sightings if one.pose.time_s % 18 < 12.5 and one.pose.time_s != 18]
    sightings[3].pixel[:] = 600, 20  # a wrong mark
    camera = calibrate_camera(sightings, CAMERA).camera
    assert camera.mount_pitch_deg == pytest.approx(2, abs=0.3)
    assert camera.mount_roll_deg == pytest.approx(-4, abs=0.3)
    assert camera.lens.focal_px == pytest.approx(765 * 1.06, rel=0.01)
    assert camera.delay_s == pytest.approx(0.3, abs=0.04)


def test_a_hover_leaves_the_delay_unknown_and_the_mount_in_doubt(tmp_path):
    people = [Person(place.place / 5 - 12) for place in MARKERS]
    flight = Flight(people, speed_m_s=1e-3, leg_m=3e-3, frames_per_s=1)
    camera = calibrate_camera(read_sightings(table(tmp_path / "s.csv", flight), CAMERA), CAMERA).camera
    assert camera.delay_s is None
    assert camera.aim_sigma_deg > 0.9  # from one side, a GPS offset looks just like a tilt


def test_calibration_refuses_too_little_and_nonsense(tmp_path):
    sightings = read_sightings(table(tmp_path / "s.csv", Flight(MARKERS, frames_per_s=1)), CAMERA)
    with pytest.raises(UserError, match="too few"):
        calibrate_camera(sightings[:3], CAMERA)
    for sighting in sightings:
        sighting.pixel[0, 0] = 640 - sighting.pixel[0, 0]
    with pytest.raises(UserError, match="no camera near this one"):
        calibrate_camera(sightings, CAMERA)


def test_the_commands_write_a_camera_and_use_it(tmp_path, warmspot):
    path = table(tmp_path / "s.csv", Flight(MARKERS, legs=2, frames_per_s=1, delay_s=0.4))
    path.write_text(path.read_text() + f"99,{LAT},{LON},60,0,5,0,0,0,sky,320,256,,\n")
    warmspot("calibrate", path, "--camera", "xt2-13mm", "--out", tmp_path / "camera.toml")
    lines = warmspot("locate", path, "--camera", tmp_path / "camera.toml", "--json").stdout.splitlines()
    *found, sky = map(json.loads, lines)
    assert len(found) == len(MARKERS)
    assert all(one["error_m"] < 0.3 < one["radius_m"] for one in found)
    assert (sky["target"], sky["lat"], sky["radius_m"]) == ("sky", None, None)
    assert "horizon" in sky["no_position_cause"]

    refused = warmspot("calibrate", path, "--camera", "xt2-13mm", "--out", path, check=False)
    assert (refused.returncode, path.read_text()[:4]) == (1, "time")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("", "no rows"),
        ("0,46,7,60,0,-90,0,,,a,900,10,,", "outside the camera's 640x512"),
        ("0,46,7,60,0,-90,0,,,,10,10,,", "target is empty"),
        ("0,46,7,60,0,-90,0,,,a,10,10,7,46", "swapped"),
    ],
)
def test_a_bad_table_gets_its_cause(tmp_path, row, message):
    (path := tmp_path / "s.csv").write_text(HEADER + row)
    with pytest.raises(UserError, match=message):
        read_sightings(path, CAMERA)
