"""A comparison as one HTML page, which loads nothing and runs nothing."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jinja2

from deap_fs import plots
from deap_fs._text import printable
from deap_fs.comparison import Compared, friedman_test
from deap_fs.plots import diagram_height
from deap_fs.report._figures import Image, draw
from deap_fs.report.comparison import _words as words
from deap_fs.report.comparison._tables import (
    details,
    hypervolume_definition,
    shown_measures,
    tests_on,
    text_table,
)

MAX_DRAWN_TABLES = 30

# The figures are drawn in this ink, which their own style sheet then sets for each theme.
_INK = "#1c2531"
_THEMES = (
    '<style type="text/css">svg { color: #1c2530; } '
    "@media screen and (prefers-color-scheme: dark) { svg { color: #dfe5ec; } } "
)
_INKED: Any = {
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
    ),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "none"),
}


def render_comparison(
    result: Compared, command: str | None = None, files: Sequence[str] = ()
) -> str:
    """`command` repeats a comparison that was made in the shell. `files` lie beside the page."""
    verdicts, tested = words.verdicts(result), (result.measure, "size")
    finished = [facts for facts in result.tables if facts["name"] in verdicts]
    figures = [_figures(result, facts["name"]) for facts in finished[:MAX_DRAWN_TABLES]]
    diagram = None
    if not math.isnan(friedman_test(result.runs, result.measure)["p_value"]):
        height = diagram_height(result.runs["search"].nunique())
        diagram = _draw(partial(plots.critical_difference, result), height)
    return _PAGES.get_template("_comparison.html.jinja").render(
        result=result,
        command=command,
        files=files,
        plan=words.plan_of(result),
        headline=words.headline(result),
        rank_remark=words.rank_remark(result),
        verdicts=verdicts,
        methods=words.methods_paragraph(result),
        hypervolume=hypervolume_definition(result),
        means=[text_table(result, "summary", measure) for measure in shown_measures(result)],
        wins=[text_table(result, "wins", measure) for measure in tested],
        ranks=text_table(result, "ranks"),
        diagram=diagram,
        sections=[
            {
                "title": facts["name"],
                "facts": words.facts_of(facts),
                "means": details(result, facts["name"]),
                "tests": [tests_on(result, facts["name"], measure) for measure in tested],
                "images": images,
            }
            for facts, images in itertools.zip_longest(finished, figures)
        ],
    )


def _figures(result: Compared, table: str) -> dict[str, Image]:
    drawings: dict[str, Callable[..., Any]] = {
        "curves": plots.search_curves,
        "sizes": plots.search_sizes,
        "train": partial(plots.search_fronts, rows="train"),
        "test": plots.search_fronts,
    }
    if any(key[0] == table for key in result.arrivals):
        drawings |= {
            "diversity": plots.search_logbooks,
            "members": partial(plots.search_logbooks, field="size"),
            "hypervolume": plots.search_hypervolumes,
        }
    height = 2.8 + 0.07 * len(result.searches)
    return {name: _draw(partial(plot, result, table), height) for name, plot in drawings.items()}


def _draw(plot: Callable[..., Any], height: float) -> Image:
    return draw(plot, height, _INKED, _themed)


def _themed(svg: str) -> str:
    # Only inside tags: a name that spells the ink's colour stays as it is.
    themed = re.sub("<[^>]*>", lambda tag: tag[0].replace(_INK, "currentColor"), svg)
    return themed.replace('<style type="text/css">', _THEMES, 1)


_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("deap_fs.report", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: printable(value) if type(value) is str else value,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
