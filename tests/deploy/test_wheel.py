"""The built wheel, outside the checkout, with no torch and no extra, on the aircraft's pinned versions."""

import json
import subprocess
from pathlib import Path

import pytest

from warmspot_sim.files import write_flight
from warmspot_sim.flight import Flight
from warmspot_sim.plan import Scenario
from warmspot_sim.score import score

ROOT = Path(__file__).parents[2]
# Two halves, so that `make test-all` runs no test twice here.
DAEMON = ["daemon", "dji", "video"]
THE_REST = ["detect", "doctor", "geo", "link", "search", "telemetry", "tensorrt"]


@pytest.fixture
def run(installed, tmp_path):
    def run(*arguments, status=0):
        done = subprocess.run(
            [installed / "warmspot", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_demo_finds_its_people(run):
    assert "Found 2 of 2" in run("demo", "--legs", "1", "--people", "2").stdout


def test_detect_and_replay(run, tmp_path):
    write_flight(Flight(Scenario(seed=1, legs=1, people=2, frames_per_s=3)), tmp_path / "flight")
    frames = [json.loads(line) for line in run("detect", "flight/flight.mp4", "--json").stdout.splitlines()]
    assert any(frame["boxes"] for frame in frames)
    run("replay", "flight/flight.mp4", "--out", "out")
    assert score(tmp_path / "flight/truth.geojson", tmp_path / "out/survivors.geojson").found == 2


@pytest.mark.parametrize(
    ("command", "extra"),
    [(["ground", "--zmq", "127.0.0.1:1"], "ground"), (["info", "yolov5s"], "models")],
)
def test_a_command_names_its_missing_extra(run, command, extra):
    (line,) = run(*command, status=1).stderr.splitlines()
    assert f"[{extra}]" in line


@pytest.mark.timeout(1500)
@pytest.mark.parametrize(
    "areas", [DAEMON, pytest.param(THE_REST, marks=pytest.mark.slow)], ids=["daemon", "the rest"]
)
def test_the_onboard_tests_pass_on_the_pinned_versions(installed, areas, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # what the outer run leaves out is wanted here
    command = [installed / "python", "-m", "pytest", "--quiet", "--exitfirst", "-p", "no:cacheprovider"]
    subprocess.run([*command, *(f"tests/{area}" for area in areas)], cwd=ROOT, check=True)
