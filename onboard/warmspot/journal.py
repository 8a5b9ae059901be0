"""What a flight has found, and which ground stations have stored it.

A record is on the disk before any reader of the journal can see it. If the disk fails, the journal
goes on in memory and says so in `fault`.
"""

import logging
import secrets
import threading
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Self

from warmspot.errors import UserError
from warmspot.journal_file import JournalFile
from warmspot.records import Coverage, Survivor, Verdict

log = logging.getLogger(__name__)

JOURNAL_NAME = "journal.sqlite"
# Stands for any stock ground station. Its "acknowledgement" means that it was listening to the alert.
STOCK_STATION = 0
CARRY_OVER_AGE = timedelta(days=1)


def tile_id(flight: int, east: int, north: int) -> str:
    return f"{flight}/{east}/{north}"


def record_id(record: Survivor | Coverage) -> str:
    if isinstance(record, Survivor):
        return record.id
    return tile_id(record.flight, record.tile_east, record.tile_north)


def is_confirmed(record: Survivor | Coverage) -> bool:
    return isinstance(record, Survivor) and record.status == "confirmed"


@dataclass(frozen=True, slots=True)
class Entry:
    """A record's latest revision. Sequence numbers order the changes since the journal was opened."""

    id: str
    sequence: int
    record: Survivor | Coverage


class Journal:
    def __init__(
        self, folder: Path, flight: int | None = None, *, read_only: bool = False, boot: int = 0
    ) -> None:
        """`boot` stands for this start of the computer. A flight does not go on into another."""
        self.sequence = 0
        self._lock = threading.RLock()
        self._entries: dict[str, Entry] = {}
        self._log: list[Entry] = []  # by sequence number; some have been replaced since
        self._acks: dict[str, dict[int, int]] = {}
        self._unacknowledged: dict[str, int] = {}  # with the revision that confirmed each
        self._file = JournalFile(folder / JOURNAL_NAME, read_only)
        rows = self._file.load()
        for id_, station, revision in rows.get("acks", []):
            self._acks.setdefault(id_, {})[station] = revision
        for _, text in rows.get("survivors", []):
            self._enter(Survivor.model_validate_json(text))
        for _, text in rows.get("tiles", []):
            self._enter(Coverage.model_validate_json(text))
        self._verdicts: dict[str, Verdict | None] = dict(rows.get("verdicts", []))
        meta: dict[str, int] = dict(rows.get("meta", []))
        self.flight = meta.get("flight") or flight or _new_flight()
        if not read_only:
            self._file.stage("meta", "boot", boot)
            self._claim_flight(rebooted="flight" in meta and meta.get("boot", 0) != boot)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A snapshot. The flight may still be going on."""
        return cls(folder, read_only=True)

    @property
    def fault(self) -> str | None:
        return self._file.fault

    @property
    def unacknowledged(self) -> int:
        """How many confirmed survivors no station has stored as confirmed."""
        return len(self._unacknowledged)

    def put(
        self,
        survivors: Iterable[Survivor] = (),
        thumbnails: Mapping[str, bytes] | None = None,
        tiles: Iterable[Coverage] = (),
    ) -> None:
        """Store new revisions in one transaction. With no arguments, retry what the disk refused."""
        with self._lock:
            for survivor_id, jpeg in (thumbnails or {}).items():
                self._file.stage("thumbnails", survivor_id, jpeg)
                if entry := self._entries.get(survivor_id):
                    self._enter(entry.record)  # so that stations hear of the new picture
            for survivor in survivors:
                self._file.stage("survivors", survivor.id, survivor.model_dump_json())
                self._enter(survivor)
            for tile in tiles:
                self._file.stage("tiles", record_id(tile), tile.model_dump_json())
                self._enter(tile)
            self._file.commit()

    def survivors(self, every_flight: bool = False) -> list[Survivor]:
        found = [entry.record for entry in self.changes(0) if isinstance(entry.record, Survivor)]
        found.sort(key=lambda survivor: (survivor.flight, survivor.hit))
        return [survivor for survivor in found if every_flight or survivor.flight == self.flight]

    def coverage(self, every_flight: bool = False) -> list[Coverage]:
        tiles = [entry.record for entry in self.changes(0) if isinstance(entry.record, Coverage)]
        return [tile for tile in tiles if every_flight or tile.flight == self.flight]

    def thumbnail(self, survivor_id: str) -> bytes | None:
        with self._lock:
            return self._file.thumbnail(survivor_id)

    def changes(self, after: int, limit: int | None = None) -> list[Entry]:
        """Each record that changed after that sequence number, oldest change first."""
        with self._lock:
            start = bisect_right(self._log, after, key=lambda entry: entry.sequence)
            later = (self._log[index] for index in range(start, len(self._log)))
            return list(islice(filter(self._is_latest, later), limit))

    def acknowledge(self, station: int, revisions: Mapping[str, int]) -> None:
        with self._lock:
            for id_, revision in revisions.items():
                entry = self._entries.get(id_)
                if entry and self.acks(id_).get(station, -1) < revision <= entry.record.revision:
                    self._acks.setdefault(id_, {})[station] = revision
                    self._file.stage("acks", id_, station, revision)
                    self._settle(id_)
            self._file.commit()

    def acks(self, id_: str) -> dict[int, int]:
        """The revision of this record that each station has stored."""
        with self._lock:
            return dict(self._acks.get(id_, {}))

    def set_verdict(self, survivor_id: str, verdict: Verdict | None) -> None:
        with self._lock:
            if survivor_id in self._entries:
                self._verdicts[survivor_id] = verdict
                self._file.stage("verdicts", survivor_id, verdict)
                self._file.commit()

    def take_verdicts(self) -> dict[str, Verdict | None]:
        """The verdicts that came since the last call, or all of them on the first. None undoes one."""
        with self._lock:
            verdicts, self._verdicts = self._verdicts, {}
            return verdicts

    def carry_over(self, folder: Path) -> None:
        """Go on offering an earlier flight's confirmed survivors, if no station has stored them."""
        try:
            earlier = Journal.read(folder)
        except UserError as error:
            log.warning("nothing is carried over: %s", error)
            return
        with closing(earlier):
            oldest = datetime.now(UTC) - CARRY_OVER_AGE
            owed = [
                survivor
                for survivor in earlier.survivors(every_flight=True)
                if survivor.id in earlier._unacknowledged and survivor.last_seen > oldest
                if survivor.id not in self._entries
            ]
            self.put(owed, {each.id: jpeg for each in owed if (jpeg := earlier.thumbnail(each.id))})

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _claim_flight(self, rebooted: bool) -> None:
        # Hit numbers may have been sent that the file knows nothing of. A new flight id keeps them unique.
        # After a reboot nothing shows that they were not: a read-only disk takes no mark.
        if self._file.behind or rebooted:
            self.flight = _new_flight()
        self._file.stage("meta", "flight", self.flight)
        self._file.commit()
        if self.fault:
            self.flight = _new_flight()
            self._file.stage("meta", "flight", self.flight)

    def _enter(self, record: Survivor | Coverage) -> None:
        self.sequence += 1
        entry = Entry(record_id(record), self.sequence, record)
        earlier = self._entries.get(entry.id)
        self._entries[entry.id] = entry
        self._log.append(entry)
        if len(self._log) > 2 * len(self._entries):
            self._log = list(filter(self._is_latest, self._log))
        if not is_confirmed(record):
            self._unacknowledged.pop(entry.id, None)
        elif not (earlier and is_confirmed(earlier.record)):
            self._unacknowledged[entry.id] = record.revision
            self._settle(entry.id)

    def _is_latest(self, entry: Entry) -> bool:
        return self._entries[entry.id] is entry

    def _settle(self, id_: str) -> None:
        stored = [revision for station, revision in self.acks(id_).items() if station != STOCK_STATION]
        if id_ in self._unacknowledged and max(stored, default=-1) >= self._unacknowledged[id_]:
            del self._unacknowledged[id_]


def _new_flight() -> int:
    # Random, because aircraft share no counter and may start with their clocks in 1970.
    return 100_000_000 + secrets.randbelow(900_000_000)
