"""A user's own table: variants, sequence pairs or both."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from splicescape.evaluation.examples import SequencePair
from splicescape.evaluation.formats import cells
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.text.tables import Row, Table, column_key

_REF_SEQ = ("ref_seq", "ref_sequence")
_ALT_SEQ = ("alt_seq", "alt_sequence")
_REF_INCLUSION = ("ref_inclusion", "ref_psi")
_ALT_INCLUSION = ("alt_inclusion", "alt_psi")
_CHANGE = ("inclusion_change", "delta_psi", "dpsi")
COLUMNS = ("variant", "label", *_REF_SEQ, *_ALT_SEQ, *cells.ID, *cells.LABEL, *cells.VARIANT_COLUMNS)


def entries(table: Table, condition: str | None) -> Iterator[Entry | LeftOut]:
    if not (cells.names_variants(table) or table.has(*_REF_SEQ, *cells.ID)):
        raise table.error("expected variant; or chrom, pos, ref and alt; or ref_seq and alt_seq")
    suffixes = _measured_suffixes(table, condition)
    if not (table.has(*cells.LABEL) or suffixes):
        raise table.error("expected a column named label, or a measured inclusion_change")
    for row in table:
        yield entry(row, suffixes)


def entry(row: Row, suffixes: Sequence[str] = ("",)) -> Entry | LeftOut:
    """Inclusion is the mean over the columns that end in `suffixes`."""
    name = row.text(*cells.ID)
    if reason := cells.uncertain_class(row):
        return LeftOut(reason, name)
    variant, pair = cells.read_variant(row), _pair(row)
    if variant is None and pair is None:
        raise row.error("no variant (variant; or chrom, pos, ref and alt) and no pair (ref_seq and alt_seq)")
    measured = [_inclusion(row, suffix) for suffix in suffixes]
    return Entry(
        row.line,
        name,
        cells.read_label(row),
        group=row.text("group"),
        split=cells.read_split(row) if "split" in row.cells else None,
        variant=variant,
        gene=row.text(*cells.GENE),
        pair=pair,
        ref_inclusion=_mean([ref for ref, _ in measured]),
        inclusion_change=_mean([change for _, change in measured]),
    )


def measured_conditions(table: Table) -> list[str]:
    """`hepg2` for `alt_psi:HepG2`, in the order of the columns."""
    parts = [column.partition(":") for column in table.columns]
    return list(
        dict.fromkeys(rest for name, _, rest in parts if rest and name in (*_ALT_INCLUSION, *_CHANGE))
    )


def _measured_suffixes(table: Table, condition: str | None) -> list[str]:
    """`:hepg2` for `alt_psi:HepG2`; the empty suffix for a column with no condition."""
    found = sorted(":" + each for each in measured_conditions(table))
    if condition is None:
        return [""] if table.has(*_ALT_INCLUSION, *_CHANGE) else found
    if (suffix := ":" + column_key(condition)) not in found:
        raise table.error(f"nothing is measured in the condition {condition!r}")
    return [suffix]


def _pair(row: Row) -> SequencePair | None:
    if not (row.text(*_REF_SEQ) or row.text(*_ALT_SEQ)):
        return None
    exon = None
    if row.text("exon_start") or row.text("exon_end"):
        exon = row.required_count("exon_start"), row.required_count("exon_end")
    return cells.read_pair(row, _REF_SEQ, _ALT_SEQ, exon)


def _inclusion(row: Row, suffix: str) -> tuple[float | None, float | None]:
    def fraction(names: Sequence[str], lowest: int) -> float | None:
        keys = [name + suffix for name in names]
        value = row.number(*keys)
        if value is not None and not lowest <= value <= 1:
            raise row.invalid(keys, f"a fraction from {lowest} to 1: divide percentages by 100")
        return value

    ref, alt, change = fraction(_REF_INCLUSION, 0), fraction(_ALT_INCLUSION, 0), fraction(_CHANGE, -1)
    if change is None and ref is not None and alt is not None:
        change = alt - ref
    return ref, change


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
