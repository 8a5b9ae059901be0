"""The fault table. One real daemon searches a long simulated flight, and meets each fault in turn.

After each, it must be searching again within 5 s, with every announced survivor in its journal.
Run with -rP to see the times. The end-to-end tests hold the rows that need a flight of their own.
"""

import os
import random
import resource
import signal
import socket
import struct
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.daemon.rig import (
    Camera,
    Daemon,
    Pilot,
    Rig,
    RtspServer,
    SerialCable,
    Stopwatch,
    Subscriber,
    write_camera,
)
from tests.link.fakes import MemorySink
from tests.link.peer import free_port, wait_for
from tests.link.relay import TcpRelay
from tests.tensorrt.fake_gpu import environment
from warmspot.geo.grid import distance_m
from warmspot.link.mavlink.receiver import MavlinkReceiver
from warmspot_sim.flight import Flight
from warmspot_sim.plan import Scenario

SCENARIO = Scenario(seed=3, people=90, legs=4, leg_m=500, speed_m_s=8, frames_per_s=8)
NOTICED_S = 2.0
RESUMED_S = 5.0
NOT_SEARCHING = {"no_video", "frozen_picture", "not_thermal", "no_pose", "detector_down"}


class Table(Rig):
    def open(self, folder, mediamtx, clock_library):
        self.out, self.wall_clock = folder / "out", folder / "wall-clock"
        self.wall_clock.write_bytes(bytes(8))
        self.flight = Flight(SCENARIO)
        self.flight.picture(0)
        self.server, self.subscriber = self.add(RtspServer(mediamtx, folder)), self.add(Subscriber())
        self.station, port = MemorySink(), free_port(socket.SOCK_STREAM)
        self.add(MavlinkReceiver(f"tcpin:127.0.0.1:{port}", self.station))
        self.relay, self.cable = self.add(TcpRelay(port)), self.add(SerialCable())
        start_s = time.monotonic()
        self.autopilot = self.add(Pilot(self.flight, start_s, self.cable.autopilot_url)).autopilot
        self.camera = self.add(Camera(self.flight, start_s, self.server.url))
        (folder / "warmspot.toml").write_text("[link]\nrate_bytes_s = 5000\n")
        clock = {"LD_PRELOAD": str(clock_library), "WALL_CLOCK_OFFSET": str(self.wall_clock)}
        self.daemon = self.add(
            Daemon(
                *("--video", self.server.url, "--telemetry", self.cable.device, "--backend", "tensorrt"),
                *("--mavlink", f"tcp:127.0.0.1:{self.relay.port}", "--zmq", self.subscriber.address),
                *("--camera", write_camera(folder, self.flight), "--config", folder / "warmspot.toml"),
                *("--out", self.out),
                env=environment(folder) | clock,
            )
        )

    def searching(self, timeout_s=30):
        return self.subscriber.first("health", lambda health: health["searching"], timeout_s=timeout_s)

    def alarm(self, alarm, within_s=NOTICED_S):
        watch = Stopwatch(self.daemon)
        health = self.subscriber.first("health", lambda health: alarm in health["alarms"], watch.start_s)
        print(f"{alarm} ({health['alarms'][alarm]}) after", end=" ")
        assert watch.until_s(health) < within_s
        assert health["searching"] is (alarm not in NOT_SEARCHING)
        return health

    def last(self, duration_s):
        """Lets the fault go on, while the daemon shows that it is alive."""
        end_s = time.monotonic() + duration_s
        self.subscriber.first("health", lambda health: health["heard_s"] > end_s)

    def next_person(self):
        """Waits for a person, and not some clutter, to be confirmed for the first time."""
        known = {each["id"] for each in self.subscriber.confirmed()}

        def is_new_person(survivor):
            if survivor["status"] != "confirmed" or survivor["id"] in known or survivor["lat"] is None:
                return False
            return any(
                distance_m(p.lat, p.lon, survivor["lat"], survivor["lon"]) < 6 for p in self.flight.people
            )

        return self.subscriber.first("survivor", is_new_person)

    def worker(self):
        return next(
            p for p in self.daemon.children() if "worker.py" in Path(f"/proc/{p}/cmdline").read_text()
        )


@pytest.fixture(scope="module")
def opened(tmp_path_factory, tool):
    with Table() as table:
        table.open(
            tmp_path_factory.mktemp("faults"), tool("mediamtx/bin/mediamtx"), tool("wall-clock/wall_clock.so")
        )
        yield table


@pytest.fixture
def table(opened):
    assert opened.daemon.process.poll() is None, opened.daemon.log[-20:]
    opened.camera.mend()
    opened.searching()
    return opened


@contextmanager
def fault(table):
    """The fault ends with the block."""
    yield
    table.camera.mend()
    watch = Stopwatch(table.daemon)
    ended_s = watch.start_s
    table.subscriber.first("detection", lambda detection: detection["arrival_s"] > ended_s, ended_s)
    last_bad_s = max(each["heard_s"] for each in table.subscriber.heard["health"] if not each["searching"])
    health = table.subscriber.first("health", lambda health: health["searching"], max(ended_s, last_bad_s))
    print("searching after", end=" ")
    assert watch.until_s(health) < RESUMED_S
    assert wait_for(lambda: not table.subscriber.lost_from(table.out))


def test_a_read_that_never_returns(table):
    with fault(table):
        table.server.process.send_signal(signal.SIGSTOP)
        table.alarm("no_video")
        wait_for(lambda: "no_video" in table.station.healths[-1].alarms)
        table.last(8)
        table.server.close()
        table.server.start()


def test_video_that_falls_far_behind_is_not_searched_with_a_later_pose(table):
    with fault(table):
        table.camera.stamp, start_s = lambda step_s: step_s / 4, time.monotonic()
        wait_for(lambda: any("behind" in line for line in table.daemon.log))
    # The frames were known to be old, which is what gives them the pose of their own time.
    assert any(
        h["frame_age_s"] > 2
        for h in table.subscriber.heard["health"]
        if h["searching"] and h["heard_s"] > start_s
    )


def test_corrupt_h264(table):
    noise = random.Random(0)
    with fault(table):
        table.camera.damage = lambda data: data[:-2000] + noise.randbytes(2000).replace(b"\0", b"\1")
        table.last(3)


def test_the_shutter_adds_no_sightings_and_no_searched_area(table):
    with fault(table):
        held = table.flight.picture(5)
        table.camera.display = lambda picture: held
        start_s = table.alarm("frozen_picture")["heard_s"]
        table.last(1)
        late = [each for each in table.subscriber.heard["survivor"] if each["heard_s"] > start_s]
        shown = datetime.fromisoformat(table.subscriber.first("health", after_s=start_s)["time"])
        assert all(datetime.fromisoformat(each["last_seen"]) < shown for each in late)
        assert not any(
            each["searching"] for each in table.subscriber.heard["health"] if each["heard_s"] >= start_s
        )


def visual(picture):
    """Fields of colours that no palette has together."""
    fields = np.random.default_rng(0).integers(40, 220, (8, 10, 3), np.uint8)
    return cv2.addWeighted(cv2.resize(fields, picture.shape[::-1]), 0.7, np.dstack([picture] * 3), 0.3, 0)


def picture_in_picture(picture):
    shown = visual(picture)
    shown[128:384, 160:480] = picture[::2, ::2, None]
    return shown


@pytest.mark.parametrize("display", [visual, picture_in_picture])
def test_a_display_that_is_not_thermal(table, display):
    with fault(table):
        table.camera.display = display
        table.alarm("not_thermal")


def iron_with_bars_and_a_logo(picture):
    """720p, so this is also a change of resolution."""
    coloured = cv2.applyColorMap(cv2.resize(picture, (900, 720)), cv2.COLORMAP_INFERNO)
    cv2.putText(coloured, "REC 12:00", (20, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
    return cv2.copyMakeBorder(coloured, 0, 0, 190, 190, cv2.BORDER_CONSTANT)


def tinted_analogue_capture(picture):
    shown = cv2.copyMakeBorder(cv2.resize(picture, (684, 560)), 6, 10, 22, 14, cv2.BORDER_CONSTANT)
    shown[-1] = np.random.default_rng().integers(0, 255, 720)
    return cv2.merge([cv2.convertScaleAbs(shown, alpha=gain) for gain in (0.85, 1.0, 0.92)])


@pytest.mark.parametrize("display", [iron_with_bars_and_a_logo, tinted_analogue_capture])
def test_people_are_found_in_their_places_in_a_picture_that_is_not_plain(table, display):
    with fault(table):
        table.camera.display = display
        table.searching()
        table.next_person()


def test_frames_do_not_grow_old_behind_a_slow_detector(table):
    with fault(table):
        worker, start_s = table.worker(), time.monotonic()
        while time.monotonic() < start_s + 3:
            os.kill(worker, signal.SIGSTOP)
            time.sleep(0.4)  # over three frames' time
            os.kill(worker, signal.SIGCONT)
            table.subscriber.first("detection")
    slowed = [each for each in table.subscriber.heard["detection"] if each["heard_s"] > start_s]
    assert max(np.diff([each["frame"] for each in slowed])) > 1
    assert max(each["heard_s"] - each["arrival_s"] for each in slowed) < 1.2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_worker_that_is(table, how):
    with fault(table):
        worker = table.worker()
        os.kill(worker, how)
        table.alarm("detector_down")
    assert table.worker() != worker
    assert table.subscriber.heard["health"][-1]["backend"] == "tensorrt"


def test_garbage_on_the_serial_port(table):
    with fault(table):
        table.cable.garbling = True
        try:
            table.alarm("no_pose")
        finally:
            table.cable.garbling = False


def test_gps_loss(table):
    with fault(table):
        table.autopilot.gps_lost = True
        try:
            table.alarm("no_pose")
            table.subscriber.first("health", lambda health: "GPS" in health["alarms"].get("no_pose", ""))
        finally:
            table.autopilot.gps_lost = False


def test_a_rebooted_autopilot_is_asked_for_its_streams_again(table):
    with fault(table):
        table.autopilot.received.clear()
        table.autopilot.reboot()
        wait_for(lambda: any(getattr(each, "command", 0) == 511 for each in list(table.autopilot.received)))
    table.next_person()


@pytest.mark.parametrize("days", [400, -400])
def test_a_wall_clock_jump(table, days):
    with fault(table):
        before = datetime.fromisoformat(table.searching()["time"])
        start_s = time.monotonic()
        with table.wall_clock.open("r+b") as offset:
            offset.write(struct.pack("q", days * 86_400))
        table.subscriber.first("health", lambda h: abs(datetime.fromisoformat(h["time"]) - before).days > 300)
    assert all(each["searching"] for each in table.subscriber.heard["health"] if each["heard_s"] > start_s)


def test_a_full_disk(table):
    """The kernel refuses every write to a file, as it does when the disk is full."""
    pid, unlimited = table.daemon.process.pid, resource.RLIM_INFINITY
    with fault(table):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))
        try:
            table.alarm("disk_failed")
            from_memory = table.next_person()
            assert from_memory in table.subscriber.lost_from(table.out)
        finally:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    table.subscriber.first("health", lambda health: "disk_failed" not in health["alarms"])


def test_a_dead_tcp_link(table):
    with fault(table):
        wait_for(lambda: table.station.healths)
        table.relay.swallowing = True
        try:
            table.alarm("link_down")
            made = [table.next_person()["id"] for _ in range(3)]
            assert not table.station.survivors.keys() & set(made)
        finally:
            table.relay.swallowing = False
    wait_for(lambda: table.station.survivors.keys() >= set(made))


def test_a_digital_zoom_that_nothing_reports(table):
    with fault(table):
        table.camera.display = lambda picture: cv2.resize(picture[128:384, 160:480], (640, 512))
        table.alarm("zoom_mismatch", within_s=30)


def test_sigterm_and_a_restart(table):
    flight = table.searching()["flight"]
    with fault(table):
        assert table.daemon.stop() == 0
        table.daemon.start()
    assert table.searching()["flight"] == flight
    confirmed = {each["id"] for each in table.subscriber.confirmed()}
    wait_for(lambda: table.station.survivors.keys() >= confirmed)
