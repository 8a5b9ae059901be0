"""The service's own script and launch file, on the real roslaunch."""

import os
import signal
import socket
import subprocess
import xmlrpc.client
from contextlib import closing
from pathlib import Path

import pytest

from tests.dji.stage import NODE, ROSMASTER
from tests.link.peer import free_port, wait_for
from warmspot.doctor.ros import FIREWALL_SETTING, check_ros
from warmspot.telemetry.dji_ros.link import DjiPoses

SCRIPT = Path(__file__).parents[2] / "deploy/device/bin/dji-node"


def test_it_starts_the_node_with_its_settings_on_loopback_only(need, tmp_path, monkeypatch):
    need(ROSMASTER, "run `make tools`")
    package = tmp_path / "dji_osdk_ros"
    package.mkdir()
    (package / "manifest.xml").write_text("<package/>")
    (package / "dji_vehicle_node").write_text(f"#!/bin/sh\nsleep 60 | /usr/bin/python3 {NODE} '{{}}'\n")
    (package / "dji_vehicle_node").chmod(0o755)
    # Owners' workspaces often name the computer, and ROS would then listen on every network.
    (tmp_path / "setup.bash").write_text(f"export ROS_PACKAGE_PATH={tmp_path} ROS_HOSTNAME=manifold2\n")
    port = free_port(socket.SOCK_STREAM)
    environment = {
        "PATH": "/usr/bin:/bin",
        "ROS_HOME": str(tmp_path),
        "DJI_SETUP": str(tmp_path / "setup.bash"),
        "DJI_APP_ID": "1234567",
        "DJI_APP_KEY": "00e1",
        "DJI_SERIAL": "/dev/ttyTHS2",
        "DJI_BAUD": "1000000",
        "DJI_ROS_PORT": str(port),
    }
    url, poses = f"ros://127.0.0.1:{port}", []
    with subprocess.Popen([SCRIPT], env=environment) as service, closing(DjiPoses(url, poses.append)):
        try:
            wait_for(lambda: poses, 60)
            # rosout is a real C++ node, and no firewall is hiding its port.
            wait_for(lambda: "can stop DJI's node" in check_ros(url).text)
            monkeypatch.setenv(FIREWALL_SETTING, str(os.getuid()))
            assert check_ros(url).result == "ok"
            _, _, settings = xmlrpc.client.ServerProxy(f"http://127.0.0.1:{port}").getParam(
                "/t", "/vehicle_node"
            )
        finally:
            service.send_signal(signal.SIGINT)
    assert (settings["app_id"], settings["enc_key"], settings["align_time"]) == (1234567, "00e1", False)


@pytest.mark.parametrize(
    ("present", "options", "status", "calls"),
    [
        (False, [], 0, ["--check", "--insert"]),
        (True, [], 0, ["--check"]),
        (False, ["--check"], 1, ["--check"]),
        (True, ["--check"], 0, ["--check"]),
    ],
)
def test_the_firewall_rule_is_added_once_and_a_check_adds_none(tmp_path, present, options, status, calls):
    iptables = tmp_path / "iptables"
    iptables.write_text(f'#!/bin/sh\necho "$2"\n[ "$2" = --insert ] || exit {int(not present)}\n')
    iptables.chmod(0o755)
    command, environment = (
        [SCRIPT.with_name("dji-firewall"), "someone", *options],
        {"PATH": f"{tmp_path}:/bin"},
    )
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (status, calls)
