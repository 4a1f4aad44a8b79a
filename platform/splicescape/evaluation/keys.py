"""Hashes that identify a variant whatever its id, source or spelling. Models store them: keep them stable."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from splicescape.evaluation.examples import Example
from splicescape.genome.contigs import contig_key
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import decode, encode, reverse_complement, shared_length
from splicescape.genome.variant import Variant

KEY_FLANK = 20
_LONGEST_SLIDE = 500


def stable_hash(*parts: object) -> int:
    """A signed 64-bit integer that is the same in every process."""
    text = "\t".join(map(str, parts)).encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "big", signed=True)


def other_strand(bases: str) -> str:
    return decode(reverse_complement(encode(bases)))


def unchanged_ends(ref: str, alt: str) -> tuple[int, int]:
    """How many bases lie before and after the change, however an indel in a repeat is aligned."""
    shorter = min(len(ref), len(alt))
    head, tail = shared_length(ref, alt), shared_length(ref[::-1], alt[::-1])
    return min(head, shorter - tail), min(tail, shorter - head)


def coordinate_keys(variant: Variant) -> frozenset[int]:
    """One for each place that the trimmed change can take within its alleles, so all paddings share one.

    The build is left out on purpose: a file read under the wrong build still shows its overlap.
    """
    ref, alt = variant.ref, variant.alt
    head, tail = unchanged_ends(ref, alt)
    slide = max(shared_length(ref, alt) - head, 0)
    ref_length, alt_length = (len(allele) - head - tail - slide for allele in (ref, alt))
    contig = contig_key(variant.contig)
    return frozenset(
        stable_hash(contig, variant.start + at, ref[at : at + ref_length], alt[at : at + alt_length])
        for at in range(head, head + slide + 1)
    )


def sequence_key(ref_seq: str, alt_seq: str) -> int:
    """From the change, the repeat that it can slide in and `KEY_FLANK` bases each side, on either strand."""
    ref_seq, alt_seq = decode(encode(ref_seq)), decode(encode(alt_seq))
    head, tail = (max(length - KEY_FLANK, 0) for length in unchanged_ends(ref_seq, alt_seq))
    ref, alt = (bases[head : len(bases) - tail] for bases in (ref_seq, alt_seq))
    return stable_hash(*min((ref, alt), (other_strand(ref), other_strand(alt))))


def with_sequence_keys(examples: Iterable[Example], reference: Reference) -> list[Example]:
    """Adds the sequence key of each variant whose REF matches the reference."""
    return [
        replace(example, keys=example.keys | _keys_in(reference, example.variant)) for example in examples
    ]


def _keys_in(reference: Reference, variant: Variant | None) -> set[int]:
    if variant is None or (contig := reference.resolve(variant.contig)) is None:
        return set()
    pad = _LONGEST_SLIDE + KEY_FLANK
    bases = decode(reference.fetch(contig, variant.start - pad, variant.start + len(variant.ref) + pad))
    if bases[pad:-pad] != variant.ref:
        return set()
    return {sequence_key(bases, bases[:pad] + variant.alt + bases[-pad:])}
