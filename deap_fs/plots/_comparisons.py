"""Figures of a comparison of searches."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_choice
from deap_fs._text import printable
from deap_fs.comparison import Compared, by_seed
from deap_fs.plots import _axes as look
from deap_fs.plots._entrants import compared, finish, style_of
from deap_fs.tables import Floats

_MAX_CURVE_POINTS = 150
_MARKS_A_CURVE = 4


@shared_docs
def search_curves(comparison: Any, table: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot each search's lowest training error so far against the number of evaluations.

    A line is the mean over the runs, and its band is one standard error to each side. A run that
    ended early keeps its last error. The error includes the penalty, if there is one. All columns
    and selectors are level lines.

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
    result, name, runs = _table_of(comparison, table)
    errors = runs["train_error"] + result.method["penalty"] * runs["size"]
    steps = result.history[result.history["table"] == name]
    return _curves(
        ax, result, steps, "train_error", runs.assign(level=errors), "Lowest training error"
    )


@shared_docs
def search_hypervolumes(
    comparison: Any, table: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot the training hypervolume of each search's front against the number of evaluations.

    A line is the mean over the runs, and its band is one standard error to each side. The
    hypervolume is scaled unless the comparison has a `reference_point`; see `compare`.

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
    >>> comparison = compare(load_wine(return_X_y=True), ["nsga2"], n_seeds=2, max_evaluations=90)
    >>> ax = plots.search_hypervolumes(comparison)
    """
    result, name, runs = _table_of(comparison, table)
    steps = result.hypervolumes[result.hypervolumes["table"] == name]
    label = f"Training hypervolume ({result.method['hypervolume']['form']})"
    levels = runs.assign(level=runs["train_hypervolume"])
    return _curves(ax, result, steps, "train_hypervolume", levels, label)


@shared_docs
def search_logbooks(
    comparison: Any, table: str | None = None, *, field: str = "diversity", ax: Axes | None = None
) -> Axes:
    """Plot a field of each search's logbooks against the number of evaluations.

    A line is the mean over the runs, and its band is one standard error to each side.

    Parameters
    ----------
    {comparison} {comparison_table}
    field : str, default="diversity"
        "diversity", "size", or a field of your `stats` that holds numbers.
    {ax}

    Returns
    -------
    {returns_ax}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare, plots
    >>> comparison = compare(load_wine(return_X_y=True), ["nsga2"], n_seeds=2, max_evaluations=90)
    >>> ax = plots.search_logbooks(comparison)
    """
    result, name, runs = _table_of(comparison, table)
    steps = result.logbooks[
        (result.logbooks["table"] == name) & (result.logbooks["evaluations"] > 0)
    ]
    numbers = ["size", "diversity", *steps.drop(columns=result.key_names).select_dtypes("number")]
    check_choice("field", field, list(dict.fromkeys(numbers)))
    label = {"size": "Columns of a member", "diversity": "Diversity"}.get(field, printable(field))
    ax = _curves(
        ax, result, steps.dropna(subset=field), field, runs.assign(level=np.nan), label, "linear"
    )
    ax.yaxis.label.set(parse_math=False, usetex=False)
    return ax


@shared_docs
def search_sizes(comparison: Any, table: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the test error of each search's subsets against their size. Lower left is better.

    A small mark is one seed. A large mark is the mean over the seeds, with one standard error. The
    level line is all columns.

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
    seeds = by_seed(runs[runs["search"] != result.all_columns]).dropna(subset="test_error")
    for search, own in seeds.groupby("search", sort=False):
        points, style = own[["size", "test_error"]].to_numpy(float), style_of(result, search)
        style["linestyle"] = ""
        ax.plot(*points.T, ms=3.5, alpha=0.4, markeredgewidth=0.6, **style)
        across, up = _standard_error(points)
        size, error = points.mean(axis=0)
        ax.errorbar(size, error, up, across, ms=8, lw=1, zorder=3, label=search, **style)
        shown.append(search)
    shown += _all_columns(ax, result, runs, "test_error")
    _count_columns(ax, seeds["size"])
    return finish(ax, result, shown, "Test error", lines=False)


@shared_docs
def search_fronts(
    comparison: Any,
    table: str | None = None,
    *,
    rows: str = "test",
    objective: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the front of each search: the error within each limit on size, cost or tree size.

    Within a limit, each run has the subset with its lowest training error. On the training rows, a
    line is the median: half of the runs found a subset that is at least as good. On the test rows,
    it is the mean error of those same subsets, from the first limit that every run can meet. It may
    rise, since the test rows choose nothing. The level line is all columns.

    Parameters
    ----------
    {comparison} {comparison_table}
    rows : {"test", "train"}, default="test"
        The rows on which the error is measured.
    objective : str, default=None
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
    result, name, runs = _table_of(comparison, table)
    others = result.method["objectives"][1:] or ["size"]
    objective = objective or others[0]
    check_choice("objective", objective, others)
    check_choice("rows", rows, ("test", "train"))
    points = result.fronts[result.fronts["table"] == name]
    ax, shown, drawn = look.axes(ax), [], []
    for search, own in points[points["search"] != result.all_columns].groupby("search", sort=False):
        limits = np.unique(own[objective])
        each = own.groupby(result.key_names[2:])
        errors = np.array([_chosen(run, objective, limits, f"{rows}_error") for _, run in each])
        middle = np.sort(errors, axis=0)[(len(errors) - 1) // 2]
        line = errors.mean(axis=0) if rows == "test" else middle
        corners = ~np.isnan(line) & (line != np.append(np.nan, line[:-1]))
        drawn += list(limits[corners])
        every = -(-int(corners.sum()) // (2 * _MARKS_A_CURVE))
        marks = list(range(corners.sum() - 1, -1, -max(every, 1)))
        style: Any = style_of(result, search) | {"drawstyle": "steps-post", "markevery": marks}
        ax.plot(limits[corners], line[corners], lw=1.2, ms=5, label=search, **style)
        shown.append(search)
    shown += _all_columns(ax, result, runs, f"{rows}_error")
    if objective == "size":
        _count_columns(ax, drawn)
    else:
        ax.set_xlabel({"cost": "Cost", "nodes": "Nodes of the tree"}.get(objective, objective))
    return finish(ax, result, shown, "Test error" if rows == "test" else "Training error")


def _table_of(comparison: Any, table: str | None) -> tuple[Compared, str, pd.DataFrame]:
    """Give the result, the table's name and its runs, with those of all columns."""
    result = compared(comparison)
    name = result.table_names[0] if table is None else table
    check_choice("table", name, result.table_names)
    runs = result.every_run
    if (runs := runs[runs["table"] == name]).empty:
        raise InputError(f"Every run on table {name!r} failed, so there is nothing to draw.")
    return result, name, runs


def _curves(
    ax: Axes | None,
    result: Compared,
    steps: pd.DataFrame,
    field: str,
    runs: pd.DataFrame,
    label: str,
    scale: str = "log",
) -> Axes:
    """Draw a field of `steps` against evaluations. An entrant that is no search has a `level`."""
    last = max(int(runs["evaluations"].max()), 2)
    grid = np.unique(
        (np.geomspace if scale == "log" else np.linspace)(1, last, _MAX_CURVE_POINTS).round()
    )
    ax, shown = look.axes(ax), []
    for place, (search, own) in enumerate(runs.groupby("search", sort=False)):
        each = steps[steps["search"] == search].groupby(result.key_names[2:])
        if own["evaluations"].any():
            curves = np.array([_latest(run, field, grid) for _, run in each])
        else:
            curves = np.tile(own[["level"]].dropna().to_numpy(float), len(grid))
        if not len(curves):
            continue
        mean, spread = curves.mean(axis=0), _standard_error(curves)
        # Each search has its marks elsewhere, so that lines which lie together show them all.
        span = (~np.isnan(mean)).sum()
        offsets = (np.arange(_MARKS_A_CURVE) + place * 0.38 % 1) * span / _MARKS_A_CURVE
        marks = (len(grid) - 1 - offsets.astype(int)).tolist()
        style: Any = style_of(result, search) | {"markevery": marks, "drawstyle": "steps-post"}
        ax.plot(grid, mean, linewidth=1.3, ms=5, label=search, **style)
        if own["evaluations"].any():
            band: Any = {"color": style["color"], "alpha": 0.12, "linewidth": 0, "step": "post"}
            ax.fill_between(grid, mean - spread, mean + spread, **band)
        shown.append(search)
    ax.set_xscale(scale)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_xlabel("Evaluations")
    return finish(ax, result, shown, label)


def _latest(steps: pd.DataFrame, field: str, grid: Floats) -> Floats:
    values = np.append(np.nan, steps[field].to_numpy(float))
    return values[np.searchsorted(steps["evaluations"].to_numpy(), grid, side="right")]


def _chosen(front: pd.DataFrame, objective: str, limits: Floats, error: str) -> Floats:
    """Give this error of the subset with the lowest training error within each limit, or NaN."""
    values = front[objective].to_numpy()
    order = np.lexsort((values, front["train_error"].to_numpy()))
    within = values[order] <= limits[:, None]
    return np.where(
        within.any(axis=1), front[error].to_numpy()[order][within.argmax(axis=1)], np.nan
    )


def _all_columns(ax: Axes, result: Compared, runs: pd.DataFrame, error: str) -> list[str]:
    """Draw their mean error as a level line, and give its label if there is one."""
    label = result.all_columns
    if math.isnan(mean := runs.loc[runs["search"] == label, error].astype(float).mean()):
        return []
    ax.axhline(mean, lw=1, label=label, **style_of(result, label))
    return [label]


def _standard_error(values: Floats) -> Floats:
    return values.std(axis=0) / math.sqrt(max(len(values) - 1, 1))


def _count_columns(ax: Axes, sizes: Any) -> None:
    ax.set_xlabel("Columns")
    if len(sizes) and max(sizes) >= 100 and max(sizes) >= 20 * min(sizes):
        ax.set_xscale("log" if min(sizes) else "symlog")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        look.count_along(ax.xaxis)
