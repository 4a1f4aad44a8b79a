"""The encoder's blocks. Each maps [batch, length, in] to [batch, length - 2 * radius, out]."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from splicescape.models.config import BlockConfig
from splicescape.models.convolution import Convolution, crop
from splicescape.models.winograd import convolve_quickly


class ResidualBlock(nn.Module):
    """Starts as the identity, which lets a deep stack train with no normalisation."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        self.first = Convolution(config.width, config.width, config.taps, config.dilation)
        self.second = Convolution(config.width, config.width, gain=0.0)
        self.radius = self.first.radius

    def forward(self, x: Tensor) -> Tensor:
        return self.residual(self.first(x)).add_(crop(x, self.radius))

    def residual(self, hidden: Tensor) -> Tensor:
        """What is added to the input, from the first convolution's result, which it writes over."""
        return self.second(hidden.relu_())


class NormalizedBlock(nn.Module):
    """SpliceAI's block. Its first batch norm is `scale` and `shift`; its second is folded into `first`."""

    def __init__(self, config: BlockConfig, negative_slope: float) -> None:
        super().__init__()
        self.negative_slope = negative_slope
        self.scale = nn.Parameter(torch.ones(config.width))
        self.shift = nn.Parameter(torch.zeros(config.width))
        self.first = Convolution(config.width, config.width, config.taps, config.dilation)
        self.second = Convolution(config.width, config.width, config.taps, config.dilation, gain=0.0)
        self.radius = self.first.radius + self.second.radius

    def forward(self, x: Tensor) -> Tensor:
        hidden = functional.leaky_relu_(torch.addcmul(self.shift, x, self.scale), self.negative_slope)
        hidden = functional.leaky_relu_(convolve_quickly(self.first, hidden), self.negative_slope)
        return convolve_quickly(self.second, hidden).add_(crop(x, self.radius))


Block = Convolution | ResidualBlock | NormalizedBlock


def build_block(config: BlockConfig, inputs: int, negative_slope: float) -> Block:
    if config.kind == "plain":
        return Convolution(inputs, config.width, config.taps, config.dilation)
    return ResidualBlock(config) if config.kind == "residual" else NormalizedBlock(config, negative_slope)
