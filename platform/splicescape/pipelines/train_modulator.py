"""Fits a modulator, or the terms of conditions and tracks, on a frozen encoder, and registers the model."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Example
from splicescape.evaluation.ranking import ranking_metrics
from splicescape.evaluation.splits import group_folds, key_array, overlap
from splicescape.models.model import Model
from splicescape.pipelines.labelled_data import LabelledData, warn_of_left_out
from splicescape.pipelines.usage_data import UsageConfig, joined_rows, read_rows
from splicescape.runtime.model_store import (
    DEFAULT_NAME,
    SavedModel,
    check_destination,
    keep_model,
    open_model,
)
from splicescape.runtime.progress import progress
from splicescape.runtime.tracking import Run, tracked_run
from splicescape.training.modulator_fit import FOLDS, FitConfig, TrainingData, fit_epochs
from splicescape.training.modulator_losses import Targets
from splicescape.training.terms_fit import TermsFitConfig, UsageData, fit_terms, held_out_metrics

CHALLENGER = "challenger"


class ModulatorJobConfig(UsageConfig):
    """No setting trains on a test split."""

    model: str | None = None
    splits: tuple[Literal["train", "validation"], ...] = ("train",)
    out: str | None = None
    name: str = DEFAULT_NAME

    @model_validator(mode="after")
    def _has_one_kind_of_data(self) -> Self:
        if bool(self.labels) == bool(self.usage):
            raise ValueError("give --labels or --usage; to have both, train on one and then on the other")
        if not self.usage and (self.track or self.samples):
            raise ValueError("--track and --samples need --usage")
        return self


class TrainModulatorConfig(ModulatorJobConfig):
    """`fit` is a FitConfig for labels, and a TermsFitConfig for usage."""

    fit: FitConfig | TermsFitConfig | None = None


@dataclass(frozen=True)
class Prepared:
    """`sets` describes each labelled set, by name."""

    model: Model
    data: TrainingData
    sets: dict[str, dict[str, Any]]
    part: ClassVar = "modulator"
    objective: ClassVar = "ap"

    def epochs(self, fit: FitConfig) -> Iterator[dict[str, float]]:
        """After each, the model has the modulator so far. The figures are cross-validated."""
        for modulator, logits in fit_epochs(self.data, fit):
            self.model.attach(modulator)
            yield cross_validated(self.data, list(self.sets), logits.nan_to_num())


@dataclass(frozen=True)
class PreparedUsage:
    """As `Prepared`, for the terms of conditions and tracks."""

    model: Model
    data: UsageData
    sets: dict[str, dict[str, Any]]
    part: ClassVar = "terms"
    objective: ClassVar = "log_likelihood"

    def epochs(self, fit: TermsFitConfig) -> Iterator[dict[str, float]]:
        for terms, predicted in fit_terms(self.data, fit):
            self.model.attach_terms(terms)
            yield held_out_metrics(predicted, self.data.measured)


@dataclass(frozen=True)
class Fitted:
    model: SavedModel
    metrics: dict[str, float]

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in self.metrics.items())
        return f"Cross-validated: {figures}\n{self.model}" + (
            f" and @{CHALLENGER}" if self.model.version else ""
        )


def train_modulator(config: TrainModulatorConfig) -> Fitted:
    check_destination(config.out)
    fit = config.fit or (TermsFitConfig() if config.usage else FitConfig())
    with tracked_run("train-modulator", config.model_dump() | {"fit": fit.model_dump()}) as run:
        return fit_and_keep(
            prepare_usage(config) if config.usage else prepare_training(config), fit, config, run
        )


def prepare_usage(config: ModulatorJobConfig) -> PreparedUsage:
    model = open_model(config.model)[0]
    sets = read_rows(config, model, config.splits)
    data, described = joined_rows(config, sets), {}
    for number, each in enumerate(sets, 1):
        digest = hashlib.sha256(repr((data.tracks, [example.group for example in each.examples])).encode())
        for values in (*each.measured, each.ends.profile, data.settings.files):
            digest.update(values.numpy().tobytes())
        described[f"{number}-{PurePosixPath(each.name).name}"] = {
            "fingerprint": digest.hexdigest()[:16],
            "conditions": list(each.conditions),
            "splits": config.splits,
            "rows": len(each.examples),
        }
    return PreparedUsage(model, data, described)


def prepare_training(config: ModulatorJobConfig) -> Prepared:
    model, labelled = open_model(config.model)[0], LabelledData(config)
    held_out = key_array(
        each for found in labelled.sets for each in found.examples if each.split not in config.splits
    )
    examples: list[Example] = []
    sets: list[int] = []
    for number, found in enumerate(labelled.sets):
        chosen = found.subset(*config.splits)
        shared = set(overlap(held_out, chosen))  # One set may train on what another tests.
        examples += [each for each in chosen if each not in shared]
        sets += [number] * (len(examples) - len(sets))
    if not examples:
        raise SplicescapeError(f"the labelled sets have no variant in the {' or '.join(config.splits)} split")
    evidence, scored = labelled.evidence(model, examples)
    warn_of_left_out(", ".join(config.labels), len(scored), len(examples))
    examples, set_of = [examples[index] for index in scored], torch.tensor(sets)[scored]
    if len({each.label for each in examples} - {None}) == 1:
        raise SplicescapeError("training needs both variants that alter splicing and ones that don't")
    sizes = set_of.bincount(minlength=len(labelled.sets))
    weights = sizes[set_of] ** -0.25  # A small set counts for more than its size, but less than a large one.
    data = TrainingData(
        evidence,
        Targets(*(_column(examples, name) for name in ("label", "ref_inclusion", "inclusion_change"))),
        torch.from_numpy(group_folds(examples, FOLDS)),
        weights / weights.mean(),
        set_of,
        torch.from_numpy(key_array(examples)),
    )
    described = {
        found.name: {"fingerprint": found.fingerprint, "splits": config.splits, "variants": int(size)}
        for found, size in zip(labelled.sets, sizes, strict=True)
    }
    return Prepared(model, data, described)


def cross_validated(data: TrainingData, names: Sequence[str], logits: Tensor) -> dict[str, float]:
    """Each set's figures, and as `ap` the mean over the sets."""
    metrics: dict[str, float] = {}
    for number, name in enumerate(names):
        rows = (data.sets == number) & data.targets.label.isfinite()
        if len(data.targets.label[rows].unique()) == 2:
            ranking = ranking_metrics(data.targets.label[rows].bool().numpy(), logits[rows].numpy())
            metrics |= {f"{name}/ap": ranking[1], f"{name}/auroc": ranking[2]}
    each_ap = [value for name, value in metrics.items() if name.endswith("/ap")]
    return {"ap": float(np.mean(each_ap))} | metrics if each_ap else {}


def fit_and_keep(
    prepared: Prepared | PreparedUsage, fit: Any, config: ModulatorJobConfig, run: Run
) -> Fitted:
    """`fit` is of the kind that `prepared` takes."""
    with progress("Epochs", fit.epochs) as report:
        for epoch, metrics in enumerate(prepared.epochs(fit), 1):
            if not all(each.isfinite().all() for each in prepared.model.state_dict().values()):
                raise SplicescapeError("the modulator's training diverged: try a lower learning rate")
            run.log_metrics(metrics, epoch)
            report(epoch)
    prepared.model.record(
        prepared.part, {"sets": prepared.sets, "fit": fit.model_dump(), "cross_validated": metrics}
    )
    return Fitted(keep_model(prepared.model, config.out, run, config.name, CHALLENGER), metrics)


def _column(examples: Sequence[Example], name: str) -> Tensor:
    return torch.tensor(
        [np.nan if (value := getattr(each, name)) is None else float(value) for each in examples]
    )
