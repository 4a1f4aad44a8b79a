"""Reproduces the published k-mer baseline on MFASS, and sets the product's version beside it."""

import argparse
from pathlib import Path

import numpy as np

from splicescape.evaluation.baselines.kmer import boosted_trees, kmer_frequencies, kmer_trees, one_hot
from splicescape.evaluation.baselines.task import Settings, Task
from splicescape.evaluation.comparison import compare
from splicescape.evaluation.labelled import read_labelled
from splicescape.evaluation.predictions import read_scores
from splicescape.text.tables import Row, Table

PUBLISHED_SEED = 20260914


def published_features(row: Row, conservation: np.ndarray) -> list[float]:
    """With the published fault: on the minus strand, `intron1_len` is not the upstream intron."""
    position, intron1, exon, intron2 = map(
        row.required_count, ["rel_position", "intron1_len", "exon_len", "intron2_len"]
    )
    from_start = position - intron1
    from_end = from_start - exon
    return [
        *(position, float(row.required_text("rel_position_scaled"))),
        *(from_start, from_end, min(abs(from_start), abs(from_end))),
        *(exon, intron1, intron2, *conservation),
        *(float(row.text("label") == region) for region in ("exon", "upstr_intron", "downstr_intron")),
        *one_hot(row.required_text("ref_allele")),
        *one_hot(row.required_text("alt_allele")),
        *kmer_frequencies(row.required_text("original_seq"), position - 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="has snv_data_clean.txt.gz, split.tsv, conservation.tsv.gz")
    folder = parser.parse_args().folder

    table = folder / "snv_data_clean.txt.gz"
    mfass = read_labelled(table, split_table=folder / "split.tsv")
    train = sorted(mfass.subset("train", "validation"), key=lambda example: example.id)
    test = mfass.subset("test")
    columns = read_scores(folder / "conservation.tsv.gz", ["phylop", "phastcons"], mfass.examples)
    ids = [example.id for example in mfass.examples]
    conservation = dict(zip(ids, np.column_stack(list(columns.values())), strict=True))
    features = {
        name: published_features(row, conservation[name])
        for row in Table(table, ["id"])
        if (name := row.required_text("id")) in conservation
    }

    trees = boosted_trees(PUBLISHED_SEED)
    trees.fit([features[each.id] for each in train], [each.label for each in train])
    scores = {
        "published features": trees.predict_proba([features[each.id] for each in test])[:, 1],
        "strand put right": Task(train, test, Settings(PUBLISHED_SEED, conservation)).scores(kmer_trees),
        "strand put right, no conservation": Task(train, test, Settings(PUBLISHED_SEED)).scores(kmer_trees),
    }
    print(compare(test, scores, against="published features").markdown())


if __name__ == "__main__":
    main()
