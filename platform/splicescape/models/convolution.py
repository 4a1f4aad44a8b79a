"""Unpadded dilated convolutions over channels-last sequences, [batch, length, channels]."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

# By default cuDNN rounds float32 inputs to 10 bits, and unchanged sites would show deltas.
torch.backends.cudnn.allow_tf32 = False
_CACHED_ROWS = 2048
_TOO_SMALL_FOR_ONEDNN = 20_480  # Up to here, PyTorch falls back on a very slow kernel.


def has_quick_bfloat16(device: torch.device) -> bool:
    """A CPU without these instructions emulates it, far slower than float32."""
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, dilation: int, groups: int = 1) -> Tensor:
    """`weight` is [out, taps, in]. As an image of height one, this runs twice as fast as `conv1d`."""
    taps = weight.shape[1]
    if taps == 1 and x.is_cuda:
        return functional.linear(x, weight[:, 0], bias)
    if groups == 1 and len(x) == 1 and x.numel() <= _TOO_SMALL_FOR_ONEDNN:
        windows = x.unfold(1, (taps - 1) * dilation + 1, 1)[..., ::dilation]
        return functional.linear(windows.mT.flatten(2), weight.flatten(1), bias)
    spacing = _spacing(taps, dilation)
    result = functional.conv2d(_as_image(x), _as_image(weight), bias, dilation=spacing, groups=groups)
    return result.permute(0, 2, 3, 1).squeeze(1)


def _spacing(taps: int, dilation: int) -> tuple[int, int]:
    """Dilation means nothing to one tap, but steers PyTorch to oneDNN, which is 3x faster than BLAS."""
    return 1, dilation if taps > 1 else 2


def _as_image(x: Tensor) -> Tensor:
    return x.unsqueeze(1).permute(0, 3, 1, 2)


class _ConvolveOnCpu(torch.autograd.Function):
    """PyTorch's own backward pass takes up to three times as long."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor, dilation: int) -> Tensor:
        result = convolve(x, weight, bias, dilation).detach()
        context.save_for_backward(x.to(result.dtype), weight.to(result.dtype))
        context.dilation = dilation
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (x, weight), dilation, gradient = context.saved_tensors, context.dilation, gradient.contiguous()
        lost = x.shape[1] - gradient.shape[1]
        padded = functional.pad(gradient, (0, 0, lost, lost)) if lost else gradient
        of_x = convolve(padded, weight.flip(1).transpose(0, 2).contiguous(), None, dilation)
        return of_x, _weight_gradient(x, weight, gradient, dilation), gradient.sum((0, 1)), None


def _weight_gradient(x: Tensor, weight: Tensor, gradient: Tensor, dilation: int) -> Tensor:
    """oneDNN is the faster in bfloat16, and a matrix product for each tap in float32."""
    if x.dtype == torch.bfloat16:
        shape, spacing = list(_as_image(weight).shape), _spacing(weight.shape[1], dilation)
        of_kernel = conv2d_weight(_as_image(x), shape, _as_image(gradient), dilation=spacing)
        return of_kernel[:, :, 0].mT
    of_taps = x.new_zeros(weight.transpose(0, 1).shape)
    for row, incoming in zip(x.contiguous(), gradient, strict=True):
        for start in range(0, len(incoming), _CACHED_ROWS):
            part = incoming[start : start + _CACHED_ROWS]
            for tap, of_tap in enumerate(of_taps):
                of_tap.addmm_(part.T, row[start + tap * dilation :][: len(part)])
    return of_taps.transpose(0, 1)


class Convolution(nn.Module):
    """Its output is `2 * radius` shorter than its input."""

    def __init__(
        self, inputs: int, outputs: int, taps: int = 1, dilation: int = 1, gain: float = 1.0
    ) -> None:
        super().__init__()
        self.taps, self.dilation = taps, dilation
        self.radius = (taps - 1) * dilation // 2
        # A matrix, since that is what the Muon optimiser works on.
        self.weight = nn.Parameter(torch.randn(outputs, taps * inputs) * gain / math.sqrt(taps * inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    @property
    def kernel(self) -> Tensor:
        return self.weight.unflatten(1, (self.taps, -1))

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cpu and torch.is_grad_enabled():
            return _ConvolveOnCpu.apply(x, self.kernel, self.bias, self.dilation)
        return convolve(x, self.kernel, self.bias, self.dilation)


def crop(x: Tensor, margin: int) -> Tensor:
    return x[:, margin : x.shape[1] - margin]
