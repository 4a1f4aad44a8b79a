"""Whether an annotation belongs to a reference, judged by the ends of its introns."""

import random
from itertools import pairwise

from splicescape.errors import SplicescapeError
from splicescape.genome.annotation import Annotation
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import decode, reverse_complement
from splicescape.genome.transcript import Transcript

_INTRONS_WANTED = 300
_MOST_INTRONS_TRIED = 3000  # most may be N, in a reference that is masked but for some regions
_FEWEST_INTRONS_JUDGED = 10
# The right build has about 99% GT-AG. A wrong one has under 1%, and more only where the builds coincide.
_LOWEST_SHARE = 0.5


def check_same_build(annotation: Annotation, reference: Reference) -> None:
    """Raises if they share no contig, or if few of a fixed sample of introns are GT-AG."""
    shared = {contig: name for contig in annotation.contigs if (name := reference.resolve(contig))}
    if not shared:
        raise SplicescapeError(
            f"{annotation.name} (with {', '.join(annotation.contigs[:3])}) and {reference.path} "
            f"(with {', '.join(list(reference.lengths)[:3])}) have no contig in common"
        )
    spliced = [each for each in annotation if each.contig in shared and len(each.exons) > 1]
    chance = random.Random(0)
    sample = chance.sample(spliced, min(len(spliced), _MOST_INTRONS_TRIED))
    introns_each = _INTRONS_WANTED // max(len(sample), 1) + 1
    ends: dict[tuple[str, int, int], str] = {}  # by intron, so one that isoforms share counts once
    for transcript in sample:
        contig = shared[transcript.contig]
        introns = [(left[1], right[0]) for left, right in pairwise(transcript.exons)]
        for start, end in chance.sample(introns, min(len(introns), introns_each)):
            if "N" not in (letters := _intron_ends(reference, contig, transcript, start, end)):
                ends[contig, start, end] = letters
        if len(ends) >= _INTRONS_WANTED:
            break
    canonical = list(ends.values()).count("GTAG")
    if len(ends) >= _FEWEST_INTRONS_JUDGED and canonical < _LOWEST_SHARE * len(ends):
        raise SplicescapeError(
            f"{annotation.name} and {reference.path} seem to be of different genome builds: "
            f"only {canonical} of {len(ends)} sampled introns are GT-AG"
        )


def _intron_ends(reference: Reference, contig: str, transcript: Transcript, start: int, end: int) -> str:
    left, right = reference.fetch(contig, start, start + 2), reference.fetch(contig, end - 2, end)
    if transcript.strand == "-":
        left, right = reverse_complement(right), reverse_complement(left)
    return decode(left) + decode(right)
