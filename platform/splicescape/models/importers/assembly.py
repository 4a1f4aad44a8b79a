"""Finds another tool's weight files, and fills a model from the layers in them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch
from torch import nn

from splicescape.errors import SplicescapeError
from splicescape.models.blocks import NormalizedBlock
from splicescape.models.config import ModelConfig
from splicescape.models.convolution import Convolution
from splicescape.models.layouts import spliceai_layout
from splicescape.models.model import Model
from splicescape.models.network import Network
from splicescape.text.lines import reading

KERAS_CONVOLUTIONS, KERAS_NORMS, KERAS_EPSILON = range(1, 40), range(1, 33), 1e-3


class Kernel(NamedTuple):
    weight: np.ndarray  # [out, taps, in]
    bias: np.ndarray


class Norm(NamedTuple):
    gamma: np.ndarray
    beta: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


class Layers(NamedTuple):
    """One network's layers in the order that they run; a skip connection follows its group of blocks."""

    kernels: list[Kernel]
    norms: list[Norm]


@dataclass(frozen=True)
class Tool:
    name: str
    licence: str
    file_pattern: str
    read: Callable[[bytes], list[Layers]]
    epsilon: float = KERAS_EPSILON
    negative_slope: float = 0.0


def assemble(tool: Tool, path: Path) -> Model:
    """`path` is one file, a folder that holds them at any depth, or a wheel."""
    members, digests = [], {}
    for name, content in _weight_files(tool, path):
        try:
            members += tool.read(content)
        except Exception as error:  # each format's library has errors of its own
            raise SplicescapeError(f"{name} is damaged, or not a file of {tool.name}'s weights") from error
        digests[name.name] = hashlib.sha256(content).hexdigest()
    if not members:
        raise SplicescapeError(f"{path} holds none of {tool.name}'s weights ({tool.file_pattern})")
    layout = spliceai_layout(len(members[0].norms) // 8, tool.negative_slope)
    model = Model(ModelConfig(source=tool.name, licence=tool.licence, network=layout, members=len(members)))
    model.record("import-model", {"sha256": digests})
    try:
        for network, layers in zip(model.networks, members, strict=True):
            _fill(network, layers, tool.epsilon)
    except (StopIteration, ValueError) as error:
        raise SplicescapeError(
            f"the networks in {path} do not all have one of {tool.name}'s layouts"
        ) from error
    model.check_finite(path)
    return model.eval().requires_grad_(False)


def _weight_files(tool: Tool, path: Path) -> Iterator[tuple[Path, bytes]]:
    with reading(path):
        if path.suffix == ".whl":
            try:
                with ZipFile(path) as wheel:
                    for file in _one_model(tool, path, (path / name for name in wheel.namelist())):
                        yield file, wheel.read(file.relative_to(path).as_posix())
            except BadZipFile as error:
                raise SplicescapeError(f"{path} is damaged, or not a wheel: {error}") from error
        else:
            files = _one_model(tool, path, path.rglob(tool.file_pattern)) if path.is_dir() else [path]
            yield from ((file, file.read_bytes()) for file in files)


def _one_model(tool: Tool, path: Path, files: Iterable[Path]) -> list[Path]:
    """Hidden files don't count: macOS leaves a `._name` beside each file that it copies."""
    chosen = sorted(file for file in files if fnmatch(file.name, tool.file_pattern) and file.name[0] != ".")
    if len(folders := sorted({str(file.parent) for file in chosen})) > 1:
        raise SplicescapeError(f"{path} holds several models: name one of {', '.join(folders)}")
    return chosen


def _fill(network: Network, layers: Layers, epsilon: float) -> None:
    kernels, norms = iter(layers.kernels), iter(layers.norms)

    def next_affine() -> tuple[np.ndarray, np.ndarray]:
        norm = next(norms)
        scale = norm.gamma / np.sqrt(norm.variance.astype(np.float64) + epsilon)
        return scale, norm.beta - norm.mean * scale

    for block, to_latent in network.stages():
        if isinstance(block, NormalizedBlock):
            scale, shift = next_affine()
            _assign(block.scale, scale)
            _assign(block.shift, shift)
            (weight, bias), (scale, shift) = next(kernels), next_affine()
            _assign_kernel(block.first, Kernel(weight * scale[:, None, None], bias * scale + shift))
            _assign_kernel(block.second, next(kernels))
        else:
            _assign_kernel(block, next(kernels))
        if to_latent is not None:
            _assign_kernel(to_latent, next(kernels))
    (last,) = kernels
    _assign_kernel(network.decoder, last)


def _assign_kernel(convolution: nn.Module, kernel: Kernel) -> None:
    assert isinstance(convolution, Convolution)
    _assign(convolution.weight, kernel.weight)
    _assign(convolution.bias, kernel.bias)


def _assign(parameter: nn.Parameter, values: np.ndarray) -> None:
    parameter.data = torch.tensor(values.reshape(parameter.shape), dtype=torch.float32).contiguous()
