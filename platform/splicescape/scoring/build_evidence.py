"""Whether the variants belong to the reference, judged by their REF alleles and their contigs' lengths."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from splicescape.errors import SplicescapeError
from splicescape.genome.contigs import contig_key
from splicescape.genome.reference import Reference
from splicescape.genome.vcf import Site

_ENOUGH_TO_JUDGE = 20


@dataclass
class BuildEvidence:
    contigs: dict[str, str | None] = field(default_factory=dict)  # as the records and the reference name them
    compared: int = 0
    mismatched: int = 0
    first_mismatch: Site | None = None

    def count(self, site: Site, matches: bool) -> None:
        self.compared += 1
        if not matches:
            self.mismatched += 1
            self.first_mismatch = self.first_mismatch or site

    def check(self, name: str, reference: Reference, declared_lengths: Mapping[str, int]) -> None:
        """On another build, three REF alleles in four mismatch. A stray one is no reason to stop."""
        verdict = f"{name} and {reference.path} seem to be of different genome builds"
        share = self.mismatched / max(self.compared, 1)
        tolerated = 0.2 if self.mismatched >= _ENOUGH_TO_JUDGE else 0.5 if self.mismatched > 2 else 0.99
        if (site := self.first_mismatch) and self.mismatched > 1 and share > tolerated:
            raise SplicescapeError(
                f"{verdict}: {self.mismatched:,} of {self.compared:,} REF alleles differ from the reference, "
                f"first at {site.contig}:{site.start + 1}"
            )
        if self.compared >= _ENOUGH_TO_JUDGE and share < 0.05:
            return  # The alleles outweigh the lengths: the FASTA may be just the start of a chromosome.
        for contig, resolved in self.contigs.items():
            length = declared_lengths.get(contig)
            # hg19 and GRCh37 differ in their mitochondrion alone.
            if resolved and length and length != reference.lengths[resolved] and contig_key(contig) != "MT":
                raise SplicescapeError(
                    f"{verdict}: {contig} has {length:,} bases in one "
                    f"and {reference.lengths[resolved]:,} in the other"
                )

    def check_contigs(self, name: str, reference: Reference) -> None:
        """For after the last record, since a file may begin with a contig that the reference lacks."""
        if self.contigs and not any(self.contigs.values()):
            raise SplicescapeError(
                f"{name} (with {', '.join(list(self.contigs)[:3])}) and {reference.path} "
                f"(with {', '.join(list(reference.lengths)[:3])}) have no contig in common"
            )
