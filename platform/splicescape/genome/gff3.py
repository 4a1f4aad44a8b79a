"""GFF3: exons name their parent transcripts, which name their parent gene, in any order of lines."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from splicescape.genome.features import EXON_TYPES, ExonGroup, exon_range, feature_rows
from splicescape.genome.isoforms import Isoform
from splicescape.text.lines import LineError, NumberedLines

_ATTRIBUTES = {
    key: re.compile(rf'{key}(?<![^;\s"]{key})=([^;]*)')
    for key in ("ID", "Parent", "Name", "gene", "gene_name", "gene_id", "transcript_id", "tag")
}
_DEEPEST_NESTING = 20


def read_gff3(lines: NumberedLines, name: object) -> Iterator[Isoform]:
    groups: dict[tuple[str, str, str], ExonGroup] = {}
    features: dict[tuple[str, str], str] = {}
    for number, columns in feature_rows(lines, name):
        contig, _, kind, _, _, _, strand, _, attributes = columns
        if kind not in EXON_TYPES:
            features.setdefault((contig, _value(attributes, "ID")), attributes)
        elif parents := _value(attributes, "Parent"):  # the format allows exons of no transcript
            for parent in parents.split(","):
                if (group := groups.get((contig, strand, parent))) is None:
                    group = groups[contig, strand, parent] = ExonGroup(number, attributes)
                group.exons.append(exon_range(columns, name, number))
    for (contig, strand, feature_id), group in groups.items():
        # A file cut down to its exons still has the names that GENCODE and RefSeq repeat on them.
        own = features.get((contig, feature_id))
        attributes = f"{own or ''};{group.attributes}"
        gene_id, gene_attributes = feature_id, own or ""
        for _ in range(_DEEPEST_NESTING):
            if not (parent := _value(gene_attributes, "Parent").partition(",")[0]):
                break
            gene_id, gene_attributes = parent, features.get((contig, parent), "")
        else:
            raise LineError(name, group.line, "this exon's parents are their own ancestors")
        if gene_id == feature_id:
            gene_id = _value(attributes, "gene_id", "gene_name", "gene") or gene_id
        gene = (
            _value(f"{gene_attributes};{attributes}", "gene_name", "gene")
            or _value(gene_attributes, "Name", "gene_id")
            or gene_id.removeprefix("gene:")
        )
        transcript_id = _value(attributes, "transcript_id") or feature_id.removeprefix("transcript:")
        if transcript := group.transcript(
            unquote(gene), unquote(transcript_id), unquote(contig), strand, name
        ):
            yield Isoform(transcript, gene_id, unquote(_value(own or group.attributes, "tag")))


def _value(attributes: str, *keys: str) -> str:
    """That of the first key present, still percent-encoded."""
    for key in keys:
        if match := _ATTRIBUTES[key].search(attributes):
            return match[1].strip(' \t"')
    return ""
