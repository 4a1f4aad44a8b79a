"""The reference's activations on their way through the network, at the positions that are still needed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

ROWS_PER_CALL = {"cpu": 8192, "cuda": 1 << 22}
_LENGTH_STEP = 1024
_SHARE_WORTH_A_COPY = 0.85


def rounded_length(length: int) -> int:
    """oneDNN compiles a kernel for each shape that it meets, so lengths come from a short list."""
    return length + -length % (_LENGTH_STEP if length > 256 else 128)


def padded(positions: np.ndarray, length: int) -> np.ndarray:
    return np.pad(positions, (0, length - len(positions)), "edge")


@dataclass(frozen=True)
class Stream:
    """`rows` is [length, channels], and `positions` rises.

    Where positions have been left out, a block reads across the seam. No needed row lies that near one.
    """

    rows: Tensor
    positions: np.ndarray

    def narrowed(self, is_needed: np.ndarray, radius: int) -> "Stream":
        """`is_needed` is by position, and `radius` is that of the blocks still to come."""
        length = rounded_length(int(np.count_nonzero(is_needed)) - 2 * radius) + 2 * radius
        if length > _SHARE_WORTH_A_COPY * len(self.rows):
            return self
        rows = padded(np.flatnonzero(is_needed[self.positions]), length)
        return Stream(self.rows.index_select(0, self._on_device(rows)), self.positions[rows])

    def at(self, positions: np.ndarray) -> Tensor:
        return self.rows.index_select(0, self._on_device(self.positions.searchsorted(positions)))

    def runs(self, starts: np.ndarray, length: int, out: Tensor | None = None) -> Tensor:
        """[len(starts), length, channels]"""
        every_run = self.rows.unfold(0, length, 1).transpose(1, 2)
        return torch.index_select(every_run, 0, self._on_device(self.positions.searchsorted(starts)), out=out)

    def mapped(self, block: Callable[[Tensor], Tensor], radius: int, keep_input: bool = False) -> "Stream":
        """Writes over its input where the width allows: fresh memory costs page faults."""
        length, result = len(self.rows) - 2 * radius, None
        step = ROWS_PER_CALL[self.rows.device.type] * (4 if radius >= 200 else 1)  # Parts overlap by that.
        for start in range(0, length, step):
            part = block(self.rows[None, start : start + step + 2 * radius])[0]
            if result is None:
                fits = part.shape[1] == self.rows.shape[1] and not keep_input
                result = self.rows[:length] if fits else part.new_empty(length, part.shape[1])
            result[start : start + step] = part
        assert result is not None
        return Stream(result, self.positions[radius:][:length])

    def _on_device(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(rows).to(self.rows.device)
