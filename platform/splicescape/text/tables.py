"""Delimited tables, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from splicescape.errors import SplicescapeError
from splicescape.text.lines import LineError, open_text, quoted

T = TypeVar("T")

_DELIMITERS = "\t,;|"
_LINES_SEARCHED_FOR_HEADER = 200
_MISSING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COUNT = re.compile(r"(\d{1,18}|\d{1,3}(?:,\d{3}){1,5})(?:\.00?)?", re.ASCII)
# What a spreadsheet would run as a formula, or turn into a date (SEPT9, 1-2) or another number (007, 1E5).
_ALTERED_BY_SPREADSHEETS = re.compile(
    r"\s*[-+=@].*|0\d+|\d{12,}|\d+e\d+|\d{1,2}[-/]\d{1,2}|(jan|feb|mar|march|apr|sep|sept|oct|nov|dec)-?\d{1,2}",
    re.IGNORECASE | re.DOTALL,
)


def column_key(name: str) -> str:
    """The same for `#Ref seq`, `ref-seq` and `REF_SEQ`."""
    return re.sub(r"[-\s]+", "_", name.strip().lstrip("#").strip().lower())


@dataclass(frozen=True, slots=True)
class Row:
    """A getter takes a column's possible keys and reads the first present. `NA` and blanks are None."""

    source: str
    line: int
    cells: Mapping[str, str]
    decimal_comma: bool = False

    def error(self, cause: str) -> LineError:
        return LineError(self.source, self.line, cause)

    def text(self, *keys: str) -> str | None:
        cell = self.cells.get(self._first(keys), "").strip()
        if cell.startswith("'") and _ALTERED_BY_SPREADSHEETS.fullmatch(cell[1:]):
            return cell[1:]
        return None if cell.lower() in _MISSING else cell

    def number(self, *keys: str) -> float | None:
        if (text := self.text(*keys)) is None:
            return None
        plain = text.replace("\N{MINUS SIGN}", "-")
        if self.decimal_comma or not _THOUSANDS.fullmatch(plain):  # 1,234 could be either
            plain = plain.replace(",", ".")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.invalid(keys, "a number like -0.25")
        return float(plain)

    def count(self, *keys: str) -> int | None:
        if (text := self.text(*keys)) is None:
            return None
        if not (match := _COUNT.fullmatch(text)) or (self.decimal_comma and "," in text):
            raise self.invalid(keys, "a whole number like 2776626")
        return int(match[1].replace(",", ""))

    def _needed(self, value: T | None, keys: Sequence[str]) -> T:
        if value is None:
            raise self.error(f"{self._first(keys)} has no value")
        return value

    def required_text(self, *keys: str) -> str:
        return self._needed(self.text(*keys), keys)

    def required_count(self, *keys: str) -> int:
        return self._needed(self.count(*keys), keys)

    def invalid(self, keys: Sequence[str], expected: str) -> LineError:
        key = self._first(keys)
        return self.error(f"{key} is {quoted(self.cells.get(key, ''))}, not {expected}")

    def _first(self, keys: Sequence[str]) -> str:
        return next((key for key in keys if key in self.cells), keys[0])


class Table:
    """The header is the early line, and the delimiter the one, that show most of the `known` column keys."""

    def __init__(self, path: Path, known: Iterable[str]) -> None:
        self.path = path
        self.name = str(path)
        self._header_line, self._delimiter, self.columns = self._find_header(list(known))

    def has(self, *keys: str) -> bool:
        """Whether any of them is a column."""
        return any(key in self.columns for key in keys)

    def require(self, *keys: str) -> None:
        for key in keys:
            if not self.has(key):
                raise self.error(f"there is no column {key!r}")

    def error(self, cause: str) -> LineError:
        """For a fault of the header."""
        columns = ", ".join(filter(None, self.columns))
        return LineError(self.name, self._header_line, f"{cause}. The columns are: {columns}")

    def __iter__(self) -> Iterator[Row]:
        """Rows with no text, comments and repeats of the header are passed over."""
        if repeated := [key for key in self.columns if key and self.columns.count(key) > 1]:
            raise self.error(f"two columns are named {repeated[0]!r}")
        width = len(self.columns)
        for line, cells in self._records():
            if not any(map(str.strip, cells)) or (cells[0].startswith("# ") and len(cells) < width):
                continue
            if column_key(cells[0]) == self.columns[0] and list(map(column_key, cells)) == self.columns:
                continue
            if any(map(str.strip, cells[width:])):
                raise LineError(self.name, line, f"{len(cells)} cells, but the header has {width}")
            cells += [""] * (width - len(cells))  # editors strip trailing tabs
            yield Row(self.name, line, dict(zip(self.columns, cells, strict=False)), self._delimiter == ";")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        with open_text(self.path, self.name) as text:
            body = islice(text, self._header_line, None)
            reader = csv.reader(body, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            line = self._header_line + 1
            try:
                for cells in reader:
                    yield line, cells
                    line = self._header_line + reader.line_num + 1
            except csv.Error as error:
                raise LineError(self.name, line, f"a quote is unclosed or misplaced ({error})") from error

    def _find_header(self, known: list[str]) -> tuple[int, str, list[str]]:
        with open_text(self.path, self.name) as text:
            lines = [line[: csv.field_size_limit()] for line in islice(text, _LINES_SEARCHED_FOR_HEADER)]
        if any("\0" in line for line in lines):
            raise SplicescapeError(f"{self.name} is not UTF-8 text: save it as 'CSV UTF-8'")
        candidates = [
            (number, delimiter, list(map(column_key, cells)))
            for number, line in enumerate(lines, 1)
            for delimiter in _DELIMITERS
            for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            if len(cells) > 1 and any(column_key(cell) in known for cell in cells)
        ]
        if not candidates:
            raise SplicescapeError(
                f"{self.name} has no header: expected tab- or comma-separated column names, "
                f"such as {', '.join(known[:6])}"
            )
        return max(candidates, key=lambda candidate: len(set(candidate[2]).intersection(known)))


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> None:
    """TSV. Text that a spreadsheet would alter gets a leading apostrophe, which `Row.text` takes off."""
    try:
        with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow(map(_cell, columns))
            writer.writerows(map(_cell, row) for row in rows)
    except OSError as error:
        raise SplicescapeError(f"{path} can't be written: {error.strerror or error}") from error


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return "'" + value if _ALTERED_BY_SPREADSHEETS.fullmatch(value) else value
    return "" if value is None or math.isnan(value) else str(value)
