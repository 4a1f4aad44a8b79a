"""Reads across splice junctions, from STAR's SJ.out.tab or GTEx's junction GCT."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.genome.contigs import contig_key
from splicescape.text.lines import LineError, is_count, numbered_lines, quoted

_STAR_COLUMNS = 9
_STAR_STRANDS = {"0": "", "1": "+", "2": "-"}
_GCT_NAME = re.compile(r"(.+)[_:](\d{1,10})[_-](\d{1,10})(?:[_:]([-+?.*]))?", re.ASCII)
_MOST_READS = 1e12


class Junction(NamedTuple):
    """An intron. `contig` is a `contig_key`, and `strand` is empty where the file does not say."""

    contig: str
    start: int
    end: int
    strand: str


class JunctionCounts(NamedTuple):
    """Each junction's reads in each condition."""

    conditions: list[str]
    reads: dict[Junction, np.ndarray]


def is_star_line(line: str) -> bool:
    cells = line.split()
    return len(cells) == _STAR_COLUMNS and all(map(is_count, cells[1:])) and cells[3] in _STAR_STRANDS


def is_gct_line(line: str) -> bool:
    return line.strip().startswith("#1.")


def read_star(path: Path, condition: str) -> JunctionCounts:
    """Only reads that map uniquely count."""
    reads: dict[Junction, np.ndarray] = {}
    for number, line in numbered_lines(path, path):
        if not is_star_line(line):
            cause = f"{quoted(line)} is not as STAR writes: a contig and eight whole numbers"
            raise LineError(path, number, cause)
        contig, first, last, strand, _, _, unique, *_ = line.split()
        junction = _junction(path, number, contig, first, last, _STAR_STRANDS[strand])
        reads[junction] = reads.get(junction, 0) + np.array([unique], dtype=np.float32)
    return JunctionCounts([condition], reads)


def read_gct(path: Path, conditions_of: Callable[[Sequence[str]], Sequence[str | None]]) -> JunctionCounts:
    """`conditions_of` gives each sample's condition, or None to leave it out. Samples add up."""
    lines = numbered_lines(path, path)
    head = [line.strip().split("\t") for _, line in islice(lines, 3)]
    if len(head) < 3 or head[0] != ["#1.2"] or len(head[1]) != 2 or not all(map(is_count, head[1])):
        raise LineError(path, 1, "expected #1.2, then the counts of rows and samples, then a header")
    (rows, columns), samples = map(int, head[1]), [each.strip() for each in head[2][2:]]
    if len(samples) != columns:
        raise LineError(path, 3, f"{len(samples):,} samples, but the line before says {columns:,}")
    named = conditions_of(samples)
    conditions = sorted(set(filter(None, named)))
    column_of = np.array([conditions.index(each) if each else len(conditions) for each in named], dtype=int)
    reads, seen = {}, 0
    for number, line in lines:
        name, *cells = line.strip().split("\t")
        if not (match := _GCT_NAME.fullmatch(name.strip())):
            raise LineError(path, number, f"{quoted(name)} does not name a junction, like chr1_12058_12178")
        contig, first, last, strand = match.groups("")
        junction = _junction(path, number, contig, first, last, strand.strip("?.*"))
        counts = np.bincount(column_of, _counts(path, number, cells[1:], columns), len(conditions))
        reads[junction], seen = counts[: len(conditions)].astype(np.float32), seen + 1
    if seen != rows:
        raise SplicescapeError(f"{path} has {seen:,} junctions, but its second line says {rows:,}")
    return JunctionCounts(conditions, reads)


def _junction(path: Path, number: int, contig: str, first: str, last: str, strand: str) -> Junction:
    """Both formats give the intron's first and last base, counted from 1."""
    if not 1 < int(first) <= int(last):
        raise LineError(path, number, f"{first}-{last} are not an intron's first and last base")
    return Junction(contig_key(contig), int(first) - 1, int(last), strand)


def _counts(path: Path, number: int, cells: list[str], expected: int) -> np.ndarray:
    if len(cells) != expected:
        raise LineError(path, number, f"{len(cells):,} counts, but there are {expected:,} samples")
    try:
        counts = np.array(cells, dtype=np.int64)
    except (ValueError, OverflowError) as error:
        raise LineError(path, number, f"a count is not a whole number ({error!s:.80})") from error
    if not ((counts >= 0) & (counts < _MOST_READS)).all():
        raise LineError(path, number, "a count is negative or impossibly large")
    return counts
