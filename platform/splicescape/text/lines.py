"""The lines of a text file, gzipped or not. Whatever goes wrong becomes an error that names the file."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Literal

from splicescape.errors import SplicescapeError

MAX_LINE_LENGTH = 250_000_000
_POSITION_DIGITS = 10
MAX_POSITION = 10**_POSITION_DIGITS - 1

Compression = Literal["none", "gzip", "bgzip"]
NumberedLines = Iterator[tuple[int, str]]

_CHUNK = 1 << 17
_BGZIP_END_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


class LineError(SplicescapeError):
    def __init__(self, name: object, line: int, cause: str) -> None:
        super().__init__(f"{name}, line {line}: {cause}")


def quoted(text: str) -> str:
    """A piece of a file, short and printable enough for an error message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def is_count(text: str) -> bool:
    """Digits only, which `int` does not insist on, and no more of them than a position may have."""
    return text.isdigit() and text.isascii() and len(text) <= _POSITION_DIGITS


@contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise SplicescapeError(f"{name} is truncated: its compressed data ends too early") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SplicescapeError(f"{name} is damaged: {error}") from error
    except OSError as error:
        raise SplicescapeError(f"{name} can't be read: {error.strerror or error}") from error


def compression_of(path: Path, name: object) -> Compression:
    with reading(name):
        if path.is_fifo():
            raise SplicescapeError(f"{name} is a pipe, but it is read more than once: save it as a file")
        with path.open("rb") as file:
            start = file.read(14)
            if not start.startswith(b"\x1f\x8b"):
                return "none"
            if start[12:] != b"BC" or not start[3] & gzip.FEXTRA:
                return "gzip"
            # Cut between two blocks, a bgzip file is still valid gzip: only its end block tells.
            file.seek(max(file.seek(0, os.SEEK_END) - len(_BGZIP_END_BLOCK), 0))
            if file.read() != _BGZIP_END_BLOCK:
                raise SplicescapeError(f"{name} is truncated: bgzip's end-of-file block is missing")
            return "bgzip"


@contextmanager
def open_text(path: Path, name: object) -> Iterator[io.TextIOWrapper]:
    """Lines end in `\\n`. Bytes that are not UTF-8 survive as surrogates, to be written back unchanged."""
    opener = io.FileIO if compression_of(path, name) == "none" else gzip.GzipFile
    with reading(name), opener(path) as file:
        yield io.TextIOWrapper(io.BufferedReader(file, _CHUNK), "utf-8-sig", "surrogateescape")


def whole_line_chunks(path: Path, name: object) -> Iterator[str]:
    """Many lines at a time, which is far faster. Only a line over the limit is ever cut in two."""
    with open_text(path, name) as text:
        while chunk := text.read(_CHUNK) + text.readline(MAX_LINE_LENGTH + 1):
            yield chunk


def numbered_lines(path: Path, name: object) -> NumberedLines:
    """Every line that is not blank, without its ending, numbered from 1."""
    first = 1
    for chunk in whole_line_chunks(path, name):
        lines = chunk.split("\n")
        if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
            cause = f"longer than the limit of {MAX_LINE_LENGTH:,} characters"
            raise LineError(name, first + lines.index(longest), cause)
        yield from compress(enumerate(lines, first), map(str.strip, lines))
        first += len(lines) - 1
