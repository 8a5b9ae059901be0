import json
import subprocess
import sys

import pytest

from tests.ground.world import aircraft, health, link_addresses, survivor, thumbnail, tile, unplaced
from tests.link.peer import wait_for
from warmspot_ground.folders import refuse_earlier_search
from warmspot_ground.station import Station
from warmspot_ground.terminal import Printer, describe


@pytest.mark.parametrize("link", ["zmq", "mavlink"])
def test_listen_stores_acknowledges_and_prints_each_survivor_once(link, start, tmp_path):
    theirs, ours = link_addresses(link)
    command = ["listen", f"--{link}", ours, "--out", tmp_path / "a station", "--json"]
    with aircraft(tmp_path / "flight", **{link: theirs}) as (_, links):
        for id_ in ("1-1", "1-2"):  # the second after a restart
            listener = start(*command)
            links.record([survivor(id_)])
            record = json.loads(listener.line("stdout"))
            assert (record["id"], record["lat"], record["status"]) == (id_, pytest.approx(46.55), "confirmed")
            wait_for(lambda: links.unacknowledged == 0)
            assert listener.stop() == (0, [])


def test_listen_says_when_an_aircraft_is_not_searching(start, tmp_path):
    theirs, ours = link_addresses("mavlink")
    listener = start("listen", "--mavlink", ours, "--out", tmp_path / "station")
    listener.line("stderr", "Listening")
    with aircraft(tmp_path / "flight", mavlink=theirs) as (_, links):
        links.health(health(searching=False, alarms={"no_video": "no picture"}, origin="replay"))
        assert listener.line("stderr", "hawk") == "hawk [REPLAY], flight 1: NOT SEARCHING, no video"
        links.record([survivor(origin="replay", radius_m=4.2)])
        assert listener.line("stdout").startswith("[REPLAY] 1-1 PERSON 46.55000,7.98000 within 5 m, 90%")


def test_a_name_cannot_drive_the_terminal():
    line = describe(unplaced("1-1", aircraft="a\x1b[2J\nb"))
    assert "no position (no GPS fix)" in line
    assert line.endswith("a[2J b")


@pytest.mark.parametrize("link", ["zmq", "mavlink"])
def test_pictures_and_area_arrive_and_a_verdict_outlives_a_restart(link, tmp_path):
    theirs, ours = link_addresses(link)
    settings = {link: theirs, "rate_bytes_s": 20_000}
    with (
        aircraft(tmp_path / "flight", **settings) as (_, links),
        Station(tmp_path, **{link: [ours]}) as station,
    ):
        links.record([survivor()], {"1-1": thumbnail()}, [tile()])
        wait_for(lambda: station.store.thumbnail("1-1") and station.store.searched.corners())
    with Station(tmp_path) as station:
        station.judge(["1-1"], "rejected")
    with aircraft(tmp_path / "flight", **settings) as (journal, links), Station(tmp_path, **{link: [ours]}):
        links.health(health())
        assert wait_for(journal.take_verdicts) == {"1-1": "rejected"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["listen"], "nothing to listen to"),
        (["ground"], "nothing to show"),
        (["listen", "--mavlink", link_addresses("mavlink")[1], "--out", __file__], "is a file"),
        (["listen", "--mavlink", link_addresses("mavlink")[1], "--tak", "nowhere"], "no TAK address"),
        (["listen", "--mavlink", link_addresses("mavlink")[1], "--tak-authority", "ca.pem"], "no server"),
        (["report", "missing", "--out", "a.gpx"], "holds no journal"),
    ],
)
def test_a_mistake_gets_one_line(warmspot, tmp_path, arguments, cause):
    done = warmspot(*arguments, check=False, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr


def test_an_earlier_search_is_never_carried_on_unasked(warmspot, store, tmp_path):
    store.show_health(health(), "zmq")
    refuse_earlier_search(tmp_path / "station")  # a restart in the middle of a search
    store.flights.get(1).heard_s -= 13 * 3600
    store.flights.save([1])
    done = warmspot("ground", "--mavlink", link_addresses("mavlink")[1], check=False, cwd=tmp_path)
    assert "holds an earlier search" in done.stderr


def test_only_the_page_needs_the_extra(store, tmp_path):
    def without_extra(*arguments):
        hide = "import sys; sys.modules.update(aiohttp=None, xstatic=None, ifaddr=None)"
        program = f"{hide}; import warmspot_ground.terminal, warmspot.cli; sys.exit(warmspot.cli.main())"
        return subprocess.run(
            [sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert without_extra("report", "station", "--out", "a.html").returncode == 0
    assert "-m pip install 'warmspot[ground]'" in without_extra("ground").stderr


def test_a_reader_is_spared_small_revisions(capsys):
    printer = Printer(as_json=False)
    for east_m in (0, 0.5, 1, 3):
        printer.arrivals.put(survivor(east_m=east_m))
    printer.flush()
    assert [line.split()[2] for line in capsys.readouterr().out.splitlines()] == [
        "46.55000,7.98000",
        "46.55000,7.98004",
    ]
