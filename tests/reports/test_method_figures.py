import io

import numpy as np
import pytest

from splicescape.evaluation.comparison import compare
from splicescape.evaluation.examples import Example
from splicescape.reports.methods import comparison_figures
from splicescape.reports.trials import trials_figure
from splicescape.training.search_space import Domain

AWKWARD = r"_a $\nosuchsymbol$"


def test_methods_are_drawn_on_what_they_scored_and_names_stay_text():
    examples = [
        Example(str(n), each, str(n // 2), "test") for n, each in enumerate([True, False] * 2 + [None])
    ]
    scores = {
        "logits": np.array([3, 2, 1, -1, 9]),
        AWKWARD: np.array([0.95, 0.95, 0.25, np.nan, 0.5]),
        "unscored": np.full(5, np.nan),
    }
    comparison = compare(examples, scores, "logits", draws=20)
    figures = comparison_figures(examples, scores, comparison)
    for figure in figures.values():
        figure.savefig(io.BytesIO(), dpi=30)  # A name that is read as a formula raises here.

    curves, reliability, differences = figures.values()
    assert [0.5, 1] in curves.axes[0].lines[0].get_xydata().tolist()
    assert [1, 2 / 3] in curves.axes[0].lines[0].get_xydata().tolist()
    assert reliability.axes[0].lines[0].get_xydata().tolist() == [[0.25, 1], [0.95, 0.5]]
    assert [len(each.legends[0].texts) for each in (curves, reliability)] == [2, 1]
    auroc = comparison.differences[AWKWARD].auroc
    assert differences.axes[2].lines[1].get_xdata()[0] == auroc.estimate
    assert differences.axes[2].collections[0].get_segments()[0][:, 0].tolist() == [auroc.low, auroc.high]


def test_trials_have_a_panel_for_each_setting():
    search = {"rate": Domain(loguniform=(0.001, 0.1)), "loss": Domain(choice=("mse", AWKWARD))}
    points = [{"rate": 0.01, "loss": "mse"}, {"rate": 0.02, "loss": AWKWARD}, {"rate": 0.05, "loss": "mse"}]
    figure = trials_figure(list(zip(points, [0.3, 0.5, 0.4], strict=True)), search)
    figure.savefig(io.BytesIO(), dpi=30)
    assert figure.axes[0].lines[0].get_ydata().tolist() == [0.3, 0.5, 0.5]
    best = [axes.collections[1].get_offsets()[0].tolist() for axes in figure.axes]
    assert best == [pytest.approx(each) for each in ([2, 0.5], [0.02, 0.5], [1, 0.5])]


@pytest.mark.filterwarnings("error:constrained_layout")
def test_a_model_with_a_long_path_leaves_room_for_the_curves():
    examples = [Example(str(n), each, str(n), "test") for n, each in enumerate([True, False] * 2)]
    scores = {"/deep" * 40 + "/encoder": np.array([0.9, 0.1, 0.8, 0.2])}
    for figure in comparison_figures(examples, scores, compare(examples, scores)).values():
        figure.savefig(io.BytesIO(), dpi=30)
        assert figure.legends[0].get_texts()[0].get_text().endswith("/deep/encoder")
