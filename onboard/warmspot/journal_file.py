"""The journal's SQLite file. Rows that the disk refuses wait in memory and go with the next write."""

import hashlib
import logging
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from warmspot.errors import UserError

log = logging.getLogger(__name__)

MEMORY_DISK = Path("/dev/shm")
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"WSPJ")
SCHEMA = f"""
BEGIN;
CREATE TABLE meta (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
CREATE TABLE survivors (id TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE tiles (id TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE thumbnails (id TEXT PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE verdicts (id TEXT PRIMARY KEY, verdict TEXT);
CREATE TABLE acks (id TEXT, station INTEGER, revision INTEGER NOT NULL, PRIMARY KEY (id, station));
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
TABLES = ("meta", "survivors", "tiles", "thumbnails", "verdicts", "acks")

# In every table the last column is the value, and those before it are the key.
Row = tuple[Any, ...]


class JournalFile:
    def __init__(self, path: Path, read_only: bool) -> None:
        self.fault: str | None = None
        self._path = path
        self._read_only = read_only
        self._db: sqlite3.Connection | None = None
        self._waiting: dict[str, dict[Row, Any]] = {table: {} for table in TABLES}
        # They exist while survivors have been sent that the file lacks. Being empty, the first fits on a
        # full disk. The second is for a read-only one.
        name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
        self._marks = (path.with_name(path.name + ".behind"), MEMORY_DISK / f"warmspot-{name}.behind")

    @property
    def behind(self) -> bool:
        return any(os.path.lexists(mark) for mark in self._marks)

    def load(self) -> dict[str, list[Row]]:
        """Every row but the thumbnails. A writer whose file is out of reach starts empty."""
        try:
            db = self._connection()
            return {
                table: db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
                for table in TABLES
                if table != "thumbnails"
            }
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
            if self._read_only:
                raise UserError(f"{self._path} cannot be read ({error}): name a flight's folder") from None
            if type(error) is sqlite3.DatabaseError:  # the exact class means a damaged file
                self._set_aside()
            return {}

    def stage(self, table: str, *row: object) -> None:
        self._waiting[table][row[:-1]] = row[-1]

    def commit(self) -> None:
        if not any(self._waiting.values()):
            return
        try:
            with self._connection() as db:
                for table, waiting in self._waiting.items():
                    for key, value in waiting.items():
                        db.execute(f"REPLACE INTO {table} VALUES ({'?, ' * len(key)}?)", (*key, value))
        except (sqlite3.Error, OSError) as error:
            self._fail(error)
            return
        for waiting in self._waiting.values():
            waiting.clear()
        self.fault = None
        for mark in self._marks:
            with suppress(OSError):
                mark.unlink()

    def thumbnail(self, survivor_id: str) -> bytes | None:
        jpeg: bytes | None = self._waiting["thumbnails"].get((survivor_id,))
        if jpeg is None and self._db is not None:
            with suppress(sqlite3.Error):
                for (stored,) in self._db.execute("SELECT jpeg FROM thumbnails WHERE id = ?", (survivor_id,)):
                    jpeg = stored
        return jpeg

    def close(self) -> None:
        self.commit()
        if self._db is not None and not self._read_only:
            # Without a write-ahead log the flight is one file, which opens on a write-protected card too.
            with suppress(sqlite3.Error):
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._disconnect()

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            if not self._read_only:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            uri = f"{self._path.absolute().as_uri()}?mode={'ro' if self._read_only else 'rwc'}"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False, timeout=1)
            try:
                self._prepare(self._db)
            except BaseException:
                self._disconnect()
                raise
        return self._db

    def _prepare(self, db: sqlite3.Connection) -> None:
        (tables,) = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if tables == 0 and not self._read_only:
            db.executescript(SCHEMA)
        if db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise UserError(f"{self._path} is not a Warmspot journal: name another folder")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise UserError(f"{self._path} has the newer format {version}: upgrade Warmspot to open it")
        if not self._read_only:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = FULL")  # a commit outlives a power cut

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _fail(self, error: Exception) -> None:
        if self.fault is None:
            log.error("cannot write %s: %s", self._path, error)
        self.fault = f"the journal cannot be written ({error}), so hits are held in memory: free the disk"
        for mark in self._marks if self._waiting["survivors"] else ():
            with suppress(OSError):
                mark.touch()
                break

    def _set_aside(self) -> None:
        number = len(list(self._path.parent.glob(f"damaged-*-{self._path.name}"))) + 1
        log.error("%s is damaged: keeping it as damaged-%d-%s", self._path, number, self._path.name)
        with suppress(OSError):
            for file in list(self._path.parent.glob(f"{self._path.name}*")):
                file.rename(file.with_name(f"damaged-{number}-{file.name}"))
