"""Where a flight is kept."""

import errno
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from warmspot.errors import UserError
from warmspot.journal import JOURNAL_NAME
from warmspot.records import Origin

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_STAMP_NAME = "boot"
_SAME_SEARCH_S = 6 * 3600
_FLIGHT_NAME = re.compile(r"(\d{4,})-\d{8}-\d{4}")
_FAILED_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)


def flight_folders(root: Path) -> list[Path]:
    """Oldest first. The number leads the name because the clock may be wrong."""
    numbered = ((_FLIGHT_NAME.fullmatch(path.name), path) for path in root.glob("*"))
    return [path for _, path in sorted((int(match[1]), path) for match, path in numbered if match)]


def choose_flight(root: Path, origin: Origin) -> tuple[Path, Path | None]:
    """The folder to fly in, and the earlier flight's if this one is new.

    A restarted daemon goes on with its flight. A restarted computer does not: its clock may not show that
    days have passed, and an old survivor or rejected spot would then silence the alert for a new person.
    """
    now = datetime.now(UTC)
    earlier = next(reversed(flight_folders(root)), None)
    if earlier and _read(earlier / _STAMP_NAME) == _stamp(origin):
        written_s = max(path.stat().st_mtime for path in (earlier, *earlier.glob(f"{JOURNAL_NAME}*")))
        if now.timestamp() - written_s < _SAME_SEARCH_S:
            return earlier, None
    number = int(earlier.name.partition("-")[0]) + 1 if earlier else 1
    return root / f"{number:04d}-{now:%Y%m%d-%H%M}", earlier


def stamp_flight(folder: Path, origin: Origin) -> None:
    """The origin is part of it so that a real flight never goes on from a bench test."""
    with suppress(OSError):
        (folder / _STAMP_NAME).write_bytes(_stamp(origin))


def boot_number() -> int:
    """Differs after each start of the computer."""
    return zlib.crc32(_read(_BOOT_ID))


def _stamp(origin: Origin) -> bytes:
    return origin.encode() + b" " + _read(_BOOT_ID)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder, and keep a second process out of it: the two would give out the same ids."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno not in _FAILED_DISK:  # those must not stop a search, and the journal reports them
            raise UserError(
                f"{folder} cannot be made a folder ({error.strerror}): give another --out"
            ) from None
    if sys.platform == "win32" or not folder.is_dir():
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"another warmspot is writing to {folder}: stop it, or give another --out"
            ) from None
        yield
    finally:
        os.close(handle)
