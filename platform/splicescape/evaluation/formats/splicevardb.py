"""SpliceVarDB's download."""

from collections.abc import Iterator

from splicescape.evaluation.examples import Build
from splicescape.evaluation.formats import cells
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.text.tables import Table

COLUMN_OF_BUILD: dict[Build, str] = {"grch37": "hg19", "grch38": "hg38"}


def is_splicevardb(table: Table) -> bool:
    return (
        table.has(*COLUMN_OF_BUILD.values()) and table.has(*cells.LABEL) and not cells.names_variants(table)
    )


def entries(table: Table, build: Build) -> Iterator[Entry | LeftOut]:
    table.require(COLUMN_OF_BUILD[build])
    for row in table:
        name = row.text(*cells.ID)
        if reason := cells.uncertain_class(row):
            yield LeftOut(reason, name)
            continue
        variants = {each: cells.read_spelled_variant(row, key) for each, key in COLUMN_OF_BUILD.items()}
        if (variant := variants.pop(build)) is None:
            yield LeftOut(f"no {COLUMN_OF_BUILD[build]} coordinates", name)
            continue
        yield Entry(
            row.line,
            name,
            cells.read_label(row),
            group=row.text("group"),
            split=cells.read_split(row) if table.has("split") else None,
            variant=variant,
            other_build=variants.popitem()[1],
            gene=row.text(*cells.GENE),
        )
