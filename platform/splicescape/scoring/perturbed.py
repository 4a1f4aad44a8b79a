"""Landscapes and usage under conditions and tracks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from splicescape.genome.sequence import Codes
from splicescape.models.model import Model, mean_probabilities
from splicescape.models.modulator import Evidence
from splicescape.models.terms import TRACK_BINS, UNPERTURBED, Ends, Perturbation, Terms, variant_change
from splicescape.scoring.evidence import LEAST_PROBABILITY
from splicescape.scoring.landscapes import Landscapes, aligned_landscapes
from splicescape.scoring.stretches import Stretch
from splicescape.scoring.track_values import NO_TRACKS, TrackValues

_LEAST_SITE_PROBABILITY = 0.01
_LARGEST_TERM = 30


def perturbed_landscape(
    model: Model, codes: Codes, perturbation: Perturbation, tracks: TrackValues = NO_TRACKS
) -> np.ndarray:
    """As `Model.landscape`, which is what it gives with no perturbation."""
    if model.terms is None or not perturbation:
        return model.landscape(codes)
    result = np.empty((len(codes), 3), dtype=np.float32)
    for part, logits, latent in model.states_along(codes):
        base, profile = mean_probabilities(logits).cpu().numpy(), tracks.profile(np.r_[part])
        sites = _moved(model.terms, perturbation, base[:, 1:], latent.cpu().numpy()[:, None], profile)
        result[part, 0] = (base[:, 0] + (base[:, 1:] - sites).sum(1)).clip(0, 1)
        result[part, 1:] = sites
    return result


@torch.inference_mode()
def perturbed_sites(
    model: Model, codes: Codes, perturbation: Perturbation, tracks: TrackValues
) -> np.ndarray:
    """For all but the model's radius at each end: [length, 2] probabilities, beside PSI and beside ΔPSI.

    Usage was learned from real sites, so it is NaN where a base is unlikely to be one.
    """
    terms, (logits, latent) = model.terms, model.states(torch.from_numpy(codes))
    assert terms is not None
    base, profile = mean_probabilities(logits)[:, 1:], tracks.profile(np.arange(len(latent)))
    moved = _moved(terms, perturbation, base.cpu().numpy(), latent.cpu().numpy()[:, None], profile)
    psi, change = np.full((2, *moved.shape), np.nan, dtype=np.float32)
    at, kind = np.nonzero(np.maximum(base.cpu().numpy(), moved) >= _LEAST_SITE_PROBABILITY)
    around = torch.from_numpy(profile[at, None]).to(model.device)
    present = torch.eye(2, device=model.device)[kind]
    ends = Ends.unmoved(base[at].logit(LEAST_PROBABILITY), latent[at, None], present, around)
    psi[at, kind], _, change[at, kind] = _usage(terms, perturbation, ends)
    return np.concatenate([moved, psi, change], 1)


def perturbed_window(
    terms: Terms, perturbation: Perturbation, window: Landscapes, stretch: Stretch
) -> Landscapes:
    """Both alleles under the perturbation. A base keeps the track values of its place in the reference."""
    profile = (stretch.tracks or NO_TRACKS).profile(window.start + np.arange(len(window.ref)))
    ref = _moved(terms, perturbation, window.ref, window.ref_latent[:, None], profile)
    alt = _moved(terms, perturbation, window.alt, window.alt_latent[window.sources], profile)
    return replace(window, ref=ref, alt=alt)


@torch.inference_mode()
def exon_usage(
    terms: Terms, perturbation: Perturbation, evidence: Evidence, stretch: Stretch
) -> list[np.ma.MaskedArray]:
    """For the exon nearest each change: its PSI, and the ΔPSI of the variant and of the perturbation.

    They are masked where neither of the exon's ends is in the window.
    """
    centres = np.array([(each.start + each.end - 1) / 2 for each in stretch.changes])
    offsets = (evidence.offset[:, :2].cpu().numpy() + centres[:, None]).round().astype(np.int64)
    profile = torch.from_numpy((stretch.tracks or NO_TRACKS).profile(offsets)).to(evidence.offset.device)
    ends = Ends.of_variants(evidence, profile)
    unseen = (ends.present.sum(1) == 0).cpu().numpy()
    return [np.ma.masked_array(each, unseen) for each in _usage(terms, perturbation, ends)]


@torch.inference_mode()
def variant_changes(
    terms: Terms, perturbation: Perturbation, evidence: Evidence, ref_psi: np.ndarray
) -> np.ndarray:
    """Each variant's ΔPSI, with no tracks. NaN where neither of the exon's ends is in the window."""
    ends = Ends.of_variants(evidence, evidence.offset.new_zeros(len(ref_psi), 2, 0, TRACK_BINS))
    usage, variant = (each.mean(0)[:, 0].cpu() for each in terms(ends, terms.settings(perturbation)))
    change = variant_change(usage, variant, torch.from_numpy(ref_psi).float())
    return change.where(ends.present.any(1).cpu(), torch.nan).numpy()


def _usage(terms: Terms, perturbation: Perturbation, ends: Ends) -> np.ndarray:
    """[3, n]: PSI, and the ΔPSI of the variant and of the perturbation."""
    usage, variant = (each.mean(0) for each in terms(ends, terms.settings(perturbation, UNPERTURBED)))
    psi, blind = usage.sigmoid().T
    return torch.stack([psi, variant_change(usage[:, 0], variant[:, 0]), psi - blind]).cpu().numpy()


class SiteReader:
    """Reads the reference at the sites that a stretch's changes, which change nothing, point to."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def to(self, device: str) -> None:
        self._model.to(device)

    def __call__(self, stretches: Sequence[Stretch]) -> tuple[np.ndarray, np.ndarray]:
        """The acceptor and donor logits, [sites, 2], and the states, [sites, width]."""
        read = [
            (each.ref[0].copy(), each.ref_latent[0].copy())  # A view would keep the whole stretch alive.
            for stretch in stretches
            for each in aligned_landscapes(self._model, stretch, 0)
        ]
        probabilities, latent = map(np.stack, zip(*read, strict=True))
        return torch.from_numpy(probabilities).logit(LEAST_PROBABILITY).numpy(), latent


@torch.inference_mode()
def _moved(
    terms: Terms, perturbation: Perturbation, sites: np.ndarray, latent: np.ndarray, profile: np.ndarray
) -> np.ndarray:
    """Adds the terms to the logits of [n, 2] probabilities; for an ensemble, to those of its mean."""
    base, state, around = (torch.from_numpy(each).to(terms.blind.device) for each in (sites, latent, profile))
    inputs = base.logit(LEAST_PROBABILITY), state, around[:, None]
    term = terms.summed(*inputs, terms.settings(perturbation)).mean(0)[..., 0]
    weighted = base.double() * term.clamp(-_LARGEST_TERM, _LARGEST_TERM).exp()
    total = (1 - base.double().sum(1, keepdim=True)).clamp_min(0) + weighted.sum(1, keepdim=True)
    return torch.where(term.any(1, keepdim=True), (weighted / total).float(), base).cpu().numpy()
