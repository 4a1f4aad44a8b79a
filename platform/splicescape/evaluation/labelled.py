"""Reads a labelled set in any known layout, and gives every example an id, a group and a split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Build, Example, Split
from splicescape.evaluation.formats import mfass, plain, splicevardb, vcf
from splicescape.evaluation.formats.cells import Entry, LeftOut
from splicescape.evaluation.formats.split_table import picked
from splicescape.evaluation.keys import coordinate_keys, sequence_key, stable_hash
from splicescape.evaluation.splits import complete_splits
from splicescape.genome.contigs import contig_key
from splicescape.text.lines import LineError, quoted
from splicescape.text.tables import Table


@dataclass(frozen=True, slots=True)
class LabelledSet:
    """`fingerprint` follows the examples, not the file's bytes or order. `left_out` counts rows by reason."""

    name: str
    fingerprint: str
    examples: tuple[Example, ...]
    left_out: Mapping[str, int]

    def subset(self, *splits: Split) -> tuple[Example, ...]:
        for split in splits:
            if split not in get_args(Split):
                raise SplicescapeError(f"the split is {split!r}, not train, validation or test")
        return tuple(example for example in self.examples if example.split in splits)


def read_labelled(
    path: Path, build: Build = "grch37", split_table: Path | None = None, condition: str | None = None
) -> LabelledSet:
    """`build` picks among a file's coordinates; `condition` among columns like `alt_psi:K562`."""
    if build not in get_args(Build):
        raise SplicescapeError(f"the build is {build!r}, not grch37 or grch38")
    left_out: Counter[str] = Counter()
    entries = []
    for entry in _entries(path, build, split_table, condition):
        if isinstance(entry, LeftOut):
            left_out[entry.reason] += 1
        elif entry.label is None and entry.inclusion_change is None:
            left_out["no label"] += 1
        else:
            entries.append(entry)
    examples = list(map(_example, entries))
    given = any(entry.split for entry in entries)
    _check(path, entries, examples, given)
    examples = complete_splits(_without_repeats(examples, left_out), given)
    if not examples:
        reasons = "".join(f"; {reason}: {count:,}" for reason, count in left_out.items())
        raise SplicescapeError(f"{path} has no labelled examples{reasons}")
    content = "\n".join(sorted(map(_content, examples))).encode(errors="surrogateescape")
    name = Path(path.name.removesuffix(".gz")).stem
    return LabelledSet(name, hashlib.sha256(content).hexdigest()[:16], tuple(examples), dict(+left_out))


def _entries(
    path: Path, build: Build, split_table: Path | None, condition: str | None
) -> Iterator[Entry | LeftOut]:
    known = [*plain.COLUMNS, *splicevardb.COLUMN_OF_BUILD.values(), *mfass.COLUMNS]
    table = None if vcf.is_vcf(path) else Table(path, known)
    if table and not (mfass.is_mfass(table) or splicevardb.is_splicevardb(table)):
        entries = plain.entries(table, condition)
    elif condition is not None:
        raise SplicescapeError(f"{path} has no conditions, so {condition!r} can't be picked")
    elif table is None:
        entries = vcf.entries(path)
    elif mfass.is_mfass(table):
        entries = mfass.entries(table, build)
        if split_table is None and path.with_name("split.tsv").exists():
            split_table = path.with_name("split.tsv")
    else:
        entries = splicevardb.entries(table, build)
    return picked(entries, split_table, path) if split_table else entries


def _example(entry: Entry) -> Example:
    variant, pair = entry.variant, entry.pair
    keys = {key for each in (variant, entry.other_build) if each for key in coordinate_keys(each)}
    if pair:
        keys.add(sequence_key(pair.ref, pair.alt))
    own_name = filter(None, [variant, entry.gene, pair and _short_hash(pair.ref, pair.alt, pair.exon)])
    return Example(
        id=entry.id or ":".join(map(str, own_name)),
        label=entry.label,
        group=entry.group or entry.gene or _fallback_group(entry),
        split=entry.split or "train",
        variant=variant,
        gene=entry.gene,
        pair=pair,
        ref_inclusion=entry.ref_inclusion,
        inclusion_change=entry.inclusion_change,
        keys=frozenset(keys),
    )


def _fallback_group(entry: Entry) -> str:
    """With no gene named, only a whole chromosome is sure to keep a gene's variants together."""
    if entry.variant:
        return f"chromosome {contig_key(entry.variant.contig)}"
    assert entry.pair is not None
    return f"sequence {_short_hash(entry.pair.ref)}"


def _short_hash(*parts: object) -> str:
    return f"{stable_hash(*parts) % 2**48:012x}"


def _check(path: Path, entries: Sequence[Entry], examples: Sequence[Example], splits_given: bool) -> None:
    first_of_id: dict[str, tuple[int, Example]] = {}
    first_of_group: dict[str, tuple[int, Example]] = {}
    for entry, example in zip(entries, examples, strict=True):
        if splits_given and entry.split is None:
            raise LineError(path, entry.line, "it has no split, though other lines have")
        line, first = first_of_id.setdefault(example.id, (entry.line, example))
        if _identity(first) != _identity(example):
            raise LineError(
                path, entry.line, f"the id {quoted(example.id)} names another variant on line {line}"
            )
        line, first = first_of_group.setdefault(example.group.casefold(), (entry.line, example))
        if first.split != example.split:
            cause = (
                f"the group {quoted(example.group)} is in {example.split} here and in {first.split} "
                f"on line {line}: split by gene or group, or name finer groups"
            )
            raise LineError(path, entry.line, cause)


def _identity(example: Example) -> tuple[object, ...]:
    return example.keys, example.pair, example.gene


def _without_repeats(examples: Sequence[Example], left_out: Counter[str]) -> list[Example]:
    """A variant listed twice would count twice. Which copy stays does not depend on the row order."""
    copies_of = defaultdict(list)
    for example in examples:
        copies_of[_identity(example)].append(example)
    kept = []
    for copies in copies_of.values():
        labelled = [copy for copy in copies if copy.label is not None]
        if len({copy.label for copy in labelled}) > 1:
            left_out["conflicting"] += len(copies)
        else:
            kept.append(min(labelled or copies, key=_content) if len(copies) > 1 else copies[0])
            left_out["repeated"] += len(copies) - 1
    return kept


def _content(example: Example) -> str:
    return repr((replace(example, keys=frozenset()), sorted(example.keys)))
