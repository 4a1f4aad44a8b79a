import numpy as np
import pytest

from splicescape.errors import SplicescapeError
from splicescape.evaluation.labelled import read_labelled
from splicescape.evaluation.predictions import read_scores, write_predictions


@pytest.fixture
def examples(tmp_path):
    (tmp_path / "set.csv").write_text(
        "id,variant,gene,label\n1,1-5-A-C,SEPT9,1\n2,1-9-AT-A,B,0\n=3,2-5-A-C,C,0\n"
    )
    return read_labelled(tmp_path / "set.csv").examples


def scores_in(tmp_path, text, examples, **options):
    (tmp_path / "scores.csv").write_text(text)
    return read_scores(tmp_path / "scores.csv", ["Tool"], examples, **options)["Tool"]


@pytest.mark.parametrize(
    "text",
    [
        "variant_id,tool\n2,0.2\n9,0.9\n1,0.1\n",
        "chrom,pos,ref,alt,tool\nchr1,8,GAT,GA,0.2\nchr1,5,A,C,0.1\n",
        "id,variant,tool\n1,1-9-AT-A,0.2\n2,1-5-A-C,0.1\n",
        "variant,gene,tool\n1-5-A-C,OTHER,0.7\n1-5-A-C,SEPT9,0.1\n1-9-AT-A,B,0.2\n",
    ],
)
def test_scores_are_matched_by_id_or_variant(tmp_path, examples, text):
    np.testing.assert_equal(scores_in(tmp_path, text, examples), [0.1, 0.2, np.nan])


def test_empty_cells_can_be_given_a_score(tmp_path, examples):
    np.testing.assert_equal(scores_in(tmp_path, "id,tool\n1,\n2,1\n", examples, empty=0), [0, 1, np.nan])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,other\n1,1\n", "no column 'tool'. The columns are: id, other"),
        ("id,tool\n7,1\n", "none of the examples"),
        ("id,tool\n1,1\n1,0\n", "line 3: 1 has other scores on line 2"),
    ],
)
def test_faults_are_named(tmp_path, examples, text, message):
    with pytest.raises(SplicescapeError, match=message):
        scores_in(tmp_path, text, examples)


def test_predictions_read_back(tmp_path, examples):
    scores = {"ours": np.array([1 / 3, np.nan, -2e-9])}
    write_predictions(tmp_path / "out.tsv", examples, scores)
    assert "\n'=3\t2-5-A-C\tC\t" in (tmp_path / "out.tsv").read_text()
    np.testing.assert_equal(read_scores(tmp_path / "out.tsv", None, examples), scores)


@pytest.mark.parametrize("seed", range(3))
def test_random_scores_come_back_to_their_examples_in_any_order(tmp_path, examples, seed):
    chance = np.random.default_rng(seed)
    scores = {name: np.where(chance.random(3) < 0.3, np.nan, chance.normal(size=3)) for name in "abcdef"}
    write_predictions(tmp_path / "scores.tsv", examples, scores)
    order = chance.permutation(3)
    found = read_scores(tmp_path / "scores.tsv", None, [examples[index] for index in order])
    np.testing.assert_equal(found, {name: values[order] for name, values in scores.items()})
