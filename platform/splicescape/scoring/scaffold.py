"""The made-up intron in which a bare sequence is set, as a reporter assay sets its exon in a real one.

Between N, a short sequence looks like a whole transcript, in which no exon is internal. Trained models
depend on these very bases, so they must never change.
"""

import hashlib
from functools import cache

import numpy as np

from splicescape.genome.sequence import Codes, encode, padded_slice

# Bases on each side. In the long intron exons have the probabilities that they have in genes. In the short
# one their logits stay low, where they follow a variant in proportion, and that suits a change in PSI.
# With no modulator to read the logits, the middle one ranks variants best by their largest delta.
LONG_INTRON, MIDDLE_INTRON, SHORT_INTRON = 6000, 3000, 300
_BASE_OF_BYTE = b"A" * 69 + b"C" * 51 + b"G" * 56 + b"T" * 80  # an intron's composition
# Introns lack CpG, and the others could be splice sites.
_REPLACEMENTS = {"CG": "CT", "GGT": "GCT", "CAG": "CAT", "TAG": "TAA"}


def scaffolded_slice(codes: Codes, start: int, end: int, intron: int = LONG_INTRON) -> Codes:
    """`start` and `end` may lie beyond the ends of `codes`. Past the `intron` bases lies N."""
    whole = np.concatenate([_intron("upstream")[-intron:], codes, _intron("downstream")[:intron]])
    return padded_slice(whole, start + intron, end + intron)


@cache
def _intron(side: str) -> Codes:
    letters = hashlib.shake_256(side.encode()).digest(LONG_INTRON).translate(_BASE_OF_BYTE).decode()
    for motif, replacement in _REPLACEMENTS.items():
        letters = letters.replace(motif, replacement)
    return encode(letters)
