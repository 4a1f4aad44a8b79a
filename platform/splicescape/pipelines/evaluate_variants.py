"""Ranks labelled variants by our models, by baselines and by outside scores, and compares them."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from splicescape.errors import SplicescapeError
from splicescape.evaluation.comparison import Comparison, check_against, compare
from splicescape.evaluation.examples import Example, Split
from splicescape.evaluation.genome_pairs import with_pairs
from splicescape.evaluation.labelled import LabelledSet
from splicescape.evaluation.predictions import read_scores, write_predictions
from splicescape.models.model import Model
from splicescape.pipelines.labelled_data import LabelledConfig, LabelledData, leaked
from splicescape.reports.methods import comparison_figures
from splicescape.runtime import storage
from splicescape.runtime.inputs import open_genome
from splicescape.runtime.model_store import open_model
from splicescape.runtime.progress import progress
from splicescape.runtime.tracking import tracked_run

_BASELINES_TRAIN_ON: dict[str, tuple[Split, ...]] = {
    "validation": ("train",),
    "test": ("train", "validation"),
}


class EvaluateVariantsConfig(LabelledConfig):
    labels: tuple[str, ...] = Field(min_length=1, max_length=1)
    split: Split | Literal["all"] = "test"
    model: tuple[str, ...] = ()
    scores: str | None = None
    column: tuple[str, ...] = ()
    empty_score: float | None = None
    baseline: tuple[str, ...] = ()
    features: str | None = None
    steps: int = Field(default=800, ge=10)
    seed: int = Field(default=20260914, ge=0, lt=2**32)  # the published k-mer baseline's
    trust_remote_code: bool = False
    against: str | None = None
    drop_overlap: bool = False
    out: str | None = None


def evaluate_variants(config: EvaluateVariantsConfig) -> Comparison:
    if config.out:
        for source in filter(None, (*config.labels, config.scores, config.features)):
            if storage.same_file(source, config.out):
                raise SplicescapeError(f"{config.out}: the predictions would overwrite an input")
        storage.check_writable(config.out)
    baselines = _look_up_baselines(config)
    labelled = LabelledData(config)
    (found,) = labelled.sets
    specs = config.model or (() if config.scores else ("bundled",))
    opened = {spec: open_model(spec) for spec in specs}
    models = {spec: model for spec, (model, _) in opened.items()}
    examples = _unseen_examples(config, found, models)

    scores: dict[str, np.ndarray] = {}
    if config.scores:
        empty = np.nan if config.empty_score is None else config.empty_score
        scores |= read_scores(storage.staged(config.scores), config.column, examples, empty)
    rows_of_model = {
        spec: [spec, f"{spec}, largest delta"] if model.modulator else [spec]
        for spec, model in models.items()
    }
    ours = [row for rows in rows_of_model.values() for row in rows]
    _check_names([*scores, *(baselines.methods if baselines else ()), *ours], config.against)

    params = config.model_dump() | {
        "labels_fingerprint": found.fingerprint,
        "model": [name for _, name in opened.values()],
    }
    with tracked_run("evaluate-variants", params) as run:
        if baselines:
            encoder, name = opened[specs[0]] if specs else open_model("bundled")
            run.log_params({"baselines_encoder": name})
            scores |= _baseline_scores(baselines, config, found, examples, encoder)
        for spec, model in models.items():
            readers = labelled.probabilities, labelled.largest_deltas
            scores |= {
                row: read(model, examples) for row, read in zip(rows_of_model[spec], readers, strict=False)
            }
        comparison = compare(examples, scores, config.against or next(iter(scores)))
        if config.out:
            with storage.atomic_file(config.out) as draft:
                write_predictions(draft, examples, scores)
        run.log_metrics(comparison.metrics())
        with tempfile.TemporaryDirectory() as folder:
            (table := Path(folder, "comparison.md")).write_text(comparison.markdown(), encoding="utf-8")
            run.log_file(table)
        for name, figure in comparison_figures(examples, scores, comparison).items():
            run.log_figure(figure, name)
    return comparison


def _unseen_examples(
    config: EvaluateVariantsConfig, found: LabelledSet, models: dict[str, Model]
) -> tuple[Example, ...]:
    examples = found.examples if config.split == "all" else found.subset(config.split)
    for spec, model in models.items():
        if (seen := set(leaked(model, examples))) and not config.drop_overlap:
            raise SplicescapeError(
                f"{spec} was trained on {len(seen):,} of these {len(examples):,} variants, such as "
                f"{min(each.id for each in seen)}: evaluate another split, or give --drop-overlap"
            )
        examples = tuple(each for each in examples if each not in seen)
    if not examples:
        raise SplicescapeError(f"{config.labels[0]} has no variant to evaluate in the split {config.split!r}")
    return examples


def _check_names(methods: list[str], against: str | None) -> None:
    for name, count in Counter(methods).items():
        if count > 1:
            raise SplicescapeError(f"two methods are named {name!r}: pick the other scores with --column")
    check_against(against, methods)


def _look_up_baselines(config: EvaluateVariantsConfig) -> Any:
    """By name, so that the package needs the baselines only when they are asked for."""
    if config.features and not {"kmer", "all"} & set(config.baseline):
        raise SplicescapeError("--features are for the k-mer trees: give --baseline kmer")
    if not config.baseline:
        return None
    if config.split not in _BASELINES_TRAIN_ON:
        raise SplicescapeError("the baselines learn from the train split: give --split validation or test")
    catalogue = import_module("splicescape.evaluation.baselines.catalogue")
    return catalogue.Baselines(config.baseline, config.trust_remote_code, storage.staged_folder)


def _baseline_scores(
    baselines: Any,
    config: EvaluateVariantsConfig,
    found: LabelledSet,
    examples: Sequence[Example],
    encoder: Model,
) -> dict[str, np.ndarray]:
    train: Sequence[Example] = found.subset(*_BASELINES_TRAIN_ON[config.split])
    features = None
    if config.features:
        columns = read_scores(storage.staged(config.features), None, found.examples).values()
        features = dict(zip((each.id for each in found.examples), np.column_stack([*columns]), strict=True))
    if config.reference and config.annotation:
        genome = open_genome(config.reference, config.annotation)
        train, examples = with_pairs(train, *genome), with_pairs(examples, *genome)
    settings = {"seed": config.seed, "features": features, "steps": config.steps, "encoder": encoder}
    scores = {}
    with progress("Baselines", len(baselines.methods)) as report:
        for name, values in baselines.scores(config.labels[0], train, examples, **settings):
            scores[name] = values
            report(len(scores))
    return scores
