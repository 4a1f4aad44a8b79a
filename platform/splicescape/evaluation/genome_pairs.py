"""Cuts a pair of sequences out of the genome for each labelled variant that has only coordinates."""

from collections.abc import Iterable
from dataclasses import replace

from splicescape.evaluation.examples import Example, SequencePair
from splicescape.evaluation.keys import other_strand
from splicescape.genome.annotation import Annotation
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import decode
from splicescape.genome.transcript import Transcript
from splicescape.genome.variant import Variant
from splicescape.genome.vcf import Site
from splicescape.scoring.build_evidence import BuildEvidence
from splicescape.scoring.changes import MAX_SPAN

FLANK = 250
_LONGEST_WITH_EXON = 10_000


def with_pairs(examples: Iterable[Example], reference: Reference, annotation: Annotation) -> list[Example]:
    """A variant stays without one if it lies in no gene, or its REF is not the reference's."""
    evidence, result = BuildEvidence(), []
    for example in examples:
        variant = example.variant
        if variant and not example.pair and (contig := reference.resolve(variant.contig)):
            end = variant.start + len(variant.ref)
            matches = decode(reference.fetch(contig, variant.start, end)) == variant.ref
            evidence.count(Site(0, variant.contig, variant.start, variant.ref, (variant.alt,)), matches)
            genes = annotation.overlapping(variant.contig, variant.start, end)
            if matches and genes and max(len(variant.ref), len(variant.alt)) <= MAX_SPAN:
                named = [each for each in genes if each.gene == example.gene]
                example = replace(example, pair=_pair(reference, contig, variant, named or genes))
        result.append(example)
    evidence.check("the labelled variants", reference, {})
    return result


def _pair(reference: Reference, contig: str, variant: Variant, genes: list[Transcript]) -> SequencePair:
    """The variant and, unless that is far off, the nearest exon, with FLANK bases on each side."""
    start, end = variant.start, variant.start + len(variant.ref)
    _, (exon_start, exon_end), strand = min(
        (max(exon[0] - end, start - exon[1]), exon, gene.strand) for gene in genes for exon in gene.exons
    )
    low, high = min(start, exon_start) - FLANK, max(end, exon_end) + FLANK
    if not (has_exon := high - low <= _LONGEST_WITH_EXON):
        low, high = start - FLANK, end + FLANK
    ref = decode(reference.fetch(contig, low, high))
    alt = ref[: start - low] + variant.alt + ref[end - low :]
    exon = exon_start - low, exon_end - low
    if strand == "-":
        ref, alt, exon = other_strand(ref), other_strand(alt), (high - exon_end, high - exon_start)
    return SequencePair(ref, alt, exon if has_exon else None)
