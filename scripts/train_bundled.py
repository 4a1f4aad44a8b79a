"""Rebuilds the bundled model on two CPU cores, with the product's own jobs.

python scripts/train_bundled.py FASTA GENES.tsv CISPLICEAI_WHEEL MFASS_TABLE CURATED_TABLE WORK_FOLDER

A CPU gets through few bases, so the first should be rich in exons: it trains on the most compact genes, then
on those with introns of ordinary length, and then on all. The model ends up in WORK_FOLDER/bundled.
A stage whose model is in WORK_FOLDER already is not run again.
"""

import math
import sys
from pathlib import Path

from splicescape.models.folder import read_model, save_model
from splicescape.models.importers import IMPORTERS
from splicescape.pipelines.prepare import PrepareConfig, prepare
from splicescape.pipelines.pretrain import PretrainConfig, pretrain
from splicescape.pipelines.train_modulator import TrainModulatorConfig, train_modulator

LICENCE = "Apache-2.0; taught by CI-SpliceAI, CC BY 4.0 (Strauch et al. 2022)"
# Bases for each exon (counting 8 kb for a window's unused end), the teacher's members, and the settings.
STAGES = [
    ((0, 3500), 1, {"synthetic": 1}, {"steps": 1400, "learning_rate": 0.008}),
    ((3500, 9000), 1, {"synthetic": 1}, {"steps": 2000, "learning_rate": 0.005}),
    ((0, math.inf), 5, {"synthetic": 1.25, "window": 32_768, "one_member": True}, {"steps": 8000}),
]


def bases_per_exon(row):
    _, _, _, start, end, exon_starts, _ = row.split("\t")
    return (int(end) - int(start) + 8000) / exon_starts.count(",")


def teacher_of(wheel, members, folder):
    teacher = IMPORTERS["cispliceai"](wheel)
    teacher.members = teacher.members[:members]
    teacher.config = teacher.config.model_copy(update={"members": members})
    save_model(teacher, folder)
    return str(folder)


def train_stage(stage, fasta, genes, wheel, work):
    (low, high), members, cutting, training = STAGES[stage]
    header, *rows = genes.read_text().splitlines()
    table, windows = work / f"genes{stage}.tsv", str(work / f"windows{stage}")
    teacher = teacher_of(wheel, members, work / f"teacher{stage}")
    table.write_text("\n".join([header, *(row for row in rows if low <= bases_per_exon(row) < high), ""]))
    genome = {"reference": str(fasta), "annotation": str(table)}
    prepare(PrepareConfig(**genome, out=windows, teacher=teacher, seed=stage, **cutting))
    earlier, model = str(work / f"encoder{stage - 1}") if stage else None, str(work / f"encoder{stage}")
    pretrain(PretrainConfig(windows=windows, start_from=earlier, out=model, workers=2, **training))
    return model


def main(fasta, genes, wheel, mfass, curated, work):
    stages = range(len(STAGES))
    done = max((stage + 1 for stage in stages if (work / f"encoder{stage}").exists()), default=0)
    for stage in stages[done:]:
        train_stage(stage, fasta, genes, wheel, work)
    encoder = str(work / f"encoder{stages[-1]}")
    data = {"labels": [str(mfass), str(curated)], "reference": str(fasta), "annotation": str(genes)}
    fitted = train_modulator(TrainModulatorConfig(model=encoder, splits=["train", "validation"], **data))
    print(fitted)
    bundled = read_model(Path(fitted.model.folder))
    bundled.config = bundled.config.model_copy(update={"licence": LICENCE})
    save_model(bundled, work / "bundled")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
