"""Finds or makes a true index of a FASTA file, and never writes beside that file."""

import gzip
import re
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pysam

from splicescape.genome.cache import cached
from splicescape.genome.fasta_copy import write_indexed_copy
from splicescape.genome.htslib import quiet_htslib
from splicescape.text.lines import Compression, compression_of

_CACHED_NAME = "genome.fa"
_LONGEST_GAP = 1 << 20  # between two sequences: a title line and blank ones


def open_indexed(path: Path, cache_dir: Path) -> pysam.FastaFile:
    compression = compression_of(path, path)
    with quiet_htslib():
        if (fasta := _open_if_true(path, compression, index_stem=path)) is not None:
            return fasta
        build, load = partial(_build, path, compression), partial(_load, path, compression)
        return cached(path, cache_dir, "reference-v1", build, load)


def _build(path: Path, compression: Compression, folder: Path) -> None:
    stem = folder / _CACHED_NAME
    if compression != "gzip":
        with suppress(pysam.SamtoolsError, UnicodeError):
            pysam.faidx(str(path.absolute()), "--fai-idx", f"{stem}.fai", "--gzi-idx", f"{stem}.gzi")
        if _open_if_true(path, compression, stem) is not None:
            return
    # htslib can't seek in plain gzip or in ragged lines. Copying mends those, and names any other fault.
    write_indexed_copy(path, stem)


def _load(path: Path, compression: Compression, folder: Path) -> pysam.FastaFile | None:
    stem = folder / _CACHED_NAME
    return _open_if_true(stem, "none", stem) if stem.exists() else _open_if_true(path, compression, stem)


def _open_if_true(path: Path, compression: Compression, index_stem: Path) -> pysam.FastaFile | None:
    if compression == "gzip":
        return None
    fai = Path(f"{index_stem}.fai").absolute()
    gzi = Path(f"{index_stem}.gzi").absolute() if compression == "bgzip" else None
    with suppress(OSError, EOFError, ValueError, ArithmeticError, zlib.error):
        if _is_true(path, fai, gzi):
            return pysam.FastaFile(str(path.absolute()), str(fai), str(gzi) if gzi else None)
    return None


def _is_true(path: Path, fai: Path, gzi: Path | None) -> bool:
    """Whether just the right title lies between any two sequences. Copied files have useless dates."""
    blocks = None
    if gzi:
        blocks = np.concatenate([[0, 0], np.fromfile(gzi, "<i8", offset=8)]).reshape(-1, 2)
    end = 0
    with path.open("rb") as file:
        for entry in fai.read_bytes().splitlines():
            name, *numbers = entry.split(b"\t")
            length, offset, line_bases, line_bytes = map(int, numbers)
            if not 0 < offset - end < _LONGEST_GAP:
                return False
            # From the last base on, so that a sequence that has become shorter is noticed too.
            gap = _read(file, blocks, max(end - 1, 0), offset)
            title = re.fullmatch(rb"\S\s*\n>(\S+)[^\r\n]*\r?\n", gap if end else b"N\n" + gap)
            if not title or title[1] != name:
                return False
            full_lines, last_column = divmod(length - 1, line_bases)
            end = offset + full_lines * line_bytes + last_column + 1
        return end > 0 and bool(re.fullmatch(rb"\S\s*", _read(file, blocks, end - 1, end + _LONGEST_GAP)))


def _read(file: BinaryIO, blocks: np.ndarray | None, start: int, end: int) -> bytes:
    """A range of the unpacked file. `blocks` has each bgzip block's packed and unpacked offsets."""
    if blocks is None:
        file.seek(start)
        return file.read(end - start)
    packed, unpacked = blocks[np.searchsorted(blocks[:, 1], start, "right") - 1].tolist()
    file.seek(packed)
    with gzip.GzipFile(fileobj=file) as stream:
        stream.seek(start - unpacked)
        return stream.read(end - start)
