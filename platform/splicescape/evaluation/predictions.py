"""Tables of per-variant scores: other tools' to read, ours to write."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Example
from splicescape.evaluation.formats import cells
from splicescape.evaluation.keys import coordinate_keys
from splicescape.text.tables import Row, Table, column_key, write_table

_DESCRIPTION = ("id", "variant", "gene", "group", "split", "label")
_NOT_SCORES = {"", *_DESCRIPTION, *cells.ID, *cells.VARIANT_COLUMNS, *cells.GENE, *cells.LABEL}


def read_scores(
    path: Path, columns: Sequence[str] | None, examples: Sequence[Example], empty: float = np.nan
) -> dict[str, np.ndarray]:
    """Each column's score for each example: `empty` for an empty cell, NaN for an example with no row.

    With no `columns`, all are read that don't describe the variant.
    """
    table = Table(path, [*cells.ID, *cells.VARIANT_COLUMNS, *map(column_key, columns or [])])
    if not (table.has(*cells.ID) or cells.names_variants(table)):
        raise table.error("expected id; or variant; or chrom, pos, ref and alt")
    names = list(columns or [key for key in table.columns if key not in _NOT_SCORES])
    if not names:
        raise table.error("there is no column of scores")
    keys = list(map(column_key, names))
    table.require(*keys)
    scores = np.full((len(names), len(examples)), np.nan)
    matcher = _Matcher(examples)
    line_of: dict[int, int] = {}
    for row in table:
        values = [empty if value is None else value for value in map(row.number, keys)]
        for index in matcher.matches(row):
            first = line_of.setdefault(index, row.line)
            if first != row.line and not np.array_equal(scores[:, index], values, equal_nan=True):
                raise row.error(f"{examples[index].id} has other scores on line {first}")
            scores[:, index] = values
    if not line_of:
        raise SplicescapeError(f"{path} has none of the examples: check its ids, and its variants' build")
    return dict(zip(names, scores, strict=True))


def write_predictions(path: Path, examples: Sequence[Example], scores: Mapping[str, np.ndarray]) -> None:
    rows = (
        [
            *(each.id, str(each.variant or ""), each.gene, each.group, each.split),
            None if each.label is None else int(each.label),
            *values,
        ]
        for each, *values in zip(examples, *scores.values(), strict=True)
    )
    write_table(path, [*_DESCRIPTION, *scores], rows)


class _Matcher:
    """Where both sides name a variant it decides, since ids like 1, 2, 3 can agree by accident."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._index_of_id = {example.id: index for index, example in enumerate(examples)}
        self._indices_of_key = defaultdict(list)
        for index, example in enumerate(examples):
            for key in example.keys:
                self._indices_of_key[key].append(index)

    def matches(self, row: Row) -> list[int]:
        variant = cells.read_variant(row)
        keys = coordinate_keys(variant) if variant else frozenset()
        same_variant = {index for key in keys for index in self._indices_of_key.get(key, [])}
        named = self._index_of_id.get(row.text(*cells.ID) or "")
        if named is not None and (named in same_variant or not (variant and self._examples[named].variant)):
            return [named]
        gene = row.text(*cells.GENE)
        return [index for index in same_variant if gene is None or self._examples[index].gene in (gene, None)]
