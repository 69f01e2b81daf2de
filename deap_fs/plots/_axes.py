"""The look that the figures share, set on each Axes and never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from deap_fs._errors import InputError
from deap_fs.tables import Floats

# Okabe and Ito's blue and orange, which every common kind of colour blindness tells apart.
BLUE, ORANGE, GREY, PALE = "#0072b2", "#e69f00", "#8a8f98", "#dcebf5"

MAX_PLOTTED_COLUMNS = 25  # Columns named in one plot.


def axes(ax: Axes | None, height: float = 4.0) -> Axes:
    if ax is None:
        # Importing pyplot picks a backend, which a caller with its own Axes may not want.
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(6.4, height), layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes; got {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def height_for(n_rows: int) -> float:
    """Return the inches that a figure needs for this many named rows."""
    return 1.3 + 0.2 * min(n_rows, MAX_PLOTTED_COLUMNS)


def rule(axis: Axis) -> None:
    axis.grid(True, color=GREY, alpha=0.25, linewidth=0.6)


def count_along(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def head(ax: Axes, shown: int = 0, total: int = 0, handles: Sequence[Any] = ()) -> None:
    """Put a legend above the Axes, and say so if columns were left out.

    Both are flush right, so that they may reach over the names on the left.
    """
    if handles:
        ax.legend(
            handles=handles,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(handles),
            frameon=False,
            borderaxespad=0,
            columnspacing=0.8,
            handlelength=1.1,
            handletextpad=0.3,
        )
    if shown < total:
        title = f"The top {shown} of {total:,} columns"
        ax.set_title(title, loc="right", fontsize="medium", pad=22 if handles else 6)


def shade(ax: Axes, values: Floats, label: str) -> None:
    """Draw a matrix of values from 0 to 1, centred on whole numbers, with a colour bar."""
    rows, edges = (np.arange(length + 1) - 0.5 for length in values.shape)
    mesh = ax.pcolormesh(edges, rows, values, cmap=colormaps["Blues"].resampled(20), vmin=0, vmax=1)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(mesh, ax=ax, label=label, ticks=[0, 0.5, 1])
    bar.ax.spines[:].set_visible(False)
