"""Scores a VCF: plans on this machine, scores in a Ray Data actor pool, then writes the file again.

Workers get only stretches of sequence, so they need no files, and genotypes never reach Ray.
"""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import Field

from splicescape import __version__
from splicescape.errors import SplicescapeError
from splicescape.formats import Config
from splicescape.genome.reference import Reference
from splicescape.genome.vcf import VcfFile
from splicescape.genome.vcf_writer import write_annotated
from splicescape.models.folder import fingerprint
from splicescape.models.terms import Perturbation
from splicescape.pipelines.report import check_report, write_report
from splicescape.pipelines.score_work import Work, work_for
from splicescape.runtime import storage
from splicescape.runtime.inputs import open_annotation, open_genome
from splicescape.runtime.model_store import open_model
from splicescape.runtime.named_files import named_tracks, open_track
from splicescape.runtime.progress import progress
from splicescape.runtime.task_pool import JOB_WORTH_RAY, TASK_SIZE, map_tasks
from splicescape.runtime.tracking import log_finished_run
from splicescape.scoring.outputs import InfoFormat, info_descriptions, info_values, output_kind
from splicescape.scoring.planner import Planner, result_schema
from splicescape.scoring.scorer import DEFAULT_DISTANCE, MAX_DISTANCE, Scorer, ScoringOptions
from splicescape.text.lines import reading
from splicescape.text.tables import write_table

SPLICEAI_DISTANCE = 50
TOP_ROWS = 200
_RECORDS_PER_PLAN = 100_000


class ScoreConfig(Config):
    input: str = storage.STANDARD_STREAM
    output: str = storage.STANDARD_STREAM
    reference: str
    annotation: str
    distance: int | None = Field(default=None, ge=0, le=MAX_DISTANCE)
    mask: bool = False
    model: str | None = None
    format: InfoFormat = "splicescape"
    all_transcripts: bool = False
    condition: tuple[str, ...] = ()
    track: tuple[str, ...] = ()  # NAME=FILE
    workers: int | None = Field(default=None, gt=0)
    report: str | None = None

    @property
    def options(self) -> ScoringOptions:
        default = SPLICEAI_DISTANCE if self.format == "spliceai" else DEFAULT_DISTANCE
        return ScoringOptions(distance=default if self.distance is None else self.distance, mask=self.mask)


@dataclass
class Summary:
    records: int = 0
    pairs: int = 0
    likely: int = 0
    skips: Counter[str] = field(default_factory=Counter)
    resumed_tasks: int = 0
    top: list[dict] = field(default_factory=list)  # rows, the most probable first
    seconds: dict[str, float] = field(default_factory=dict)

    def counted(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for table in tables:
            self.pairs += table["skip"].null_count
            self.likely += pc.sum(pc.greater_equal(table["probability"], 0.5)).as_py() or 0
            self.skips.update(table["skip"].drop_null().to_pylist())
            scored = table.filter(table["skip"].is_null())
            rows = scored.take(
                pc.sort_indices(scored, [("probability", "descending")])[:TOP_ROWS]
            ).to_pylist()
            self.top = sorted(self.top + rows, key=lambda row: -row["probability"])[:TOP_ROWS]
            yield table

    def __str__(self) -> str:
        text = (
            f"Scored {self.pairs:,} allele-gene pairs from {self.records:,} records in "
            f"{sum(self.seconds.values()):.1f} s; {self.likely:,} have a probability of at least 0.5."
        )
        if self.resumed_tasks:
            text += f"\nResumed: {self.resumed_tasks:,} shards were already scored."
        if self.skips:
            text += "\nSkipped alleles: " + ", ".join(
                f"{count:,} {why}" for why, count in self.skips.most_common()
            )
        return text


def score(config: ScoreConfig) -> Summary:
    started, summary = time.time(), Summary()

    def lap(phase: str) -> None:
        summary.seconds[phase] = time.time() - started - sum(summary.seconds.values())

    output_kind(config.output)
    track_names, track_files = named_tracks(config.track)
    inputs = [(role, getattr(config, role)) for role in ("input", "reference", "annotation")]
    for role, uri in inputs + [("track", uri) for uri in track_files]:
        if storage.same_file(uri, config.output):
            raise SplicescapeError(f"{config.output}: the output would overwrite the {role}")
    storage.check_writable(config.output)
    check_report(config)
    with work_for(config.output) as work:
        vcf = _open_vcf(config.input, work.scratch)
        model, model_name = open_model(config.model)
        scorer = Scorer(
            model, config.options, Perturbation.known_to(model.terms, config.condition, track_names)
        )
        reference, annotation = open_genome(config.reference, config.annotation, config.all_transcripts)
        isoforms = open_annotation(config.annotation, all_transcripts=True) if config.mask else None
        settings = f"version={__version__} model={model_name} weights={fingerprint(model)} {config.options}"
        if scorer.perturbation:  # The tracks' values are in the stretches, and so in the tasks' names too.
            settings += f" {scorer.perturbation}"
        tracks = [open_track(uri, reference) for uri in track_files]
        size = model.multiplications_per_base
        lap("open")

        planner = Planner(reference, annotation, model.radius, config.options.distance, isoforms, tracks)
        sites = vcf.sites()
        with progress("Reading records", None) as report:
            while chunk := list(islice(sites, _RECORDS_PER_PLAN)):
                work.add(planner.plan(chunk), TASK_SIZE / size, settings)
                planner.evidence.check(vcf.name, reference, vcf.contig_lengths)
                report(planner.records)
        planner.evidence.check_contigs(vcf.name, reference)
        numbers = work.unfinished()
        summary.records, summary.resumed_tasks = planner.records, len(work.tasks) - len(numbers)
        lap("plan")

        is_small = len(numbers) < 2 or size * sum(work.costs[number] for number in numbers) < JOB_WORTH_RAY
        results = map_tasks(scorer, work.load, numbers, config.workers, is_small)
        with progress("Scoring shards", len(work.tasks)) as report, closing(results):
            for done, (number, scores) in enumerate(results, summary.resumed_tasks + 1):
                work.finish(number, scores)
                report(done)
        lap("score")

        with storage.atomic_file(config.output) as draft:
            _write(config, vcf, reference, scorer, work, summary, settings, draft)
        lap("write")

    write_report(config, summary, scorer, model_name, (reference, annotation), tracks)
    # Counts only: file names may name a patient.
    params = config.options.model_dump() | config.model_dump(include={"format", "all_transcripts", "workers"})
    params |= asdict(scorer.perturbation) if scorer.perturbation else {}
    metrics: dict[str, float] = {"records": summary.records, "pairs": summary.pairs}
    metrics |= {f"skipped_{reason}": count for reason, count in summary.skips.items()}
    metrics |= {f"seconds_to_{phase}": seconds for phase, seconds in summary.seconds.items()}
    log_finished_run("score", params | {"model": model_name}, metrics, started)
    return summary


def _open_vcf(uri: str, scratch: Path) -> VcfFile:
    """The file is read twice, so a pipe is saved first."""
    path, copy = storage.staged(uri), scratch / "input"
    if uri != storage.STANDARD_STREAM and (path.is_file() or path.is_dir()):
        return VcfFile(path, uri)
    name = "standard input" if uri == storage.STANDARD_STREAM else uri
    if uri == storage.STANDARD_STREAM and sys.stdin.isatty():
        raise SplicescapeError("no input: give a VCF with -I, or pipe one in")
    with (
        reading(name),
        sys.stdin.buffer if uri == storage.STANDARD_STREAM else path.open("rb") as source,
        copy.open("wb") as file,
    ):
        shutil.copyfileobj(source, file)
    return VcfFile(copy, name)


def _write(
    config: ScoreConfig,
    vcf: VcfFile,
    reference: Reference,
    scorer: Scorer,
    work: Work,
    summary: Summary,
    settings: str,
    draft: Path,
) -> None:
    kind, tables = output_kind(config.output), summary.counted(work.scored_entries(scorer.schema))
    schema = result_schema(scorer.schema)
    if kind == "parquet":
        with pq.ParquetWriter(draft, schema.with_metadata({"splicescape": settings})) as writer:
            for table in tables:
                writer.write_table(table)
    elif kind == "tsv":
        rows = (row for table in tables for row in zip(*map(_cells, table.columns), strict=True))
        write_table(draft, schema.names, rows)
    else:
        write_annotated(
            vcf,
            draft,
            kind,
            info_descriptions(config.format, with_usage=bool(scorer.perturbation)),
            {"splicescape" if config.format == "splicescape" else "splicescape_spliceai": settings},
            lambda contig: reference.lengths.get(reference.resolve(contig) or ""),
            info_values(tables, summary.records, config.format),
        )


def _cells(column: pa.ChunkedArray) -> list:
    return (
        pc.round(column.cast(pa.float64()), 4) if pa.types.is_floating(column.type) else column
    ).to_pylist()
