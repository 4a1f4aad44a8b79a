"""The reference and altered landscapes around each change of a stretch, aligned base by base."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from splicescape.models.model import Model, mean_probabilities
from splicescape.scoring.changes import Change, aligned_sources, as_codes
from splicescape.scoring.engine import Edit, encode_edits
from splicescape.scoring.stretches import Stretch


@dataclass(frozen=True, slots=True)
class Landscapes:
    """One change's window, which starts at offset `start` of its stretch.

    `ref`, `alt` and `sources` are [window, 2], for acceptors and donors. `sources` says which row of
    `alt_latent` each base corresponds to. Latent states are those of an ensemble's first member.
    """

    change: Change
    start: int
    ref: np.ndarray
    alt: np.ndarray
    sources: np.ndarray
    ref_latent: np.ndarray
    alt_latent: np.ndarray

    def within(self, sites: np.ndarray) -> np.ndarray:
        """Those of a stretch's sorted offsets that lie in the window, as places in it."""
        low, high = sites.searchsorted((self.start, self.start + len(self.ref)))
        return sites[low:high] - self.start


@torch.inference_mode()
def aligned_landscapes(model: Model, stretch: Stretch, distance: int) -> Iterator[Landscapes]:
    """In the order of `stretch.changes`."""
    edits = [Edit(change.start, change.end, as_codes(change.bases)) for change in stretch.changes]
    logits, latent = [], None
    for network in model.networks:
        encoded = encode_edits(network, stretch.codes, edits, distance)
        logits.append(encoded.logits)
        latent = encoded.latent.cpu().numpy() if latent is None else latent
    assert latent is not None
    probabilities = np.ascontiguousarray(mean_probabilities(logits)[:, 1:].cpu().numpy())
    for change, window, rows in zip(stretch.changes, encoded.ref_windows, encoded.alt_windows, strict=True):
        start = change.start - distance
        if change.bases == stretch.codes[change.start : change.end].tobytes():
            rows = window  # Recomputed, it would differ by rounding, and seem perturbed to a modulator.
        ref, alt = probabilities[window], probabilities[rows]
        sources = aligned_sources(change, distance, alt, anchor_is_upstream=stretch.step == 1)
        if change.growth:
            alt = np.where(sources < 0, 0, np.take_along_axis(alt, sources, 0))
        if start < stretch.bounds[0] or start + len(ref) > stretch.bounds[1]:
            offsets = np.arange(start, start + len(ref))[:, None]
            exists = (stretch.bounds[0] <= offsets) & (offsets < stretch.bounds[1])
            ref, alt = ref * exists, alt * exists
        yield Landscapes(change, start, ref, alt, sources, latent[window], latent[rows])
