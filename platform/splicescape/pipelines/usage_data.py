"""Opens measured usage and tracks, and reads the encoder's states at their sites once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from splicescape.errors import SplicescapeError
from splicescape.evaluation.examples import Example, Split
from splicescape.evaluation.site_usage import site_usage
from splicescape.evaluation.splits import group_folds
from splicescape.evaluation.usage import Place, Usage
from splicescape.evaluation.usage_files import VariantUsage, read_samples, read_usage
from splicescape.genome.annotation import Annotation
from splicescape.genome.junctions import JunctionCounts
from splicescape.genome.reference import Reference
from splicescape.genome.sequence import decode, reverse_complement
from splicescape.genome.transcript import Transcript
from splicescape.models.model import Model
from splicescape.models.terms import TRACK_BINS, Ends, Settings, name_key
from splicescape.pipelines.labelled_data import LabelledConfig, LabelledData, warn_of_left_out
from splicescape.runtime import storage
from splicescape.runtime.inputs import open_genome
from splicescape.runtime.named_files import named_tracks, open_track, split_name
from splicescape.runtime.ordered_tasks import all_in_order
from splicescape.scoring.changes import Change
from splicescape.scoring.perturbed import SiteReader
from splicescape.scoring.scaffold import SHORT_INTRON
from splicescape.scoring.stretches import Stretch, cut_stretch, neighbourhoods, tracks_around
from splicescape.training.modulator_fit import FOLDS
from splicescape.training.terms_fit import Measured, UsageData

_MOTIFS = ("AG", "GT")
_LEAST_CANONICAL_SHARE = 0.5


class UsageConfig(LabelledConfig):
    """`usage` has [CONDITION,...=]FILE, and `track` has NAME[:CONDITION]=FILE."""

    labels: tuple[str, ...] = ()
    usage: tuple[str, ...] = ()
    track: tuple[str, ...] = ()
    samples: str | None = None


class Rows(NamedTuple):
    """One set's part of the data. `measured` has a column for each of its own conditions."""

    name: str
    conditions: Sequence[str]
    examples: Sequence[Example]
    ends: Ends
    measured: Measured


def read_rows(config: UsageConfig, model: Model, splits: Sequence[Split]) -> list[Rows]:
    samples = read_samples(storage.staged(config.samples)) if config.samples else None
    split_table = storage.staged(config.split_table) if config.split_table else None
    rows, placed, junctions = [], [], []
    for names, uri in map(split_name, config.usage):
        path = storage.staged(uri)
        found = read_usage(path, names.split(",") if names else (), samples, config.build, split_table)
        if isinstance(found, VariantUsage):
            rows.append(_variant_rows(config, model, uri, found, splits))
        elif isinstance(found, JunctionCounts):
            junctions.append(found)
        else:
            placed.append(found)
    if not (placed or junctions):
        if config.track:
            raise SplicescapeError(
                "a track is learned from exons or junctions, and --usage has only variants"
            )
        return rows
    if not (config.reference and config.annotation):
        raise SplicescapeError("the measured exons and junctions have only coordinates: give -R and -A")
    genome = open_genome(config.reference, config.annotation)
    if junctions:
        placed.append(site_usage("the junction counts", junctions, genome[1]))
    return rows + _placed_rows(config, model, genome, placed, splits)


def joined_rows(config: UsageConfig, sets: Sequence[Rows]) -> UsageData:
    """Conditions of one name are one condition, and a gene is in one fold whichever sets have it."""
    conditions = sorted({name for each in sets for name in each.conditions})
    tracks, settings = _settings(config, conditions)

    def widened(rows: Rows) -> Measured:
        psi, weight, change = torch.full((3, len(rows.examples), len(conditions)), torch.nan)
        columns = [conditions.index(name) for name in rows.conditions]
        psi[:, columns], weight[:, columns], change[:, columns] = rows.measured
        return Measured(psi, weight.nan_to_num(), change)

    examples = [example for each in sets for example in each.examples]
    return UsageData(
        tuple(conditions),
        tuple(tracks),
        settings,
        Ends(*map(torch.cat, zip(*(each.ends for each in sets), strict=True))),
        Measured(*map(torch.cat, zip(*map(widened, sets), strict=True))),
        [example.group for example in examples],
        torch.from_numpy(group_folds(examples, FOLDS)),
    )


def _settings(config: UsageConfig, conditions: list[str]) -> tuple[list[str], Settings]:
    named = [name.partition(":") for name in named_tracks(config.track)[0]]
    tracks = sorted({name_key(name) for name, _, _ in named})
    files, track_of_file = (
        torch.zeros(len(conditions), len(named)),
        torch.zeros(len(named), dtype=torch.int64),
    )
    for index, (name, _, condition) in enumerate(named):
        if not name_key(name) or (condition and name_key(condition) not in conditions):
            raise SplicescapeError(
                f"--track {config.track[index]}: expected NAME or NAME:CONDITION, "
                f"and the conditions are {', '.join(conditions)}"
            )
        track_of_file[index] = tracks.index(name_key(name))
        files[conditions.index(name_key(condition)) if condition else slice(None), index] = 1
        if files[:, track_of_file == track_of_file[index]].sum(1).max() > 1:
            raise SplicescapeError(f"--track {config.track[index]}: a condition has two files of this track")
    return tracks, Settings(torch.eye(len(conditions)), files, track_of_file)


def _variant_rows(
    config: UsageConfig, model: Model, uri: str, usage: VariantUsage, splits: Sequence[Split]
) -> Rows:
    chosen = np.flatnonzero([each.split in splits for each in usage.examples])
    if not len(chosen):
        raise SplicescapeError(f"{uri} has no variant in the {' or '.join(splits)} split")
    labelled = LabelledData(config.model_copy(update={"labels": (uri,)}))
    evidence, scored = labelled.evidence(
        model, [usage.examples[row] for row in chosen.tolist()], SHORT_INTRON
    )
    warn_of_left_out(uri, len(scored), len(chosen))
    kept = chosen[scored]
    examples = [usage.examples[row] for row in kept]
    # An exon's variants all repeat one measurement of its reference.
    _, group_of, sizes = np.unique([each.group for each in examples], return_inverse=True, return_counts=True)
    weight = np.isfinite(usage.psi[kept]) / sizes[group_of, None]
    ends = Ends.of_variants(evidence, torch.zeros(len(kept), 2, len(config.track), TRACK_BINS))
    return Rows(uri, usage.conditions, examples, ends, _measured(usage.psi[kept], weight, usage.change[kept]))


def _placed_rows(
    config: UsageConfig,
    model: Model,
    genome: tuple[Reference, Annotation],
    sets: Sequence[Usage],
    splits: Sequence[Split],
) -> list[Rows]:
    located = [_located(each, genome, splits) for each in sets]
    sites: dict[Transcript, set[int]] = defaultdict(set)
    for usage, found in zip(sets, located, strict=True):
        for row, transcript in found.items():
            sites[transcript].update(site for site in usage.places[row][2:] if site is not None)
    number_of, logit, latent, profile = _read_sites(config, model, genome[0], sites)
    result = []
    for usage, found in zip(sets, located, strict=True):
        rows = list(found)
        at = torch.tensor(
            [[number_of[found[row]].get(site, -1) for site in usage.places[row][2:]] for row in rows]
        )
        ends = Ends.unmoved(logit[at, [0, 1]], latent[at], (at >= 0).float(), profile[at])
        examples = [Example(str(row), None, found[row].gene, "train") for row in rows]
        weight = usage.weight[rows]
        measured = _measured(np.where(weight > 0, usage.psi[rows], np.nan), weight, weight * np.nan)
        result.append(Rows(usage.name, usage.conditions, examples, ends, measured))
    return result


def _located(
    usage: Usage, genome: tuple[Reference, Annotation], splits: Sequence[Split]
) -> dict[int, Transcript]:
    """The transcript of each row that can be trained on."""
    wanted = [
        row
        for row in np.flatnonzero(usage.weight.any(1)).tolist()
        if not usage.splits or usage.splits[row] in splits
    ]
    found, canonical = {}, 0
    for row in wanted:
        place = usage.places[row]
        if (transcript := place.transcript_in(genome[1])) and (motifs := _motifs(place, genome[0])):
            found[row] = transcript
            canonical += all(bases == _MOTIFS[kind] for kind, bases in motifs.items())
    if not found:
        raise SplicescapeError(f"{usage.name}: nothing to train on is measured within the annotation's genes")
    if canonical < len(found) * _LEAST_CANONICAL_SHARE:
        raise SplicescapeError(
            f"{usage.name}: only {canonical:,} of {len(found):,} places have their AG or GT in "
            f"{genome[0].path}: check the build, and that an exon's start counts from 0"
        )
    warn_of_left_out(usage.name, len(found), len(wanted))
    return found


def _motifs(place: Place, reference: Reference) -> dict[int, str]:
    """The two intron bases at each of its sites, by kind. Empty if the reference lacks any."""
    contig, motifs = reference.resolve(place.contig), {}
    for kind, site in enumerate((place.acceptor, place.donor)):
        if contig and site is not None:
            around = reference.fetch(contig, site - 2, site + 3)
            bases = decode(around if place.strand == "+" else reverse_complement(around))
            motifs[kind] = bases[3:] if kind else bases[:2]
    return {} if "N" in "".join(motifs.values()) else motifs


def _read_sites(
    config: UsageConfig, model: Model, reference: Reference, sites: dict[Transcript, set[int]]
) -> tuple[dict[Transcript, dict[int | None, int]], Tensor, Tensor, Tensor]:
    """Each site's row, and by row the logits, the states and the tracks' profiles."""
    tracks = [open_track(uri, reference) for uri in named_tracks(config.track)[1]]
    stretches: list[Stretch] = []
    number_of: dict[Transcript, dict[int | None, int]] = {}
    profiles, count = [], 0
    for transcript, positions in sites.items():
        contig = str(reference.resolve(transcript.contig))
        unchanged = [Change(at, at + 1, reference.fetch(contig, at, at + 1).tobytes()) for at in positions]
        for group in neighbourhoods(unchanged, model.radius, 0):
            stretches.append(stretch := cut_stretch(reference, transcript, group, model.radius, None))
            offsets = np.array([each.start for each in stretch.changes])
            profiles.append(tracks_around(stretch, contig, tracks, 0).profile(offsets))
        number_of[transcript] = {at: number for number, at in enumerate(sorted(positions), count)}
        count += len(positions)
    size = model.multiplications_per_base
    read = all_in_order(
        "Encoding measured sites", SiteReader(model), stretches, lambda each: each.cost * size, config.workers
    )
    logit, latent = zip(*read, strict=True)
    logits, states, profile = (torch.from_numpy(np.concatenate(each)) for each in (logit, latent, profiles))
    for spec, is_seen in zip(config.track, profile.any(2).any(0), strict=True):
        if not is_seen:
            raise SplicescapeError(f"--track {spec}: it has no signal near any measured site")
    return number_of, logits, states, profile


def _measured(*values: np.ndarray) -> Measured:
    return Measured(*(torch.from_numpy(each).float() for each in values))
