"""Encodes many edits of one sequence, recomputing only what each edit can change. It is exact.

The reference and all edits go through the network together, a block at a time, so only one block's
activations are alive. An edit carries a patch: the positions that it can have changed by then and that
its output window still needs. All else is read from the reference, shifted beyond an indel.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from splicescape.genome.sequence import Codes, padded_slice
from splicescape.models.blocks import Block, ResidualBlock
from splicescape.models.convolution import Convolution, convolve, crop
from splicescape.models.network import Network
from splicescape.scoring.stream import ROWS_PER_CALL, Stream, padded, rounded_length

_EDITS_PER_BATCH = {"cpu": 16, "cuda": 256}


class Edit(NamedTuple):
    """`bases` take the place of the reference's `start:end`."""

    start: int
    end: int
    bases: Codes

    @property
    def width(self) -> int:
        """Its bases and padding, since oneDNN compiles a kernel for each shape that it meets."""
        length = len(self.bases)
        return next((step for step in (8, 64) if length <= step), length + -length % 256)

    @property
    def padded_end(self) -> int:
        """It takes in the reference bases that follow it, until it has its width."""
        return self.end + self.width - len(self.bases)

    @property
    def is_indel(self) -> bool:
        return len(self.bases) != self.end - self.start


class Encoded(NamedTuple):
    """[rows, latent_width] and [rows, 3].

    Each edit has its rows in the reference and as altered: its bases, with `distance` more on each side.
    """

    latent: Tensor
    logits: Tensor
    ref_windows: list[slice]
    alt_windows: list[slice]


@dataclass
class _Batch:
    """Edits of one width. `patch` covers that and `margin` more on each side."""

    starts: np.ndarray
    ends: np.ndarray
    width: int
    has_indels: bool
    patch: Tensor
    latent: Tensor
    margin: int = 0


@torch.inference_mode()
def encode_edits(network: Network, reference: Codes, edits: Sequence[Edit], distance: int) -> Encoded:
    """Every edit must lie at least `network.radius + distance` from the ends of `reference`."""
    device, radius = network.one_hot.device, network.radius
    slack = max(edit.padded_end - edit.end for edit in edits)
    reference = padded_slice(reference, 0, rounded_length(len(reference) + slack - 2 * radius) + 2 * radius)
    gaps = _gaps(edits, len(reference))
    stream = Stream(network.embed(torch.from_numpy(reference).to(device)), np.arange(len(reference)))
    shown = np.flatnonzero(gaps <= distance)
    shown = padded(shown, rounded_length(len(shown)))
    total = rounded_length(len(shown) + sum(edit.width + 2 * distance for edit in edits))
    latent = stream.rows.new_zeros(total, network.config.latent_width)

    batches, first_rows, row = [], dict[int, int](), len(shown)
    for indexes in _batched(edits, distance, _EDITS_PER_BATCH[device.type]):
        length = edits[indexes[0]].width + 2 * distance
        its_latent = latent[row:][: len(indexes) * length].unflatten(0, (len(indexes), -1))
        batches.append(_batch(network, reference, [edits[index] for index in indexes], its_latent))
        first_rows |= {index: row + number * length for number, index in enumerate(indexes)}
        row += len(indexes) * length

    step, consumed = ROWS_PER_CALL[device.type], 0
    for block, to_latent in network.stages():
        stream = stream.narrowed(gaps <= distance + radius - consumed, radius - consumed)
        consumed += block.radius
        stream = _advanced(block, stream, batches, min(consumed, distance + radius - consumed))
        if to_latent is not None:
            for batch in batches:
                batch.latent += to_latent(_read(batch, stream, distance))
            for start in range(0, len(shown), step):
                part = to_latent(stream.at(shown[start : start + step])[None])[0]
                latent[start : start + len(part)] += part

    rows = shown.searchsorted([edit.start - distance for edit in edits]).tolist()
    return Encoded(
        latent,
        torch.cat([network.decode(part[None])[0] for part in latent.split(step)]),
        [slice(at, at + end - start + 2 * distance) for at, (start, end, _) in zip(rows, edits, strict=True)],
        [slice(at, at + len(edits[index].bases) + 2 * distance) for index, at in sorted(first_rows.items())],
    )


def _gaps(edits: Sequence[Edit], length: int) -> np.ndarray:
    """How far each position lies from the nearest edit."""
    positions, is_edited = np.arange(length, dtype=np.int32), np.zeros(length, dtype=bool)
    for edit in edits:
        is_edited[edit.start : max(edit.padded_end, edit.start + 1)] = True
    before = np.maximum.accumulate(np.where(is_edited, positions, -length))
    after = np.minimum.accumulate(np.where(is_edited, positions, 2 * length)[::-1])[::-1]
    return np.minimum(positions - before, after - positions)


def _batched(edits: Sequence[Edit], distance: int, most: int) -> Iterator[list[int]]:
    """The edits' indexes, in batches of one width whose sizes are powers of two. Indels come last."""
    order = sorted(range(len(edits)), key=lambda index: edits[index].is_indel)
    for width in sorted({edit.width for edit in edits}):
        left = [index for index in order if edits[index].width == width]
        limit = max(most // (1 + (width + 2 * distance) // 2000), 1)
        while left:
            size = 1 << (min(limit, len(left)).bit_length() - 1)
            yield left[:size]
            left = left[size:]


def _batch(network: Network, reference: Codes, edits: list[Edit], latent: Tensor) -> _Batch:
    bases = [np.append(edit.bases, reference[edit.end : edit.padded_end]) for edit in edits]
    patch = network.embed(torch.from_numpy(np.stack(bases)).to(latent.device))
    starts, ends = np.array([(edit.start, edit.padded_end) for edit in edits]).T
    return _Batch(starts, ends, edits[0].width, any(edit.is_indel for edit in edits), patch, latent)


def _advanced(block: Block, stream: Stream, batches: list[_Batch], margin: int) -> Stream:
    """Takes the reference and the patches through a block, after which the patches have this margin."""
    if not (isinstance(block, ResidualBlock) and block.radius > batches[0].margin + margin):
        for batch in batches:
            batch.patch, batch.margin = block(_read(batch, stream, margin + block.radius)), margin
        return stream.mapped(block, block.radius)
    # Most of so long a kernel's taps miss a substitution's patch, and give what they give the reference.
    hidden = stream.mapped(block.first, block.radius, keep_input=True)
    for batch in batches:
        if batch.has_indels:
            patch = block(_read(batch, stream, margin + block.radius))
        else:
            change = batch.patch - stream.runs(batch.starts - batch.margin, batch.patch.shape[1])
            sums = hidden.runs(batch.starts - margin, batch.width + 2 * margin)
            _add_convolved(sums, change, block.first)
            patch = block.residual(sums).add_(_read(batch, stream, margin))
        batch.patch, batch.margin = patch, margin
    result = hidden.mapped(block.residual, 0)
    result.rows.add_(crop(stream.rows[None], block.radius)[0])
    return result


def _add_convolved(sums: Tensor, change: Tensor, convolution: Convolution) -> None:
    """`change` has the same centre as `sums`, and is zero beyond its ends."""
    for tap in range(convolution.taps):
        shift = (sums.shape[1] - change.shape[1]) // 2 + convolution.radius - tap * convolution.dilation
        low, high = max(-shift, 0), min(change.shape[1], sums.shape[1] - shift)
        if low < high:
            sums[:, low + shift : high + shift] += convolve(
                change[:, low:high], convolution.kernel[:, tap, None], None, 1
            )


def _read(batch: _Batch, stream: Stream, reach: int) -> Tensor:
    """Each edit's width and `reach` positions on each side."""
    patch, missing = batch.patch, reach - batch.margin
    if missing <= 0:
        return crop(patch, -missing)
    result = patch.new_empty(len(patch), batch.width + 2 * reach, patch.shape[2])
    stream.runs(batch.starts - reach, missing, out=result[:, :missing])
    result[:, missing:-missing] = patch
    stream.runs(batch.ends + batch.margin, missing, out=result[:, -missing:])
    return result
