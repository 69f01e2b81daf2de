"""The look that the figures share, set on each Axes and never in Matplotlib's settings."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator, NullLocator, ScalarFormatter

from deap_fs._errors import InputError
from deap_fs.plots._labels import ROW_WITH_NAME_ABOVE, as_labels, fit_beside
from deap_fs.tables import Floats

# Okabe and Ito's blue and orange, which every common kind of colour blindness tells apart.
BLUE, ORANGE, GREY, PALE = "#0072b2", "#e69f00", "#8a8f98", "#dcebf5"

MAX_PLOTTED_COLUMNS = 25  # Columns named in one plot.
_INCHES = 6.4
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class _WholeTicks(Formatter):
    """Each tick gives its whole value: no power of ten or offset stands alone in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        sizes = np.abs(values)
        sizes = sizes[sizes > 1e-9 * sizes.max(initial=0)]
        usual = not len(sizes) or 1e-3 <= sizes.max() < 1e7
        power = 0 if usual else math.floor(math.log10(np.median(sizes)) + 1e-9)
        scaled = np.array(values) / 10.0**power
        error = 1e-6 * (np.ptp(scaled) if len(values) > 1 else 1)
        places = next((n for n in range(12) if (abs(scaled.round(n) - scaled) <= error).all()), 12)
        unit = f"×10{str(power).translate(_RAISED)}" if power else ""
        texts = [f"{x:z,.{places}f}{unit}" if abs(x) > error else "0" for x in scaled]
        return [text.replace("-", "−") for text in texts]


def axes(ax: Axes | None, height: float = 4.0) -> Axes:
    if ax is None:
        # Importing pyplot picks a backend, which a caller with its own Axes may not want.
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(_INCHES, height), layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes; got {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def height_for(n_rows: int) -> float:
    """Return the inches that a figure needs for this many named rows."""
    return 1.3 + 0.2 * min(n_rows, MAX_PLOTTED_COLUMNS)


def height_for_names(names: Sequence[str], inches: float = _INCHES) -> float:
    """The like for a figure of this width, in which long names stand above their bars."""
    if fit_beside(names, inches):
        return height_for(len(names))
    return height_for(0) + ROW_WITH_NAME_ABOVE * len(names)


def rule(axis: Axis) -> None:
    """Draw grid lines across an axis of numbers."""
    if isinstance(axis.get_major_formatter(), ScalarFormatter):
        axis.set_major_formatter(_WholeTicks())
    axis.grid(True, color=GREY, alpha=0.25, linewidth=0.6)


def count_along(axis: Axis, most: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def sizes_along(ax: Axes, smallest: int, largest: int) -> None:
    if largest > 30 * smallest:
        ax.set_xscale("log")
        steps = (1, 3) if largest < 1000 else (1,)  # Longer labels would collide.
        ticks = [step * 10**power for power in range(7) for step in steps]
        ax.set_xticks([tick for tick in ticks if smallest <= tick <= largest])
        ax.xaxis.set(major_formatter="{x:,.0f}", minor_locator=NullLocator())
    else:
        count_along(ax.xaxis, 6 if largest < 1000 else 3)


def head(
    ax: Axes,
    shown: int = 0,
    total: int = 0,
    handles: Sequence[Any] = (),
    *,
    across: int = 4,
    noun: str = "columns",
) -> None:
    """Put a legend above the Axes, and say so if columns were left out.

    Both are flush right, so that they may reach over the names on the left.
    """
    if handles:
        texts, style = as_labels(ax, [handle.get_label() for handle in handles])
        legend = ax.legend(
            handles=handles,
            labels=["?"] * len(handles),  # Matplotlib would drop a label that starts with "_".
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=min(across, len(handles)),
            labelspacing=0.2,
            frameon=False,
            borderaxespad=0,
            columnspacing=0.8,
            handlelength=1.1,
            handletextpad=0.3,
        )
        for label, text in zip(legend.get_texts(), texts, strict=True):
            label.set(text=text, **style)
    if shown < total:
        title = f"The top {shown} of {total:,} {noun}"
        lines = math.ceil(len(handles) / across)
        ax.set_title(title, loc="right", fontsize="medium", pad=8 + 14 * lines)


def shade(ax: Axes, values: Floats, label: str) -> None:
    """Draw a matrix of values from 0 to 1, centred on whole numbers, with a colour bar."""
    rows, edges = (np.arange(length + 1) - 0.5 for length in values.shape)
    mesh = ax.pcolormesh(edges, rows, values, cmap=colormaps["Blues"].resampled(20), vmin=0, vmax=1)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(mesh, ax=ax, label=label, ticks=[0, 0.5, 1])
    bar.ax.spines[:].set_visible(False)
