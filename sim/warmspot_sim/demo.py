"""The demo: a simulated camera and autopilot, the real daemon as its own process, and a real station."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from warmspot.errors import UserError
from warmspot_ground.station import Station
from warmspot_ground.terminal import Printer, describe
from warmspot_sim.files import write_camera, write_truth
from warmspot_sim.flight import Flight
from warmspot_sim.live import LiveFlight
from warmspot_sim.plan import Scenario
from warmspot_sim.score import MATCH_M, compare

logger = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_START_LIMIT_S = 120.0
_STOP_LIMIT_S = 20.0
_HOVER_S = 3.0


def run_demo(scenario: Scenario, page: bool | None, out: Path | None) -> None:
    if out is not None and out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty: give a new folder")
    flight = Flight(scenario)
    video, companion, radio = _free_udp_ports(3)
    video_url, zmq_address = f"udp://{_HOST}:{video}", f"tcp://{_HOST}:{_free_tcp_pair()}"
    printer = Printer(as_json=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemon is stopped too
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="warmspot-demo-")))
        folder.mkdir(parents=True, exist_ok=True)
        write_camera(flight, folder / "camera.toml")
        write_truth(flight, folder / "truth.geojson")
        station = Station(
            folder / "station", [f"udpin:{_HOST}:{radio}"], [zmq_address], watcher=printer.arrivals.put
        )
        stack.enter_context(station)
        logger.info(
            "A SIMULATED search of %.0f s for %d people. Ctrl-C stops it.", flight.duration_s, scenario.people
        )
        showing = (sys.stdout.isatty() if page is None else page) and _show_page(station, stack)
        links = ["--video", video_url, "--mavlink", f"udpin:{_HOST}:{companion}", "--zmq", zmq_address]
        with _daemon(folder, links) as check_daemon:
            _await_daemon(station, check_daemon)
            aircraft = LiveFlight(
                flight, f"udpout:{_HOST}:{companion}", video_url, f"udpout:{_HOST}:{radio}", _HOVER_S
            )
            with aircraft:
                end_s = time.monotonic() + aircraft.remaining_s + _HOVER_S
                while time.monotonic() < end_s:
                    check_daemon()
                    printer.turn(station)
                _summarise(flight, station)
                if showing:
                    logger.info("The aircraft hovers while you review the map. Ctrl-C ends the demo.")
                    while True:
                        printer.turn(station)


def _show_page(station: Station, stack: ExitStack) -> bool:
    try:
        from warmspot_ground.page.server import Page
    except ModuleNotFoundError:
        logger.info("The map needs the ground extra (warmspot[ground]), so this runs in the terminal.")
        return False
    url = stack.enter_context(Page(station)).url
    logger.info("The map is at %s", url)
    # With no desktop, Linux would start a text-mode browser in this terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # some wait until closed
    return True


@contextmanager
def _daemon(folder: Path, links: list[str]) -> Iterator[Callable[[], None]]:
    """Yields a function that raises if the daemon has stopped."""
    config, log = folder / "warmspot.toml", folder / "daemon.log"
    config.write_text('aircraft = "demo"\nsimulated = true\ncamera = "camera.toml"\n')
    files = ["--config", str(config), "--out", str(folder / "flight")]
    command = [sys.executable, "-m", "warmspot", "run", *links, *files]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:

        def check() -> None:
            if process.poll() is not None:
                last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise UserError(f"the daemon stopped: {last_words.removeprefix('warmspot: ')}")

        try:
            yield check
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_LIMIT_S)
            process.kill()


def _await_daemon(station: Station, check_daemon: Callable[[], None]) -> None:
    deadline_s = time.monotonic() + _START_LIMIT_S
    while not station.store.flights.by_number:
        check_daemon()
        if time.monotonic() > deadline_s:
            raise UserError("the daemon did not report in: run again with --out, and read daemon.log there")
        time.sleep(0.1)


def _summarise(flight: Flight, station: Station) -> None:
    found = [each for each in station.store.survivors() if each.status == "confirmed"]
    places = [None if each.lat is None or each.lon is None else (each.lat, each.lon) for each in found]
    result = compare([(person.lat, person.lon) for person in flight.people], places)
    worst = f", the worst {max(result.errors_m):.1f} m off" if result.errors_m else ""
    print("\nThe station holds:", *map(describe, found), sep="\n  ")
    print(
        f"Found {result.found} of {result.people} simulated people within {MATCH_M:.0f} m{worst}. "
        f"Other alerts: {result.others}.",
        flush=True,
    )


def _free_udp_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(count)]
        for probe in probes:
            probe.bind((_HOST, 0))
        return [probe.getsockname()[1] for probe in probes]


def _free_tcp_pair() -> int:
    """ZMQ answers catch-up on the port after its own."""
    while True:
        with socket.create_server((_HOST, 0)) as probe:
            port: int = probe.getsockname()[1]
            with suppress(OSError, OverflowError), socket.create_server((_HOST, port + 1)):
                return port
