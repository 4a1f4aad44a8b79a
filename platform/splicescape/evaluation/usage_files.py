"""Reads a file of measured usage in any known layout, and names its conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Build, Example
from splicescape.evaluation.formats import plain, psi
from splicescape.evaluation.labelled import read_labelled
from splicescape.evaluation.usage import Usage
from splicescape.genome.junctions import JunctionCounts, is_gct_line, is_star_line, read_gct, read_star
from splicescape.models.terms import name_key
from splicescape.text.lines import numbered_lines, quoted
from splicescape.text.tables import Table

_SAMPLE, _CONDITION = ("sample", "sampid"), ("condition", "tissue", "smtsd")
_MOST_UNNAMED_SAMPLES = 500


@dataclass(frozen=True)
class VariantUsage:
    """`psi` is the reference's, and `change` the variant's: [examples, conditions], NaN if not measured."""

    name: str
    conditions: Sequence[str]
    examples: Sequence[Example]
    psi: np.ndarray
    change: np.ndarray


def read_usage(
    path: Path,
    names: Sequence[str] = (),
    samples: Mapping[str, str] | None = None,
    build: Build = "grch37",
    split_table: Path | None = None,
) -> Usage | JunctionCounts | VariantUsage:
    """`names` are the conditions of a file that does not name them. `samples` is for a GCT's columns."""
    _, first = next(numbered_lines(path, path), (0, ""))
    if is_star_line(first):
        return read_star(path, *_named(path, names, 1))
    if is_gct_line(first):
        return read_gct(path, partial(_conditions_of_samples, path, names, samples))
    try:
        table = Table(path, [*psi.COLUMNS, *plain.COLUMNS])
    except SplicescapeError as error:
        raise SplicescapeError(f"{error}; nor does it start as STAR's SJ.out.tab or a GCT does") from error
    if psi.is_rmats(table):
        return psi.read_rmats(table, _named(path, names, 2))
    if psi.has_exons(table) and not table.has("ref_seq", "natural_seq"):
        usage = psi.read_psi_table(table)
        return replace(usage, conditions=_named(path, names or usage.conditions, len(usage.conditions)))
    return _variant_usage(table, names, build, split_table)


def read_samples(path: Path) -> dict[str, str]:
    """Each sample's condition. GTEx's table of sample attributes serves as it is."""
    table = Table(path, [*_SAMPLE, *_CONDITION])
    if not (table.has(*_SAMPLE) and table.has(*_CONDITION)):
        raise table.error("expected the columns sample and condition, or GTEx's SAMPID and SMTSD")
    return {row.required_text(*_SAMPLE): row.text(*_CONDITION) or "" for row in table}


def _named(path: Path, names: Sequence[str], wanted: int) -> list[str]:
    keys = list(map(name_key, names))
    if len(keys) != wanted:
        example = ",".join(["NAME"] * wanted) if wanted < 3 else "NAME,NAME,..."
        raise SplicescapeError(f"{path} holds {wanted} condition(s): give it as {example}={path}")
    for index, key in enumerate(keys):
        if not key or key in keys[:index]:
            raise SplicescapeError(f"{path}: the condition {quoted(names[index])} has no name of its own")
    return keys


def _conditions_of_samples(
    path: Path, names: Sequence[str], samples: Mapping[str, str] | None, columns: Sequence[str]
) -> list[str]:
    if names:
        return _named(path, names, 1) * len(columns)
    if samples is None:
        if len(columns) > _MOST_UNNAMED_SAMPLES:
            raise SplicescapeError(f"{path} has {len(columns):,} samples: group them with --samples")
        return _named(path, columns, len(columns))
    if not any(conditions := [name_key(samples.get(each, "")) for each in columns]):
        raise SplicescapeError(f"{path} has none of the samples that --samples lists")
    return conditions


def _variant_usage(
    table: Table, names: Sequence[str], build: Build, split_table: Path | None
) -> VariantUsage:
    columns = plain.measured_conditions(table)
    conditions = _named(table.path, names or columns, len(columns) or 1)
    pooled = read_labelled(table.path, build, split_table)
    row_of = {each.id: row for row, each in enumerate(pooled.examples)}
    reference, change = np.full((2, len(row_of), len(conditions)), np.nan)
    sets = [read_labelled(table.path, build, split_table, each) for each in columns] or [pooled]
    for column, found in enumerate(sets):
        for each in found.examples:
            if each.inclusion_change is not None and (row := row_of.get(each.id)) is not None:
                reference[row, column], change[row, column] = each.ref_inclusion, each.inclusion_change
    if np.isnan(change).all():
        raise table.error("expected a measured delta_psi, or ref_psi and alt_psi")
    return VariantUsage(table.name, conditions, pooled.examples, reference, change)
