"""A comparison's tables, plots and page."""

import base64
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from deap_fs import compare, plots
from deap_fs._errors import InputError
from deap_fs.plots._ranks import _alike
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

ODD = "=<b>_a|$x$ & 5%"


def first_column(population, toolbox):
    toolbox.evaluate([1] + [0] * (len(population[0]) - 1))


@pytest.fixture(scope="module")
def comparison():
    tables = {name: planted(n_noise=7, seed=seed) for seed, name in enumerate([ODD, "plain"])}
    return compare(tables, {"ga": "ga", ODD: first_column}, n_seeds=7, max_evaluations=30)


@pytest.fixture(scope="module")
def folder(comparison, tmp_path_factory):
    comparison.save(folder := tmp_path_factory.mktemp("comparison"))
    return folder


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


def test_the_page_loads_nothing_links_its_files_and_keeps_names_as_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<b>_a" not in page
    assert "&lt;b&gt;_a" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    links = {source for source in sources if not source.startswith(("data:", "#"))}
    assert links == {path.name for path in folder.iterdir()} - {"report.html"}
    images = [base64.b64decode(one.partition(",")[2]) for one in sources if "svg" in one[:20]]
    assert len(images) == 1 + 2 * 7
    assert all(ODD in "".join(ElementTree.fromstring(image).itertext()) for image in images)


def test_a_search_that_wins_every_test_on_two_tables_is_ahead(comparison, folder):
    document = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    assert [test["outcome"] for test in document["wilcoxon"]] == ["win", "win"]
    assert document["headline"].endswith(f"clearly ahead of {ODD} on both tables")
    assert f"significantly better than {ODD}" in document["verdicts"]["plain"]
    assert len(document["size_wilcoxon"]) == 2
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "ga has the best test error, clearly ahead" in page
    assert "With 2 tables, the test of the ranks cannot find a difference" in page
    assert "at least 4 tables" in repr(comparison)


def test_the_methods_paragraph_has_the_model_its_scaling_and_every_setting(folder):
    document = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    for words in (
        "nearest neighbours (n_neighbors = 5",
        "standardised",
        "genetic algorithm",
        "cxpb = 0.3",
        f"deap-fs {document['method']['version']}",
    ):
        assert words in document["methods_paragraph"]
    assert document["method"]["hypervolume"]["form"] == "scaled"


def test_with_a_control_the_means_have_marks_and_their_totals():
    entrants = {"control": "forward", "worse": first_column, "same": "forward"}
    table = {"t": planted(mixed=False)}
    comparison = compare(table, entrants, control="control", n_seeds=7, max_evaluations=9)
    *_, means, totals = (line.split(" | ") for line in comparison.to_markdown().splitlines())
    assert [cell.strip("*")[-1] for cell in means[2:4]] == ["−", "≈"]
    assert totals[:4] == ["| +/≈/−", "", "0/0/1", "0/1/0"]
    heads = comparison.to_markdown("wilcoxon").splitlines()[2].strip("| ").split(" | ")
    assert heads.index("outcome") < heads.index("corrected p") < heads.index("p")
    assert "A negative difference is better" in comparison.to_markdown("wilcoxon")
    assert r"+/$\approx$/$-$" in comparison.to_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the path")
@pytest.mark.parametrize("name", ["tables", "paper"])
def test_the_tables_compile_alone_and_in_a_paper(folder, name, tmp_path):
    shutil.copy(folder / "tables.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    line = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert (tmp_path / f"{name}.pdf").exists()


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


def test_the_front_on_the_test_rows_has_the_subsets_that_training_chose(comparison):
    line = plots.search_fronts(comparison, "plain", ax=axes()).lines[0]
    fronts = comparison.fronts.query("table == 'plain' and search == 'ga'")
    for size, error in line.get_xydata():
        chosen = fronts[fronts["size"] <= size].groupby("seed")["train_error"].idxmin()
        assert error == pytest.approx(fronts.loc[chosen, "test_error"].mean())
    assert error == pytest.approx(comparison.summary()["test_error_mean"][3])


@pytest.mark.parametrize(
    ("plot", "measure"),
    [
        (plots.search_curves, "train_error"),
        (plots.search_sizes, "test_error"),
        (plots.search_fronts, "test_error"),
        (plots.search_hypervolumes, "train_hypervolume"),
    ],
)
def test_all_columns_is_a_level_line(comparison, plot, measure):
    line = plot(comparison, "plain", ax=axes()).lines[-1]
    assert line.get_label() == "all"
    assert np.allclose(line.get_ydata(), comparison.summary()[f"{measure}_mean"].iloc[-1])


def test_a_logbooks_curve_ends_on_the_mean_of_the_last_records(comparison):
    logs = [comparison.logbooks["plain", "ga", seed] for seed in range(7)]
    for field in ("size", "diversity"):
        first, second = plots.search_logbooks(comparison, "plain", field=field, ax=axes()).lines
        assert first.get_ydata()[-1] == pytest.approx(np.mean([log[-1][field] for log in logs]))
    assert first.get_linestyle() != second.get_linestyle()
    assert second.get_markerfacecolor() == "none"


def test_bars_join_the_longest_runs_of_ranks_within_the_critical_difference(comparison):
    assert _alike(pd.Series([1, 1.5, 2.2, 2.4, 5]).to_numpy(), 1) == [(0, 1), (1, 3)]
    ax = plots.critical_difference(comparison, ax=axes())
    assert [line.get_xdata()[1] for line in ax.lines[:2]] == [1, 2]


def test_a_wrong_name_is_refused(comparison):
    for call, word in [
        (lambda: comparison.wins("error"), "measure"),
        (lambda: comparison.to_latex("runs"), "table"),
        (lambda: plots.search_curves(comparison, "other"), "table"),
        (lambda: plots.search_logbooks(comparison, field="seed"), "field"),
        (lambda: plots.search_sizes(comparison.runs), "result of compare"),
    ]:
        with pytest.raises(InputError, match=word):
            call()


def test_sentences_tell_of_using_all_columns_and_of_fixed_periods(tmp_path):
    X, y = planted(n_noise=7)
    table = X, y, None, np.arange(len(X))
    compare(table, ["ga", "all"], control="ga", outer_cv=2, n_seeds=2, max_evaluations=10).save(
        tmp_path
    )
    page = (tmp_path / "report.html").read_text()
    assert "not told apart from using all columns" in page
    assert "2 outer folds, which are fixed periods" in page
