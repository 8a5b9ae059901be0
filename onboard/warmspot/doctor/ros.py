"""Whoever reaches the ROS master, or the port of DJI's services, can fly the aircraft."""

import ipaddress
import os
import struct
from pathlib import Path

from warmspot.doctor.finding import Finding
from warmspot.telemetry.dji_ros.client import Master

SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
LISTENING = "0A"
# Set by the installed command, which runs as root, once it has seen that this user's TCP is kept to loopback.
FIREWALL_SETTING = "WARMSPOT_FIREWALLED_UID"


def ports_open_to_the_network() -> dict[int, str]:
    """With each one's user id. From the kernel's own tables, so nothing is probed."""
    ports = {}
    for table in filter(Path.exists, SOCKET_TABLES):
        for line in table.read_text().splitlines()[1:]:
            _, local, _, state, _, _, _, uid, *_ = line.split()
            address, port = local.split(":")
            if state == LISTENING and not _is_loopback(address):
                ports[int(port, 16)] = uid
    return ports


def _is_loopback(address: str) -> bool:
    """The kernel prints an address as 32-bit numbers in the computer's own byte order."""
    words = [int(address[start : start + 8], 16) for start in range(0, len(address), 8)]
    parsed = ipaddress.ip_address(struct.pack(f"={len(words)}I", *words))
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def check_ros(url: str) -> Finding:
    master, open_ports = Master(url), ports_open_to_the_network()
    try:
        exposed = {master.port, *master.service_ports()} & open_ports.keys()
        stoppable = master.node_ports() & open_ports.keys()
    except OSError as error:
        return Finding("ROS", "fail", str(error))
    if exposed:
        return Finding(
            "ROS",
            "fail",
            f"anyone on the network can fly the aircraft by port {_listed(exposed)}: "
            "stop ROS, and start it with systemctl start warmspot-dji, or with ROS_IP=127.0.0.1",
        )
    if unblocked := {port for port in stoppable if open_ports[port] != os.environ.get(FIREWALL_SETTING)}:
        return Finding(
            "ROS",
            "fail",
            f"anyone on the network can stop DJI's node by port {_listed(unblocked)}: run systemctl restart "
            "warmspot-dji, whose firewall rule blocks it, then sudo warmspot doctor, which can see the rule",
        )
    blocked = f", and the firewall blocks port {_listed(stoppable)}" if stoppable else ""
    return Finding("ROS", "ok", f"the master and every service listen on loopback only{blocked}")


def _listed(ports: set[int]) -> str:
    return ", ".join(map(str, sorted(ports)))
