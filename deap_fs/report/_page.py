"""A result as one HTML page, which loads nothing and runs nothing."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from deap_fs._text import counted, metric_name, p_text, percent, printable, rounded, score_text
from deap_fs.evidence import ALPHA, OFTEN, SELDOM
from deap_fs.plots import MAX_PLOTTED_COLUMNS, ranking, together
from deap_fs.report._advice import advise, by_importance
from deap_fs.report._circumstances import (
    judge_sentence,
    loss_sentence,
    model_name,
    related_sentence,
    row_sentences,
    rule_sentences,
    what_was_scored,
)
from deap_fs.report._figures import draw_figures
from deap_fs.report._selection_tables import COLUMNS_FILE, PREDICTIONS_FILE
from deap_fs.study import Selection, Weighting

_MAX_HEAVIEST = 10


def render_page(
    result: Selection | Weighting,
    source: str | None,
    target: str,
    command: str | None,
    dropped: int = 0,
    *,
    unused: Mapping[str, str] | None = None,
    files: Sequence[str] = (),
    piped: bool = False,
) -> str:
    """Give the page of a study of `target` in the table `source`, which `command` runs again.

    From Python there is neither. `dropped` counts the rows that had no target, `unused` says why
    some columns were not studied, and `files` stand in the same folder as the page.
    """
    facts = {
        "result": result,
        "source": source,
        "target": target,
        "command": command,
        "dropped": dropped,
        "left_out": {**(unused or {}), **result.skipped},
        "files": files,
        "piped": piped,
        "timed": math.isfinite(float(result.method.get("max_seconds", math.inf))),
        "about_rows": row_sentences(result),
        "figures": draw_figures(result),
    }
    if isinstance(result, Weighting):
        return _PAGES.get_template("_weighting.html.jinja").render(facts, **_of_weighting(result))
    return _PAGES.get_template("_selection.html.jinja").render(facts, **_of_selection(result))


def _of_weighting(result: Weighting) -> dict[str, Any]:
    order, weights = ranking(result).tolist(), result.weights
    heavy = [k for k in order[:_MAX_HEAVIEST] if weights[k] > weights.min() and weights[k] >= 0.5]
    return {
        "order": order,
        "heaviest": [result.names[column] for column in heavy],
        "scored": what_was_scored(result),
    }


def _of_selection(result: Selection) -> dict[str, Any]:
    advice = advise(result)
    return {
        "legend": loss_sentence(result),
        "order": by_importance(result).tolist(),
        "advice": advice,
        "frequencies": result.frequencies,
        "fixed": result.fixed,
        "together": [result.names[column] for column in together(result)[0]],
        "judge": judge_sentence(result),
        "related": related_sentence(result),
        "rules": rule_sentences(result, name_fixed=not advice.holds),
        "n_predicted": len(np.unique(result.held_out.rows)) if result.held_out else 0,
    }


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _with_minus(text: str) -> str:
    """Give the negative numbers in our own sentences a true minus sign."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", text)


def _unbroken(sentence: str) -> Markup:
    """Keep a browser from breaking a line inside a flag or a name, as it would at a hyphen."""
    words = printable(sentence).split(" ")
    return Markup(" ").join(Markup("<bdi>%s</bdi>") % w if "-" in w else w for w in words)


_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("deap_fs.report", ""),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_PAGES.filters.update(
    counted=counted,
    metric=metric_name,
    minus=_with_minus,
    model=model_name,
    p_value=p_text,
    percent=percent,
    rounded=lambda value, places: _with_minus(rounded(value, places)),
    score=lambda value, metric: _with_minus(score_text(value, metric)),
    unbroken=_unbroken,
    thousands="{:,}".format,
)
_PAGES.tests["finite"] = math.isfinite
_PAGES.globals.update(
    alpha=ALPHA,
    often=OFTEN,
    seldom=SELDOM,
    most_plotted=MAX_PLOTTED_COLUMNS,
    columns_file=COLUMNS_FILE,
    predictions_file=PREDICTIONS_FILE,
)
