"""A table of `id`, `split` and perhaps `group`, which picks a benchmark's rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from splicescape.evaluation.formats import cells
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.text.lines import quoted
from splicescape.text.tables import Row, Table


def picked(entries: Iterable[Entry | LeftOut], path: Path, source: Path) -> Iterator[Entry | LeftOut]:
    table = Table(path, [*cells.ID, "group", "split"])
    table.require("split")
    rows: dict[str | None, Row] = {}
    for row in table:
        name = row.required_text(*cells.ID)
        if (first := rows.setdefault(name, row)) is not row:
            raise row.error(f"the id {quoted(name)} is also on line {first.line}")
    unseen = dict(rows)
    for entry in entries:
        unseen.pop(entry.id, None)
        if isinstance(entry, LeftOut):
            yield entry
        elif listed := rows.get(entry.id):
            yield replace(entry, group=listed.text("group") or entry.group, split=cells.read_split(listed))
        else:
            yield LeftOut(f"not in {path.name}", entry.id)
    if unseen:
        raise next(iter(unseen.values())).invalid(
            cells.ID, f"an id in {source} ({len(unseen):,} missing in all)"
        )
