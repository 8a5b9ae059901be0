"""The real command, before each kind of aircraft."""

import json
import os
import socket

import av
import pytest

from tests.dji.stage import ROSMASTER, Stage
from tests.link.peer import free_port, free_port_pair
from tests.tensorrt.fake_gpu import environment
from warmspot.doctor import ros
from warmspot.doctor.pictures import made_up_picture
from warmspot.telemetry.dji_ros.client import Master
from warmspot_ground.station import Station
from warmspot_sim.flight import Flight
from warmspot_sim.live import LiveFlight
from warmspot_sim.plan import Scenario


def examine(warmspot, *arguments, **options):
    done = warmspot("doctor", "--json", *arguments, check=False, **options)
    findings = {line["check"]: line for line in map(json.loads, done.stdout.splitlines())}
    failed = {check for check, line in findings.items() if line["result"] == "fail"}
    assert findings, done.stderr
    assert done.returncode == bool(failed)
    return findings, failed


@pytest.fixture
def m210(need, tmp_path):
    need(ROSMASTER, "run `make tools`")
    video = tmp_path / "video.h264"
    with av.open(video, "w") as container:
        stream = container.add_stream(
            "libx264", 30, {"preset": "ultrafast", "crf": "35"}, width=640, height=512
        )
        for seed in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(made_up_picture(seed), "gray")))
        container.mux(stream.encode())
    with Stage(tmp_path, video=str(video), bytes_per_tick=video.stat().st_size // 50) as stage:
        yield stage


def test_a_healthy_m210_passes_and_its_report_holds_no_position(m210, warmspot, tmp_path):
    sources = ["--video", m210.url, "--telemetry", m210.url, "--camera", "xt2-13mm"]
    findings, failed = examine(
        warmspot,
        *(*sources, "--zmq", f"127.0.0.1:{free_port_pair()}", "--wait", 60, "--bench"),
        cwd=tmp_path,
        env=os.environ | environment(tmp_path),
    )
    assert not failed
    assert {
        findings[check]["result"] for check in ("camera", "pose", "gimbal", "ROS", "engine", "bench")
    } == {"ok"}
    assert findings["gimbal"]["text"] == "pitch -60, roll 0, bearing 120 degrees"
    report = json.loads((tmp_path / "flights/bench-report.json").read_text())
    assert report["bench"]["tensorrt"]["precision"] == "FP16"
    assert report["bench"]["pictures"]["camera"] > 0
    assert "46.5" not in str(report["findings"])


def test_an_exposed_master_or_service_port_fails(m210, monkeypatch, tmp_path):
    """The kernel's own table is copied with one address changed, so that the test itself exposes nothing."""
    assert ros.check_ros(m210.url).result == "ok"
    real, changed = ros.SOCKET_TABLES[0].read_text(), tmp_path / "tcp"
    monkeypatch.setattr(ros, "SOCKET_TABLES", [changed])
    (flight_control,) = Master(m210.url).service_ports()
    for port in (m210.port, flight_control):
        changed.write_text(real.replace(f"0100007F:{port:04X}", f"00000000:{port:04X}"))
        finding = ros.check_ros(m210.url)
        assert finding.result == "fail"
        assert f"port {port}:" in finding.text

    # A C++ node opens this port whatever it is told, so only the firewall can hide it.
    (port,) = Master(m210.url).node_ports()
    changed.write_text(real.replace(f"0100007F:{port:04X}", f"00000000:{port:04X}"))
    assert f"stop DJI's node by port {port}:" in ros.check_ros(m210.url).text
    for uid, result in ((os.getuid() + 1, "fail"), (os.getuid(), "ok")):
        monkeypatch.setenv(ros.FIREWALL_SETTING, str(uid))
        assert ros.check_ros(m210.url).result == result


def test_with_no_ros_each_failure_names_its_cure(warmspot, tmp_path):
    url = f"ros://127.0.0.1:{free_port(socket.SOCK_STREAM)}"
    findings, failed = examine(warmspot, "--video", url, "--telemetry", url, "--wait", 2, cwd=tmp_path)
    assert failed == {"lens", "camera", "pose", "links", "ROS"}
    for check in ("camera", "pose", "ROS"):
        assert "systemctl restart warmspot-dji" in findings[check]["text"]


@pytest.mark.parametrize(("forwarding", "wait_s"), [(True, 60), (False, 4)])
def test_a_mavlink_aircraft_passes_only_if_the_station_is_heard_through_it(
    forwarding, wait_s, warmspot, tmp_path
):
    onboard, ground = (f"127.0.0.1:{free_port()}" for _ in range(2))
    video = f"udp://127.0.0.1:{free_port()}"
    flight = Flight(Scenario(seed=1, legs=1, people=1, frames_per_s=5))
    aircraft = LiveFlight(flight, f"udpout:{onboard}", video, f"udpout:{ground}")
    aircraft.autopilot.forwarding = forwarding
    with Station(tmp_path / "station", [f"udpin:{ground}"]), aircraft:
        arguments = ["--video", video, "--mavlink", f"udpin:{onboard}", "--camera", "xt2-13mm"]
        findings, failed = examine(warmspot, *arguments, "--wait", wait_s, cwd=tmp_path)
    if forwarding:
        assert not failed
        assert findings["gimbal"]["result"] == "ok"
    else:
        assert "MAVLink" in failed
        assert "MAV_n_FORWARD" in findings["MAVLink"]["text"]
