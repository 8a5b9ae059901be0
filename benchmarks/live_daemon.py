"""The live daemon on 1280x720 H.264 at 30 frames/s, with poses, the recorder and both links running.

    python -m benchmarks.live_daemon [--minutes 30]

A simulated aircraft flies straight on for as long as the run lasts. Its video is ten seconds, coded
beforehand and sent round and round as RTP, so the sender costs next to nothing and new survivors keep coming.
"""

import compileall
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import typer
import zmq

import warmspot
from tests.link.peer import free_port, free_port_pair
from warmspot.geo.grid import Array
from warmspot_sim.autopilot import Autopilot
from warmspot_sim.flight import Flight
from warmspot_sim.plan import Route, Scenario, State

RATE_HZ = 30
LOOP_S = 10
SCENARIO = Scenario(people=2, legs=1, leg_m=90, speed_m_s=9, frames_per_s=RATE_HZ)
WARM_UP = 0.1  # of the run, left out of the memory trend
PROGRESS_S = 60
SILENCE_S = 30


class StraightOn(Route):
    def state(self, time_s: float) -> State:
        start = super().state(0)
        return replace(start, position_m=start.position_m + time_s * start.velocity_m_s)


@dataclass
class Measured:
    started_s: float = 0.0
    ended_s: float = 0.0
    sent_s: list[float] = field(default_factory=list)
    # For each detection: its frame's number, when the daemon had the frame, and when the subscriber heard.
    detections: list[tuple[int, float, float]] = field(default_factory=list)
    memory_mb: list[tuple[float, float]] = field(default_factory=list)
    survivors: set[str] = field(default_factory=set)
    alarms: Counter[str] = field(default_factory=Counter)  # health messages that held each, once searching
    peak_mb: float = 0.0


def code_loop(flight: Flight) -> list[bytes]:
    """Pillar-boxed, as a 5:4 thermal picture is in 720p; 4 Mbit/s, with a keyframe a second."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt = 1280, 720, "yuv420p"
    codec.time_base, codec.framerate, codec.bit_rate = Fraction(1, RATE_HZ), Fraction(RATE_HZ), 4_000_000
    codec.options = {"preset": "superfast", "tune": "zerolatency", "g": str(RATE_HZ), "sc_threshold": "0"}
    packets = []
    for number in range(LOOP_S * RATE_HZ):
        picture = np.pad(cv2.resize(flight.picture(number / RATE_HZ), (900, 720)), ((0, 0), (190, 190)))
        frame = av.VideoFrame.from_ndarray(picture.astype(np.uint8), "gray")
        frame = frame.reformat(format="yuv420p", src_color_range="JPEG", dst_color_range="MPEG")
        frame.pts = number
        packets += [bytes(packet) for packet in codec.encode(frame)]
    return packets


def send(url: str, loop: list[bytes], start_s: float, sent_s: list[float], stop: threading.Event) -> None:
    with av.open(url, "w", "rtp") as container:
        stream = container.add_stream("h264", RATE_HZ)
        container.start_encoding()
        while not stop.wait(start_s + len(sent_s) / RATE_HZ - time.monotonic()):
            packet = av.Packet(loop[len(sent_s) % len(loop)])
            packet.stream, packet.time_base = stream, Fraction(1, RATE_HZ)
            packet.pts = packet.dts = len(sent_s)
            sent_s.append(time.monotonic())
            container.mux(packet)


def memory_mb(pid: int, name: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{name}:")[2].split()[0]) * 1024 / 1e6


def watch(
    subscriber: zmq.Socket[bytes], daemon: subprocess.Popen[bytes], until_s: float, measured: Measured
) -> None:
    while time.monotonic() < until_s:
        if not subscriber.poll(1000 * SILENCE_S) or daemon.poll() is not None:
            raise SystemExit("The daemon has stopped, or gone silent")
        topic, text = subscriber.recv_multipart()
        measured.ended_s = heard_s = time.monotonic()
        record = json.loads(text)
        if topic == b"detection":
            measured.detections.append((record["frame"], record["arrival_s"], heard_s))
        elif topic == b"health":
            measured.memory_mb.append((heard_s, memory_mb(daemon.pid, "VmRSS")))
            measured.peak_mb = memory_mb(daemon.pid, "VmHWM")
            measured.alarms.update(list(record["alarms"]) if len(measured.detections) > RATE_HZ else [])
        elif topic == b"survivor":
            measured.survivors.add(record["id"])


def frames_sent(numbers: Array, arrivals_s: Array, sent_s: Array) -> Array:
    """Which frame each detection is of. The daemon counts only those that it decodes, from a keyframe on."""
    newest = np.searchsorted(sent_s, arrivals_s) - 2  # it has a frame when the next one starts
    # A late frame widens the gap between the two counts for a moment, and a lost one for good.
    gaps = np.minimum.accumulate((newest - numbers)[::-1])[::-1]
    # Until a loss the gap is whole seconds. Any more is a steady delay, which must not be hidden.
    frames: Array = numbers + np.where(gaps == gaps[0], gaps - gaps % RATE_HZ, gaps)
    return frames.astype(int).clip(0)


def report(measured: Measured) -> None:
    print(f"After {(measured.ended_s - measured.started_s) / 60:.1f} minutes:")
    if len(measured.detections) < RATE_HZ or len(measured.memory_mb) < 3:
        print(f"  Only {len(measured.detections)} frames were searched", flush=True)
        return
    (numbers, arrivals_s, heard_s), sent_s = np.array(measured.detections).T, np.array(measured.sent_s.copy())
    frames = frames_sent(numbers, arrivals_s, sent_s)
    total = max(np.searchsorted(sent_s, measured.ended_s) - 2, frames[-1] + 1) - frames[0]
    ready_s, first_s = (each - measured.started_s for each in (measured.memory_mb[0][0], heard_s[0]))
    print(f"  First health after {ready_s:.2f} s, and the first frame searched after {first_s:.2f} s")
    print(f"  Searched {len(frames)} of {total} frames ({len(frames) / total:.2%})")
    for name, since_s in (("arrival", sent_s[frames + 1]), ("sending", sent_s[frames])):
        median, p99, worst = 1000 * np.percentile(heard_s - since_s, [50, 99, 100])
        print(f"  From {name} to detection: median {median:.1f} ms, p99 {p99:.1f} ms, worst {worst:.0f} ms")
    times_s, sizes_mb = np.array(measured.memory_mb[int(WARM_UP * len(measured.memory_mb)) :]).T
    trend = np.polyfit((times_s - times_s[0]) / 3600, sizes_mb, 1)[0]
    print(f"  Memory {sizes_mb[0]:.0f} to {sizes_mb[-1]:.0f} MB ({trend:+.1f} MB an hour)")
    print(f"  Peak memory {measured.peak_mb:.0f} MB, with {len(measured.survivors)} survivors")
    print(
        f"  Health messages with alarms: {dict(measured.alarms)}",
        flush=True,
    )


def fly(stack: ExitStack, measured: Measured) -> list[str]:
    """Starts the aircraft and its camera, and returns the daemon's options for them."""
    flight = Flight(SCENARIO)
    loop = code_loop(flight)
    flight.route = StraightOn(SCENARIO)
    folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
    camera = Path(folder, "camera.toml")
    camera.write_text(f"width = 640\nheight = 512\nhfov_deg = {SCENARIO.hfov_deg}\n")
    video, port, stop = f"rtp://127.0.0.1:{free_port()}", free_port(), threading.Event()
    autopilot = stack.enter_context(closing(Autopilot(flight, f"udpout:127.0.0.1:{port}")))
    start_s = time.monotonic()
    for thread in (
        threading.Thread(target=autopilot.run, args=[start_s, stop]),
        threading.Thread(target=send, args=[video, loop, start_s, measured.sent_s, stop]),
    ):
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
    return [
        "--video",
        video,
        "--mavlink",
        f"udpin:127.0.0.1:{port}",
        "--camera",
        str(camera),
        "--out",
        folder,
    ]


def main(minutes: float = 30) -> None:
    """Prints the figures so far every minute, and when it ends for any reason. The daemon logs to stderr."""
    compileall.compile_dir(Path(warmspot.__file__).parent, quiet=1)  # as an installer does
    measured, address = Measured(), f"tcp://127.0.0.1:{free_port_pair()}"
    with ExitStack() as stack:
        subscriber = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
        subscriber.reconnect_ivl, subscriber.linger = 10, 0
        subscriber.connect(address)
        subscriber.subscribe("")
        command = [sys.executable, "-m", "warmspot", "run", "--zmq", address, *fly(stack, measured)]
        measured.started_s = measured.ended_s = time.monotonic()
        daemon = stack.enter_context(subprocess.Popen(command))
        stack.callback(daemon.terminate)
        end_s = measured.started_s + 60 * minutes
        while time.monotonic() < end_s:
            try:
                watch(subscriber, daemon, min(end_s, measured.ended_s + PROGRESS_S), measured)
            finally:
                report(measured)


if __name__ == "__main__":
    typer.run(main)
