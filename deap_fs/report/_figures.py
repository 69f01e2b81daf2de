"""The page's figures, as SVG images that are the same bytes on every run."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG

from deap_fs import plots
from deap_fs.plots import (
    MAX_PLOTTED_COLUMNS,
    BrowserFigure,
    height_for_names,
    measured_losses,
    ranking,
    together,
)
from deap_fs.study import Selection, Weighting

# At this width, text of 10 points is still 11 pixels high on a phone of 360.
_INCHES = 4.1
_LEAST_SHADE = 0.15  # A heat map whose mean cell is paler than this looks empty.
_SETTINGS: Any = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "deap-fs",
}


@dataclass(frozen=True)
class Image:
    address: str
    width: int
    height: int


def draw_figures(result: Selection | Weighting) -> dict[str, Image]:
    """Give the figures that have something to show, by the names of their functions."""
    if isinstance(result, Weighting):
        heights = {plots.weights: _height_for_ranking(result) - 0.4}
    else:
        heights = _heights(result)
    return {plot.__name__: draw(partial(plot, result), height) for plot, height in heights.items()}


def _heights(result: Selection) -> dict[Any, float]:
    heights: dict[Any, float] = {}
    if losses := measured_losses(result)[:MAX_PLOTTED_COLUMNS]:
        heights[plots.losses] = height_for_names([one.name for one in losses], _INCHES)
    if len(result.sizes) > 1:
        heights[plots.score_by_size if result.path else plots.error_by_size] = 3.2
    if result.spectrum and len(result.masks):
        heights[plots.bands] = 2.8
    if held_out := result.held_out:
        for plot in plots.PLOTS_OF_PREDICTIONS[result.task]:
            heights[plot] = 3.6 if held_out.target.n_classes > 2 else 3.2
    if not len(result.masks):
        return heights
    heights[plots.frequencies] = _height_for_ranking(result)
    columns, shares = together(result)
    if len(result.masks) > 1 and shares.diagonal()[1:].any() and shares.mean() >= _LEAST_SHADE:
        heights[plots.chosen_together] = max(2.2, 0.7 + 0.2 * len(columns))
    if result.front:
        heights[plots.front] = 2.8
    return heights


def _height_for_ranking(result: Selection | Weighting) -> float:
    top = ranking(result)[:MAX_PLOTTED_COLUMNS]
    return height_for_names([result.names[column] for column in top], _INCHES)


def draw(
    plot: Callable[..., Any], height: float, settings: Any = None, edit: Callable[[str], str] = str
) -> Image:
    """Call `plot(ax=)` with these of Matplotlib's settings changed. `edit` gets the SVG's text."""
    with matplotlib.rc_context(_SETTINGS | (settings or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, svg = BrowserFigure(figsize=(_INCHES, height), layout="constrained"), io.StringIO()
        plot(ax=figure.add_subplot())
        # Unlike savefig, this draws the figure only once.
        FigureCanvasSVG(figure).print_svg(
            svg, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    encoded = base64.b64encode(edit(svg.getvalue()).encode()).decode()
    return Image(f"data:image/svg+xml;base64,{encoded}", round(100 * _INCHES), round(100 * height))
