"""Runs the bundled encoder's stages from scratch, until top-k on all validation genes reaches 0.90.

python benchmarks/time_to_accuracy.py FASTA GENES.tsv CISPLICEAI_WHEEL WORK_FOLDER

The time is that of `prepare`, with the teacher's labelling, and of `pretrain`.
"""

import runpy
import sys
import time
from pathlib import Path

from splicescape.pipelines.evaluate_sites import EvaluateSitesConfig, evaluate_sites

TARGET = 0.9

if __name__ == "__main__":
    recipe = runpy.run_path(str(Path(__file__).parents[1] / "scripts/train_bundled.py"))
    fasta, genes, wheel, work = map(Path, sys.argv[1:])
    seconds = 0
    for stage in range(len(recipe["STAGES"])):
        began = time.perf_counter()
        model = recipe["train_stage"](stage, fasta, genes, wheel, work)
        seconds += time.perf_counter() - began
        metrics = evaluate_sites(
            EvaluateSitesConfig(reference=str(fasta), annotation=str(genes), model=model, split="validation")
        )
        print(f"After {seconds:.0f} s: top-k {metrics['top_k']:.3f}, AP {metrics['ap']:.3f}", flush=True)
        if metrics["top_k"] >= TARGET:
            break
