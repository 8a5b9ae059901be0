"""Time and memory of `warmspot replay` on a usual input and on one ten times as large.

The video is a short simulated flight, joined to itself without re-encoding. The photos are its frames.
Neither has telemetry: benchmarks/search_speed.py and telemetry_speed.py measure that side.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import typer

from warmspot.video.writer import VideoWriter
from warmspot_sim.flight import Flight
from warmspot_sim.plan import Scenario

RATE_HZ = 30
LOOP_S = 6


def measure(name: str, source: Path, frames: int) -> None:
    command = [sys.executable, "-m", "warmspot", "replay", str(source), "--out", f"{source}-out"]
    start_s = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    took_s = time.perf_counter() - start_s
    cpu_ms, peak_mb = 1000 * (usage.ru_utime + usage.ru_stime) / frames, usage.ru_maxrss * 1024 / 1e6
    each = f"{1000 * took_s / frames:.1f} ms a frame ({cpu_ms:.1f} ms of CPU)"
    print(f"{name}: {took_s:.1f} s, {each}, {peak_mb:.0f} MB", flush=True)


def prepare_loop(folder: Path) -> None:
    flight = Flight(Scenario(people=1, legs=1, leg_m=60))
    with VideoWriter(folder / "loop.ts", RATE_HZ, crf=26) as writer:
        for number in range(LOOP_S * RATE_HZ):
            picture = flight.picture(number / RATE_HZ)
            writer.write(picture)
            cv2.imwrite(str(folder / f"{number}.jpg"), picture)


def main(minutes: float = 60, photos: int = 20_000) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        prepare_loop(folder)
        loop = (folder / "loop.ts").read_bytes()
        for share in (0.1, 1):
            loops, count = max(1, round(share * minutes * 60 / LOOP_S)), max(1, round(share * photos))
            video, card = folder / f"video-{share}.ts", folder / f"card-{share}"
            with video.open("wb") as file:
                file.writelines(loop for _ in range(loops))
            measure(f"{loops * LOOP_S / 60:g} minutes of video", video, loops * LOOP_S * RATE_HZ)
            card.mkdir()
            for number in range(count):
                (card / f"{number}.jpg").hardlink_to(folder / f"{number * 7 % (LOOP_S * RATE_HZ)}.jpg")
            measure(f"{count:,} photos", card, count)


if __name__ == "__main__":
    typer.run(main)
