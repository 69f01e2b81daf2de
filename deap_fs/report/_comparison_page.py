"""A comparison as one HTML page, which loads nothing and runs nothing."""

import base64
import io
import itertools
import math
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG

from deap_fs import plots
from deap_fs._text import printable
from deap_fs.comparison import LEVEL, Compared, count_wins, friedman_test, mean_ranks
from deap_fs.plots import BrowserFigure, diagram_height
from deap_fs.report._comparison_tables import (
    PAPER_TABLES,
    details,
    facts_of,
    in_words,
    plan_of,
    text_table,
)
from deap_fs.report._figures import _INCHES, _SETTINGS, Image

MAX_DRAWN_TABLES = 30

# The figures are drawn in this ink, which their own style sheet then sets for each theme.
_INK = "#1c2531"
_THEMES = (
    '<style type="text/css">svg { color: #1c2530; } '
    "@media screen and (prefers-color-scheme: dark) { svg { color: #dfe5ec; } } "
)
_INKED: Any = {
    **_SETTINGS,
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
    ),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "none"),
}


def render_comparison(result: Compared, command: str | None = None) -> str:
    """`command` repeats the comparison, if it was made in the shell."""
    test, ranks = (
        friedman_test(result.runs, result.measure),
        mean_ranks(result.runs, result.measure),
    )
    ranked = not math.isnan(test["p_value"])
    finished = [facts for facts in result.tables if facts["name"] in set(result.runs["table"])]
    with matplotlib.rc_context(_INKED), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        diagram = partial(plots.critical_difference, result)
        figures = [_figures(result, facts["name"]) for facts in finished[:MAX_DRAWN_TABLES]]
        drawn = _draw(diagram, diagram_height(len(ranks))) if ranked else None
    return _PAGES.get_template("_comparison.html.jinja").render(
        result=result,
        command=command,
        plan=plan_of(result),
        measure=in_words(result.measure),
        leaders=list(ranks.loc[ranks["rank"] == ranks["rank"].min(), "search"]),
        beaten=_clearly_beaten(result, ranks, test),
        n_ranked=len(ranks),
        diagram=drawn,
        tables={name: text_table(result, name) for name in PAPER_TABLES},
        sections=[
            (facts["name"], facts_of(facts), details(result, facts["name"]), images)
            for facts, images in itertools.zip_longest(finished, figures)
        ],
    )


def _clearly_beaten(result: Compared, ranks: pd.DataFrame, test: dict[str, float]) -> list[str]:
    """List those that the first in rank beats: by Nemenyi's test or, on one table, Wilcoxon's."""
    if not math.isnan(test["p_value"]):
        behind = ranks["rank"] >= ranks["rank"].min() + test["critical_difference"]
        return list(ranks.loc[behind, "search"]) if test["p_value"] < LEVEL else []
    wins = count_wins(result.runs, result.measure)
    ahead = wins["search"].isin(ranks["search"][:1]) & (wins["wins"] > wins["losses"])
    return list(wins.loc[ahead, "against"])


def _figures(result: Compared, table: str) -> dict[str, Image]:
    height = 2.7 + 0.07 * len(result.searches)
    drawings = {
        "curves": partial(plots.search_curves, result, table),
        "sizes": partial(plots.search_sizes, result, table),
        "train": partial(plots.search_fronts, result, table, rows="train"),
        "test": partial(plots.search_fronts, result, table),
    }
    return {name: _draw(plot, height) for name, plot in drawings.items()}


def _draw(plot: Callable[..., Any], height: float) -> Image:
    figure, svg = BrowserFigure(figsize=(_INCHES, height), layout="constrained"), io.StringIO()
    plot(ax=figure.add_subplot())
    FigureCanvasSVG(figure).print_svg(
        svg, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    # Only inside tags: a name that spells the ink's colour stays as it is.
    themed = re.sub("<[^>]*>", lambda tag: tag[0].replace(_INK, "currentColor"), svg.getvalue())
    themed = themed.replace('<style type="text/css">', _THEMES, 1)
    address = f"data:image/svg+xml;base64,{base64.b64encode(themed.encode()).decode()}"
    return Image(address, round(100 * _INCHES), round(100 * height))


_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("deap_fs.report", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: printable(value) if type(value) is str else value,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
