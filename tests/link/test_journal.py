import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.link.fakes import FLIGHT, jpeg, survivor, tile
from warmspot.errors import UserError
from warmspot.journal import JOURNAL_NAME, STOCK_STATION, Journal
from warmspot.journal_file import FORMAT_VERSION

WRITER = """
import sys
from pathlib import Path
from tests.link.fakes import survivor
from warmspot.journal import Journal

journal = Journal(Path(sys.argv[1]))
for hit in range(len(journal.survivors()) + 1, 60_000):
    journal.put([survivor(hit, journal.flight)])
    print(survivor(hit, journal.flight).id, flush=True)
"""


@contextmanager
def full_disk():
    """No file can be written to, although empty ones can be made."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "vol d'été #1?"


@pytest.fixture(autouse=True)
def quiet_log(caplog):
    """On a full disk, a log that is captured to a file would fail too."""
    caplog.set_level("CRITICAL")


def test_a_flight_resumes_with_all_that_it_had(folder, keep):
    with closing(Journal(folder)) as first:
        one, two = survivor(1, first.flight), survivor(2, first.flight, revision=4)
        first.put([survivor(2, first.flight), one], {one.id: jpeg()})
        first.put([two])
        first.acknowledge(77, {one.id: 1})
        first.set_verdict(two.id, "rejected")
    again = keep(Journal(folder))
    assert (again.flight, again.survivors(), again.unacknowledged) == (first.flight, [one, two], 1)
    assert (again.thumbnail(one.id), again.thumbnail(two.id)) == (jpeg(), None)
    assert (again.take_verdicts(), again.take_verdicts()) == ({two.id: "rejected"}, {})


def test_each_new_flight_has_its_own_id(tmp_path, keep):
    assert len({keep(Journal(tmp_path / name)).flight for name in "abc"}) == 3


def test_changes_give_each_record_once_in_the_order_of_its_last_change(journal):
    journal.put([survivor(1), survivor(2)], tiles=[tile()])
    mark = journal.sequence
    journal.put([survivor(1, revision=2)])
    assert [entry.record for entry in journal.changes(0)] == [survivor(2), tile(), survivor(1, revision=2)]
    assert [entry.record for entry in journal.changes(mark)] == [survivor(1, revision=2)]


def test_only_a_station_that_stored_the_confirmation_settles_a_hit(journal):
    journal.put([survivor(status="candidate")])
    journal.acknowledge(77, {survivor().id: 1})
    journal.put([survivor(revision=2), survivor(revision=3)])
    journal.acknowledge(STOCK_STATION, {survivor().id: 3})
    journal.acknowledge(77, {survivor().id: 9, "5-5": 1})  # neither was ever sent
    assert journal.unacknowledged == 1
    journal.acknowledge(77, {survivor().id: 2})
    assert journal.unacknowledged == 0


def test_a_flight_can_be_read_while_it_is_written(journal, tmp_path, keep):
    journal.put([survivor()], tiles=[tile()])
    reader = keep(Journal.read(tmp_path / "flight"))
    assert (reader.flight, reader.survivors(), reader.coverage()) == (FLIGHT, [survivor()], [tile()])


def test_kills_lose_no_announced_survivor_and_reuse_no_id(folder, keep):
    announced = []
    for count in random.Random(1).sample(range(1, 30), 4):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, folder], stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        ) as writer:
            lines = [writer.stdout.readline() for _ in range(count)]
            os.kill(writer.pid, signal.SIGKILL)
            announced += b"".join([*lines, *writer.stdout]).decode().split()
    assert len(set(announced)) == len(announced) > 4
    assert set(announced) <= {each.id for each in keep(Journal(folder)).survivors()}


def test_a_full_disk_is_reported_and_caught_up_with(folder, keep):
    journal = keep(Journal(folder, FLIGHT))
    with full_disk():
        journal.put([survivor()], {survivor().id: jpeg()})
    assert "held in memory" in journal.fault
    assert (journal.survivors(), journal.thumbnail(survivor().id)) == ([survivor()], jpeg())
    journal.put()
    assert journal.fault is None
    again = keep(Journal(folder))
    assert (again.flight, again.survivors(), again.thumbnail(survivor().id)) == (FLIGHT, [survivor()], jpeg())


def test_ids_that_only_memory_knew_are_not_used_again(folder, keep):
    journal = Journal(folder, FLIGHT)
    journal.put([survivor(1)])
    with full_disk():
        journal.put([survivor(2)])
        journal.close()
    again = keep(Journal(folder))
    assert again.flight != FLIGHT
    assert (again.survivors(), again.survivors(every_flight=True)) == ([], [survivor(1)])
    assert keep(Journal(folder)).flight == again.flight


@pytest.mark.parametrize("rebooted", [False, True])
def test_nor_after_a_disk_that_took_no_mark(folder, keep, monkeypatch, tmp_path, rebooted):
    monkeypatch.setattr("warmspot.journal_file.MEMORY_DISK", tmp_path)
    Journal(folder, FLIGHT, boot=1).close()
    journal = Journal(folder, boot=1)
    assert journal.flight == FLIGHT
    with full_disk():
        folder.rename(tmp_path / "unplugged")
        journal.put([survivor()])
        journal.close()
    (tmp_path / "unplugged").rename(folder)
    (mark,) = tmp_path.rglob("*.behind")
    if rebooted:
        mark.unlink()
    again = keep(Journal(folder, boot=1 + rebooted))
    assert again.flight != FLIGHT
    assert keep(Journal(folder, boot=1 + rebooted)).flight == again.flight


def test_a_restart_on_a_full_disk_goes_on_in_memory_under_a_new_id(folder, keep):
    Journal(folder, FLIGHT).close()
    with full_disk():
        journal = keep(Journal(folder))
        journal.put([survivor(1, journal.flight)])
    assert journal.fault
    assert journal.flight != FLIGHT
    journal.put()
    assert keep(Journal.read(folder)).survivors() == [survivor(1, journal.flight)]


def test_a_damaged_journal_is_kept_and_the_search_goes_on(tmp_path, keep):
    (tmp_path / JOURNAL_NAME).write_bytes(b"rubbish" * 999)
    with pytest.raises(UserError, match="cannot be read"):
        Journal.read(tmp_path)
    assert keep(Journal(tmp_path)).fault is None
    assert (tmp_path / f"damaged-1-{JOURNAL_NAME}").read_bytes() == b"rubbish" * 999


def test_reading_a_folder_without_a_journal_makes_none(tmp_path):
    with pytest.raises(UserError, match="name a flight's folder"):
        Journal.read(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("pragma", "words"), [("user_version", "newer format"), ("application_id", "not a")])
def test_a_newer_or_foreign_file_is_refused(tmp_path, pragma, words):
    Journal(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / JOURNAL_NAME)) as db:
        db.execute(f"PRAGMA {pragma} = 99")
    with pytest.raises(UserError, match=words):
        Journal(tmp_path)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_flight_of_each_version_opens(tmp_path, keep, version):
    shutil.copy(Path(__file__).with_name("journals") / f"v{version}.sqlite", tmp_path / JOURNAL_NAME)
    journal = keep(Journal(tmp_path))
    assert [(each.id, each.lat) for each in journal.survivors()] == [
        ("123456789-1", -33.8687197),
        ("123456789-2", -33.8686197),
    ]
    assert (journal.unacknowledged, journal.take_verdicts()) == (1, {"123456789-1": "reached"})
    assert (journal.coverage()[0].percent[0], journal.thumbnail("123456789-1")[:2]) == (80, b"\xff\xd8")


def test_a_new_flight_carries_over_only_what_is_recent_confirmed_and_unacknowledged(journal, folder):
    now = datetime.now(UTC)
    owed, stored = survivor(1, 5, last_seen=now), survivor(2, 5, last_seen=now)
    old = survivor(3, 5, last_seen=now.replace(year=2020))
    with closing(Journal(folder, 5)) as earlier:
        earlier.put([owed, stored, old, survivor(4, 5, last_seen=now, status="candidate")], {owed.id: jpeg()})
        earlier.acknowledge(77, {stored.id: 1})
    journal.carry_over(folder)
    assert (journal.survivors(every_flight=True), journal.thumbnail(owed.id)) == ([owed], jpeg())
