import shutil
import socket
from collections import namedtuple
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from pymavlink import mavutil

from tests.link.peer import free_port, free_port_pair, wait_for
from tests.tensorrt.fake_gpu import environment
from warmspot.config import Config, DetectorSettings
from warmspot.doctor import ros
from warmspot.doctor.aiming import check_terrain, judge_gimbal, judge_pose
from warmspot.doctor.bench import bench
from warmspot.doctor.camera import judge_pictures
from warmspot.doctor.computer import check_disk, check_engine
from warmspot.doctor.examination import Examination
from warmspot.doctor.links import MavlinkWatch
from warmspot.doctor.pictures import made_up_picture
from warmspot.geo.camera import Camera, load_camera
from warmspot.link.settings import LinkSettings
from warmspot.pose import Pose

POSE = Pose(0, 46.5, 7.5, 0, yaw_deg=358, pitch_deg=-90)
XT2 = load_camera("xt2-13mm")
LIVE = [made_up_picture(seed) for seed in range(3)]


def said(finding):
    return f"{finding.result}: {finding.text}"


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    def install(fault=""):
        for name, value in environment(tmp_path, fault=fault).items():
            monkeypatch.setenv(name, value)

    return install


@pytest.mark.parametrize(
    ("pictures", "camera", "expected"),
    [
        (LIVE, XT2, "ok: a live area of 640x512 at 30 frames/s"),
        (LIVE[:1] * 3, XT2, "fail: the picture is frozen"),
        ([np.full((512, 640), 16, np.uint8)] * 3, XT2, "fail: the picture is blank"),
        (
            [np.dstack([*LIVE[turn:], *LIVE[:turn]]) for turn in range(3)],
            XT2,
            "fail: the picture is not thermal",
        ),
        (LIVE, Camera(width=1280, height=720, hfov_deg=60), "not the shape of a 1280x720 sensor"),
    ],
)
def test_the_picture(pictures, camera, expected):
    assert expected in said(judge_pictures(pictures, 30, camera))


@pytest.mark.parametrize(
    ("pitch_deg", "nose_deg", "result", "words"),
    [(-90, 1, "ok", "pitch -90"), (-90, 20, "warn", "22 off the nose"), (0, None, "warn", "tilt it")],
)
def test_the_gimbal(pitch_deg, nose_deg, result, words):
    finding = judge_gimbal(replace(POSE, pitch_deg=pitch_deg), XT2, nose_deg)
    assert finding.result == result
    assert words in finding.text


def test_a_fixed_camera_is_judged_with_its_mount():
    camera = XT2.model_copy(update={"mount": "fixed", "mount_pitch_deg": -90})
    assert judge_gimbal(replace(POSE, pitch_deg=2), camera, None).result == "ok"


def test_poor_gps_is_a_warning():
    assert [judge_pose(replace(POSE, gps_sigma_m=sigma)).result for sigma in (None, 1, 9)] == [
        "ok",
        "ok",
        "warn",
    ]


def test_terrain_must_cover_the_aircraft(tmp_path):
    dem = tmp_path / "N46E007.hgt"
    np.full((1201, 1201), 900, ">i2").tofile(dem)
    assert check_terrain(dem, POSE).result == "ok"
    assert check_terrain(dem, replace(POSE, lon=9)).result == "fail"


@pytest.mark.parametrize(("free_mb", "result"), [(9000, "ok"), (1000, "warn"), (100, "fail")])
def test_disk_space(free_mb, result, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free_mb * 1e6))
    assert check_disk(Config(flights=tmp_path / "not" / "yet")).result == result
    assert list(tmp_path.iterdir()) == []


def test_a_flights_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot be written" in said(check_disk(Config(flights=tmp_path / "file" / "flights")))


def test_the_engine(gpu):
    gpu()
    assert said(check_engine(Config())).startswith("ok: tensorrt")
    gpu("no_device")
    assert said(check_engine(Config())).startswith("fail: TensorRT failed: cuInit")


@pytest.mark.parametrize(("fault", "result"), [("", "ok"), ("wrong_numbers", "fail")])
def test_the_bench_tells_fp16_rounding_from_wrong_output(gpu, fault, result):
    gpu(fault)
    finding, figures = bench(DetectorSettings(threads=1), LIVE)
    assert finding.result == result
    assert figures["tensorrt"]["worst_error"] > 0
    assert min(figures[name]["median_ms"] for name in ("tensorrt", "onnxruntime")) > 0


def test_a_stock_station_alone_is_a_warning():
    address = f"127.0.0.1:{free_port()}"
    with (
        closing(MavlinkWatch(f"udpin:{address}", LinkSettings(), None)) as watch,
        closing(mavutil.mavlink_connection(f"udpout:{address}")) as station,
    ):
        assert "no ground station is heard" in watch.finding().text

        def heard():
            station.mav.heartbeat_send(
                mavutil.mavlink.MAV_TYPE_GCS, mavutil.mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0
            )
            return watch.finding().result == "warn"

        wait_for(heard)


def test_one_broken_setting_hides_no_other_finding(tmp_path, monkeypatch):
    monkeypatch.setenv("WARMSPOT_TENSORRT_PYTHON", "/bin/false")
    with socket.create_server(("127.0.0.1", free_port_pair())) as taken:
        config = Config(
            camera="xt9",
            mavlink="carrier pigeon",
            zmq=f"tcp://127.0.0.1:{taken.getsockname()[1]}",
            dem=tmp_path / "absent.tif",
            flights=tmp_path,
            detector={"backend": "tensorrt"},
        )
        findings = Examination(config, wait_s=1).findings
    failed = {finding.check for finding in findings if finding.result == "fail"}
    assert failed == {"lens", "camera", "pose", "MAVLink", "ZMQ", "terrain", "engine"}


def test_the_kernels_socket_tables_are_read_right(tmp_path, monkeypatch):
    rows = [
        "0100007F:0001 00000000:0000 0A",  # 127.0.0.1
        "00000000:0002 00000000:0000 0A",  # every address
        "7F01A8C0:0003 00000000:0000 0A",  # 192.168.1.127
        "0501A8C0:0004 0601A8C0:0050 01",  # a connection, not a listener
        "00000000000000000000000001000000:0005 0:0 0A",  # ::1
        "0000000000000000FFFF00000100007F:0006 0:0 0A",  # ::ffff:127.0.0.1
        "00000000000000000000000000000000:0007 0:0 0A",  # ::
    ]
    table = tmp_path / "tcp"
    table.write_text("\n".join(["header", *(f"0: {row} 0:0 0:0 0 998 0 5" for row in rows)]))
    monkeypatch.setattr(ros, "SOCKET_TABLES", (table, tmp_path / "no IPv6"))
    assert ros.ports_open_to_the_network() == dict.fromkeys([2, 3, 7], "998")
