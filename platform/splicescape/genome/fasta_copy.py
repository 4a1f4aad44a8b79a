"""Copies a FASTA file that can't be read in place: unpacked, one line per sequence, indexed."""

import re
from collections.abc import Iterator
from pathlib import Path

from splicescape.errors import SplicescapeError
from splicescape.text.lines import LineError, quoted, whole_line_chunks

_WHITE_SPACE = b" \t\n"
_BASES = bytes(range(ord("A"), ord("Z") + 1)) + bytes(range(ord("a"), ord("z") + 1)) + b"-*."
_NOT_A_BASE = re.compile(b"[^" + re.escape(_BASES + _WHITE_SPACE) + b"]")


def write_indexed_copy(path: Path, copy: Path) -> None:
    offsets: dict[str, int] = {}
    lengths: dict[str, int] = {}
    name = None
    with copy.open("wb") as output:
        for line, piece in _titles_and_sequence(path):
            if piece.startswith(">"):
                name = next(iter(piece[1:].split()), "")
                if not name or not name.isprintable():
                    raise LineError(path, line, f"{quoted(piece.strip())} does not name its sequence")
                if name in lengths:
                    raise LineError(path, line, f"a second sequence is named {quoted(name)}")
                lengths[name] = 0
            elif bases := _bases(piece, path, line):
                if name is None:
                    raise LineError(path, line, "not a FASTA file: it should start with '>' and a name")
                if name not in offsets:
                    output.write((f"\n>{name}\n" if offsets else f">{name}\n").encode())
                    offsets[name] = output.tell()
                lengths[name] += output.write(bases)
        output.write(b"\n")
    if not offsets:
        raise SplicescapeError(f"{path} holds no sequence")
    rows = (f"{n}\t{lengths[n]}\t{offset}\t{lengths[n]}\t{lengths[n] + 1}\n" for n, offset in offsets.items())
    Path(f"{copy}.fai").write_text("".join(rows), "utf-8")


def _titles_and_sequence(path: Path) -> Iterator[tuple[int, str]]:
    """Title lines and runs of many other lines, each with the number of its first line."""
    line = 1
    for chunk in whole_line_chunks(path, path):
        for piece in re.split(r"(?m)^(>.*)", chunk) if ">" in chunk else [chunk]:
            yield line, piece
            line += piece.count("\n")


def _bases(piece: str, path: Path, line: int) -> bytes:
    raw = piece.encode("utf-8", "surrogateescape")
    if raw.translate(None, _BASES + _WHITE_SPACE) and (stray := _NOT_A_BASE.search(raw)):
        skipped = raw.count(b"\n", 0, stray.start())
        content = quoted(piece.split("\n")[skipped])
        raise LineError(path, line + skipped, f"{content} is neither a FASTA title nor bases")
    return raw.translate(None, _WHITE_SPACE)
