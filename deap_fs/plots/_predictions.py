"""Figures of the audit's predictions, each made for a row that its fold never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import shorten
from deap_fs.plots._sources import selection_of
from deap_fs.study import HeldOut
from deap_fs.tables import Floats
from deap_fs.targets import Survival

_MAX_DOTS = 1000
_MAX_CLASS_LETTERS = 18
# The rest of Okabe and Ito's colours, and a kind of line for each.
_LINES = [
    *((look.BLUE, "-"), (look.ORANGE, "-"), ("#009e73", "--")),
    *(("#cc79a7", "--"), ("#d55e00", "-."), ("#56b4e9", "-.")),
]
_THIRDS = [("low risk", look.BLUE, "-"), ("middle", look.GREY, "--"), ("high", "#d55e00", "-")]
_MIN_AT_RISK = 5


@shared_docs
def roc(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the ROC curve of the held-out predictions. The dotted line is that of guessing.

    With more than two classes, each of the 6 commonest has a curve against the rest.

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
    >>> ax = plots.roc(ResampledSelector(random_state=0).fit(*load_iris(return_X_y=True)))
    """
    held_out = _held_out(selector, "classification")
    ax, handles = look.axes(ax, 4.8), []
    for style, true, false in _curves(held_out):
        handles += ax.plot(np.r_[0, false / false[-1]], np.r_[0, true / true[-1]], **style)
    ax.plot([0, 1], [0, 1], ":", color=look.GREY, zorder=1)
    return _unit_square(ax, "False positive rate", "True positive rate", handles, held_out)


@shared_docs
def precision_recall(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the precision of the held-out predictions against their recall.

    With two classes, the dotted line is the precision of guessing. With more, each of the 6
    commonest has a curve against the rest.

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
    >>> ax = plots.precision_recall(selector)
    """
    held_out = _held_out(selector, "classification")
    ax, handles = look.axes(ax, 4.8), []
    for style, true, false in _curves(held_out):
        recall, precision = true / true[-1], true / (true + false)
        steps = np.r_[0, recall], np.r_[precision[0], precision]
        handles += ax.plot(*steps, drawstyle="steps-pre", **style)
        if held_out.target.n_classes == 2:
            ax.axhline(precision[-1], linestyle=":", color=look.GREY, zorder=1)
    return _unit_square(ax, "Recall", "Precision", handles, held_out)


@shared_docs
def predicted_against_true(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot each held-out prediction of a numeric target against its true value.

    Of more than 1,000 rows, each cell is shaded by how many rows it holds.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from deap_fs import ResampledSelector, plots
    >>> selector = ResampledSelector(random_state=0).fit(*load_diabetes(return_X_y=True))
    >>> ax = plots.predicted_against_true(selector)
    """
    held_out = _held_out(selector, "regression")
    true, predicted = held_out.target.values, held_out.outputs[:, 0]
    low, high = min(true.min(), predicted.min()), max(true.max(), predicted.max())
    ax = look.axes(ax, 4.8)
    if len(true) <= _MAX_DOTS:
        ax.plot(true, predicted, "o", color=look.BLUE, ms=3.5, alpha=0.55, markeredgewidth=0)
    else:
        # Even a cell with one row must show.
        shades = ListedColormap(colormaps["Blues"](np.linspace(0.35, 1, 12)))
        cells: Any = {"gridsize": 40, "extent": (low, high) * 2, "mincnt": 1, "linewidths": 0}
        ax.hexbin(true, predicted, bins="log", cmap=shades, **cells)
    ax.plot([low, high], [low, high], ":", color="black", linewidth=1)
    ax.set(xlabel="True value", ylabel="Predicted value")
    ax.locator_params(nbins=4)
    look.rule(ax.xaxis)
    look.rule(ax.yaxis)
    return ax


@shared_docs
def kaplan_meier(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the share of held-out rows that are still without the event, by their predicted risk.

    The rows are cut into thirds. Each curve ends where fewer than 5 of its rows are left.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> import numpy as np
    >>> from deap_fs import ResampledSelector, plots
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = {"duration": np.exp(X[:, 0]).round(), "event": X[:, 1] < 1}
    >>> ax = plots.kaplan_meier(ResampledSelector(task="survival", random_state=0).fit(X, y))
    """
    held_out = _held_out(selector, "survival")
    risks, ax, handles = held_out.outputs[:, 0], look.axes(ax, 4.8), []
    thirds = np.searchsorted(np.quantile(risks, [1 / 3, 2 / 3]), risks)
    for third in np.unique(thirds):
        part = held_out.target.take(np.flatnonzero(thirds == third))
        assert isinstance(part, Survival)
        (times, left), ordered = part.kaplan_meier(), np.sort(part.durations)
        end = ordered[-_MIN_AT_RISK if len(ordered) > _MIN_AT_RISK else -1]
        shares, (label, colour, line) = np.r_[1, left[times <= end]], _THIRDS[third]
        steps = np.r_[0, times[times <= end], end], np.r_[shares, shares[-1]]
        handles += ax.plot(*steps, line, drawstyle="steps-post", color=colour, label=label)
    ax.set(xlabel="Duration", ylabel="Share without the event", ylim=(-0.02, 1.02))
    ax.set(yticks=[0, 0.5, 1], xlim=(0, None))
    ax.locator_params("x", nbins=4)
    look.rule(ax.xaxis)
    look.rule(ax.yaxis)
    look.head(ax, handles=handles, across=3)
    return ax


PLOTS_OF_PREDICTIONS = {
    "classification": (roc, precision_recall),
    "regression": (predicted_against_true,),
    "survival": (kaplan_meier,),
}


def _held_out(selector: Any, task: str) -> HeldOut:
    found = selection_of(selector)
    found = next((one for one in (found.outcomes or {}).values() if one.task == task), found)
    if found.task != task:
        other = PLOTS_OF_PREDICTIONS[found.task][0].__name__
        raise InputError(f"This plot is for {task}; for {found.task}, use plots.{other}.")
    if found.held_out is None:
        raise InputError("This selector has no held-out predictions; they come from an audit.")
    return found.held_out


def _curves(held_out: HeldOut) -> Iterator[tuple[dict[str, Any], Floats, Floats]]:
    """For each class: a line's style, and the weight of its own and other rows above each cut."""
    target = held_out.target
    weights = np.ones(len(target.values)) if target.weights is None else target.weights
    commonest = np.argsort(-np.bincount(target.values, weights), kind="stable")[: len(_LINES)]
    labels = sorted(commonest) if target.positive is None else [target.positive]
    names = [str(name) for name in np.asarray(target.classes)[labels]]
    names = shorten(names, _MAX_CLASS_LETTERS * (2 if len(names) == 1 else 1))
    for label, name, (colour, line) in zip(labels, names, _LINES, strict=False):
        own = weights * (target.values == label)
        if own.any() and (weights - own).any():
            place = np.unique(-held_out.outputs[:, label], return_inverse=True)[1]
            true, false = (np.bincount(place, side).cumsum() for side in (own, weights - own))
            yield {"color": colour, "linestyle": line, "label": name}, true, false


def _unit_square(ax: Axes, x: str, y: str, handles: list[Any], held_out: HeldOut) -> Axes:
    ticks, limits, n_classes = [0, 0.5, 1], (-0.02, 1.02), held_out.target.n_classes
    ax.set(xlabel=x, ylabel=y, xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
    look.rule(ax.xaxis)
    look.rule(ax.yaxis)
    if n_classes == 2 or all(line.get_label().isdigit() for line in handles):
        for line in handles:
            line.set_label(f"class {line.get_label()}")
    total = n_classes if n_classes > 2 else 0
    look.head(ax, len(handles), total, handles, across=2, noun="classes")
    return ax
