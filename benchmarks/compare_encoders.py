"""Trains encoder layouts for the same seconds of one core or GPU, and measures them on validation genes.

python benchmarks/compare_encoders.py TRAINING_WINDOWS VALIDATION_WINDOWS SECONDS context=5000 width=32 ...
"""

import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import torch

from splicescape.evaluation.sites import SiteTally
from splicescape.models.layouts import DEFAULT_WIDTH, splicescape_layout
from splicescape.models.model import with_flank
from splicescape.models.network import Network
from splicescape.pipelines.prepare import read_manifest
from splicescape.training.trainer import StepConfig, Trainer, site_loss
from splicescape.training.windows import Batch, to_batch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCH = 16 if DEVICE.type == "cuda" else 1
CLOCK = time.monotonic if DEVICE.type == "cuda" else time.process_time
TICKS = 100_000  # The learning rate follows the clock, not the steps.


def load(windows, split):
    manifest = read_manifest(windows)
    shards = [pq.read_table(Path(windows, shard.name)) for shard in manifest.shards_of(split)[:16]]
    batches = [to_batch(rows, manifest.window).to(DEVICE) for rows in shards]
    return Batch(*(torch.cat(parts) for parts in zip(*batches, strict=True)))


def pick(data, rows):
    return Batch(*(part[rows] for part in data))


def trained(data, seconds, context=5000, width=DEFAULT_WIDTH, seed=0, **step):
    torch.manual_seed(int(seed))
    network = Network(splicescape_layout(int(context), int(width)))
    trainer = Trainer(network.to(DEVICE), StepConfig(steps=TICKS, **step))
    trainer.train_on(pick(data, slice(BATCH)))
    began, steps = CLOCK(), 0
    while (done := (CLOCK() - began) / seconds) < 1:
        trainer.step, steps = int(done * TICKS), steps + 1
        trainer.train_on(pick(data, torch.randint(len(data.codes), (BATCH,), device=DEVICE)))
    return network, steps


@torch.no_grad()
def measured(network, data):
    tally, losses = SiteTally(), []
    for start in range(0, len(data.codes), BATCH):
        batch = pick(data, slice(start, start + BATCH))
        logits = network(with_flank(batch.codes, batch.flank, network.radius))
        losses.append(site_loss(logits, batch, 0).item())
        tally.add(logits.softmax(-1)[batch.is_base].cpu().numpy(), batch.classes[batch.is_base].cpu().numpy())
    metrics = tally.metrics()
    return f"{sum(losses) / len(losses):.3f} | {metrics['top_k']:.3f} | {metrics['ap']:.3f}"


if __name__ == "__main__":
    torch.backends.cudnn.benchmark = True
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    training_windows, validation_windows, seconds, *layouts = sys.argv[1:]
    train, validation = load(training_windows, "train"), load(validation_windows, "validation")
    print("| Layout | Steps | Loss against the teacher | Top-k | AP |")
    for layout in layouts:
        options = {key: float(value) for key, value in (pair.split("=") for pair in layout.split(","))}
        network, steps = trained(train, float(seconds), **options)
        print(f"| {layout} | {steps} | {measured(network, validation)} |", flush=True)
