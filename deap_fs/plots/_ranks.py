"""The critical-difference diagram of a comparison."""

import math
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.comparison import LEVEL, friedman_test, mean_ranks
from deap_fs.plots import _axes as look
from deap_fs.plots._entrants import compared, style_of
from deap_fs.plots._labels import name_rows
from deap_fs.tables import Floats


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
    result = compared(comparison)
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
        style = style_of(result, search)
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
