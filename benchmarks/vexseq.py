"""Trains on Vex-seq's training split, and writes each cell line's predicted ΔPSI for the test split."""

import argparse
from pathlib import Path

import numpy as np

import splicescape
from gene_bootstrap import with_interval
from splicescape.pipelines.train_modulator import ModulatorJobConfig, prepare_usage
from splicescape.text.tables import Table, write_table
from splicescape.training.terms_fit import TermsFitConfig, fit_terms

LINES = ("HepG2", "K562")


def report(title: str, predicted: np.ndarray, measured: np.ndarray, exons: np.ndarray) -> None:
    """Both have a column for each of LINES."""
    print(f"{title}: Pearson r over {len(exons):,} variants, with 95% intervals over exons")
    for name, weights in zip([*LINES, " minus ".join(LINES)], [(1, 0), (0, 1), (1, -1)], strict=True):
        pairs = np.stack([predicted @ weights, measured @ weights])
        print(
            f"  {name:18}", with_interval(lambda rows, pairs=pairs: np.corrcoef(pairs[:, rows])[0, 1], exons)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", help="only its encoder is used")
    parser.add_argument("--score-test", action="store_true", help="also compare with the test split's labels")
    options = parser.parse_args()
    table = list(Table(Path(options.table), ["id", "split"]))
    test = [row for row in table if row.text("split") == "test"]

    def numbers(rows: list, name: str) -> np.ndarray:
        return np.array(
            [[row.number(f"{name}:{line.lower()}") for line in LINES] for row in rows], dtype=float
        )

    # The product carves a validation split out of the table's training split.
    config = ModulatorJobConfig(usage=(options.table,), model=options.model, splits=("train", "validation"))
    prepared = prepare_usage(config)
    *_, (terms, held_out) = fit_terms(data := prepared.data, TermsFitConfig())
    columns = [data.conditions.index(line.lower()) for line in LINES]
    changes = (each.change[:, columns].numpy() for each in (held_out, data.measured))
    report("Training split, cross-validated", *changes, np.array(data.genes))

    prepared.model.attach_terms(terms)
    model = splicescape.SpliceModel(prepared.model, "vexseq")
    refs, alts, exons, ids = (
        [row.text(key) for row in test] for key in ("ref_seq", "alt_seq", "group", "id")
    )
    spans = [(row.count("exon_start"), row.count("exon_end")) for row in test]
    reference = numbers(test, "ref_psi")
    predictions = {
        source: np.column_stack(
            [
                model.delta_psi(refs, alts, spans, condition=line, ref_psi=psi)
                for line, psi in zip(LINES, given.T, strict=True)
            ]
        )
        for source, given in [("measured", reference), ("predicted", reference * np.nan)][
            : 1 + options.score_test
        ]
    }
    rows = zip(ids, *predictions["measured"].T.tolist(), strict=True)
    write_table(options.out, ["id", *(f"delta_psi:{line}" for line in LINES)], rows)
    if options.score_test:
        for source, predicted in predictions.items():
            title = f"Test split, from the {source} reference PSI"
            report(title, predicted, numbers(test, "alt_psi") - reference, np.array(exons))


if __name__ == "__main__":
    main()
