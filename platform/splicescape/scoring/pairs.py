"""Stretches for pairs of bare sequences, such as a reporter assay's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.genome.sequence import Codes, encode, padded_slice
from splicescape.scoring.changes import MAX_SPAN, Change, canonical_change
from splicescape.scoring.scaffold import LONG_INTRON, scaffolded_slice
from splicescape.scoring.stretches import Stretch, neighbourhoods

Exon = tuple[int, int] | None
PairStretch = tuple[Stretch, list[list[int]], int]
_IUPAC_LETTERS = "ACGTURYSWKMBDHVN"


def encode_checked(sequence: str, name: str) -> Codes:
    """RNA reads as DNA. White space or a FASTA header would shift every position, so they are refused."""
    if not isinstance(sequence, str):
        raise SplicescapeError(f"{name} is {sequence!r:.40}, not a string")
    letters = sequence.upper()
    if rest := letters.lstrip(_IUPAC_LETTERS):
        raise SplicescapeError(
            f"{name} has {rest[0]!r} at offset {len(letters) - len(rest)}, which is not a base"
        )
    return encode(letters)


def pair_stretches(
    refs: Sequence[str],
    alts: Sequence[str],
    exons: Sequence[Exon] | None,
    radius: int,
    farthest: int,
    intron: int = LONG_INTRON,
) -> Iterator[PairStretch]:
    """Each stretch comes with the indexes of the pairs that each of its changes stands for, and with the
    distance to score it at: `farthest`, or less if that already covers the whole sequence.
    """
    if isinstance(refs, str) or isinstance(alts, str):
        raise SplicescapeError("refs and alts must be lists of sequences, not one sequence each")
    exons = [None] * len(refs) if exons is None else exons
    if not len(refs) == len(alts) == len(exons):
        raise SplicescapeError(f"there are {len(refs)} refs, {len(alts)} alts and {len(exons)} exons")
    groups: dict[tuple[bytes, Exon], dict[Change, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (ref, alt, exon) in enumerate(zip(refs, alts, exons, strict=True)):
        codes, altered = encode_checked(ref, f"refs[{index}]"), encode_checked(alt, f"alts[{index}]")
        if not len(codes):
            raise SplicescapeError(f"refs[{index}] is empty")
        exon = None if exon is None else _checked_exon(exon, len(codes), f"exons[{index}]")
        change = canonical_change(0, codes.tobytes(), altered.tobytes(), partial(_fetch, codes))
        if max(change.end - change.start, len(change.bases)) > MAX_SPAN:
            raise SplicescapeError(
                f"refs[{index}] and alts[{index}] differ over more than {MAX_SPAN:,} bases"
            )
        groups[codes.tobytes(), exon][change].append(index)
    for (bases, exon), pairs in groups.items():
        distance = min(farthest, len(bases) + -len(bases) % 64)
        for changes in neighbourhoods(pairs, radius, distance):
            start = changes[0].start - radius - distance
            end = max(change.end for change in changes) + radius + distance
            acceptors, donors = ([exon[0] - start], [exon[1] - 1 - start]) if exon else ([], [])
            sites = np.array(acceptors, dtype=np.int64), np.array(donors, dtype=np.int64)
            codes = scaffolded_slice(np.frombuffer(bases, dtype=np.uint8), start, end, intron)
            placed = [change.shifted(-start) for change in changes]
            stretch = Stretch(codes, placed, sites, sites, (-start, len(bases) - start), start, 1, bool(exon))
            yield stretch, [pairs[change] for change in changes], distance


def _checked_exon(exon: tuple[int, int], length: int, name: str) -> tuple[int, int]:
    try:
        start, end = map(int, exon)
    except (TypeError, ValueError) as error:
        raise SplicescapeError(f"{name} is {exon!r:.40}, not a start and an end") from error
    if not 0 <= start < end <= length:
        raise SplicescapeError(f"{name} is {start, end}, which is not within {length} bases")
    return start, end


def _fetch(codes: Codes, start: int, end: int) -> bytes:
    return padded_slice(codes, start, end).tobytes()
