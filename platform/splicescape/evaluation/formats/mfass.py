"""The table of Cheung et al. 2019, `snv_data_clean.txt`."""

from collections.abc import Iterator

from splicescape.evaluation.examples import Build, SequencePair
from splicescape.evaluation.formats import cells
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.evaluation.keys import other_strand
from splicescape.genome.variant import Variant
from splicescape.text.tables import Row, Table

COLUMNS = (
    *("id", "ensembl_id", "category", "strand", "intron1_len", "exon_len", "intron2_len"),
    *("natural_seq", "original_seq", "chr", "start", "snp_position", "ref_allele", "alt_allele"),
    *("start_hg38_0based", "snp_position_hg38_1based", "strong_lof", "nat_v2_index", "v2_dpsi"),
)


def is_mfass(table: Table) -> bool:
    return table.has("natural_seq", "strong_lof")


def entries(table: Table, build: Build) -> Iterator[Entry | LeftOut]:
    table.require(*COLUMNS)
    for row in table:
        name = row.required_text("id")
        if (category := row.required_text("category").lower()) not in ("mutant", "natural", "control"):
            raise row.invalid(["category"], "mutant, natural or control")
        if category != "mutant":
            yield LeftOut("natural or control sequence", name)
            continue
        grch37 = cells.read_placed_variant(row, ("snp_position",))
        grch38 = _lifted(row, grch37)
        yield Entry(
            row.line,
            name,
            cells.read_label(row, ("strong_lof",)),  # `label` is the variant's region
            group=row.required_text("ensembl_id"),
            variant=grch37 if build == "grch37" else grch38,
            other_build=grch38 if build == "grch37" else grch37,
            pair=_pair(row),
            ref_inclusion=row.number("nat_v2_index"),
            inclusion_change=row.number("v2_dpsi"),  # `delta_dpsi` compares the two libraries
        )


def _pair(row: Row) -> SequencePair:
    if (strand := row.cells["strand"].strip()) not in ("+", "-"):
        raise row.invalid(["strand"], "+ or -")
    # The introns are in genome order, and `sequence` is on either strand.
    start = row.required_count("intron1_len" if strand == "+" else "intron2_len")
    return cells.read_pair(
        row, ("natural_seq",), ("original_seq",), (start, start + row.required_count("exon_len"))
    )


def _lifted(row: Row, grch37: Variant) -> Variant | None:
    if (position := row.count("snp_position_hg38_1based")) is None:
        return None
    # The alleles are GRCh37's. Where GRCh38 inverts the region, the variant's offset in it is mirrored.
    offset = grch37.start - (row.required_count("start") - 1)
    if position - 1 - row.required_count("start_hg38_0based") != offset:
        return Variant(grch37.contig, position - 1, other_strand(grch37.ref), other_strand(grch37.alt))
    return Variant(grch37.contig, position - 1, grch37.ref, grch37.alt)
