"""Figures of one search, from its logbook."""

from typing import Any

import numpy as np
from deap.tools import Logbook
from matplotlib.axes import Axes

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import name_rows
from deap_fs.plots._sources import gene_names, logbook_of
from deap_fs.study import Selection

_SEARCH = "a logbook or a fitted WrapperSelector"
_MAX_MARKERS = 40


@shared_docs
def convergence(search: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the lowest error in each generation, and the mean error if it differs.

    Parameters
    ----------
    search : deap.tools.Logbook or WrapperSelector
        A fitted selector, or a logbook with the fields of `tools.populationStatistics`.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import WrapperSelector, plots
    >>> selector = WrapperSelector(search="ga", random_state=0).fit(*load_wine(return_X_y=True))
    >>> ax = plots.convergence(selector)
    """
    logbook = logbook_of(search, "error", _SEARCH)
    best, mean = (np.array(logbook.select(field), float) for field in ("error", "mean_error"))
    generations, marker = np.arange(len(logbook)), "o" if len(logbook) <= _MAX_MARKERS else ""
    ax = look.axes(ax)
    lines = ax.plot(generations, best, color=look.BLUE, marker=marker, ms=3.5, label="best")
    if (abs(mean - best) > 0).any():
        lines += ax.plot(generations, mean, "--", color=look.ORANGE, label="mean", zorder=1.9)
        look.head(ax, handles=lines)
    ax.set(xlabel="Generation", ylabel="Error in the search")
    look.count_along(ax.xaxis)
    look.rule(ax.yaxis)
    return ax


@shared_docs
def gene_frequencies(search: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the mean of each gene in each generation.

    For masks, this is the share of individuals that use a column. For weights, it is the mean
    weight. Of more than 25 genes, the 25 with the highest final mean are shown.

    Parameters
    ----------
    search : deap.tools.Logbook or WrapperSelector
        A fitted selector, or a logbook with the fields of `tools.populationStatistics`. The genes
        of a logbook are numbered from 0.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import WrapperSelector, plots
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> ax = plots.gene_frequencies(WrapperSelector(search="ga", random_state=0).fit(X, y))
    """
    means = np.array(logbook_of(search, "frequencies", _SEARCH).select("frequencies"), float).T
    names = gene_names(search, len(means))
    top = np.lexsort((-means.mean(axis=1), -means[:, -1]))[: look.MAX_PLOTTED_COLUMNS]
    ax = look.axes(ax, look.height_for(max(len(top), 6)))
    look.shade(ax, means[top], "Mean in the population")
    name_rows(ax, [names[gene] for gene in top])
    ax.set_xlabel("Generation")
    look.count_along(ax.xaxis)
    look.head(ax, len(top), len(names))
    return ax


@shared_docs
def front(search: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the Pareto front of a search with two objectives: the lowest error by size or cost.

    Parameters
    ----------
    search : deap.tools.Logbook, WrapperSelector or ResampledSelector
        A selector fitted with `search="nsga2"`, or a logbook with the fields of
        `tools.populationStatistics`. For a logbook, the last generation is shown.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import WrapperSelector, plots
    >>> selector = WrapperSelector(search="nsga2", random_state=0).fit(*load_wine(return_X_y=True))
    >>> ax = plots.front(selector)
    """
    points = _front_points(search)
    if not points:
        raise InputError(
            "This search had one objective, so it has no front; use search='nsga2', or eaNSGA2 "
            "on a toolbox with two objectives."
        )
    sizes, errors = np.array(sorted(points), float).T
    ax = look.axes(ax)
    ax.plot(sizes, errors, "o-", drawstyle="steps-post", color=look.BLUE, ms=5, linewidth=1)
    # A logbook does not record what its second objective was.
    ax.set_xlabel("Size or cost" if isinstance(search, Logbook) else "Columns")
    ax.set_ylabel("Error in the search")
    if (sizes == sizes.round()).all():
        look.count_along(ax.xaxis)
    look.rule(ax.yaxis)
    return ax


def _front_points(search: Any) -> list[tuple[float, float]]:
    if isinstance(found := getattr(search, "_result", search), Selection):
        return [(len(point.features), point.error) for point in found.front]
    needs = "a logbook, or a fitted WrapperSelector or ResampledSelector"
    last = logbook_of(search, "front", needs)[-1]["front"]
    if last and hasattr(search, "front_"):
        # The selector's front is that of the whole run, which the last generation may have lost.
        return list(zip(search.front_["size"], search.front_["error"], strict=True))
    return [(values[1], values[0]) for values in last]
