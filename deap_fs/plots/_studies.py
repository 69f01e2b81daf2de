"""Figures of a selection study and of a weighting study."""

from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from deap_fs._docs import shared_docs
from deap_fs.fitness import is_scored
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import BrowserFigure, name_rows
from deap_fs.plots._sources import result_of, selection_of
from deap_fs.study import Selection, Weighting
from deap_fs.tables import Floats, Indices

MAX_TOGETHER = 12

_VERDICTS = {
    "useful": (look.BLUE, "o", look.BLUE),
    "ambiguous": (look.ORANGE, "D", look.ORANGE),
    "useless": (look.GREY, "o", "white"),
}


@shared_docs
def frequencies(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the share of runs that chose each column, with its verdict.

    The kept columns are shaded. At most 25 columns are shown: first the kept and the
    useful ones, then the most frequent. A fixed column has no share, since no run could drop it.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import ResampledSelector, plots
    >>> selector = ResampledSelector(random_state=0).fit(*load_iris(return_X_y=True, as_frame=True))
    >>> ax = plots.frequencies(selector)
    """
    found = selection_of(selector)
    top = ranking(found)[: look.MAX_PLOTTED_COLUMNS]
    top = top[np.lexsort((-found.frequencies[top], ~found.fixed[top]))]
    shares, verdicts = found.frequencies[top], np.array([found.verdicts[column] for column in top])
    names, fixed = [found.names[column] for column in top], found.fixed[top]
    ax = look.axes(ax, look.height_for_names(names))
    for row in np.flatnonzero(fixed).tolist():
        word = "covariate" if verdicts[row] == "covariate" else "fixed"
        ax.text(0, row, word, va="center", style="italic")
    handles: list[Any] = []
    for verdict, (colour, marker, fill) in _VERDICTS.items():
        if len(rows := np.flatnonzero((verdicts == verdict) & ~fixed)):
            ax.hlines(rows, 0, shares[rows], colors=colour, linewidth=2.5)
            handles += ax.plot(
                shares[rows], rows, marker, color=colour, mfc=fill, ms=6.5, label=verdict
            )
    name_rows(ax, names, bars=True)
    if len(rows := np.flatnonzero(found.selected[top])):
        middles = rows + ax.get_ylim()[1] + 0.5
        ax.barh(middles, 1.08, height=1, left=-0.04, color=look.PALE, linewidth=0, zorder=0)
        handles.append(Patch(color=look.PALE, label="kept"))
    ax.set(xlim=(-0.04, 1.04), xticks=[0, 0.5, 1], xlabel="Runs that chose it")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines["left"].set_visible(False)
    look.rule(ax.xaxis)
    look.head(ax, len(top), len(found.names), handles)
    return ax


@shared_docs
def error_by_size(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the error of the best column, of the best two, and so on.

    This is the error that the search minimised, so it is optimistic. For a score on held-out
    rows, see the selector's `estimate_`.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import ResampledSelector, plots
    >>> selector = ResampledSelector(random_state=0).fit(*load_iris(return_X_y=True))
    >>> ax = plots.error_by_size(selector)
    """
    found = selection_of(selector)
    errors = [error if is_scored(error) else np.nan for error in found.errors]
    size = int(found.selected.sum())
    ax = look.axes(ax)
    ax.plot(found.sizes, errors, "o-", color=look.BLUE, ms=3.5)
    cut = ax.axvline(size, color=look.ORANGE, linestyle="--", label=f"{size:,} kept", zorder=1)
    ax.set_xlabel("Columns" if found.path else "Columns, in order of rank")
    ax.set_ylabel("Error in the search")
    look.sizes_along(ax, found.sizes[0], found.sizes[-1])
    look.rule(ax.yaxis)
    look.head(ax, handles=[cut])
    return ax


@shared_docs
def chosen_together(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot how often each pair of columns was chosen together, for the 12 most frequent columns.

    The diagonal shows each column's own frequency. A pale cell between two frequent columns
    suggests that either can replace the other. Fixed columns are left out.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import ResampledSelector, plots
    >>> selector = ResampledSelector(random_state=0).fit(*load_iris(return_X_y=True, as_frame=True))
    >>> ax = plots.chosen_together(selector)
    """
    found = selection_of(selector)
    top, shares = together(found)
    keys = list(ascii_uppercase[: len(top)])
    ax = look.axes(ax, 4.4)
    look.shade(ax, shares, "Share of runs with both")
    ax.collections[-1].set(edgecolor="white", linewidth=0.5)
    if isinstance(ax.figure, BrowserFigure):  # The page lists the names, which so stay whole.
        name_rows(ax, keys)
    else:
        name_rows(ax, [found.names[column] for column in top], keys)
    ax.set_xticks(range(len(top)), keys)
    ax.tick_params(length=0)
    look.head(ax, len(top), len(found.names))
    return ax


@shared_docs
def weights(weighter: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the weight of each column. Of more than 25 weights, the largest 25 are shown.

    Parameters
    ----------
    weighter : FeatureWeighter
        A fitted weighter.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import FeatureWeighter, plots
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ax = plots.weights(FeatureWeighter(audit=False, random_state=0).fit(X, y))
    """
    found = result_of(weighter, Weighting, "a fitted FeatureWeighter")
    top = ranking(found)[: look.MAX_PLOTTED_COLUMNS]
    names = [found.names[column] for column in top]
    ax = look.axes(ax, look.height_for_names(names))
    name_rows(ax, names, bars=True)
    thickness = 0.35 if ax.get_yticks()[0] else 0.65
    ax.barh(range(len(top)), found.weights[top], height=thickness, color=look.BLUE)
    ax.set(xlim=(0, 1.02), xticks=[0, 0.5, 1], xlabel="Weight")
    look.rule(ax.xaxis)
    look.head(ax, len(top), len(found.names))
    return ax


def together(found: Selection) -> tuple[Indices, Floats]:
    """Give the most frequent columns, and the share of runs that chose each pair of them."""
    top = ranking(found)
    top = top if found.fixed.all() else top[~found.fixed[top]]
    top = top[np.argsort(-found.frequencies[top], kind="stable")[:MAX_TOGETHER]]
    masks = found.masks[:, top].astype(float)
    return top, masks.T @ masks / len(masks)


def ranking(found: Selection | Weighting) -> Indices:
    """Order the columns by priority, for plots that cannot show them all."""
    if isinstance(found, Weighting):
        return np.argsort(-found.weights, kind="stable")
    p_values = np.ones(len(found.names)) if found.p_values is None else found.p_values
    useful = np.array(found.verdicts) == "useful"
    return np.lexsort((p_values, -found.frequencies, ~found.selected, ~(useful | found.selected)))
