"""A signal along the genome, from BED, bedGraph, bigBed or bigWig."""

import math
import os
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.genome.contigs import ContigNames
from splicescape.genome.transcript import Strand
from splicescape.text.lines import LineError, compression_of, is_count, numbered_lines, quoted, reading

_BIG_MAGIC = {bytes.fromhex(each)[::step] for each in ("888ffc26", "8789f2eb") for step in (1, -1)}
_SIGN_OF_STRAND = {"+": 1, "-": -1, ".": 0}
_LARGEST_VALUE = 1e30


class Track(Protocol):
    contigs: ContigNames

    def values(self, contig: str, start: int, end: int, strand: Strand) -> np.ndarray:
        """float32, in the genome's direction: 1 under a feature, or a graph's value, and 0 elsewhere.

        A feature on the other strand is not seen. `contig` may be spelled in any way.
        """


def read_track(path: Path, name: object) -> Track:
    """The content says which format it is. Four columns that end in a number are bedGraph."""
    compression_of(path, name)  # refuses a pipe before a look at its start would drain it
    with reading(name), path.open("rb") as file:
        if (magic := file.read(4)) not in _BIG_MAGIC:
            return _TextTrack(path, name)
        # From version 4 it ends as it starts. Otherwise a cut would show only when a lost part was needed.
        version = max(file.read(2), default=4)
        file.seek(-4, os.SEEK_END)
        if version >= 4 and file.read() != magic:
            raise SplicescapeError(f"{name} is truncated: its closing signature is missing")
    return _BigTrack(path, name)


class _TextTrack:
    def __init__(self, path: Path, name: object) -> None:
        found: dict[str, array] = defaultdict(lambda: array("d"))
        for contig, *interval in _intervals(path, name):
            found[contig].extend(interval)
        if not found:
            raise SplicescapeError(f"{name} has no intervals")
        self.contigs = ContigNames(found)
        self._sorted = {}
        while found:
            contig, numbers = found.popitem()
            rows = np.frombuffer(numbers).reshape(-1, 4)
            rows = rows[rows[:, 0].argsort()]
            self._sorted[contig] = rows, rows[:, 0].copy(), np.maximum.accumulate(rows[:, 1])

    def values(self, contig: str, start: int, end: int, strand: Strand) -> np.ndarray:
        if (own := self.contigs[contig]) is None:
            return np.zeros(end - start, dtype=np.float32)
        rows, starts, reached = self._sorted[own]
        return _painted(rows[reached.searchsorted(start) : starts.searchsorted(end)], start, end, strand)


class _BigTrack:
    def __init__(self, path: Path, name: object) -> None:
        import pybigtools

        self._name = name
        with self._reading():
            raw = path.open("rb")  # Given a path, the library would go by its extension.
            weakref.finalize(self, raw.close)
            self._file = pybigtools.open(raw)
            self._lengths = self._file.chroms()
        self.contigs = ContigNames(self._lengths)

    def values(self, contig: str, start: int, end: int, strand: Strand) -> np.ndarray:
        result, own = np.zeros(end - start, dtype=np.float32), self.contigs[contig]
        low, high = max(start, 0), min(end, self._lengths.get(own, 0))
        if low >= high:
            return result
        with self._reading():
            if self._file.is_bigwig:
                result[low - start : high - start] = self._file.values(own, low, high, fillna=0)
                return np.nan_to_num(result, posinf=0, neginf=0)
            rows = [
                (each[0], each[1], 1, _SIGN_OF_STRAND.get("".join(each[4:5]), 0))
                for each in self._file.records(own, low, high)
            ]
        return _painted(np.array(rows).reshape(-1, 4), start, end, strand)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in the library's Rust code is no Exception, and its class can't be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            cause = " ".join(str(error).split())[:200]
            raise SplicescapeError(f"{self._name} is damaged: {cause}") from error


def _painted(rows: np.ndarray, start: int, end: int, strand: Strand) -> np.ndarray:
    """Rows are start, end, value and the strand's sign. Where they overlap, their values are averaged."""
    rows = rows[rows[:, 3] != -_SIGN_OF_STRAND[strand]]
    edges = (rows[:, :2].clip(start, end) - start).astype(np.int64).ravel()
    total, depth = (
        np.bincount(edges, np.outer(each, [1, -1]).ravel(), end - start + 1).cumsum()[:-1]
        for each in (rows[:, 2], np.ones(len(rows)))
    )
    return np.where(depth > 0, total / depth.clip(1), 0).astype(np.float32)


def _intervals(path: Path, name: object) -> Iterator[tuple[str, int, int, float, int]]:
    columns, is_graph = 0, False
    for number, line in numbered_lines(path, name):
        cells = [cell.strip() for cell in line.strip().split("\t")] if "\t" in line.strip() else line.split()
        if cells[0].startswith("#") or cells[0].split()[0] in ("track", "browser"):
            continue
        if len(cells) < 3 or not (is_count(cells[1]) and is_count(cells[2])):
            cause = f"{quoted(line)} is not BED or bedGraph: expected a contig, a start and an end"
            raise LineError(name, number, cause)
        ends_in_number = len(cells) == 4 and _number(cells[3].replace(",", "")) is not None
        if not columns:
            columns, is_graph = len(cells), ends_in_number
        if len(cells) != columns:
            raise LineError(name, number, f"{len(cells)} columns, but the first interval has {columns}")
        if ends_in_number and not is_graph:
            raise LineError(
                name, number, "it ends in a number, as bedGraph does, but the first interval doesn't"
            )
        start, end, value = int(cells[1]), int(cells[2]), _number(cells[3]) if is_graph else 1.0
        if end < start:
            raise LineError(name, number, f"the end, {end}, is before the start, {start}")
        if value is None or abs(value) > _LARGEST_VALUE:
            raise LineError(name, number, f"the value is {quoted(cells[3])}, not a number like 0.25")
        if (sign := _SIGN_OF_STRAND.get(cells[5] if columns > 5 else ".")) is None:
            raise LineError(name, number, f"the strand is {quoted(cells[5])}, not +, - or .")
        if not math.isnan(value):
            yield cells[0], start, end, value, sign


def _number(text: str) -> float | None:
    try:
        return math.nan if text.upper() == "NA" else float(text)
    except ValueError:
        return None
