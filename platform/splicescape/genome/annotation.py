"""Genes and their transcripts, from GTF, GFF3 or SpliceAI's table."""

import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from splicescape.errors import SplicescapeError
from splicescape.genome.cache import cached
from splicescape.genome.contigs import ContigNames
from splicescape.genome.gene_table import COLUMNS, is_table_header, read_gene_table
from splicescape.genome.gff3 import read_gff3
from splicescape.genome.gtf import read_gtf
from splicescape.genome.isoforms import one_per_gene
from splicescape.genome.transcript import Transcript
from splicescape.genome.transcript_store import load_transcripts, save_transcripts
from splicescape.text.lines import LineError, compression_of, numbered_lines, quoted

_CACHE_VERSION = 2  # raise it whenever a reader's result changes
_BIN_BITS = 15
_GFF3_ATTRIBUTES = re.compile(r'[\s"]*[^\s;=]+=')


class Annotation:
    """Transcripts in their file's order. `name` is what errors call them."""

    def __init__(self, transcripts: Iterable[Transcript], name: str = "the annotation") -> None:
        self.name = name
        self._transcripts = list(transcripts)
        self._on_contig: dict[str, list[Transcript]] = defaultdict(list)
        for transcript in self._transcripts:
            self._on_contig[transcript.contig].append(transcript)
        self.contigs = list(self._on_contig)
        self._names = ContigNames(self.contigs)
        self._bins: dict[str, dict[int, list[int]]] = {}

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self._transcripts)

    def __len__(self) -> int:
        return len(self._transcripts)

    def overlapping(self, contig: str, start: int, end: int) -> list[Transcript]:
        """The transcripts that share a base with this range. `contig` may be spelled in any way."""
        if (name := self._names[contig]) is None or start >= end:
            return []
        transcripts, bins = self._on_contig[name], self._bins.get(name) or self._bin(name)
        first, last = start >> _BIN_BITS, (end - 1) >> _BIN_BITS
        if first == last:
            near: Iterable[int] = bins.get(first, ())
        elif last - first < len(transcripts):
            near = sorted({index for each in range(first, last + 1) for index in bins.get(each, ())})
        else:
            near = range(len(transcripts))
        return [found for index in near if (found := transcripts[index]).start < end and start < found.end]

    def _bin(self, contig: str) -> dict[int, list[int]]:
        bins = self._bins[contig] = defaultdict(list)
        for index, transcript in enumerate(self._on_contig[contig]):
            for each in range(transcript.start >> _BIN_BITS, (transcript.end >> _BIN_BITS) + 1):
                bins[each].append(index)
        return bins


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Python would search millions of new objects for cycles again and again, and they have none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_annotation(path: Path, cache_dir: Path, all_transcripts: bool = False) -> Annotation:
    """One transcript per gene unless `all_transcripts`; a gene table always gives all its rows."""
    compression_of(path, path)  # refuses a pipe before the cache would drain it
    transcripts = cached(
        path,
        cache_dir,
        f"annotation-v{_CACHE_VERSION}-{'all' if all_transcripts else 'one'}",
        build=lambda folder: save_transcripts(_parse(path, all_transcripts), folder / "transcripts.parquet"),
        load=lambda folder: load_transcripts(folder / "transcripts.parquet"),
    )
    return Annotation(transcripts, str(path))


def locate_annotation(name_or_path: str) -> Path:
    """`grch37` and `grch38` are the tables of an installed `spliceai`; anything else is a path."""
    build = name_or_path.lower()
    if build not in ("grch37", "grch38"):
        return Path(name_or_path)
    package = find_spec("spliceai")  # importing it would load TensorFlow
    for folder in (package and package.submodule_search_locations) or ():
        if (table := Path(folder, "annotations", f"{build}.txt")).is_file():
            return table
    raise SplicescapeError(
        f"{name_or_path} names a gene table of the spliceai package, which is not installed: run "
        "`pip install --no-deps spliceai`, or give a GTF or GFF3 file from GENCODE, Ensembl or RefSeq"
    )


def _parse(path: Path, all_transcripts: bool) -> list[Transcript]:
    transcripts: list[Transcript] = []
    lines = numbered_lines(path, path)
    for number, line in lines:
        columns = line.split("\t", 8)
        if is_table_header(line):
            transcripts = list(read_gene_table((number, line), lines, path))
        elif line.startswith(("#", "track ", "browser ")) or columns[8:] == ["."]:
            continue
        elif len(columns) == 9:
            reader = read_gff3 if _GFF3_ATTRIBUTES.match(columns[8]) else read_gtf
            isoforms = reader(chain([(number, line)], lines), path)
            transcripts = (
                [each.transcript for each in isoforms] if all_transcripts else one_per_gene(isoforms)
            )
        else:
            cause = (
                f"{quoted(line)} is neither GTF or GFF3, with 9 tab-separated columns, "
                f"nor a gene table's header, #{' '.join(COLUMNS)}"
            )
            raise LineError(path, number, cause)
        break
    if not transcripts:
        raise SplicescapeError(f"{path} has no transcripts with exons")
    return transcripts
