"""Trains the encoder on prepared windows with Ray Train, and registers the result."""

import hashlib
import math
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pydantic import Field

from splicescape.errors import SplicescapeError
from splicescape.formats import Config, parse_versioned
from splicescape.models.config import ModelConfig
from splicescape.models.folder import fingerprint
from splicescape.models.layouts import DEFAULT_WIDTH, LONGEST_CONTEXT, SHORTEST_CONTEXT, splicescape_layout
from splicescape.models.model import Model
from splicescape.pipelines.prepare import read_manifest
from splicescape.runtime import cluster, resources, storage
from splicescape.runtime.home import home
from splicescape.runtime.model_store import (
    DEFAULT_NAME,
    SavedModel,
    check_destination,
    keep_model,
    open_model,
)
from splicescape.runtime.progress import progress
from splicescape.runtime.tracking import Run, tracked_run
from splicescape.training.trainer import CHECKPOINT_VERSION, StepConfig, Trainer
from splicescape.training.windows import Manifest

_BASES_PER_STEP = {False: 16_384, True: 524_288}  # for each worker, without and with a GPU
_DEFAULT_EPOCHS = 10
_RECOVERIES = 3
_PLACES = {"windows", "out", "checkpoints", "name", "resume", "checkpoint_every", "compile", "float32"}


class PretrainConfig(Config):
    windows: str
    out: str | None = None
    checkpoints: str | None = None
    name: str = DEFAULT_NAME
    resume: bool = False
    workers: int | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, gt=0)
    batch_size_per_worker: int | None = Field(default=None, gt=0)
    checkpoint_every: int = Field(default=2000, gt=0)
    learning_rate: float = Field(default=4e-3, gt=0)
    annotation_weight: float = Field(default=0.5, ge=0)
    context: int = Field(default=LONGEST_CONTEXT, ge=SHORTEST_CONTEXT, le=LONGEST_CONTEXT)
    width: int = Field(default=DEFAULT_WIDTH, ge=8, le=512)
    start_from: str | None = None
    compile: bool = False
    float32: bool = False
    seed: int = Field(default=0, ge=0)


class _Attempt(Config):
    """Ray Train resumes whatever has the same name, so each fresh start has a new one."""

    format_version: int = CHECKPOINT_VERSION
    name: str
    run_id: str | None = None


@dataclass(frozen=True)
class Pretrained:
    model: SavedModel
    metrics: dict[str, float]


def pretrain(config: PretrainConfig) -> Pretrained:
    manifest = read_manifest(config.windows)
    if not manifest.windows_of("train"):
        raise SplicescapeError(f"{config.windows} has no training windows")
    check_destination(config.out)
    model = _starting_model(config, manifest)
    settings = config.model_dump(exclude=_PLACES) | {"windows_fingerprint": manifest.fingerprint}
    settings["start_from"] = config.start_from and fingerprint(model)
    # A cluster's nodes can all reach the windows, but not this machine's data folder.
    shared = storage.is_remote(config.windows) or not cluster.is_local()
    root = config.checkpoints or storage.join(config.windows if shared else str(home()), "runs")
    folder = storage.join(storage.absolute(root), hashlib.sha256(repr(settings).encode()).hexdigest()[:12])
    pointer = storage.join(folder, "latest.json")
    storage.check_writable(pointer)
    attempt = _Attempt(name=uuid.uuid4().hex[:8])
    if config.resume:
        if not storage.exists(pointer):
            raise SplicescapeError(f"{root} has no run with these windows and settings to resume")
        attempt = parse_versioned(_Attempt, storage.read_bytes(pointer), CHECKPOINT_VERSION, pointer)

    with tracked_run("pretrain", config.model_dump() | settings, resume_id=attempt.run_id) as run:
        storage.write_bytes(pointer, _Attempt(name=attempt.name, run_id=run.id).model_dump_json().encode())
        with cluster.ray_session(config.workers):
            resolved, metrics = _fit(config, manifest, model, folder, attempt.name, run)
        data = {"windows": manifest.settings, "teacher": manifest.teacher, "genes": manifest.genes}
        model.record("pretrain", settings | resolved | data | {"metrics": metrics})
        return Pretrained(keep_model(model, config.out, run, config.name), metrics)


def _starting_model(config: PretrainConfig, manifest: Manifest) -> Model:
    """A model that others taught is bound by their licences, so it names them."""
    taught = (
        f"; taught by {manifest.teacher['source']}, {manifest.teacher['licence']}" if manifest.teacher else ""
    )
    if config.start_from is None:
        torch.manual_seed(config.seed)
        layout = splicescape_layout(config.context, config.width)
        return Model(
            ModelConfig(source="Splicescape", licence=f"as its owner chooses{taught}", network=layout)
        )
    earlier = open_model(config.start_from)[0]
    licence = earlier.config.licence + ("" if taught in earlier.config.licence else taught)
    changes = {"members": 1, "modulator": None, "licence": licence}
    model = Model(
        earlier.config.model_copy(update=changes | {"trained_on": {"before": earlier.config.trained_on}})
    )
    model.networks[0].load_state_dict(earlier.networks[0].state_dict())
    return model


def _fit(
    config: PretrainConfig, manifest: Manifest, model: Model, folder: str, name: str, run: Run
) -> tuple[dict[str, Any], dict[str, float]]:
    """Leaves the trained weights in `model`. Gives the settings that were left open, and the last metrics."""
    import ray.train
    from ray.train.torch import TorchTrainer

    from splicescape.pipelines.pretrain_worker import WorkerPlan, train
    from splicescape.pipelines.window_stream import ShardFiles

    gpus = resources.cluster_gpus()
    workers = config.workers or gpus or max(int(ray.cluster_resources().get("CPU", 0)), 1)
    resources.require_resources(workers, 1, 1 if gpus else 0)
    size = config.batch_size_per_worker or max(_BASES_PER_STEP[gpus > 0] // manifest.window, 1)
    steps = config.steps or math.ceil(_DEFAULT_EPOCHS * manifest.windows_of("train") / (size * workers))
    resolved = {"workers": workers, "batch_size_per_worker": size, "steps": steps, "gpu": gpus > 0}
    run.log_params({"resolved": resolved})
    step = StepConfig(steps=steps, **config.model_dump(include=set(StepConfig.model_fields) - {"steps"}))
    files = ShardFiles(*storage.filesystem(config.windows))
    filesystem, path = storage.filesystem(folder)
    with _relayed_updates(run, steps) as updates:
        plan: WorkerPlan = WorkerPlan(
            model, files, manifest, step, size, config.checkpoint_every, config.seed, config.compile, updates
        )
        trainer = TorchTrainer(
            lambda: train(plan),
            torch_config=cluster.torch_backend(gpus > 0),
            scaling_config=ray.train.ScalingConfig(num_workers=workers, use_gpu=gpus > 0),
            run_config=ray.train.RunConfig(
                name=name,
                storage_path=path,
                storage_filesystem=filesystem,
                failure_config=ray.train.FailureConfig(max_failures=_RECOVERIES),
                checkpoint_config=ray.train.CheckpointConfig(num_to_keep=2),
            ),
        )
        try:
            result = trainer.fit()
        except SystemExit:  # Ray Train's answer to Ctrl-C, with status 1 or even 0.
            raise KeyboardInterrupt from None
        except ray.train.TrainingFailedError as error:
            cause = cluster.last_line(error)
            raise SplicescapeError(f"training failed, and --resume continues it: {cause}") from error
    assert result.checkpoint is not None and result.metrics is not None
    with result.checkpoint.as_directory() as checkpoint:
        Trainer(model.networks[0], step).load(Path(checkpoint))
    if not math.isfinite(result.metrics["loss"]):
        raise SplicescapeError("training diverged: try a lower --learning-rate")
    return resolved, result.metrics


@contextmanager
def _relayed_updates(run: Run, steps: int) -> Iterator[Any]:
    """Workers report through a queue, since they may have no way to MLflow or to this terminal."""
    from ray.util.queue import Queue

    updates = Queue(actor_options=cluster.beside_driver())
    with progress("Steps", steps) as report:

        def relay() -> None:
            for step, metrics in iter(partial(updates.get, block=True), None):
                report(step)
                if metrics:
                    run.log_metrics(metrics, step)

        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        try:
            yield updates
        finally:
            updates.put(None)
            thread.join()
