"""A model on disk: `config.json` and `weights.safetensors`."""

import hashlib
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from splicescape.errors import SplicescapeError
from splicescape.formats import parse_versioned
from splicescape.models.config import FORMAT_VERSION, ModelConfig
from splicescape.models.model import Model
from splicescape.text.lines import reading

CONFIG, WEIGHTS = "config.json", "weights.safetensors"


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(_serialized(model))
    (folder / CONFIG).write_text(model.config.model_dump_json(indent=1) + "\n", encoding="utf-8")


def read_model(folder: Path) -> Model:
    """Frozen, on the CPU."""
    with reading(folder / CONFIG):
        text = (folder / CONFIG).read_bytes()
    config = parse_versioned(ModelConfig, text, FORMAT_VERSION, folder / CONFIG)
    try:
        model = Model(config)
        with reading(folder / WEIGHTS):
            model.load_state_dict(load((folder / WEIGHTS).read_bytes()))
    except (SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise SplicescapeError(f"{folder / WEIGHTS} is damaged or does not fit {CONFIG}: {cause}") from error
    model.check_finite(folder / WEIGHTS)
    return model.eval().requires_grad_(False)


def fingerprint(model: Model, encoder_only: bool = False) -> str:
    """Changes with any weight, and with the layout."""
    weights = _serialized(model.members if encoder_only else model)
    return hashlib.sha256(weights + model.config.network.model_dump_json().encode()).hexdigest()[:16]


def _serialized(module: nn.Module) -> bytes:
    return save({name: tensor.cpu().contiguous() for name, tensor in module.state_dict().items()})
