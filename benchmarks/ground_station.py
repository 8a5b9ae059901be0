"""Times the ground station under a made-up search: ten aircraft on ZMQ, and one more on MAVLink.

    python -m benchmarks.ground_station [--markers 5000]

The aircraft are real journals and links, and the page of `warmspot ground` is shown in Chromium.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from tests.link.peer import free_port, free_port_pair
from warmspot.geo.grid import Grid
from warmspot.journal import Journal
from warmspot.link.links import Links
from warmspot.link.settings import LinkSettings
from warmspot.records import Aircraft, Coverage, Health, Survivor
from warmspot.search.thumbnail import encode

AIRCRAFT = 10
SECTOR_TILES, TILE_M = 18, 80  # 2 square kilometres an aircraft
SECTOR_M = SECTOR_TILES * TILE_M
TRIALS = 15
GRID = Grid(46.55, 7.98)
WARMSPOT = [sys.executable, "-m", "warmspot"]

# Each resolves once the browser has drawn the result.
TITLE_SHOWN = """title => new Promise(done => {
    const look = () => requestAnimationFrame(document.title === title ? done : look);
    look();
})"""
ZOOM_FRAME_MS = """async () => {
    const times = [];
    for (let turn = 0; turn < 40; turn++) {
        const start = performance.now();
        document.querySelector(turn % 2 ? ".leaflet-control-zoom-out" : ".leaflet-control-zoom-in").click();
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        times.push(performance.now() - start);
    }
    return times;
}"""


class Drone:
    def __init__(self, flight: int, links: Links) -> None:
        self.flight, self.links = flight, links
        self.hits: list[Survivor] = []
        self._random = random.Random(flight)
        self._corner = flight % 4 * SECTOR_TILES, flight // 4 * SECTOR_TILES
        noise = np.random.default_rng(flight).integers(60, 75, (96, 96), np.uint8)
        self._jpeg = encode(noise, np.array([[40, 36, 52, 60]]))

    def place(self, east_m: float, north_m: float) -> tuple[float, float]:
        return GRID.to_degrees(self._corner[0] * TILE_M + east_m, self._corner[1] * TILE_M + north_m)

    def find(self, count: int) -> None:
        now, first = datetime.now(UTC), len(self.hits)
        for hit in range(first, first + count):
            lat, lon = self.place(*(self._random.uniform(20, SECTOR_M - 20) for _ in range(2)))
            fields = {"id": f"{self.flight}-{hit}", "revision": 0, "status": "confirmed", "radius_m": 6}
            fields |= {"lat": lat, "lon": lon, "confidence": 0.9, "sightings": 9, "origin": "simulated"}
            fields |= {"first_seen": now, "last_seen": now, "aircraft": f"drone {self.flight}"}
            self.hits.append(Survivor.model_validate(fields))
        self.links.record(self.hits[first:], {hit.id: self._jpeg for hit in self.hits[first:]})

    def tile(self, index: int, revision: int) -> Coverage:
        east, north = np.add(self._corner, divmod(index % SECTOR_TILES**2, SECTOR_TILES)).tolist()
        fields = {"flight": self.flight, "revision": revision, "origin_lat": GRID.lat, "origin_lon": GRID.lon}
        fields |= {"cell_m": 5, "tile_east": east, "tile_north": north}
        return Coverage.model_validate(fields | {"percent": [self._random.randint(60, 90)] * 256})

    def fly(self, second: int) -> None:
        """One second's health, one revised hit and one revised tile."""
        lat, lon = self.place(second // 100 * 50, second % 100 * 12)
        fields = {"flight": self.flight, "aircraft": f"drone {self.flight}", "origin": "simulated"}
        fields |= {"time": datetime.now(UTC), "searching": True, "backend": "none", "frames_per_s": 30}
        position = Aircraft(lat=lat, lon=lon, height_m=60, yaw_deg=0, takeoff=self.place(0, 0))
        self.links.health(Health.model_validate(fields | {"position": position}))
        if self.flight <= AIRCRAFT:
            revised = self._random.choice(self.hits).model_copy(update={"revision": second})
            self.links.record([revised], tiles=[self.tile(second, second)])


def launch(stack: ExitStack, folder: Path, markers: int) -> tuple[list[Drone], list[str]]:
    """The aircraft, and the options with which a station hears them."""
    drones, options = [], []
    for flight in range(1, AIRCRAFT + 2):
        if flight <= AIRCRAFT:
            settings = LinkSettings(zmq=f"tcp://127.0.0.1:{free_port_pair()}")
            options += ["--zmq", str(settings.zmq)]
        else:
            port = free_port()
            settings = LinkSettings(mavlink=f"udpout:127.0.0.1:{port}")
            options += ["--mavlink", f"udpin:127.0.0.1:{port}"]
        journal = stack.enter_context(closing(Journal(folder / str(flight), flight)))
        drones.append(Drone(flight, stack.enter_context(Links(journal, settings))))
    for drone in drones[:AIRCRAFT]:
        drone.find(markers // AIRCRAFT)
        drone.links.record(tiles=[drone.tile(index, 0) for index in range(SECTOR_TILES**2)])
    return drones, options


def keep_flying(drones: list[Drone], landing: threading.Event) -> None:
    turn = len(drones)
    while not landing.wait(1 / len(drones)):
        drones[turn % len(drones)].fly(turn // len(drones))
        turn += 1


def show(name: str, times_ms: list[float]) -> None:
    print(
        f"{name:34} median {statistics.median(times_ms):6.0f} ms, worst {max(times_ms):6.0f} ms", flush=True
    )


def time_page(tab: Page, url: str, drones: list[Drone], waiting: int) -> None:
    def timed(name: str, action: Callable[[], object], change: int, trials: int, rest_ms: int) -> None:
        nonlocal waiting
        times_ms = []
        for _ in range(trials):
            tab.wait_for_timeout(rest_ms * random.uniform(1, 1.5))
            waiting += change
            start_s = time.monotonic()
            action()
            tab.evaluate(TITLE_SHOWN, f"({waiting}) Warmspot")
            times_ms.append(1000 * (time.monotonic() - start_s))
        show(name, times_ms)

    timed("catch up from an empty store", lambda: tab.goto(url), 0, 1, 0)
    timed("reload the page", tab.reload, 0, 3, 3000)
    timed("new hit on the page, ZMQ", lambda: drones[0].find(1), 1, TRIALS, 400)
    timed("new hit on the page, MAVLink", lambda: drones[-1].find(1), 1, TRIALS, 2000)
    timed("key press to verdict shown", lambda: tab.keyboard.press("x"), -1, TRIALS, 500)
    show("redraw the map after a zoom", tab.evaluate(ZOOM_FRAME_MS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markers", type=int, default=5000)
    markers = parser.parse_args().markers // AIRCRAFT * AIRCRAFT
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        drones, options = launch(stack, folder, markers)
        landing = threading.Event()
        flying = threading.Thread(target=keep_flying, args=(drones, landing))
        flying.start()
        stack.callback(flying.join)
        stack.callback(landing.set)
        tab = (
            stack.enter_context(sync_playwright())
            .chromium.launch(executable_path=shutil.which("chromium"))
            .new_page()
        )
        command = [*WARMSPOT, "ground", *options, "--port", "0", "--out", str(folder / "station")]
        station = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(station.terminate)
        time_page(tab, next(iter(station.stderr or ())).split()[-1], drones, markers)
        status = Path(f"/proc/{station.pid}/status").read_text()
        print(f"{'peak memory of the station':34} {int(status.split('VmHWM:')[1].split()[0]) // 1024} MB")
        landing.set()
        for ending in ("geojson", "gpx", "kml", "csv", "html"):
            start_s = time.monotonic()
            report = [*WARMSPOT, "report", str(folder / "station"), "--out", str(folder / f"report.{ending}")]
            subprocess.run(report, check=True, capture_output=True)
            show(f"report .{ending}", [1000 * (time.monotonic() - start_s)])


if __name__ == "__main__":
    main()
