import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import metrics

from deap_fs import plots
from deap_fs._errors import InputError
from deap_fs.evaluation import make_constraints
from deap_fs.evidence import find_spectrum
from deap_fs.study._results import PathPoint
from deap_fs.tables import as_table
from tests.plots.invented import (
    AWKWARD,
    GOOD,
    held_out,
    selection,
    weighting,
    with_curve,
    with_roles,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def ax():
    return Figure(figsize=(6.4, 6), layout="constrained").add_subplot()


def lines(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines}


def texts(labels):
    return [label.get_text() for label in labels]


def path(scores):
    return [PathPoint(tuple("abc"[:size]), score) for size, score in enumerate(scores, 1)]


def test_score_by_size_marks_the_cut_and_the_held_out_scores(ax):
    drawn = lines(plots.score_by_size(selection("abc", path=path([0.7, 0.97, 0.98])), ax=ax))
    assert drawn["in the search"] == [[1, 0.7], [2, 0.97], [3, 0.98]]
    assert drawn["2 kept"][0][0] == 2
    assert drawn["the answer"] == [[2, 0.9]]
    assert drawn["all 3 columns"][0][1] == 0.88
    assert ax.collections[0].get_segments()[0].tolist() == [[2, 0.85], [2, 0.95]]


@pytest.mark.parametrize(("metric", "sign"), [("accuracy", 1), ("neg_log_loss", -1)])
def test_score_by_size_shows_the_held_out_curve_in_its_paired_band(ax, metric, sign):
    found = with_curve((0.2, 0.1), kept=2)
    found = replace(found, estimate=replace(found.estimate, metric=metric))
    drawn = lines(plots.score_by_size(found, ax=ax))
    np.testing.assert_allclose(drawn["held out"], [[1, sign * 0.68], [2, sign * 0.78]])
    band = sign * ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band.round(6)) == {0.66, 0.7, 0.76, 0.8}


@pytest.mark.parametrize("sizes", [(1, 30), (1, 999), (1, 7129), (1, 50_000), (400, 9000)])
def test_the_labels_of_sizes_do_not_collide(sizes):
    ax = Figure(figsize=(4.1, 3.2), layout="constrained").add_subplot()
    points = [PathPoint(("a",) * size, 0.5) for size in sizes]
    plots.score_by_size(selection("abc", path=points), ax=ax).figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert all(left.x1 + 4 < right.x0 for left, right in pairwise(boxes))


def test_the_zero_line_stays_clear_of_names_above_the_rows(ax):
    plots.losses(
        with_roles(
            [f"{k} is a name that is too long to stand beside" for k in "abcdef"],
        ),
        ax=ax,
    )
    ax.figure.draw_without_rendering()
    marks = [ax.transData.transform(mark) for mark in ax.collections[-1].get_segments()]
    for box in (label.get_window_extent() for label in ax.get_yticklabels()):
        assert all(mark[:, 1].max() < box.y0 or mark[:, 1].min() > box.y1 for mark in marks)
    assert not any(line.get_visible() for line in ax.get_xgridlines())


@pytest.mark.parametrize(
    ("scores", "tick"),
    [
        ([-3e9, -2e9, -1e9], "−2.00×10⁹"),
        ([-3e-7, -2e-7, -1e-7], "−2.00×10⁻⁷"),
        ([10000.1, 10000.2, 10000.3], "10,000.200"),
    ],
)
def test_each_tick_gives_its_whole_value(ax, scores, tick):
    found = selection("abc", path=path(scores), estimate=None)
    plots.score_by_size(found, ax=ax).figure.draw_without_rendering()
    assert tick in texts(ax.get_yticklabels())
    assert ax.yaxis.get_offset_text().get_text() == ""


def test_losses_show_a_set_once_with_its_interval(ax):
    drawn = lines(plots.losses(with_roles(), ax=ax))
    assert texts(ax.get_yticklabels()) == ["f", "e or d", "c"]
    assert [drawn[kind] for kind in ("confirmed", "one of a set", "not confirmed")] == [
        [[0.2, 0]],
        [[0.05, 1]],
        [[0.001, 2]],
    ]
    assert ax.collections[1].get_segments()[0].tolist() == [[0.03, 1], [0.08, 1]]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_curves_have_scikit_learns_areas_with_ties_and_weights(ax, n_classes):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(n_classes, size=200), rng.random(200)
    outputs = (np.eye(n_classes)[y] / 3 + rng.random((200, n_classes))).round(1)
    found = selection("ab", held_out=held_out(y, outputs, weights))
    roc = lines(plots.roc(found, ax=ax))
    precision = lines(plots.precision_recall(found, ax=ax))
    assert ("class 0" in roc) == (n_classes > 2)
    for label in range(1, n_classes):
        known = {"y_true": y == label, "y_score": outputs[:, label], "sample_weight": weights}
        false, true = np.transpose(roc[f"class {label}"])
        assert np.trapezoid(true, false) == pytest.approx(metrics.roc_auc_score(**known))
        recall, share = np.transpose(precision[f"class {label}"])
        assert np.diff(recall) @ share[1:] == pytest.approx(
            metrics.average_precision_score(**known)
        )


def test_of_many_classes_the_commonest_are_drawn_and_their_names_stay_text(ax):
    y = np.repeat(
        np.array([name.replace("\ud800", "") for name in AWKWARD], object), np.arange(10, 0, -1)
    )
    found = selection("ab", held_out=held_out(y, np.full((len(y), 10), 0.1)))
    plots.roc(found, ax=ax).figure.savefig(io.BytesIO(), format="png")
    assert {"<script>", "$x_$", "_hidden"} <= set(texts(ax.get_legend().get_texts()))
    assert ax.get_title("right") == "The top 6 of 10 classes"


def test_predictions_are_dots_or_for_many_rows_cells_that_hold_them_all(ax):
    def drawn(y):
        found = selection("ab", task="regression", held_out=held_out(y, 2 * y[:, None]))
        return plots.predicted_against_true(found, ax=ax)

    assert drawn(np.array([0.5, 1, 2])).lines[0].get_xydata().tolist() == [[0.5, 1], [1, 2], [2, 4]]
    assert drawn(np.linspace(0, 1, 5000)).collections[0].get_array().sum() == 5000


def smooth(n_columns=30):
    return np.random.default_rng(0).normal(size=(100, n_columns)).cumsum(axis=1)


def test_bands_stand_at_the_numbers_in_the_names(ax):
    frame = pd.DataFrame(smooth(), columns=[f"{900 - 2.5 * k} nm" for k in range(30)])
    frame.insert(0, "moisture", 1e6)
    spectrum = find_spectrum(as_table(frame))
    np.testing.assert_allclose(spectrum.means, frame.mean()[1:])
    plots.bands(selection(frame.columns, spectrum=spectrum), ax=ax)
    assert [line[0, 0] for line in ax.collections[0].get_segments()] == [830, 827.5]
    assert ax.collections[1].get_segments()[-2].tolist() == [[830, 0], [830, 0.9]]
    assert ax.get_xlim()[1] >= 900


@pytest.mark.parametrize(
    "values",
    [
        np.diff(smooth(31)),
        np.diff(smooth(31)) + 3 * smooth(1),
        smooth(10),
        pd.DataFrame(smooth()).rename(columns=lambda k: f"item {k * 7 % 30}"),
    ],
    ids=["independent", "all alike", "few", "out of order"],
)
def test_numbered_columns_alone_make_no_spectrum(values):
    assert find_spectrum(as_table(values)) is None


def test_a_fixed_column_is_not_drawn_as_always_chosen(ax):
    found = selection("abc", constraints=make_constraints("abc", fixed_features=["c"]))
    assert lines(plots.frequencies(found, ax=ax)) == {"ambiguous": [[0.9, 1], [0.8, 2]]}
    assert texts(ax.texts) == ["fixed"]
    ax.clear()
    assert texts(plots.chosen_together(found, ax=ax).get_yticklabels()) == ["b (A)", "a (B)"]


def test_a_long_name_stays_whole_if_there_is_room_above_its_bar(ax):
    names = [f"answer to question {k} of the second survey in spring" for k in range(25)]
    assert texts(plots.weights(weighting(names[:5]), ax=ax).get_yticklabels()) == names[4::-1]
    assert all(
        "…" in text for text in texts(plots.weights(weighting(names), ax=ax).get_yticklabels())
    )


@pytest.mark.parametrize(
    ("plot", "source", "message"),
    [
        (plots.score_by_size, selection("ab"), "error_by_size"),
        (plots.losses, selection("ab"), "needs an audit"),
        (plots.roc, selection("ab"), "from an audit"),
        (plots.precision_recall, selection("ab", task="regression"), "predicted_against_true"),
        (plots.predicted_against_true, with_roles(), "use plots.roc"),
        (plots.bands, weighting("ab"), "needs a fitted ResampledSelector"),
    ],
)
def test_a_plot_that_has_nothing_to_draw_says_why(plot, source, message):
    with pytest.raises(InputError, match=message):
        plot(source)


def test_a_scorers_name_stays_text(ax):
    found = with_roles(estimate=replace(GOOD, metric="$x_$"))
    plots.losses(found, ax=ax).figure.draw_without_rendering()
    assert ax.get_xlabel() == "Loss in $x_$"
