"""The real daemon as a process, with a real RTSP server, a simulated aircraft and a plain subscriber."""

import json
import os
import random
import select
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import av
import zmq

from tests.link.peer import free_port, free_port_pair, wait_for
from tests.video.clips import Encoder, mux
from warmspot.journal import Journal
from warmspot_sim.autopilot import Autopilot
from warmspot_sim.plan import HEIGHT_PX, WIDTH_PX


class Running:
    """A thread that runs until it is closed."""

    def start(self):
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self):
        self._stop.set()
        self._thread.join()


class RtspServer:
    def __init__(self, program, folder):
        self._port = free_port(socket.SOCK_STREAM)
        self.url = f"rtsp://127.0.0.1:{self._port}/thermal"
        settings = {"rtspAddress": f"127.0.0.1:{self._port}", "rtspTransports": ["tcp"], "logLevel": "error"}
        settings |= dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"paths": {"thermal": {}}}
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self._command = [program, folder / "mediamtx.yml"]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for(self._listening)

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def close(self):
        self.process.kill()
        self.process.wait()


class Camera(Running):
    """Publishes a flight's pictures. Replace `display`, `damage` or `stamp` to make a fault."""

    def __init__(self, flight, start_s, url):
        self._flight, self._start_s, self._url = flight, start_s, url
        self.mend()
        self.start()

    def mend(self):
        self.display = self.damage = self.stamp = lambda unchanged: unchanged

    def _run(self):
        options = {"rtsp_transport": "tcp", "timeout": "1000000"}
        while not self._stop.wait(0.1):
            with suppress(av.FFmpegError), av.open(self._url, "w", "rtsp", options, timeout=1) as container:
                self._publish(container)

    def _publish(self, container):
        rate_hz = self._flight.scenario.frames_per_s
        stream, encoder = container.add_stream("h264", rate_hz), Encoder(rate_hz)
        stream.codec_context.width, stream.codec_context.height = WIDTH_PX, HEIGHT_PX
        last_s, stamp_s = time.monotonic(), 0.0
        while not self._stop.wait(last_s + 1 / rate_hz - time.monotonic()):
            now_s = time.monotonic()
            last_s, stamp_s = now_s, stamp_s + self.stamp(now_s - last_s)
            picture = self.display(self._flight.picture(now_s - self._start_s))
            mux(container, stream, self.damage(encoder.encode(picture)), stamp_s)


class Pilot(Running):
    def __init__(self, flight, start_s, companion_url, ground_url=None):
        self.autopilot = Autopilot(flight, companion_url, ground_url)
        self._start_s = start_s
        self.start()

    def _run(self):
        with closing(self.autopilot):
            self.autopilot.run(self._start_s, self._stop)


class SerialCable(Running):
    """Joins the autopilot's UDP port to a pseudo-terminal. While `garbling`, it delivers only noise."""

    def __init__(self):
        self.garbling = False
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.device = os.ttyname(self._far)
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.autopilot_url = f"udpout:127.0.0.1:{self._socket.getsockname()[1]}"
        self.start()

    def _run(self):
        noise, autopilot = random.Random(0), None
        while not self._stop.is_set():
            for ready in select.select([self._socket, self._near], [], [], 0.1)[0]:
                if ready is self._socket:
                    data, autopilot = self._socket.recvfrom(65_535)
                    with suppress(BlockingIOError):  # nobody has the port open
                        os.write(self._near, noise.randbytes(len(data)) if self.garbling else data)
                elif (data := os.read(self._near, 4096)) and autopilot:
                    self._socket.sendto(data, autopilot)
        self._socket.close()
        os.close(self._near)
        os.close(self._far)


class Subscriber(Running):
    """Plain pyzmq, and none of our own client."""

    def __init__(self):
        self.address = f"tcp://127.0.0.1:{free_port_pair()}"
        self.heard = {"survivor": [], "detection": [], "health": [], "coverage": []}
        self.start()

    def _run(self):
        with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
            subscriber.reconnect_ivl = 10
            subscriber.connect(self.address)
            subscriber.subscribe("")
            while not self._stop.is_set():
                if subscriber.poll(50):
                    topic, text = subscriber.recv_multipart()
                    self.heard[topic.decode()].append(json.loads(text) | {"heard_s": time.monotonic()})

    def first(self, topic, wanted=lambda record: True, after_s=None, timeout_s=30):
        """The first record that is wanted, among those heard from now on."""
        after_s = time.monotonic() if after_s is None else after_s
        fresh = lambda: (each for each in self.heard[topic] if each["heard_s"] >= after_s)  # noqa: E731
        try:
            return wait_for(lambda: next(filter(wanted, fresh()), None), timeout_s)
        except AssertionError as error:
            raise AssertionError(f"{error}: the last health was {self.heard['health'][-1:]}") from None

    def confirmed(self):
        """The latest revision of each survivor that stands confirmed."""
        latest = {each["id"]: each for each in self.heard["survivor"]}
        return [each for each in latest.values() if each["status"] == "confirmed"]

    def lost_from(self, folder):
        """The announced revisions that the flight's journal lacks."""
        announced = list(self.heard["survivor"])
        with closing(Journal.read(folder)) as journal:
            stored = {each.id: each.revision for each in journal.survivors(every_flight=True)}
        return [each for each in announced if stored.get(each["id"], -1) < each["revision"]]


class Daemon:
    def __init__(self, *arguments, env=None):
        self._command = [sys.executable, "-m", "warmspot", "run", *map(str, arguments)]
        self._env = os.environ | (env or {})
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, env=self._env, stderr=subprocess.PIPE, text=True)
        self.log = []
        self._reader = threading.Thread(target=self._read, args=[self.process.stderr, self.log])
        self._reader.start()

    @staticmethod
    def _read(pipe, log):
        with pipe:
            for line in pipe:
                log.append(line)
                print(line, end="", file=sys.stderr)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(30)
        self._reader.join(5)
        return status

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for task in tasks for pid in task.read_text().split()]

    def waits_s(self):
        """How long each thread of the daemon and its workers has waited for a core, by process."""
        waits_s = {}
        with suppress(OSError):  # any of them may end meanwhile
            for pid in (self.process.pid, *self.children()):
                for task in Path(f"/proc/{pid}/task").iterdir():
                    waits_s.setdefault(pid, {})[task] = int((task / "schedstat").read_text().split()[1]) / 1e9
        return waits_s

    def peak_memory_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def close(self):
        self.stop(signal.SIGKILL)


class Stopwatch:
    """Leaves out the time that a busy machine kept the daemon from running, up to two thirds of the whole."""

    def __init__(self, daemon):
        self._daemon = daemon
        self._before_s = {task: s for tasks in daemon.waits_s().values() for task, s in tasks.items()}
        self.start_s = time.monotonic()

    def until_s(self, record):
        # The threads of a process wait side by side, so only the longest wait counts.
        waited_s = sum(
            max(s - self._before_s.get(task, 0) for task, s in tasks.items())
            for tasks in self._daemon.waits_s().values()
        )
        took_s = record["heard_s"] - self.start_s
        print(f"{took_s:.1f} s, of which {waited_s:.1f} s waiting for a core")
        return max(took_s - waited_s, took_s / 3)


class Rig(ExitStack):
    """Closes everything that is added to it."""

    def add(self, part):
        return self.enter_context(closing(part))


def write_camera(folder, flight):
    path = folder / "camera.toml"
    path.write_text(f"width = {WIDTH_PX}\nheight = {HEIGHT_PX}\nhfov_deg = {flight.scenario.hfov_deg}\n")
    return path
