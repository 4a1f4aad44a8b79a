"""The PSI of cassette exons: a table with a column for each condition, or rMATS's skipped exons."""

from collections.abc import Sequence

import numpy as np

from splicescape.evaluation.formats import cells
from splicescape.evaluation.usage import Place, Usage, depth_weight
from splicescape.text.lines import is_count
from splicescape.text.tables import Row, Table

_START = ("start", "exon_start", "exonstart_0base")
_END = ("end", "exon_end", "exonend")
_RMATS_COUNTS = (("ijc_sample_1", "sjc_sample_1"), ("ijc_sample_2", "sjc_sample_2"))
_RMATS_LENGTHS = ("incformlen", "skipformlen")
COLUMNS = (*cells.CONTIG, *_START, *_END, "strand")
_NOT_CONDITIONS = {*COLUMNS, *cells.GENE, "", "id", "name", "exon_id", "gene_id", "split"}


def is_rmats(table: Table) -> bool:
    return table.has("inclevel1", "ijc_sample_1")


def has_exons(table: Table) -> bool:
    return table.has(*cells.CONTIG) and table.has(*_START) and not cells.names_variants(table)


def read_psi_table(table: Table) -> Usage:
    """Its conditions are the columns named `psi:...`, or else all that don't place the exon."""
    columns = [key for key in table.columns if key.startswith("psi:")]
    columns = columns or [key for key in table.columns if key not in _NOT_CONDITIONS]
    if not columns:
        raise table.error("expected a column of PSI for each condition")
    places, values, splits = [], [], []
    for row in table:
        places.append(_exon(row))
        values.append([_fraction(row, key) for key in columns])
        splits.append(cells.read_split(row) if table.has("split") else "train")
    psi = np.array(values, dtype=np.float64).reshape(-1, len(columns))
    names = [key.removeprefix("psi:") for key in columns]
    return Usage(table.name, names, places, np.nan_to_num(psi), np.isfinite(psi) * 1.0, splits)


def read_rmats(table: Table, conditions: Sequence[str]) -> Usage:
    """Replicates are pooled, and each form's reads are divided by its effective length, as rMATS does."""
    if table.has("1stexonstart_0base") or not table.has("exonstart_0base"):
        raise table.error("of rMATS's tables, only that of skipped exons (SE) is read")
    table.require(*_RMATS_COUNTS[0], *_RMATS_COUNTS[1], *_RMATS_LENGTHS)
    table.columns = ["" if key == "id" else key for key in table.columns]  # rMATS writes it twice
    places, counts, lengths = [], [], []
    for row in table:
        places.append(_exon(row))
        counts.append([_pooled_reads(row, *keys) for keys in _RMATS_COUNTS])
        lengths.append([row.required_count(key) for key in _RMATS_LENGTHS])
        if 0 in lengths[-1]:
            raise row.error("IncFormLen and SkipFormLen must be above 0")
    reads = np.array(counts, dtype=np.float64).reshape(-1, 2, 2)
    density = reads / np.array(lengths).reshape(-1, 1, 2)
    psi = density[..., 0] / density.sum(-1).clip(1e-30)
    return Usage(table.name, conditions, places, psi, depth_weight(reads.sum(-1)))


def _exon(row: Row) -> Place:
    start, end, strand = row.required_count(*_START), row.required_count(*_END), row.cells.get("strand", "")
    if start >= end:
        raise row.error(f"the exon {start}-{end} is empty")
    if (strand := strand.strip().lstrip("'")) not in ("+", "-"):
        raise row.invalid(["strand"], "+ or -")
    contig = row.required_text(*cells.CONTIG).removesuffix(".0")
    return Place.of_exon(contig, "+" if strand == "+" else "-", start, end)


def _fraction(row: Row, key: str) -> float | None:
    if (value := row.number(key)) is not None and not 0 <= value <= 1:
        raise row.invalid([key], "a fraction from 0 to 1: divide percentages by 100")
    return value


def _pooled_reads(row: Row, *keys: str) -> list[int]:
    replicates = [[each.strip() for each in (row.text(key) or "0").split(",")] for key in keys]
    for key, counts in zip(keys, replicates, strict=True):
        if not all(map(is_count, counts)):
            raise row.invalid([key], "read counts like 21,13")
    if len(replicates[0]) != len(replicates[1]):  # as when a spreadsheet has taken 21,130 for one number
        raise row.error(f"{keys[0]} and {keys[1]} have different numbers of replicates")
    return [sum(map(int, counts)) for counts in replicates]
