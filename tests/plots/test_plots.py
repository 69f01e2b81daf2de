import io

import matplotlib
import numpy as np
import pytest
from deap import algorithms as stock
from deap.tools import Logbook, MultiStatistics
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.datasets import load_iris

from deap_fs import (
    FeatureWeighter,
    FunctionFitness,
    ResampledSelector,
    WrapperSelector,
    plots,
    selection_toolbox,
)
from deap_fs._errors import InputError
from deap_fs.plots._labels import shorten
from deap_fs.tools import populationStatistics
from tests.plots.invented import AWKWARD, numbered, selection, weighting

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMED = [
    (plots.frequencies, selection),
    (plots.chosen_together, selection),
    (plots.weights, weighting),
]
SMALL = {"ngen": 3, "population_size": 8}


@pytest.fixture
def ax():
    return Figure(figsize=(6.4, 6), layout="constrained").add_subplot()


@pytest.fixture(scope="module")
def iris():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X.insert(0, "constant", 1.0)
    return X, y


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def logbook(**fields):
    book = Logbook()
    for values in zip(*fields.values(), strict=True):
        book.record(**dict(zip(fields, values, strict=True)))
    return book


def test_frequencies_fall_from_the_top_and_verdicts_differ_in_more_than_colour(ax):
    found = selection("abcd", verdicts=("useless", "ambiguous", "ambiguous", "useful"))
    assert plots.frequencies(found, ax=ax) is ax
    assert rows(ax) == list("dcba")
    assert ax.yaxis_inverted()
    assert {line.get_label(): line.get_xydata().tolist() for line in ax.lines} == {
        "useful": [[1.0, 0]],
        "ambiguous": [[0.9, 1], [0.8, 2]],
        "useless": [[0.7, 3]],
    }
    assert len({(line.get_marker(), line.get_mfc() == "white") for line in ax.lines}) == 3
    assert [band.get_center()[1] for band in ax.patches] == [0, 1]


def test_a_useful_column_is_shown_even_if_no_run_chose_it(ax):
    verdicts = ("useless",) * 300 + ("useful",) + ("useless",) * 199
    assert "c300" in rows(plots.frequencies(selection(numbered(500), verdicts=verdicts), ax=ax))


def test_error_by_size_marks_the_cut_and_leaves_out_what_was_not_scored(ax):
    plots.error_by_size(selection("abc", errors=np.array([0.5, 0.2, np.inf])), ax=ax)
    np.testing.assert_equal(ax.lines[0].get_xydata(), [[1, 0.5], [2, 0.2], [3, np.nan]])
    assert ax.lines[1].get_xdata() == [2, 2]


def test_chosen_together_counts_the_runs_with_both(ax):
    masks = np.array([[1, 1, 0], [1, 0, 1], [1, 1, 0], [0, 0, 0]], bool)
    plots.chosen_together(selection("abc", masks=masks), ax=ax)
    assert rows(ax) == ["a (A)", "b (B)", "c (C)"]
    assert (4 * ax.collections[0].get_array()).tolist() == [[3, 2, 1], [2, 2, 0], [1, 0, 1]]


def test_weights_are_bars_from_the_largest_down(ax):
    plots.weights(weighting("abcd"), ax=ax)
    assert rows(ax) == list("dcba")
    assert [bar.get_width() for bar in ax.patches] == [1, 0.75, 0.5, 0.25]


def test_convergence_draws_the_mean_only_where_it_differs(ax):
    plots.convergence(logbook(error=[3, 1], mean_error=[4, 2]), ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[3, 1], [4, 2]]
    ax.clear()
    assert len(plots.convergence(logbook(error=[3, 1], mean_error=[3, 1]), ax=ax).lines) == 1


def test_gene_frequencies_put_the_genes_that_end_highest_first(ax):
    plots.gene_frequencies(logbook(frequencies=[[0.9, 0.5], [0.1, 1.0]]), ax=ax)
    assert rows(ax) == ["gene 1", "gene 0"]
    assert ax.collections[0].get_array().tolist() == [[0.5, 1.0], [0.9, 0.1]]


def test_the_front_of_a_logbook_is_its_last(ax):
    plots.front(logbook(front=[[(0.9, 1)], [(0.1, 3), (0.5, 1)]]), ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 0.5], [3, 0.1]]


def test_a_logbook_of_deaps_own_with_chapters_is_drawn(ax):
    toolbox = selection_toolbox(FunctionFitness(sum, 6), random_state=0)
    stats = MultiStatistics(ours=populationStatistics())
    _, log = stock.eaSimple(toolbox.population(n=8), toolbox, 0.3, 1, 3, stats, verbose=False)
    drawn = plots.convergence(log, ax=ax).lines[0].get_ydata()
    assert drawn.tolist() == log.chapters["ours"].select("error")


def test_a_wrapper_names_its_genes_without_the_skipped_columns(iris, ax):
    selector = WrapperSelector(search="forward", random_state=0).fit(*iris)
    plots.gene_frequencies(selector, ax=ax)
    last = ax.collections[0].get_array()[:, -1]
    assert set(np.array(rows(ax))[last == 1]) == set(selector.get_feature_names_out())
    with pytest.raises(InputError, match="nsga2"):
        plots.front(selector, ax=ax)


def test_both_selectors_give_their_fronts(iris, ax):
    options = {"search": "nsga2", "search_params": SMALL, "random_state": 0}
    wrapper = WrapperSelector(**options).fit(*iris)
    study = ResampledSelector(n_runs=2, **options).fit(*iris)
    first, second = plots.front(study, ax=plots.front(wrapper, ax=ax)).lines
    assert first.get_xydata().tolist() == wrapper.front_[["size", "error"]].to_numpy().tolist()
    assert set(second.get_ydata()) == {point.error for point in study._result.front}


def test_a_fitted_weighter_is_drawn_on_a_new_figure_with_no_setting_changed(iris):
    weighter = FeatureWeighter(method="relieff", audit=False, random_state=0).fit(*iris)
    pyplot.switch_backend("agg")
    before = dict(matplotlib.rcParams)
    first, second = plots.weights(weighter), plots.weights(weighter)
    pyplot.close("all")
    assert first.figure is not second.figure
    assert rows(first)[0] == weighter.results_["weight"].idxmax()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("n", [1, 60, 50_000])
@pytest.mark.parametrize(("plot", "make"), NAMED)
def test_a_wide_table_shows_its_top_columns_and_says_so(plot, make, n, ax):
    plot(make(numbered(n)), ax=ax).figure.draw_without_rendering()
    assert rows(ax)[0].split()[0] == f"c{n - 1}"
    assert len(rows(ax)) <= 25
    assert ax.get_title("right") == (f"The top {len(rows(ax))} of {n:,} columns" if n > 1 else "")


@pytest.mark.parametrize(("plot", "make"), NAMED)
def test_awkward_names_stay_text_and_leave_room_for_the_data(plot, make, ax):
    plot(make(AWKWARD), ax=ax).figure.savefig(io.BytesIO(), format="png")
    assert {"<script>", "$x_$", "_hidden", "Привет"} <= {row.split()[0] for row in rows(ax)}
    assert all(row.isprintable() for row in rows(ax))
    assert ax.get_position().width > 0.3


def test_a_letter_outside_the_usual_font_comes_from_another_or_is_spelled_out(ax):
    # Matplotlib's STIX fonts have the first; no font has the second, which is no letter.
    plots.weights(weighting(["\u210a", "\U0010fffe"]), ax=ax).figure.draw_without_rendering()
    assert rows(ax) == ["\\U0010fffe", "\u210a"]


def test_long_names_keep_the_part_that_tells_them_apart():
    names = [f"answer to question {word} of the second survey" for word in ("one", "six")]
    assert ["one" in text for text in shorten(names, 20)] == [True, False]
    assert ["six" in text for text in shorten(names, 20)] == [False, True]


@given(st.lists(st.lists(st.sampled_from(["a" * 15, "b", "温"])).map("".join), unique=True))
def test_shortened_names_are_short_and_distinct(names):
    short = shorten(names, 20)
    assert len(set(short)) == len(names)
    assert all(len(text.partition(" #")[0]) <= 20 for text in short)


@pytest.mark.parametrize(
    ("plot", "source", "message"),
    [
        (plots.frequencies, ResampledSelector(), "not fitted"),
        (plots.weights, FeatureWeighter(), "not fitted"),
        (plots.convergence, WrapperSelector(), "not fitted"),
        (plots.front, ResampledSelector(), "not fitted"),
        (plots.frequencies, WrapperSelector(), "needs a fitted ResampledSelector; got Wrapper"),
        (plots.weights, selection("ab"), "needs a fitted FeatureWeighter"),
        (plots.error_by_size, None, "got NoneType"),
        (plots.gene_frequencies, [1, 2], "needs a logbook"),
        (plots.convergence, Logbook(), "populationStatistics"),
        (plots.gene_frequencies, logbook(gen=[0]), "populationStatistics"),
        (plots.front, selection("ab"), "nsga2"),
    ],
)
def test_the_wrong_thing_is_refused_before_a_figure_is_opened(plot, source, message):
    before = pyplot.get_fignums()
    with pytest.raises(InputError, match=message):
        plot(source)
    assert pyplot.get_fignums() == before


def test_an_array_of_axes_is_refused():
    with pytest.raises(InputError, match="one Matplotlib Axes"):
        plots.weights(weighting("ab"), ax=Figure().subplots(2))
