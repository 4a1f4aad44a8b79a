"""What the modulator reads of each change's landscapes."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from splicescape.models.modulator import KIND_OF_SITE, Evidence, Modulator
from splicescape.scoring.deltas import Peaks, deltas_of, find_peaks
from splicescape.scoring.landscapes import Landscapes
from splicescape.scoring.stretches import Stretch

_KINDS = np.array(KIND_OF_SITE)
_SURROUNDINGS = 5
LEAST_PROBABILITY = 1e-5
_MOTIFS = np.array([[1, 3], [3, 4]])[_KINDS]  # AG before an acceptor, GT after a donor
_MOTIF_OFFSETS = np.array([[-2, -1], [1, 2]])[_KINDS]


def gather_evidence(
    landscapes: Sequence[Landscapes], stretch: Stretch, peaks: Sequence[Peaks] | None = None
) -> Evidence:
    """`peaks`, if the caller has them already, are the unmasked ones."""
    peaks = peaks or [find_peaks(each, stretch, mask=False) for each in landscapes]
    exon_ends = _nearest_exons(landscapes, stretch)
    offsets = np.concatenate([exon_ends, np.stack([each.offsets for each in peaks])], axis=1)
    starts = np.array([each.start for each in landscapes])[:, None]
    present = (offsets >= starts) & (
        offsets < starts + np.array([len(each.ref) for each in landscapes])[:, None]
    )
    present[:, 2:] = np.stack([each.scores for each in peaks]) > 0
    places = np.where(present, offsets - starts, 0)
    read = (np.stack(each) for each in zip(*map(_read_sites, landscapes, places), strict=True))
    ref, alt, latent, shift, sources = read
    centres = np.array([(each.change.start + each.change.end - 1) / 2 for each in landscapes])[:, None]
    sites = stretch.sites if stretch.is_annotated else exon_ends.T
    annotated = np.where(_KINDS == 0, np.isin(offsets, sites[0]), np.isin(offsets, sites[1]))
    has_motif = _have_motifs(landscapes, stretch, sources)
    arrays = _logit(ref), _logit(alt), offsets - centres, present, annotated, has_motif, latent, shift
    return Evidence(*(torch.from_numpy(each.astype(np.float32)) for each in arrays))


@torch.inference_mode()
def modulated_deltas(modulator: Modulator | None, landscapes: Landscapes, stretch: Stretch) -> np.ndarray:
    """[window, 2]: the encoder's deltas, but the modulator's at the sites where it acts."""
    deltas = deltas_of(landscapes)
    if modulator is not None and deltas.any():
        evidence, change = gather_evidence([landscapes], stretch), landscapes.change
        modulated = modulator(evidence.to(modulator.calibration.device)).delta.mean(0)[0].cpu().numpy()
        places = evidence.offset[0].numpy() + ((change.start + change.end - 1) / 2 - landscapes.start)
        present = evidence.present[0].bool().numpy()
        deltas[places[present].round().astype(int), _KINDS[present]] = modulated[present]
    return deltas


def joined(parts: Iterable[Evidence]) -> Evidence:
    return Evidence(*map(torch.cat, zip(*parts, strict=True)))


def _nearest_exons(landscapes: Sequence[Landscapes], stretch: Stretch) -> np.ndarray:
    """[n, 2]: an acceptor and a donor, which lie far off if there is none."""
    if not stretch.is_annotated:
        return np.stack([each.ref.argmax(0) + each.start for each in landscapes])
    far = 1 << 40
    starts = np.concatenate([[-far], stretch.sites[0], [far]])
    ends = np.append(stretch.sites[1], far)
    ends = ends[ends.searchsorted(starts)]
    if len(starts) > 2 and ends[0] >= starts[1]:  # A lone exon has no first exon's donor before it.
        ends[0] = -far
    first, last = np.array([(each.change.start, each.change.end - 1) for each in landscapes]).T[..., None]
    nearest = np.maximum(starts - last, first - ends).argmin(1)
    return np.stack([starts[nearest], ends[nearest]], axis=1)


def _read_sites(landscapes: Landscapes, places: np.ndarray) -> tuple[np.ndarray, ...]:
    sources, latent = landscapes.sources[places, _KINDS], landscapes.ref_latent[places]
    change, shift = landscapes.change, np.empty((len(places) + 1, latent.shape[1]), dtype=np.float32)
    shift[:-1] = (landscapes.alt_latent[sources] - latent) * (sources >= 0)[:, None]
    margin = max(change.start - landscapes.start - _SURROUNDINGS, 0)
    before, after = (
        each[margin : len(each) - margin] for each in (landscapes.ref_latent, landscapes.alt_latent)
    )
    shift[-1] = after.sum(0) / len(after) - before.sum(0) / len(before)
    return landscapes.ref[places, _KINDS], landscapes.alt[places, _KINDS], latent, shift, sources


def _have_motifs(landscapes: Sequence[Landscapes], stretch: Stretch, sources: np.ndarray) -> np.ndarray:
    """In the altered sequence."""
    codes, result = stretch.codes, []
    for each, rows in zip(landscapes, sources, strict=True):
        change, margin = each.change, each.change.start - each.start + 2
        altered = codes[change.start - margin : change.start].tobytes() + change.bases
        altered += codes[change.end : change.end + margin].tobytes()
        result.append(
            np.frombuffer(altered, dtype=np.uint8).take(rows[:, None] + 2 + _MOTIF_OFFSETS, mode="clip")
        )
    return (np.stack(result) == _MOTIFS).all(-1) & (sources >= 0)


def _logit(probability: np.ndarray) -> np.ndarray:
    clipped = probability.astype(np.float64).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(clipped / (1 - clipped))
