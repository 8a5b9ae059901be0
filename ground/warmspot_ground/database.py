"""The station's file: its tables, and writes that reach the disk."""

import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from warmspot.errors import UserError

STATION_NAME = "station.sqlite"
FORMAT_VERSION = 1

# `rank` orders the copies of one record. Row order is arrival order, which gives flights their letters.
SCHEMA = """
CREATE TABLE station (id INTEGER NOT NULL);
CREATE TABLE flights (flight INTEGER UNIQUE, health TEXT, heard_s REAL, landed INTEGER);
CREATE TABLE survivors (id TEXT PRIMARY KEY, rank INTEGER, record TEXT);
CREATE TABLE reviews (id TEXT PRIMARY KEY, review TEXT);
CREATE TABLE thumbnails (id TEXT PRIMARY KEY, rank INTEGER, record BLOB);
CREATE TABLE tiles (id TEXT PRIMARY KEY, rank INTEGER, record TEXT);
CREATE TABLE track (flight INTEGER, lat REAL, lon REAL);
"""


class Database:
    """For one thread at a time. With no folder, it lives in memory."""

    def __init__(self, folder: Path | None, read_only: bool) -> None:
        self._read_only = read_only
        path = folder / STATION_NAME if folder else None
        self._claim = _claim(folder) if folder and not read_only else None
        if path and not path.exists() and not read_only:
            path.touch(mode=0o600)  # the folder may be one that others can read
        address = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rwc'}" if path else ":memory:"
        try:
            self._connection = sqlite3.connect(address, uri=True, check_same_thread=False)
            self._prepare(path)
            self.station_id: int = self.read("SELECT id FROM station")[0][0]
        except sqlite3.Error as error:
            raise UserError(
                f"{path} cannot be used as a station's store ({error}): name another folder"
            ) from error

    def read(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def write(self, statement: str, rows: Iterable[Sequence[object]], *, durable: bool = True) -> None:
        self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._connection:
            self._connection.executemany(statement, rows)

    def keep_best(self, table: str, rows: Iterable[tuple[str, int, str | bytes]]) -> None:
        """Store each (id, rank, record) unless a copy of higher rank is there."""
        self.write(
            f"INSERT INTO {table} VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET rank = excluded.rank, record = excluded.record WHERE excluded.rank >= rank",
            rows,
        )

    def close(self) -> None:
        if not self._read_only:
            # One plain file can be copied and read anywhere. A reader may prevent this, harmlessly.
            with suppress(sqlite3.OperationalError):
                self.read("PRAGMA journal_mode = DELETE")
        self._connection.close()
        if self._claim:
            self._claim.close()

    def _prepare(self, path: Path | None) -> None:
        version = self.read("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise UserError(f"{path} was written by a newer Warmspot (format {version}): upgrade this one")
        if self._read_only:
            return
        self.read("PRAGMA journal_mode = WAL")  # lets `report` read while the station writes
        if version == 0:
            station_id = 1 + secrets.randbelow(2**32 - 1)
            self._connection.executescript(
                f"BEGIN; {SCHEMA} INSERT INTO station VALUES ({station_id});"
                f" PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )


def _claim(folder: Path) -> sqlite3.Connection:
    """A second station in the folder would acknowledge hits that the first never shows.

    SQLite's lock works on every system, and goes when its process dies.
    """
    if folder.is_file():
        raise UserError(f"{folder} is a file: give --out a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        claim = sqlite3.connect(folder / "station.lock", timeout=1, check_same_thread=False)
        claim.execute("PRAGMA journal_mode = OFF")
        claim.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        raise UserError(
            f"{folder} is another station's, or read-only ({error}): give another --out"
        ) from error
    return claim
