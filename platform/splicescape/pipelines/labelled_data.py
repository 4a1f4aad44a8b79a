"""Opens labelled sets, and computes the encoder's evidence about their variants once."""

import hashlib
import logging
import pickle
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from pydantic import Field
from safetensors.torch import load, save

from splicescape import __version__
from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Build, Example
from splicescape.evaluation.keys import with_sequence_keys
from splicescape.evaluation.labelled import LabelledSet, read_labelled
from splicescape.evaluation.splits import overlap
from splicescape.formats import Config
from splicescape.genome.annotation import Annotation
from splicescape.genome.reference import Reference
from splicescape.genome.vcf import Site
from splicescape.models.folder import fingerprint
from splicescape.models.model import Model
from splicescape.models.modulator import Evidence
from splicescape.runtime import storage
from splicescape.runtime.home import cache_dir
from splicescape.runtime.inputs import open_genome
from splicescape.runtime.ordered_tasks import all_in_order
from splicescape.scoring.evidence import joined
from splicescape.scoring.pairs import pair_stretches
from splicescape.scoring.planner import Planner
from splicescape.scoring.scaffold import LONG_INTRON, MIDDLE_INTRON
from splicescape.scoring.scorer import DEFAULT_DISTANCE, EvidenceReader
from splicescape.scoring.stretches import Stretch


class LabelledConfig(Config):
    """A set that has coordinates but no sequences needs `reference` and `annotation`."""

    labels: tuple[str, ...] = Field(min_length=1)
    split_table: str | None = None
    reference: str | None = None
    annotation: str | None = None
    build: Build = "grch37"
    workers: int | None = Field(default=None, gt=0)


class LabelledData:
    def __init__(self, config: LabelledConfig) -> None:
        self._config = config
        self.sets = [self._open(uri) for uri in config.labels]
        if len({each.name for each in self.sets}) < len(self.sets):
            self.sets = [replace(each, name=f"{each.name}-{n}") for n, each in enumerate(self.sets, 1)]

    def _open(self, uri: str) -> LabelledSet:
        table = self._config.split_table
        opened = read_labelled(
            storage.staged(uri), self._config.build, storage.staged(table) if table else None
        )
        if all(each.pair for each in opened.examples):
            return opened
        return replace(opened, examples=tuple(with_sequence_keys(opened.examples, self._genome[0])))

    @cached_property
    def _genome(self) -> tuple[Reference, Annotation]:
        if not (self._config.reference and self._config.annotation):
            raise SplicescapeError("the labelled variants have coordinates but no sequences: give -R and -A")
        return open_genome(self._config.reference, self._config.annotation)

    def evidence(
        self, model: Model, examples: Sequence[Example], intron: int = LONG_INTRON
    ) -> tuple[Evidence, np.ndarray]:
        """About those examples that can be scored, and their indexes."""
        stretches: list[tuple[Stretch, int]] = []
        candidates: list[list[int]] = [[] for _ in examples]
        count = 0
        paired = [(index, each.pair) for index, each in enumerate(examples) if each.pair]
        refs, alts, exons = ([getattr(pair, part) for _, pair in paired] for part in ("ref", "alt", "exon"))
        for stretch, pairs, distance in pair_stretches(
            refs, alts, exons, model.radius, DEFAULT_DISTANCE, intron
        ):
            stretches.append((stretch, distance))
            for row, numbers in enumerate(pairs, count):
                for number in numbers:
                    candidates[paired[number][0]].append(row)
            count += len(pairs)
        if placed := [
            (index, each.variant) for index, each in enumerate(examples) if each.variant and not each.pair
        ]:
            planner = Planner(*self._genome, model.radius, DEFAULT_DISTANCE, None)
            plan = planner.plan(Site(0, each.contig, each.start, each.ref, (each.alt,)) for _, each in placed)
            planner.evidence.check("the labelled variants", self._genome[0], {})
            stretches += [(stretch, DEFAULT_DISTANCE) for stretch in plan.stretches]
            for entry in plan.entries.drop_columns("skip").drop_null().to_pylist():
                candidates[placed[entry["record"]][0]].append(count + entry["change"])
        if not stretches:
            raise SplicescapeError("none of the labelled variants lies in a gene and matches the reference")
        evidence = self._computed(model, stretches)
        # Where genes overlap, the one that changes most speaks for the variant.
        largest = evidence.base_delta.abs().amax(1).tolist()
        rows = [max(each, key=largest.__getitem__) for each in candidates if each]
        return evidence.rows(torch.tensor(rows)), np.flatnonzero([bool(each) for each in candidates])

    def _computed(self, model: Model, stretches: list[tuple[Stretch, int]]) -> Evidence:
        digest = hashlib.sha256(f"{__version__} {fingerprint(model, encoder_only=True)}".encode())
        for each in stretches:
            digest.update(pickle.dumps(each))
        kept = str(cache_dir() / "evidence" / f"{digest.hexdigest()[:32]}.safetensors")
        if storage.exists(kept):
            return Evidence(**load(storage.read_bytes(kept)))
        size = model.multiplications_per_base
        reader, workers = EvidenceReader(model), self._config.workers
        evidence = joined(
            all_in_order(
                "Encoding labelled variants", reader, stretches, lambda each: each[0].cost * size, workers
            )
        )
        storage.write_bytes(kept, save(evidence._asdict()))
        return evidence

    def probabilities(self, model: Model, examples: Sequence[Example]) -> np.ndarray:
        """What `score` or `score_pairs` gives each example. NaN if it is unscored."""
        if model.modulator is None:
            return self.largest_deltas(model, examples)
        (evidence, scored), result = self.evidence(model, examples), np.full(len(examples), np.nan)
        result[scored] = model.modulator.probability(evidence.to(model.device)).cpu().numpy()
        return result

    def largest_deltas(self, model: Model, examples: Sequence[Example]) -> np.ndarray:
        """The probabilities of the model's encoder alone."""
        evidence, scored = self.evidence(model, examples, MIDDLE_INTRON)
        result = np.full(len(examples), np.nan)
        result[scored] = evidence.base_delta.abs().amax(1).numpy()
        return result


def leaked(model: Model, examples: Sequence[Example]) -> list[Example]:
    """The examples that this model's modulator was trained on, under any id and from any source."""
    return overlap(model.modulator.trained_keys.cpu().numpy(), examples) if model.modulator else []


def warn_of_left_out(name: str, kept: int, total: int) -> None:
    if kept < total:
        logging.getLogger(__name__).warning(
            "%s: %d of %d rows are outside genes or can't be scored", name, total - kept, total
        )
