"""The page's figures, as SVG images that are the same bytes on every run."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG

from deap_fs import plots
from deap_fs.plots import MAX_TOGETHER, BrowserFigure, height_for
from deap_fs.study import Selection, Weighting

# At this width, text of 10 points is still 11 pixels high on a phone of 360.
_INCHES = 4.1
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
    n_columns = len(result.names)
    heights: dict[Callable[..., Any], float] = {}
    if isinstance(result, Weighting):
        heights[plots.weights] = height_for(n_columns) - 0.4
    else:
        heights[plots.frequencies] = height_for(n_columns)
        if len(result.sizes) > 1:
            heights[plots.error_by_size] = 2.5
        if len(result.masks) > 1 and result.masks.any(axis=0).sum() > 1:
            heights[plots.chosen_together] = max(2.2, 0.6 + 0.19 * min(n_columns, MAX_TOGETHER))
        if result.front:
            heights[plots.front] = 2.8
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return {plot.__name__: _draw(plot, result, height) for plot, height in heights.items()}


def _draw(plot: Callable[..., Any], result: Selection | Weighting, height: float) -> Image:
    figure, svg = BrowserFigure(figsize=(_INCHES, height), layout="constrained"), io.BytesIO()
    plot(result, ax=figure.add_subplot())
    # Unlike savefig, this draws the figure only once.
    FigureCanvasSVG(figure).print_svg(
        svg, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    address = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return Image(address, round(100 * _INCHES), round(100 * height))
