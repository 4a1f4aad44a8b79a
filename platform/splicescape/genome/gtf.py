"""GTF: every exon names its transcript and its gene."""

import re
from collections.abc import Iterator

from splicescape.genome.features import EXON_TYPES, ExonGroup, exon_range, feature_rows
from splicescape.genome.isoforms import Isoform
from splicescape.text.lines import LineError, NumberedLines


def _attribute(key: str) -> re.Pattern[str]:
    # Only the first word after `;` is a key: free text holds words like "gene" too. The key comes before
    # the look-behinds, as `re` is far faster on patterns that start with a literal.
    first_word = rf'{key}(?<![^; "]{key})(?<![^; ] {key})(?<![^;]"{key})'
    return re.compile(rf"""{first_word} +["']*([^";']*(?:'[^";'\s][^";']*)*)""")


_TRANSCRIPT_ID, _GENE_ID, _TAG = map(_attribute, ("transcript_id", "gene_id", "tag"))
_GENE_NAMES = [_attribute(key) for key in ("gene_name", "gene", "gene_symbol")]


def read_gtf(lines: NumberedLines, name: object) -> Iterator[Isoform]:
    groups: dict[tuple[str, str, str, str], ExonGroup] = {}
    transcript_attributes: dict[tuple[str, str], str] = {}
    gene_names: dict[str, str] = {}
    gene_id, transcript_id, lead = "", "", ""
    for number, columns in feature_rows(lines, name):
        contig, _, kind, _, _, _, strand, _, attributes = columns
        if kind in EXON_TYPES:
            if not (lead and attributes.startswith(lead)):  # most exons have the ids of the one before
                gene_id, transcript_id, lead = _ids(attributes)
            if not transcript_id:
                raise LineError(name, number, "this exon has no transcript_id")
            # RefSeq has called the transcripts of many genes "unknown_transcript_1".
            if (group := groups.get(key := (contig, strand, gene_id, transcript_id))) is None:
                group = groups[key] = ExonGroup(number, attributes)
            group.exons.append(exon_range(columns, name, number))
        elif kind in ("transcript", "mRNA"):
            transcript_attributes[contig, _value(_TRANSCRIPT_ID, attributes)] = attributes
        elif kind == "gene" and (own_id := _value(_GENE_ID, attributes)):
            gene_names[own_id] = _gene_name(attributes)
    for (contig, strand, gene_id, transcript_id), group in groups.items():
        attributes = f"{group.attributes};{transcript_attributes.get((contig, transcript_id), '')}"
        gene_id = gene_id or _value(_GENE_ID, attributes)
        gene = _gene_name(attributes) or gene_names.get(gene_id) or gene_id or transcript_id
        if transcript := group.transcript(gene, transcript_id, contig, strand, name):
            yield Isoform(transcript, gene_id or gene, ",".join(_TAG.findall(attributes)))


def _ids(attributes: str) -> tuple[str, str, str]:
    """The gene's id, the transcript's, and the text up to the `;` after both, if there is one."""
    gene, transcript = _GENE_ID.search(attributes), _TRANSCRIPT_ID.search(attributes)
    if not (gene and transcript):
        return _value(_GENE_ID, attributes), _value(_TRANSCRIPT_ID, attributes), ""
    end = attributes.find(";", max(gene.end(), transcript.end())) + 1
    return gene[1].strip(), transcript[1].strip(), attributes[:end]


def _value(attribute: re.Pattern[str], attributes: str) -> str:
    match = attribute.search(attributes)
    return match[1].strip() if match else ""


def _gene_name(attributes: str) -> str:
    for attribute in _GENE_NAMES:
        if gene := _value(attribute, attributes):
            return gene
    return ""
