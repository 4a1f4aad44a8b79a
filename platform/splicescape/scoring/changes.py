"""One canonical form for every spelling of a change, and its place in a transcript."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from splicescape.genome.sequence import Codes, shared_length

MAX_SPAN = 25_000
Fetch = Callable[[int, int], bytes]  # codes of a range of bases, which are N beyond the contig


class Change(NamedTuple):
    """`bases` replace the span `start:end`.

    If the lengths differ, the gap between them can lie anywhere from one base after the span's start to
    one base before its end: that is the range over which an indel slides.
    """

    start: int
    end: int
    bases: bytes

    @property
    def growth(self) -> int:
        return len(self.bases) - (self.end - self.start)

    @property
    def gap_range(self) -> tuple[int, int]:
        """The first and the last place where the inserted or deleted bases can start."""
        return self.start + 1, self.end - 1 + min(self.growth, 0)

    def shifted(self, by: int) -> "Change":
        return Change(self.start + by, self.end + by, self.bases)

    def mirrored(self, length: int) -> "Change":
        """On the other strand of a sequence of this length."""
        return Change(length - self.end, length - self.start, self.bases[::-1].translate(_COMPLEMENT))

    def masked(self, first: int, last: int) -> "Change":
        """With N for its bases outside `first:last`. A gap that can lie outside is taken to lie there."""
        if first <= self.start and self.end <= last:
            return self
        earliest, latest = self.gap_range
        low = first if first <= earliest else max(first + self.growth, earliest)
        high = last if last < latest else max(last + self.growth, latest)
        kept = self.bases[(low := max(low - self.start, 0)) : max(high - self.start, 0)]
        return self._replace(bases=(bytes(low) + kept + bytes(len(self.bases)))[: len(self.bases)])


_COMPLEMENT = bytes([0, 4, 3, 2, 1]).ljust(256, b"\0")


def canonical_change(start: int, ref: bytes, alt: bytes, fetch: Fetch) -> Change:
    """`ref` and `alt` are codes. Equal alleles give a change that changes nothing."""
    if ref == alt:
        return Change(start, start + 1, fetch(start, start + 1))
    start, ref, alt = trimmed(start, ref, alt)
    end = start + len(ref)
    if len(ref) == len(alt):
        return Change(start, end, alt)
    left = right = 0
    if not (ref and alt):
        unit = alt or fetch(start, end)  # REF may have a base where the reference has N.
        left = _repeats(unit[::-1], lambda count: fetch(start - count, start)[::-1])
        right = _repeats(unit, lambda count: fetch(end, end + count))
    before, after = fetch(start - left - 1, start), fetch(end, end + right + 1)
    return Change(start - len(before), end + len(after), before + alt + after)


def trimmed(start: int, ref: bytes, alt: bytes) -> tuple[int, bytes, bytes]:
    """Without the bases that the alleles share at their start, and then at their end."""
    shared = shared_length(ref, alt)
    start, ref, alt = start + shared, ref[shared:], alt[shared:]
    shared = shared_length(ref[::-1], alt[::-1])
    return start, ref[: len(ref) - shared], alt[: len(alt) - shared]


def _repeats(unit: bytes, read: Callable[[int], bytes]) -> int:
    """For how many bases a flank goes on repeating `unit`. N repeats nothing."""
    count = 16
    while True:
        repeated = shared_length(read(count).partition(b"\0")[0], unit * (count // len(unit) + 1))
        if repeated < count or count > MAX_SPAN:
            return repeated
        count *= 8


def aligned_sources(
    change: Change, distance: int, altered: np.ndarray, anchor_is_upstream: bool
) -> np.ndarray:
    """For each base of the reference window and each class, its place in the altered window; -1 if deleted.

    `altered` is [window, 2] probabilities of acceptors and donors. Acceptors are aligned from downstream
    and donors from upstream, so a site that leaves its exon as it was keeps its place. Inserted bases
    collapse onto their anchor: it stands for the likeliest of them.
    """
    growth, length = change.growth, len(altered) - change.growth
    sources = np.repeat(np.arange(length)[:, None], 2, axis=1)
    if growth:
        for kind, place in enumerate(change.gap_range):
            gap = place - change.start + distance
            sources[gap:, kind] += growth
            if growth < 0:
                sources[gap : gap - growth, kind] = -1
            else:
                anchor = gap - 1 if anchor_is_upstream else gap
                sources[anchor, kind] = anchor + altered[anchor : anchor + growth + 1, kind].argmax()
    return sources


def as_codes(bases: bytes) -> Codes:
    return np.frombuffer(bases, dtype=np.uint8)
