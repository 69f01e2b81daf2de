"""Figures of a comparison of searches."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_choice
from deap_fs._text import printable
from deap_fs.comparison import LEVEL, Compared, friedman_test, mean_ranks
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import BrowserFigure, _drawable, name_rows, shorten
from deap_fs.tables import Floats

# Okabe and Ito's colours, without the black and the yellow that one theme or the other would hide.
_COLORS = ("#0f83c7", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", look.GREY)
_MARKERS = "osD^vPX*<>"
_DASHES = ("-", "--", ":", "-.")
_MAX_CURVE_POINTS = 150
_LETTERS_AN_INCH = 11


@shared_docs
def search_curves(comparison: Any, table: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot each search's lowest training error so far against the number of evaluations.

    A line is the mean over the seeds, and its band is one standard error to each side. A run that
    ended early keeps its last error. The error includes the penalty, if there is one.

    Parameters
    ----------
    {comparison} {comparison_table} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare, plots
    >>> tables = {"wine": load_wine(return_X_y=True)}
    >>> ax = plots.search_curves(compare(tables, ["ga", "random"], n_seeds=2, max_evaluations=50))
    """
    result, facts, runs = _table_of(comparison, table)
    steps = result.history[result.history["table"] == facts["name"]]
    last = int(runs["evaluations"].max())
    grid = np.unique(np.geomspace(1, last, _MAX_CURVE_POINTS).round())
    ax, shown = look.axes(ax), []
    for search, own in steps.groupby("search", sort=False):
        curves = np.array([_lowest_so_far(run, grid) for _, run in own.groupby("seed")])
        mean, spread = curves.mean(axis=0), _standard_error(curves)
        style = _style(result, search)
        style |= {"markevery": [len(grid) - 1], "drawstyle": "steps-post"}
        ax.plot(grid, mean, linewidth=1.4, ms=5, label=search, **style)
        band = {"color": style["color"], "alpha": 0.15, "linewidth": 0, "step": "post"}
        ax.fill_between(grid, mean - spread, mean + spread, **band)
        shown.append(search)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_xlabel("Evaluations")
    return _finish(ax, result, shown, "Lowest training error")


@shared_docs
def search_sizes(comparison: Any, table: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the test error of each search's subsets against their size. Lower left is better.

    A small mark is one run. A large mark is the mean over the seeds, with one standard error.

    Parameters
    ----------
    {comparison} {comparison_table} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare, plots
    >>> tables = {"wine": load_wine(return_X_y=True)}
    >>> ax = plots.search_sizes(compare(tables, ["ga", "random"], n_seeds=2, max_evaluations=50))
    """
    result, _, runs = _table_of(comparison, table)
    ax, shown = look.axes(ax), []
    for search, own in runs.dropna(subset="test_error").groupby("search", sort=False):
        points, style = own[["size", "test_error"]].to_numpy(float), _style(result, search)
        style["linestyle"] = ""
        ax.plot(*points.T, ms=3.5, alpha=0.4, markeredgewidth=0, **style)
        across, up = _standard_error(points)
        size, error = points.mean(axis=0)
        ax.errorbar(size, error, up, across, ms=8, zorder=3, label=search, **style)
        shown.append(search)
    _count_columns(ax, runs["size"])
    return _finish(ax, result, shown, "Test error", lines=False)


@shared_docs
def search_fronts(
    comparison: Any,
    table: str | None = None,
    *,
    rows: str = "test",
    objective: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the front of each search: the lowest error within each size, cost or tree size.

    A line is the median over the seeds: half of the runs found a subset that is at least as good
    in both objectives. The subsets are always those of the front on the training rows.

    Parameters
    ----------
    {comparison} {comparison_table}
    rows : {"test", "train"}, default="test"
        The rows on which the error is measured.
    objective : {"size", "cost", "nodes"}, default=None
        The objective on the horizontal axis. If None, it is the comparison's second objective.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare, plots
    >>> tables = {"wine": load_wine(return_X_y=True)}
    >>> ax = plots.search_fronts(compare(tables, ["nsga2"], n_seeds=2, max_evaluations=50))
    """
    result, facts, _ = _table_of(comparison, table)
    others = result.method["objectives"][1:] or ["size"]
    objective = objective or others[0]
    check_choice("objective", objective, others)
    check_choice("rows", rows, ("test", "train"))
    points = result.fronts[result.fronts["table"] == facts["name"]]
    ax, shown, drawn = look.axes(ax), [], []
    for search, own in points.groupby("search", sort=False):
        lowest = own.groupby([objective, "seed"])[f"{rows}_error"].min().unstack()
        within = np.sort(lowest.fillna(np.inf).cummin().to_numpy(), axis=1)
        median = within[:, (within.shape[1] - 1) // 2]
        falls = median < np.concatenate([[np.inf], median[:-1]])
        drawn += list(across := lowest.index[falls])
        style = _style(result, search)
        ax.plot(
            across, median[falls], drawstyle="steps-post", lw=1.2, ms=4.5, label=search, **style
        )
        shown.append(search)
    if objective == "size":
        _count_columns(ax, drawn)
    else:
        ax.set_xlabel("Cost" if objective == "cost" else "Nodes of the tree")
    return _finish(ax, result, shown, "Test error" if rows == "test" else "Training error")


@shared_docs
def critical_difference(
    comparison: Any, measure: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a critical-difference diagram: each search's mean rank over the tables.

    A bar joins searches whose ranks differ by less than Nemenyi's critical difference (CD) at the
    5% level, so the data do not tell them apart. If Friedman's test finds no difference, one bar
    joins them all. It needs at least two tables and two searches.

    Parameters
    ----------
    {comparison} {measure} {ax}

    Returns
    -------
    {returns_ax}

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
    Machine Learning Research, 7, 1-30.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from deap_fs import compare, plots
    >>> tables = [load_iris(return_X_y=True), load_wine(return_X_y=True)]
    >>> comparison = compare(tables, ["ga", "random"], n_seeds=2, max_evaluations=10)
    >>> ax = plots.critical_difference(comparison)
    """
    result = _compared(comparison)
    measure = measure or result.measure
    test, ranked = friedman_test(result.runs, measure), mean_ranks(result.runs, measure)
    if math.isnan(gap := test["critical_difference"]):
        raise InputError("This diagram needs two searches that both have runs on two tables.")
    ranks, k = ranked["rank"].to_numpy(), len(ranked)
    groups = _alike(ranks, gap if test["p_value"] < LEVEL else math.inf)
    ax, ink = look.axes(ax, diagram_height(k)), rcParams["text.color"]
    step = min(0.45, 2 / max(len(groups), 1))
    top = -0.6 - step * len(groups) - 0.7
    for row, (search, rank) in enumerate(zip(ranked["search"], ranks, strict=True)):
        style = _style(result, search)
        style["linestyle"] = "-"
        ax.plot([0.7, rank, rank], [row, row, top], lw=1, markevery=[1], **style)
    for place, (first, last) in enumerate(groups):
        height = top + 0.6 + step * place
        ax.plot(ranks[[first, last]] + [-0.04, 0.04], [height] * 2, color=ink, linewidth=3)
    name_rows(ax, list(ranked["search"]), [f"{rank:.2f}" for rank in ranks])
    ax.set(xlim=(0.7, k + 0.3), ylim=(k + 0.7, top))
    ax.plot([1, 1 + gap], [k + 0.3] * 2, "|-", color=ink, linewidth=1)
    ax.text(1.05, k + 0.15, f"CD = {gap:.2f}", va="bottom", fontsize="small")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.set_xticks(range(1, k + 1, 1 + k // 13))
    ax.set_xlabel(f"Mean rank of {measure.replace('_', ' ')}")
    return ax


def diagram_height(n_searches: int) -> float:
    """Return the inches that a critical-difference diagram needs."""
    return 1.4 + 0.28 * n_searches


def _alike(ranks: Floats, gap: float) -> list[tuple[int, int]]:
    """Give the first and last of each longest run of sorted ranks that lie within `gap`."""
    lasts = np.searchsorted(ranks, ranks + gap) - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _compared(comparison: Any) -> Compared:
    result = getattr(comparison, "_result", comparison)
    if not isinstance(result, Compared):
        raise InputError(f"This plot needs the result of compare; got {type(comparison).__name__}.")
    return result


def _table_of(comparison: Any, table: str | None) -> tuple[Compared, dict[str, Any], pd.DataFrame]:
    result = _compared(comparison)
    names = result.table_names
    name = names[0] if table is None else table
    check_choice("table", name, names)
    runs = result.runs[result.runs["table"] == name]
    if runs.empty:
        raise InputError(f"Every run on table {name!r} failed, so there is nothing to draw.")
    return result, result.tables[names.index(str(name))], runs


def _lowest_so_far(steps: pd.DataFrame, grid: Floats) -> Floats:
    errors = np.concatenate([[np.nan], steps["train_error"]])
    return errors[np.searchsorted(steps["evaluations"], grid, side="right")]


def _standard_error(values: Floats) -> Floats:
    return values.std(axis=0) / math.sqrt(max(len(values) - 1, 1))


def _style(result: Compared, search: str) -> dict[str, Any]:
    """A search looks the same in every figure."""
    place = result.searches.index(search)
    return {
        "color": _COLORS[place % len(_COLORS)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "linestyle": _DASHES[place // len(_COLORS) % len(_DASHES)],
    }


def _count_columns(ax: Axes, sizes: Any) -> None:
    ax.set_xlabel("Columns")
    if len(sizes) and max(sizes) >= 100 and max(sizes) >= 20 * min(sizes):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        look.count_along(ax.xaxis)


def _finish(ax: Axes, result: Compared, shown: list[str], label: str, lines: bool = True) -> Axes:
    """Label the errors, and name the searches above the Axes, where they hide nothing."""
    ax.set_ylabel(label)
    look.rule(ax.yaxis)
    texts = [printable(name).translate({0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}) for name in shown]
    families = list(rcParams["font.family"])
    if not isinstance(ax.figure, BrowserFigure):
        texts, families = _drawable(texts, families)
    texts = shorten(texts, 20)
    room = _LETTERS_AN_INCH * ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    legend = ax.legend(
        [Line2D([], [], ms=5, lw=1.4 if lines else 0, **_style(result, one)) for one in shown],
        [""] * len(shown),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, int(room // (max(map(len, texts), default=0) + 3))),
        frameon=False,
        borderaxespad=0,
        columnspacing=0.8,
        handlelength=1.4,
        handletextpad=0.4,
        labelspacing=0.2,
    )
    # Set afterwards, because Matplotlib treats a leading underscore and dollar signs specially.
    for text, name in zip(legend.get_texts(), texts, strict=True):
        text.set(text=name, parse_math=False, usetex=False, fontfamily=families)
    return ax
