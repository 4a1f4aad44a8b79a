"""What GTF and GFF3 share: nine columns, 1-based closed ranges, and exons that name their transcript."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from splicescape.genome.isoforms import joined_exons
from splicescape.genome.transcript import Transcript
from splicescape.text.lines import MAX_POSITION, LineError, NumberedLines, quoted

EXON_TYPES = frozenset({"exon", "Exon", "EXON", "pseudogenic_exon", "SO:0000147"})
# Half of a file's lines, and never a gene or a transcript.
_IGNORED_TYPES = frozenset(
    {"CDS", "UTR", "five_prime_UTR", "three_prime_UTR", "start_codon", "stop_codon", "biological_region"}
)


def feature_rows(lines: NumberedLines, name: object) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if line[0] in "#>":
            if line.startswith(("##FASTA", ">")):
                return
            continue
        columns = line.split("\t", 8)
        if len(columns) != 9:
            if line.startswith(("track ", "browser ")):
                continue
            raise LineError(name, number, f"{len(columns)} tab-separated columns, but GTF and GFF3 have 9")
        if columns[2] not in _IGNORED_TYPES:
            yield number, columns


def exon_range(columns: list[str], name: object, number: int) -> tuple[int, int]:
    first, last = columns[3], columns[4]
    try:
        start, end = int(first) - 1, int(last)
    except ValueError:
        start = end = 0
    if not 0 <= start < end <= MAX_POSITION:
        raise LineError(name, number, f"{quoted(first)} to {quoted(last)} is not a range that counts from 1")
    return start, end


@dataclass(slots=True)
class ExonGroup:
    """The exons of one transcript, with the number and the attributes of the first one's line."""

    line: int
    attributes: str
    exons: list[tuple[int, int]] = field(default_factory=list)

    def transcript(self, gene: str, id: str, contig: str, strand: str, name: object) -> Transcript | None:
        """None for a lone exon of unknown strand, as transcript assemblers write them."""
        exons = joined_exons(self.exons)
        if strand in (".", "?") and len(exons) == 1:
            return None
        if strand not in ("+", "-"):
            raise LineError(name, self.line, f"the strand of {quoted(id)} is {quoted(strand)}, not + or -")
        for text in (gene, id, contig):
            if not (text and text.isprintable()):
                raise LineError(name, self.line, f"the name {quoted(text)} is empty or not printable text")
        return Transcript(gene, id, contig, "+" if strand == "+" else "-", exons[0][0], exons[-1][1], exons)
