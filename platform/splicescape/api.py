"""The Python interface. It works in this process, with no Ray, and logs nothing to MLflow."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import ArrayLike

from splicescape.errors import SplicescapeError
from splicescape.formats import validated
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import padded_slice
from splicescape.genome.variant import Variant
from splicescape.genome.vcf import Site
from splicescape.models.model import Model
from splicescape.models.modulator import Evidence
from splicescape.models.terms import Perturbation
from splicescape.runtime.inputs import open_annotation, open_genome
from splicescape.runtime.model_store import open_model
from splicescape.runtime.named_files import open_track
from splicescape.runtime.resources import local_device
from splicescape.runtime.threads import map_on_threads
from splicescape.scoring.evidence import modulated_deltas
from splicescape.scoring.landscapes import aligned_landscapes
from splicescape.scoring.pairs import Exon, PairStretch, encode_checked, pair_stretches
from splicescape.scoring.perturbed import perturbed_landscape, variant_changes
from splicescape.scoring.planner import Planner, with_scores
from splicescape.scoring.scaffold import LONG_INTRON, MIDDLE_INTRON, SHORT_INTRON
from splicescape.scoring.scorer import DEFAULT_DISTANCE, EvidenceReader, Scorer, ScoringOptions
from splicescape.scoring.track_values import TrackValues

Location = str | os.PathLike[str]
Conditions = str | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class SpliceModel:
    """`module` is the PyTorch module, and `name` always means these weights."""

    module: Model
    name: str

    def landscape(
        self, sequence: str, *, condition: Conditions = None, tracks: Mapping[str, ArrayLike] | None = None
    ) -> np.ndarray:
        """float32 [length, 3]: neither, acceptor, donor. N is assumed beyond the ends.

        `tracks` has, by name, a value for each base of the sequence.
        """
        codes, tracks = encode_checked(sequence, "the sequence"), tracks or {}
        perturbation = Perturbation.known_to(self.module.terms, condition or (), tracks)
        return perturbed_landscape(self.module, codes, perturbation, _track_values(tracks, len(codes)))

    def score_pairs(
        self, refs: Sequence[str], alts: Sequence[str], exons: Sequence[Exon] | None = None
    ) -> np.ndarray:
        """The probability that each alt sequence alters splicing. Sequences are in transcript direction.

        `exons` has the tested exon's 0-based, half-open (start, end) in each ref, or None where unknown.
        Beyond the ends lies a made-up intron.
        """

        def scored(paired: PairStretch) -> tuple[list[list[int]], pa.Table]:
            stretch, pairs, distance = paired
            return pairs, Scorer(self.module, ScoringOptions(distance=distance))([stretch])

        probabilities = np.empty(len(refs))
        stretches = pair_stretches(refs, alts, exons, self.module.radius, DEFAULT_DISTANCE, self._intron)
        for pairs, scores in map_on_threads(scored, stretches):
            for indexes, probability in zip(pairs, scores["probability"].to_pylist(), strict=True):
                probabilities[indexes] = probability
        return probabilities

    def delta_psi(
        self,
        refs: Sequence[str],
        alts: Sequence[str],
        exons: Sequence[Exon] | None = None,
        *,
        condition: Conditions = None,
        ref_psi: ArrayLike | None = None,
    ) -> np.ndarray:
        """How far each alt sequence moves its exon's PSI. The pairs are as for `score_pairs`.

        `ref_psi` is each reference's measured PSI. Where it is missing, the model's own is used.
        """
        if (terms := self.module.terms) is None:
            raise SplicescapeError("the model was not trained on PSI: train it with train-modulator --usage")
        perturbation, changes = Perturbation.known_to(terms, condition or (), ()), np.full(len(refs), np.nan)
        known = changes.copy() if ref_psi is None else np.asarray(ref_psi, dtype=np.float64)
        if known.shape != changes.shape or ((known < 0) | (known > 1)).any():
            raise SplicescapeError("ref_psi must have a fraction from 0 to 1, or NaN, for each pair")

        def read(paired: PairStretch) -> tuple[list[list[int]], Evidence]:
            stretch, pairs, distance = paired
            return pairs, EvidenceReader(self.module)([(stretch, distance)])

        stretches = pair_stretches(refs, alts, exons, self.module.radius, DEFAULT_DISTANCE, SHORT_INTRON)
        for pairs, evidence in map_on_threads(read, stretches):
            indexes, repeats = np.concatenate(pairs), torch.tensor([len(each) for each in pairs])
            evidence = evidence.rows(torch.repeat_interleave(repeats)).to(self.module.device)
            changes[indexes] = variant_changes(terms, perturbation, evidence, known[indexes])
        return changes

    def delta_profile(self, ref: str, alt: str, exon: Exon = None) -> np.ndarray:
        """float32 [len(ref), 2]: the change in each base's acceptor and donor probability, as modulated.

        It is exactly zero if `alt` equals `ref`, and more than 500 bases from their difference.
        """
        profile = np.zeros((len(ref), 2), dtype=np.float32)
        for stretch, _, distance in pair_stretches(
            [ref], [alt], [exon], self.module.radius, DEFAULT_DISTANCE, self._intron
        ):
            (landscapes,) = aligned_landscapes(self.module, stretch, distance)
            deltas = modulated_deltas(self.module.modulator, landscapes, stretch)
            start = stretch.origin + landscapes.start
            profile = padded_slice(deltas, -start, len(ref) - start)
        return profile

    @property
    def _intron(self) -> int:
        return LONG_INTRON if self.module.modulator else MIDDLE_INTRON

    def __repr__(self) -> str:
        return f"SpliceModel({self.name!r})"


def load_model(model: Location | None = None) -> SpliceModel:
    """The bundled model, a folder, an s3:// URI, or `models:/NAME@ALIAS`. It uses a GPU if there is one."""
    module, name = open_model(None if model is None else os.fspath(model))
    return SpliceModel(module.to(local_device()), name)


def score_variants(
    variants: Iterable[str | Variant] | Variant,
    reference: Location,
    annotation: Location,
    model: SpliceModel | Location | None = None,
    *,
    distance: int = DEFAULT_DISTANCE,
    mask: bool = False,
    all_transcripts: bool = False,
    condition: Conditions = None,
    tracks: Mapping[str, Location] | None = None,
) -> pa.Table:
    """A row for each variant and gene that it touches; `record` is the variant's index in `variants`.

    With a condition or with tracks (files, by name), it also has the nearest exon's PSI and ΔPSI.
    """
    options = validated(ScoringOptions, {"distance": distance, "mask": mask})
    listed = [variants] if isinstance(variants, str | Variant) else variants
    module = (model if isinstance(model, SpliceModel) else load_model(model)).module
    perturbation = Perturbation.known_to(module.terms, condition or (), tracks or ())
    genome, genes = open_genome(os.fspath(reference), os.fspath(annotation), all_transcripts)
    sites = [_site(each, genome) for each in listed]
    isoforms = open_annotation(os.fspath(annotation), all_transcripts=True) if mask else None
    opened = [open_track(os.fspath(each), genome) for each in (tracks or {}).values()]
    planner = Planner(genome, genes, module.radius, options.distance, isoforms, opened)
    plan = planner.plan(sites)
    planner.evidence.check_contigs("the variants", genome)
    planner.evidence.check("the variants", genome, {})
    scorer = Scorer(module, options, perturbation)
    scores = map_on_threads(scorer, ([each] for each in plan.stretches))
    return with_scores(plan.entries, pa.concat_tables([scorer([]), *scores]).combine_chunks())


def _track_values(tracks: Mapping[str, ArrayLike], length: int) -> TrackValues:
    values = np.empty((length, len(tracks)), dtype=np.float32)
    for column, (name, given) in zip(values.T, tracks.items(), strict=True):
        if (array := np.asarray(given)).shape != (length,) or array.dtype.kind not in "biuf":
            raise SplicescapeError(f"the track {name!r} must have a number for each of the {length:,} bases")
        column[:] = np.nan_to_num(array, posinf=0, neginf=0)
    return TrackValues(0, values)


def _site(variant: str | Variant, genome: Reference) -> Site:
    parsed = variant if isinstance(variant, Variant) else Variant.parse(str(variant), genome)
    alt = parsed.alt.upper() if parsed.alt.isalpha() else parsed.alt
    return Site(0, parsed.contig, parsed.start, parsed.ref.upper(), (alt,))
