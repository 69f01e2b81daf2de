"""A comparison's tables, plots and page."""

import base64
import io
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.figure import Figure

from deap_fs import compare, plots
from deap_fs._errors import InputError
from deap_fs.plots._comparisons import _alike
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

ODD = "=<b>_a|$x$ & 5%"


def first_column(population, toolbox):
    toolbox.evaluate([1] + [0] * (len(population[0]) - 1))


@pytest.fixture(scope="module")
def comparison():
    tables = {name: planted(n_noise=7, seed=seed) for seed, name in enumerate([ODD, "plain"])}
    return compare(tables, {"ga": "ga", ODD: first_column}, n_seeds=7, max_evaluations=30)


def axes():
    return Figure().add_subplot()


def test_the_tables_hold_the_means_and_deviations_of_the_runs(comparison):
    errors = comparison.runs.query("table == 'plain' and search == 'ga'")["test_error"]
    row = comparison.summary().set_index(["table", "search"]).loc["plain", "ga"]
    assert (row["test_error_mean"], row["test_error_std"]) == pytest.approx(
        (errors.mean(), errors.std(ddof=1))
    )
    mean, spread = f"{errors.mean():.3f}", f"{errors.std():.3f}"
    assert f"| plain | **{mean} ± {spread}** |" in comparison.to_markdown()
    assert rf"plain & \textbf{{{mean} $\pm$ {spread}}} &" in comparison.to_latex()
    assert "2/0/0" in repr(comparison)


def test_names_stay_text_in_every_format(comparison):
    assert pd.read_csv(io.StringIO(comparison.to_csv()))["table"][0] == f"'{ODD}"
    for table in ("summary", "wilcoxon", "wins", "ranks"):
        assert r"=\<b\>\_a\|\$x\$ \& 5%" in comparison.to_markdown(table)
        assert r"\textgreater{}\_a\textbar{}\$x\$ \& 5\%" in comparison.to_latex(table)


def test_the_page_loads_nothing_and_keeps_names_as_text(comparison, tmp_path):
    comparison.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<b>_a" not in page
    assert "&lt;b&gt;_a" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:") for source in sources)
    images = [base64.b64decode(one.partition(",")[2]) for one in sources if "svg" in one[:20]]
    assert len(images) == 1 + 2 * 4
    assert all(ODD in "".join(ElementTree.fromstring(image).itertext()) for image in images)


def test_a_curve_ends_on_the_mean_training_error_and_a_mark_on_the_mean_size(comparison):
    runs = comparison.runs.query("table == 'plain' and search == 'ga'")
    curve = plots.search_curves(comparison, "plain", ax=axes()).lines[0]
    assert curve.get_xydata()[-1] == pytest.approx([30, runs["train_error"].mean()])
    marks = plots.search_sizes(comparison, "plain", ax=axes()).lines
    assert marks[0].get_xydata() == pytest.approx(runs[["size", "test_error"]].to_numpy())
    assert marks[1].get_xydata()[0] == pytest.approx(runs[["size", "test_error"]].mean().tolist())


def test_a_drawn_front_is_what_half_of_the_runs_reach(comparison):
    line = plots.search_fronts(comparison, "plain", rows="train", ax=axes()).lines[0]
    fronts = comparison.fronts.query("table == 'plain' and search == 'ga'")
    assert len(line.get_xydata())
    for size, error in line.get_xydata():
        within = fronts[fronts["size"] <= size].groupby("seed")["train_error"].min()
        assert sorted(within)[3] == error


def test_bars_join_the_longest_runs_of_ranks_within_the_critical_difference(comparison):
    assert _alike(pd.Series([1, 1.5, 2.2, 2.4, 5]).to_numpy(), 1) == [(0, 1), (1, 3)]
    ax = plots.critical_difference(comparison, ax=axes())
    assert [line.get_xdata()[1] for line in ax.lines[:2]] == [1, 2]


def test_a_wrong_name_is_refused(comparison):
    for call, word in [
        (lambda: comparison.wins("error"), "measure"),
        (lambda: comparison.to_latex("runs"), "table"),
        (lambda: plots.search_curves(comparison, "other"), "table"),
        (lambda: plots.search_sizes(comparison.runs), "result of compare"),
    ]:
        with pytest.raises(InputError, match=word):
            call()
