import json
import random
from pathlib import Path

import pytest
import yaml

from splicescape import SplicescapeError
from splicescape.training.search_space import parse_search_space

SPACE = """\
trials: 3
fixed:
  epochs: 2
search:
  learning_rate: {loguniform: [1e-4, 1e-2]}
  loss.motif: {choice: [0, 0.5]}
"""


def test_every_shipped_space_is_valid():
    paths = list((Path(__file__).parents[2] / "tune_spaces").glob("*.yaml"))
    assert paths
    assert all(parse_search_space(path.read_bytes(), path.name).search for path in paths)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_point_joins_the_fixed_settings(encoding):
    space = parse_search_space(SPACE.replace("\n", "\r\n").encode(encoding), "space.yaml")
    assert space.search["learning_rate"].loguniform == (0.0001, 0.01)
    config = space.fit_config({"learning_rate": 0.001, "loss.motif": 0.5})
    assert (config.epochs, config.learning_rate, config.loss.motif) == (2, 0.001, 0.5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials", "trails", "trails: unknown key"),
        ("epochs", "epoch", "fixed.epoch: unknown key"),
        ("learning_rate", "lr", "search: lr: unknown key"),
        ("loss.motif", "loss.motiv", "loss.motiv: unknown key"),
        ("loss.motif", "motif", "motif: unknown key"),
        ("loguniform", "log_uniform", "log_uniform: unknown key"),
        ("loss.motif", "learning_rate", "'learning_rate' is given twice.*line 6"),
        ("1e-4, 1e-2", "1e-2, 1e-4", "first bound must be below"),
        ("1e-4", "0", "bounds above zero"),
        ("1e-2]", "1e-2], choice: [1]", "exactly one of"),
        ("{choice: [0, 0.5]}", "[0, 0.5]", "search.loss.motif: expected keys"),
        ("0, 0.5", "0, -1", "loss.motif: .*, not -1"),
        ("loss.motif: {choice: [0, 0.5]}", "hidden_width: {uniform: [8, 16]}", "hidden_width: .*integer"),
        ("  epochs", "\tepochs", "line 3"),
        (SPACE, "", "expected keys"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(SplicescapeError, match=f"^space.yaml: .*{message}"):
        parse_search_space(SPACE.replace(old, new).encode(), "space.yaml")


@pytest.mark.parametrize("seed", range(5))
def test_a_random_range_reads_the_same_in_block_flow_and_json_style(seed):
    chance = random.Random(seed)
    ends = sorted(10 ** chance.uniform(-7, -1) for _ in range(2))
    space = {"trials": chance.randint(1, 99), "search": {"learning_rate": {"loguniform": ends}}}
    for text in (yaml.dump(space), yaml.dump(space, default_flow_style=True), json.dumps(space)):
        found = parse_search_space(text.encode(), "space.yaml")
        assert (found.trials, found.search["learning_rate"].loguniform) == (space["trials"], tuple(ends))
