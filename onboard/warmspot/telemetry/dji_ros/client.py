"""The one place that talks to ROS.

The same node that gives us video offers flight control, so this client can only look names up, read
topics and switch the video. It registers nothing with the master, listens on no port, and connects to
loopback alone. rospy cannot be had from PyPI, and the other ROS 1 clients need a bridge or read only bags.
"""

import http.client
import ipaddress
import socket
import struct
import xmlrpc.client
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

from warmspot.errors import UserError
from warmspot.telemetry.dji_ros.topics import Topic

ALLOWED_CALLS = frozenset(["getSystemState", "lookupNode", "lookupService", "requestTopic"])
VIDEO_SERVICE = "/setup_camera_h264"
VIDEO_SERVICE_TYPE = "dji_osdk_ros/SetupCameraH264"
MAIN_CAMERA = 0  # gimbal port I, the only one on which the XT2 works

CALLER = "/warmspot"
DEFAULT_PORT = 11311
ANSWER_LIMIT_S = 2.0
SERVICE_LIMIT_S = 10.0  # the node answers once it has connected to the camera, or given up
MAX_MESSAGE_BYTES = 4 << 20  # DJI's largest chunk is 128,000 bytes

_LENGTH = struct.Struct("<I")


class RosError(OSError):
    """Its text gives the cause and the cure."""


def is_ros_url(text: str) -> bool:
    return text.lower().startswith("ros://")


class Connection:
    """A TCPROS connection, past its handshake."""

    def __init__(self, address: tuple[str, int], expected_type: str, **fields: str) -> None:
        self._socket = socket.create_connection(address, ANSWER_LIMIT_S)
        self._reader = self._socket.makefile("rb")
        try:
            fields = {"callerid": CALLER, "md5sum": "*", **fields}
            self._send(b"".join(_framed(f"{key}={value}".encode()) for key, value in fields.items()))
            answer = _fields(self.receive())
            if answer.get("type") != expected_type:
                raise RosError(
                    f"the ROS node answered {answer.get('error') or answer.get('type')}, "
                    f"not {expected_type}: run dji_osdk_ros 4.x"
                )
        except BaseException:
            self.close()
            raise
        self._socket.settimeout(None)

    def _send(self, message: bytes) -> None:
        self._socket.sendall(_framed(message))

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise RosError("DJI's ROS node closed the connection: see journalctl -u warmspot-dji")
        return data

    def receive(self) -> bytes:
        (size,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if size > MAX_MESSAGE_BYTES:
            raise RosError(f"the ROS node sent a message of {size} bytes: run dji_osdk_ros 4.x")
        return self._read(size)

    def interrupt(self) -> None:
        """End another thread's `receive`."""
        self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._reader.close()
        self._socket.close()


class _VideoSwitch(Connection):
    def set(self, on: bool) -> None:
        self._socket.settimeout(SERVICE_LIMIT_S)
        self._send(bytes([MAIN_CAMERA, on]))
        # The node reports success even when the camera did not start, so the answer only marks the end.
        self._read(1)
        self.receive()


def _framed(data: bytes) -> bytes:
    return _LENGTH.pack(len(data)) + data


def _fields(header: bytes) -> dict[str, str]:
    fields = {}
    while header:
        end = _LENGTH.size + int.from_bytes(header[: _LENGTH.size], "little")
        key, _, value = header[_LENGTH.size : end].decode(errors="replace").partition("=")
        fields[key] = value
        header = header[end:]
    return fields


class _Transport(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = ANSWER_LIMIT_S
        return connection


class Master:
    """The ROS master at `ros://127.0.0.1:PORT`, and through it the nodes on the same computer."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self.host = "127.0.0.1" if parts.hostname in (None, "localhost") else str(parts.hostname)
            self.port = parts.port or DEFAULT_PORT
            local = is_ros_url(url) and ipaddress.IPv4Address(self.host).is_loopback
        except ValueError:
            local = False
        if not local:
            raise UserError(
                f"{url} is not a ROS master on this computer, and one on a network lets anyone fly the "
                f"aircraft: use ros://127.0.0.1:{DEFAULT_PORT}"
            )

    def _call(self, port: int, method: str, *arguments: Any) -> Any:
        if method not in ALLOWED_CALLS:
            raise ValueError(f"{method} is not on the ROS allow-list")
        try:
            with xmlrpc.client.ServerProxy(f"http://{self.host}:{port}", _Transport()) as server:
                status, text, result = getattr(server, method)(CALLER, *arguments)
        except (OSError, http.client.HTTPException, xmlrpc.client.Error, ExpatError) as error:
            who = "no ROS master answers" if port == self.port else "DJI's ROS node does not answer"
            raise RosError(f"{who} at {self.host}:{port}: run systemctl restart warmspot-dji") from error
        if status != 1:
            raise RosError(f"ROS says {text}: check that dji_osdk_ros 4.x was built with advanced sensing")
        return result

    def _port_of(self, lookup: str, name: str) -> int:
        return urlsplit(self._call(self.port, lookup, name)).port or 0

    def subscribe(self, topic: Topic) -> Connection:
        publishers = dict(self._call(self.port, "getSystemState")[0]).get(topic.name)
        if not publishers:
            raise RosError(
                f"nothing publishes {topic.name}: check the cables to the aircraft, and see "
                "journalctl -u warmspot-dji"
            )
        node = self._port_of("lookupNode", publishers[-1])
        _, _, port = self._call(node, "requestTopic", topic.name, [["TCPROS"]])
        return Connection((self.host, port), topic.type, topic=topic.name, type=topic.type, tcp_nodelay="1")

    def switch_video(self, on: bool) -> None:
        address = (self.host, self._port_of("lookupService", VIDEO_SERVICE))
        switch = _VideoSwitch(address, VIDEO_SERVICE_TYPE, service=VIDEO_SERVICE)
        try:
            switch.set(on)
        finally:
            switch.close()

    def service_ports(self) -> set[int]:
        """Where the nodes take requests, flight control among them. A node has one port for them all."""
        return {self._port_of("lookupService", name) for name in self._a_service_by_node().values()}

    def node_ports(self) -> set[int]:
        """Where the same nodes take XML-RPC calls, one of which shuts them down."""
        return {self._port_of("lookupNode", node) for node in self._a_service_by_node()}

    def _a_service_by_node(self) -> dict[str, str]:
        return {nodes[-1]: name for name, nodes in self._call(self.port, "getSystemState")[2]}
