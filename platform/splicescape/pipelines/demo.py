"""The whole chain on the sample that comes with the package."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from splicescape.genome.premrna import read_premrna
from splicescape.genome.sequence import decode
from splicescape.pipelines.explain import explain
from splicescape.pipelines.prepare import PrepareConfig, prepare
from splicescape.pipelines.pretrain import PretrainConfig, pretrain
from splicescape.pipelines.promote import PromoteConfig, promote
from splicescape.pipelines.score import ScoreConfig, score
from splicescape.pipelines.tune import TuneConfig, tune
from splicescape.reports.variant_view import largest_delta, variant_name
from splicescape.runtime import cluster, storage
from splicescape.runtime.inputs import open_genome
from splicescape.runtime.mlflow_store import ui_command
from splicescape.text.tables import write_table

SAMPLE = Path(__file__).parents[1] / "sample"
REFERENCE, ANNOTATION = str(SAMPLE / "genome.fa.gz"), str(SAMPLE / "genes.gtf.gz")
_NAME = "splicescape-demo"  # so that it never displaces a real champion
_FLANK = 40
_SPACE = b"""
trials: 4
fixed: {epochs: 6}
search:
  learning_rate: {loguniform: [0.002, 0.02]}
  loss.validated: {uniform: [0, 1]}
"""


def run_demo(out: Path, say: Callable[[str], None]) -> None:
    names = "scored.vcf.gz", "report.html", "top_variant.png", "rule_made_labels.tsv", "space.yaml"
    scored, report, figure, labels, space = (str(out / name) for name in names)
    storage.check_writable(scored)
    with cluster.ray_session(), tempfile.TemporaryDirectory() as scratch:
        say("1/5 Cutting the first 4 Mb of chromosome 20 into windows")
        windows = str(out / "windows")
        prepare(PrepareConfig(reference=REFERENCE, annotation=ANNOTATION, out=windows, validation_share=0.03))

        say("2/5 Training the bundled encoder for a few more steps with Ray Train")
        options = {"start_from": "bundled", "steps": 10, "learning_rate": 1e-5, "checkpoints": scratch}
        encoder = pretrain(PretrainConfig.model_validate({"windows": windows, "name": _NAME} | options)).model
        say(f"    {encoder}")

        say("3/5 Searching the modulator with Ray Tune, on rule-made labels: is a GT or AG broken?")
        with storage.atomic_file(labels) as draft:
            write_table(
                draft, ["gene", "ref_seq", "alt_seq", "exon_start", "exon_end", "label"], _rule_made_rows()
            )
        storage.write_bytes(space, _SPACE)
        fitted = tune(
            TuneConfig(labels=(labels,), space=space, model=encoder.folder, name=_NAME, checkpoints=scratch)
        )
        say(f"    {fitted.model}")

        say("4/5 Promoting the challenger, if it is no worse than the champion")
        say("    " + str(promote(PromoteConfig(labels=(labels,), name=_NAME))).replace("\n", "\n    "))

        say(
            "5/5 Scoring 1000 Genomes variants with the bundled model, as rule-made labels teach nothing real"
        )
        variants = str(SAMPLE / "variants.vcf.gz")
        summary = score(
            ScoreConfig(
                input=variants, output=scored, reference=REFERENCE, annotation=ANNOTATION, report=report
            )
        )
    say(f"    {summary}")
    Console().print(_top_table(summary.top))
    explanation = explain("{contig}-{position}-{ref}-{alt}".format(**summary.top[0]), REFERENCE, ANNOTATION)
    explanation.save(figure)
    say(f"{explanation}\n\nIts figure: {figure}\nThe top variants with figures: {report}")
    say(f"All scores: {scored}\nTo see the runs and models: {ui_command()}")


def _rule_made_rows() -> Iterator[list]:
    """For one short exon of each gene: SNVs in its AG and GT, and as many far from both."""
    reference, annotation = open_genome(REFERENCE, ANNOTATION)
    rng = np.random.default_rng(0)
    for transcript in annotation:
        gene = read_premrna(reference, transcript)
        exons = [(start, end + 1) for start, end in zip(gene.acceptors, gene.donors[1:], strict=False)]
        for start, end in [each for each in exons if 60 <= each[1] - each[0] <= 110 and each[0] > _FLANK][:1]:
            ref, last = decode(gene.codes[start - _FLANK : end + _FLANK]), int(_FLANK + end - start)
            breaking = [_FLANK - 2, _FLANK - 1, last, last + 1]
            for place in [*breaking, 5, _FLANK + 20, last - 20, last + 25]:
                base = rng.choice([each for each in "ACGT" if each != ref[place]])
                yield [
                    gene.gene,
                    ref,
                    ref[:place] + base + ref[place + 1 :],
                    _FLANK,
                    last,
                    int(place in breaking),
                ]


def _top_table(rows: list[dict]) -> Table:
    table = Table("Variant", "Gene", "Probability", "Largest delta", "Effect", title="Top variants")
    for row in rows[:8]:
        variant, largest = variant_name(row), largest_delta(row)
        table.add_row(variant, row["gene"], f"{row['probability']:.2f}", f"{largest:.2f}", row["effect"])
    return table
