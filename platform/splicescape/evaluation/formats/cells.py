"""The columns that several layouts share, and what a reader makes of a row."""

from collections.abc import Container
from dataclasses import dataclass

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import SequencePair, Split
from splicescape.genome.variant import Variant
from splicescape.text.tables import Row, Table, column_key

ID = ("id", "variant_id")
LABEL = ("label", "classification", "class")
GENE = ("gene", "symbol", "gene_symbol", "gene_name")
CONTIG = ("chrom", "chr", "chromosome", "contig")
POSITION = ("pos", "position")
REF = ("ref", "ref_allele")
ALT = ("alt", "alt_allele")
VARIANT_COLUMNS = ("variant", *CONTIG, *POSITION, *REF, *ALT)

_LABELS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "positive", "splice_altering"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "negative", "normal", "non_splice_altering"], False),
}
_UNCERTAIN = {"low_frequency", "conflicting", "uncertain"}
_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """What a file says of one example. `other_build` is the same variant in the build not asked for."""

    line: int
    id: str | None
    label: bool | None
    group: str | None = None
    split: Split | None = None
    variant: Variant | None = None
    other_build: Variant | None = None
    gene: str | None = None
    pair: SequencePair | None = None
    ref_inclusion: float | None = None
    inclusion_change: float | None = None


@dataclass(frozen=True, slots=True)
class LeftOut:
    reason: str
    id: str | None = None


def uncertain_class(row: Row) -> str | None:
    key = column_key(row.text(*LABEL) or "")
    return key.replace("_", "-") if key in _UNCERTAIN else None


def read_label(row: Row, keys: tuple[str, ...] = LABEL) -> bool | None:
    if (text := row.text(*keys)) is None:
        return None
    if column_key(text) not in _LABELS:
        raise row.invalid(keys, "a label: write 1 or 0, true or false, Splice-altering or Normal")
    return _LABELS[column_key(text)]


def read_split(row: Row) -> Split:
    if (split := _SPLITS.get(row.required_text("split").lower())) is None:
        raise row.invalid(["split"], "train, validation or test")
    return split


def read_bases(row: Row, *keys: str) -> str:
    bases = row.required_text(*keys).upper().replace("U", "T")
    if not set(bases) <= set("ACGTN"):
        raise row.invalid(keys, "a sequence of A, C, G, T and N")
    return bases


def read_pair(
    row: Row, ref: tuple[str, ...], alt: tuple[str, ...], exon: tuple[int, int] | None
) -> SequencePair:
    pair = SequencePair(read_bases(row, *ref), read_bases(row, *alt), exon)
    if exon and not exon[0] < exon[1] <= len(pair.ref):
        raise row.error(f"the exon {exon[0]}-{exon[1]} is empty or not within the {len(pair.ref)} bases")
    return pair


def read_spelled_variant(row: Row, key: str) -> Variant | None:
    text = row.text(key)
    try:
        variant = Variant.parse(text) if text else None
    except SplicescapeError as error:
        raise row.error(str(error)) from error
    if variant and variant.start < 0:
        raise row.invalid([key], "a variant whose position counts from 1")
    return variant


def read_placed_variant(row: Row, position: tuple[str, ...] = POSITION) -> Variant:
    if (start := row.required_count(*position) - 1) < 0:
        raise row.invalid(position, "a position that counts from 1")
    contig = row.required_text(*CONTIG).removesuffix(".0")  # pandas writes 17.0 once a cell is empty
    return Variant(contig, start, read_bases(row, *REF), read_bases(row, *ALT))


def names_variants(table: Table) -> bool:
    return table.has("variant") or _places_variants(table.columns)


def read_variant(row: Row) -> Variant | None:
    """From chrom, pos, ref and alt; else from `variant`; else from an id like `chr1_16069287_C_T`."""
    if _places_variants(row.cells) and (row.text(*CONTIG) or row.text(*POSITION)):
        return read_placed_variant(row)
    return read_spelled_variant(row, "variant") or _variant_in_id(row.text(*ID) or "")


def _places_variants(columns: Container[str]) -> bool:
    return all(any(key in columns for key in keys) for keys in (CONTIG, POSITION, REF, ALT))


def _variant_in_id(text: str) -> Variant | None:
    try:
        variant = Variant.parse(text)
    except SplicescapeError:
        return None
    # BRCA1_135_A_G parses too, but names no place in the genome.
    contig = variant.contig.upper().removeprefix("CHR")
    return variant if contig.isdigit() or contig in ("X", "Y", "M", "MT") else None
