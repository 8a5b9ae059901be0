"""The live daemon.

    video thread ─ newest frame ─► detector thread ─ queue ─► search thread ─► journal and links

The main thread only watches them: it reports health, and feeds systemd's watchdog while they all turn.
"""

import logging
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from warmspot.config import Config
from warmspot.daemon import systemd
from warmspot.daemon.flight import Flight
from warmspot.daemon.folders import boot_number, choose_flight, claim, flight_folders, stamp_flight
from warmspot.daemon.health import HealthReporter
from warmspot.daemon.live_detector import LiveDetector
from warmspot.daemon.live_poses import LivePoses
from warmspot.daemon.live_search import LiveSearch
from warmspot.daemon.live_video import LiveVideo
from warmspot.daemon.loop import POLL_S, Newest
from warmspot.daemon.recording.recorder import Recorder
from warmspot.errors import UserError
from warmspot.frame import Frame
from warmspot.geo.camera import Camera, load_camera
from warmspot.geo.terrain import Terrain
from warmspot.journal import Journal
from warmspot.link.links import Links
from warmspot.records import Aircraft, Alarm, Origin
from warmspot.video.packets import Packet

log = logging.getLogger(__name__)

_WATCHDOG_EVERY_S = 1.0
_NO_CAMERA = "the camera is not known, so hits have no position: give --camera"


def run_live(config: Config, stop: threading.Event) -> None:
    """Search until told to stop."""
    if not config.video:
        raise UserError("no camera is named: give --video, or set video in the config")
    camera = load_camera(config.camera) if config.camera else None
    with ExitStack() as stack:
        _Daemon(config.for_camera(camera), camera, stack).supervise(stop)


class _Daemon:
    """Whatever it opens goes on the stack, and closes in the reverse order."""

    def __init__(self, config: Config, camera: Camera | None, stack: ExitStack) -> None:
        terrain = Terrain(config.dem) if config.dem else None
        played = Path(config.video or "").is_file()
        origin: Origin = "simulated" if config.simulated else "replay" if played else "live"
        folder, earlier = (config.out, None) if config.out else choose_flight(config.flights, origin)
        stack.enter_context(claim(folder))
        stamp_flight(folder, origin)
        journal = stack.enter_context(closing(Journal(folder, boot=boot_number())))
        if earlier:
            journal.carry_over(earlier)
        others = [] if config.out else [each for each in flight_folders(config.flights) if each != folder]
        self._recorder = recorder = stack.enter_context(closing(Recorder(folder, others, config, camera)))

        poses = LivePoses(config, recorder.history, folder / "takeoff.json", recorder.message)
        self._poses = stack.enter_context(closing(poses))
        # The camera goes early, because it takes the longest to answer.
        self._frames: Newest[Frame] = Newest()
        self._video = stack.enter_context(closing(LiveVideo(config, self._on_frame, self._on_packet)))
        links = Links(journal, config.link_settings(), poses.feed if poses.shares_link else None)
        stack.enter_context(links)
        if poses.shares_link:
            poses.send = links.send

        self._camera = camera
        self._flight = Flight(config, folder, journal, links, terrain, origin)
        self._health = HealthReporter(self._flight)
        stack.callback(self._sign_off)
        self._search = stack.enter_context(closing(LiveSearch(self._flight, camera, recorder.history)))
        self._detector = stack.enter_context(
            closing(LiveDetector(config.detector, self._frames, self._flight.publish, self._search.put))
        )

    def _on_packet(self, packet: Packet) -> None:
        self._recorder.packet(packet, self._poses.utc_s(packet.time_s))

    def _on_frame(self, frame: Frame) -> None:
        self._frames.put(replace(frame, utc_s=self._poses.utc_s(frame.time_s)))

    def supervise(self, stop: threading.Event) -> None:
        loops = [self._video.loop, self._detector.loop, self._search.loop, self._recorder.loop]
        systemd.notify("READY=1")
        fed_s = 0.0
        while not stop.wait(POLL_S):
            for loop in loops:
                loop.check()
            if self._poses.simulated and self._flight.origin != "simulated":
                self._flight.origin = "simulated"
                self._recorder.mark_simulated()
                stamp_flight(self._flight.folder, "simulated")
            self._report(self._alarms())
            self._health.log_changes()
            if time.monotonic() - fed_s >= _WATCHDOG_EVERY_S:
                fed_s = time.monotonic()
                # A stuck recorder costs only the recording, and a restart would not free its disk.
                stuck = [loop.name for loop in loops if loop.stuck and loop is not self._recorder.loop]
                systemd.notify(
                    f"STATUS=stuck: {', '.join(stuck)}" if stuck else f"WATCHDOG=1\n{self._status()}"
                )
        systemd.notify("STOPPING=1")

    def _alarms(self) -> dict[Alarm, str]:
        problems: dict[Alarm, str | None] = {
            "no_video": self._video.problem(),
            "no_pose": self._poses.problem() or (None if self._camera else _NO_CAMERA),
            "detector_down": self._search.problem() or self._detector.problem(),
        }
        return {alarm: text for alarm, text in problems.items() if text} | self._recorder.alarms()

    def _report(self, alarms: dict[Alarm, str]) -> None:
        frame_s = self._search.frame_s
        frame_age_s = None if frame_s is None else max(0.0, time.monotonic() - frame_s)
        self._health.report(
            self._detector.backend_name, alarms, frame_age_s, self._poses.age_s(), self._position
        )

    def _position(self) -> Aircraft | None:
        """The ground follows the aircraft even with no video, but then sees no footprint."""
        pose = self._poses.history.newest()
        if pose is None or self._poses.problem():
            return None
        seen = None if self._video.problem() or self._detector.problem() else self._flight.position()
        return seen or Aircraft(
            lat=pose.lat, lon=pose.lon, height_m=pose.height_m, yaw_deg=pose.yaw_deg, takeoff=pose.takeoff
        )

    def _status(self) -> str:
        health = self._health.latest
        assert health
        doing = "searching" if health.searching else "NOT searching"
        return f"STATUS={', '.join([f'{doing} at {health.frames_per_s:g} frames/s', *health.alarms])}"

    def _sign_off(self) -> None:
        self._health.report("none", {"detector_down": "the daemon has stopped"})
        try:
            self._flight.write_survivors()
        except OSError as error:
            log.error("The survivors cannot be written to %s: %s", self._flight.folder, error.strerror)
