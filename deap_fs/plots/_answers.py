"""Figures of the selected subset: what its size buys, what each column is worth, where it lies."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs._text import capitalized, is_error, metric_name
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import as_labels, name_rows, shorten
from deap_fs.plots._sources import selection_of
from deap_fs.study import Selection

_MAX_METRIC_LETTERS = 32
_MARKS = {
    "confirmed": (look.BLUE, "o", look.BLUE),
    "one of a set": (look.ORANGE, "D", look.ORANGE),
    "not confirmed": (look.GREY, "o", "white"),
}


class Loss(NamedTuple):
    name: str
    kind: str
    loss: float
    low: float
    high: float


@shared_docs
def score_by_size(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the held-out score of the best subset of each size, beside that of all columns.

    The band is the paired 95% interval of the loss: where it reaches the line for all columns, that
    size is not clearly worse. The diamond is the answer's held-out score, for which each fold chose
    its own size. A study that has no held-out score for each size shows the search's own,
    which is optimistic. With panels, the axis is the price. Of several outcomes, it shows the
    first.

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
    >>> ax = plots.score_by_size(selector)
    """
    found = selection_of(selector)
    if not found.path:
        raise InputError("Only the preset 'guided' scores each size; use plots.error_by_size.")
    estimate, n_kept, ax = found.estimate, int(found.selected.sum()), look.axes(ax)
    cut = n_kept if found.cost is None else found.cost
    sign = -1 if is_error(estimate.metric if estimate else found.method.get("scoring", "")) else 1
    held_out = [point for point in found.path if point.held_out is not None]
    sizes: list[Any] = [point.place for point in held_out or found.path]
    scores = [point.held_out for point in held_out] or [point.score for point in found.path]
    label = "held out" if held_out else "in the search"
    curve = sign * np.array(scores, float)
    handles: list[Any] = ax.plot(sizes, curve, "o-", c=look.BLUE, ms=3, label=label)
    handles += [ax.axvline(cut, c=look.ORANGE, ls="--", zorder=1, label=f"{n_kept:,} kept")]
    if estimate:
        every, label = sign * estimate.all_features, f"all {len(found.names):,} columns"
        handles += [ax.axhline(every, c="black", ls=":", zorder=1, label=label)]
        if held_out:
            limits = np.array([(point.loss_low, point.loss_high) for point in held_out], float)
            band: Any = {"color": look.PALE, "zorder": 0, "label": "95% interval"}
            handles += [ax.fill_between(sizes, *(every - sign * limits.T), **band)]
        else:
            low, high = estimate.interval
            ax.vlines(cut, sign * low, sign * high, colors="black")
        handles += ax.plot(cut, sign * estimate.score, "kD", ms=5, label="the answer")
    ax.set_xlabel("Price" if found.panels else "Columns")
    _name_score(ax, "y", "{}", found)
    if not found.panels:
        look.sizes_along(ax, sizes[0], sizes[-1])
    look.rule(ax.yaxis)
    look.head(ax, handles=handles, across=2)
    return ax


@shared_docs
def losses(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot what the held-out score loses without each column or set, with its 95% interval.

    The 25 largest losses are shown.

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
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> ax = plots.losses(ResampledSelector(random_state=0).fit(X, y))
    """
    found = selection_of(selector)
    if not (every := measured_losses(found)):
        raise InputError("No loss was measured; that needs an audit.")
    top = every[: look.MAX_PLOTTED_COLUMNS]
    names, kinds, values, lows, highs = map(np.array, zip(*top, strict=True))
    ax = look.axes(ax, look.height_for_names(names.tolist()))
    handles: list[Any] = []
    for kind, (colour, marker, fill) in _MARKS.items():
        if len(rows := np.flatnonzero(kinds == kind)):
            ax.hlines(rows, lows[rows], highs[rows], colors=colour, linewidth=2)
            handles += ax.plot(values[rows], rows, marker, c=colour, mfc=fill, ms=6, label=kind)
    guides: Any = {"colors": look.GREY, "linewidth": 0.5, "linestyles": ":", "zorder": 0.4}
    ax.hlines(range(len(top)), 0, 1, transform=ax.get_yaxis_transform(), **guides)
    name_rows(ax, [one.name for one in top], bars=True)
    # Where names stand above the rows, nothing may run through them: zero is marked in each row.
    above, places = bool(ax.get_yticks()[0]), np.arange(len(top))
    reach = 0.2 if above else 0.5
    ax.vlines(0 * places, places - reach, places + reach, colors=look.GREY, lw=1, zorder=0.4)
    _name_score(ax, "x", "Loss in {}", found)
    ax.locator_params(axis="x", nbins=3)
    ax.spines["left"].set_visible(False)
    look.rule(ax.xaxis)
    ax.xaxis.grid(not above)
    look.head(ax, len(top), len(every), handles, noun="losses")
    return ax


@shared_docs
def bands(selector: Any, *, ax: Axes | None = None) -> Axes:
    """Plot where the chosen columns lie, for columns in a natural order such as a spectrum.

    If the columns are numbered and resemble their neighbours, the axis shows the numbers in their
    names, and a line shows the shape of the mean row. Otherwise they are counted from 1.

    Parameters
    ----------
    {selector} {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import ResampledSelector, plots
    >>> ax = plots.bands(ResampledSelector(random_state=0).fit(*load_wine(return_X_y=True)))
    """
    found = selection_of(selector)
    spectrum, ax = found.spectrum, look.axes(ax, 3.2)
    columns = spectrum.columns if spectrum else np.arange(len(found.names))
    places = spectrum.positions if spectrum else columns + 1
    shares = np.where(found.fixed, 0, found.frequencies)[columns]
    chosen = places[found.selected[columns]]
    handles: list[Any] = [
        ax.vlines(chosen, 0, 1, colors=look.ORANGE, linewidth=1.5, zorder=1, label="kept"),
        ax.vlines(places[shares > 0], 0, shares[shares > 0], colors=look.BLUE, label="chosen"),
    ]
    if spectrum:
        shape = spectrum.means - np.nanmin(spectrum.means)
        shape /= np.nanmax(shape) or 1
        handles += ax.plot(places, shape, color="black", linewidth=1, label="mean row, rescaled")
    ax.update_datalim([(places[0], 0), (places[-1], 0)])
    ax.autoscale_view()
    ax.set(ylim=(0, 1.02), yticks=[0, 0.5, 1], ylabel="Runs that chose it")
    ax.set_xlabel("Number in the column's name" if spectrum else "Position of the column")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    look.rule(ax.xaxis)
    look.head(ax, handles=handles)
    return ax


def measured_losses(found: Selection) -> list[Loss]:
    """List each set, and each kept column that is in none, from the largest loss."""
    if (roles := found.roles) is None:
        return []
    every = [
        Loss(_set_name(one.features, found), "one of a set", one.loss, *one.interval)
        for one in roles.sets
    ]
    every += [
        Loss(name, status, loss, low, high)
        for name, status, loss, (low, high) in zip(
            found.names, found.statuses, roles.losses, roles.intervals, strict=True
        )
        if status in _MARKS
    ]
    return sorted((one for one in every if np.isfinite(one.loss)), key=lambda one: -one.loss)


def _set_name(members: tuple[str, ...], found: Selection) -> str:
    first, *rest = sorted(members, key=lambda name: not found.selected[found.names.index(name)])
    return f"{first} or {rest[0] if len(rest) == 1 else f'{len(rest):,} others'}"


def _name_score(ax: Axes, axis: str, form: str, found: Selection) -> None:
    """The user's own scorer may have any name."""
    name = metric_name(found.estimate.metric) if found.estimate else "score"
    (text,), style = as_labels(ax, [form.format(*shorten([name], _MAX_METRIC_LETTERS))])
    getattr(ax, f"set_{axis}label")(capitalized(text), **style)
