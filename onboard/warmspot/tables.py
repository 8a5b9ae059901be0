"""Read a CSV table as people save it: any separator, a title, decimal commas, local dates."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from dateutil import parser as dates
from numpy.typing import NDArray

from warmspot.errors import UserError

MAX_TABLE_MB = 200
MAX_CELLS = 30_000_000
_MAX_TITLE_LINES = 50
_MAX_LINE_CHARS = 20_000
_BATCH_CELLS = 50_000
_SEPARATORS = ",;\t|"
_TEXT = np.dtypes.StringDType()
_UNKNOWN = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_UNIT = re.compile(r"\s*(m/s|m|s|px|deg|°)$")
_DECIMAL = re.compile(r"-?\d+([.,])(\d{1,2}|\d{4,})")  # three digits could be thousands
_GROUPED = {mark: re.compile(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ".,"}
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH_DAYS = 25_569


class Table:
    """Columns of text by name. Only the letters and digits of a name count, in any case."""

    def __init__(
        self, path: Path, title: str, names: list[str], cells: NDArray[Any], lines: list[int]
    ) -> None:
        self.path = path
        self.title = title
        self._names = names
        self._cells = cells
        self._lines = lines
        sample = map(_DECIMAL.fullmatch, cells[:200].ravel().tolist())
        marks = [match[1] for match in sample if match]
        self._decimal_mark = max(".,", key=marks.count) if marks else None

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, name: str) -> bool:
        return _fold(name) in self._names

    def fault(self, row: int, text: str) -> UserError:
        return UserError(f"{self.path}, line {self._lines[row]}: {text}")

    def texts(self, name: str) -> list[str]:
        return list(self._column(name).tolist())

    def numbers(self, name: str) -> NDArray[np.float64]:
        """NaN stands for an empty cell, or for every cell of a column that the table lacks."""
        if name not in self:
            return np.full(len(self), np.nan)
        column = self._column(name)
        values = None
        if self._decimal_mark != ",":
            with suppress(ValueError):
                values = np.where(column == "", "nan", column).astype(np.float64)
        if values is None:
            values = np.array([self._number(name, row, cell) for row, cell in enumerate(column.tolist())])
        if np.isinf(values).any():
            raise self.fault(int(np.isinf(values).argmax()), f"{name} is infinite: correct it or empty it")
        return values

    def times(self, name: str) -> NDArray[np.float64]:
        """Seconds as written, or Unix seconds for dates. A date with no zone counts as UTC."""
        texts = self.texts(name)
        if any(":" in text for text in texts[:200]):
            day_first = self._day_comes_first(texts)
            return np.array([self._date(row, text, day_first) for row, text in enumerate(texts)])
        values = self.numbers(name)
        known = values[~np.isnan(values)]
        if not known.size:
            return values
        if known[0] > 1e11:  # Unix milliseconds, microseconds or nanoseconds
            return values / 1000.0 ** (int(np.log10(known[0]) - 8) // 3)
        if 36_500 < known[0] < 73_000 and np.ptp(known) < 0.5:  # a spreadsheet's days since 1900
            return (values - _SPREADSHEET_EPOCH_DAYS) * 86_400
        return values

    def _column(self, name: str) -> NDArray[Any]:
        if self._names.count(_fold(name)) > 1:
            raise UserError(f"{self.path} has two columns for {name}: remove one")
        if name not in self:
            return np.full(len(self), "", _TEXT)
        return self._cells[:, self._names.index(_fold(name))]

    def _number(self, name: str, row: int, cell: str) -> float:
        if cell.lower() in _UNKNOWN:
            return np.nan
        text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        text = "".join(_UNIT.sub("", text).split())
        thousands = "." if self._decimal_mark == "," else ","
        if _GROUPED[thousands].fullmatch(text):
            if self._decimal_mark is None and "." not in text:
                raise self.fault(row, f"the comma in {name} {cell} could mark thousands: use a decimal point")
            text = text.replace(thousands, "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            cure = "write a plain number in the column's own unit, or leave the cell empty"
            raise self.fault(row, f"{name} is {cell[:40]!r}: {cure}") from None

    def _day_comes_first(self, texts: list[str]) -> bool:
        found = [(row, match) for row, text in enumerate(texts) if (match := _NUMERIC_DATE.match(text))]
        if any(int(match[1]) > 12 or match[2] == "." for _, match in found):
            return True
        if any(int(match[3]) > 12 for _, match in found):
            return False
        for row, match in found:
            if int(match[1]) != int(match[3]):
                raise self.fault(row, f"{match[0]} could have the day or the month first: write YYYY-MM-DD")
        return False

    def _date(self, row: int, text: str, day_first: bool) -> float:
        if text.lower() in _UNKNOWN:
            return np.nan
        try:
            return unix_seconds(text, day_first)
        except ValueError:
            raise self.fault(row, f"{text[:40]!r} is no time: write it like 2024-05-31T21:15:07.2Z") from None


def unix_seconds(text: str, day_first: bool = False) -> float:
    """A date and time in any usual spelling; UTC unless it has an offset. Raises ValueError."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        with warnings.catch_warnings(action="error", category=dates.UnknownTimezoneWarning):
            try:
                moment = dates.parse(text, default=_UNIX_EPOCH, dayfirst=day_first)
            except (OverflowError, dates.UnknownTimezoneWarning) as error:
                raise ValueError(text) from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_table(path: Path, required: Collection[str], aliases: Mapping[str, str] | None = None) -> Table:
    """`aliases` maps other names that a column may have to the one that the caller uses."""
    if path.stat().st_size > MAX_TABLE_MB * 1e6:
        raise UserError(f"{path} is over the limit of {MAX_TABLE_MB} MB for a table: split it by flight")
    wanted = {_fold(name) for name in required}
    renamed = {_fold(alias): _fold(name) for alias, name in (aliases or {}).items()}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        title: list[str] = []
        nearest: set[str] = set()
        while len(title) < _MAX_TITLE_LINES and (line := file.readline(_MAX_LINE_CHARS)):
            for separator in _SEPARATORS:
                names = [renamed.get(name, name) for name in map(_fold, line.split(separator))]
                if wanted <= set(names):
                    rows = _rows(path, _lines(path, file), separator, len(names), len(title) + 1)
                    return _gather(path, "".join(title), names, rows)
                nearest = max(nearest, wanted & set(names), key=len)
            title.append(line)
    missing = ", ".join(name for name in required if _fold(name) not in nearest)
    cure = "add or rename columns" if nearest else "give a table with that header, saved as CSV in UTF-8"
    raise UserError(f"{path} has no column named {missing}: {cure}")


def fold_name(name: str) -> str:
    """For comparing typed names: macOS stores accents apart from their letters, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().replace("°", "deg"))


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(_MAX_LINE_CHARS):
        if len(line) == _MAX_LINE_CHARS:
            raise UserError(f"{path} has a line of over {_MAX_LINE_CHARS:,} characters: export it again")
        yield line


def _rows(
    path: Path, lines: Iterator[str], separator: str, width: int, header_line: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            line = header_line + reader.line_num
            if not "".join(row).strip(" \t-=") or row[0].startswith("# ") or row[0].lower() == "total":
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    cure = "quote values that hold the separator, or save with another separator"
                    raise UserError(f"{path}, line {line}: more values than the header has names: {cure}")
                row = (row + [""] * width)[:width]
            yield line, row
    except csv.Error as error:
        line = header_line + reader.line_num
        raise UserError(f"{path}, line {line}: {error}: look for a quote that is never closed") from None


def _gather(path: Path, title: str, names: list[str], rows: Iterator[tuple[int, list[str]]]) -> Table:
    # In batches, because numpy holds a short text in a quarter of the memory that Python does.
    batches = []
    lines: list[int] = []
    while batch := list(islice(rows, _BATCH_CELLS // len(names))):
        lines.extend(line for line, _ in batch)
        if len(lines) * len(names) > MAX_CELLS:
            raise UserError(f"{path} is over the limit of {MAX_CELLS:,} cells: split it by flight")
        batches.append(np.strings.strip(np.array([row for _, row in batch], _TEXT)))
    if not batches:
        raise UserError(f"{path} has a header and no rows: export it again")
    return Table(path, title, names, np.concatenate(batches), lines)
