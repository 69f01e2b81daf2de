"""A result as one HTML page, which loads nothing and runs nothing."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from deap_fs._text import (
    capitalized,
    counted,
    interval_text,
    loss_text,
    metric_meaning,
    metric_name,
    percent,
    printable,
    rounded,
    score_text,
)
from deap_fs.plots import MAX_PLOTTED_COLUMNS, kaplan_meier, ranking, score_by_size, together
from deap_fs.report._circumstances import (
    judge_sentence,
    model_name,
    positive_class,
    row_sentences,
    rule_sentences,
    what_was_scored,
)
from deap_fs.report._figures import draw, draw_figures
from deap_fs.report._scores import score_sentence, scores_grid, scores_remarks
from deap_fs.report.selection._advice import advise, by_importance
from deap_fs.report.selection._columns import (
    answers_grid,
    answers_legend,
    evidence_grid,
    evidence_legend,
    sets_grid,
    swaps_grid,
)
from deap_fs.report.selection._files import COLUMNS_FILE, PREDICTIONS_FILE
from deap_fs.report.selection._outcomes import outcomes_grid
from deap_fs.report.selection._sizes import size_tables
from deap_fs.study import Selection, Weighting

_MAX_HEAVIEST = 10
_MAX_ROWS, _MAX_KEPT_ROWS = 150, 500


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
    }
    if isinstance(result, Selection) and result.outcomes:
        each = {name: _of_outcome(one) for name, one in result.outcomes.items()}
        own = _of_selection(result) | {"outcomes": outcomes_grid(result), "each": each}
        return _PAGES.get_template("_outcomes.html.jinja").render(facts, **own)
    facts |= _of_scores(result)
    if isinstance(result, Weighting):
        return _PAGES.get_template("_weighting.html.jinja").render(facts, **_of_weighting(result))
    return _PAGES.get_template("_selection.html.jinja").render(facts, **_of_selection(result))


def _of_scores(result: Selection | Weighting) -> dict[str, Any]:
    remarks = scores_remarks(result.estimate) if result.estimate else []
    return {"about_scores": remarks, "figures": draw_figures(result)}


def _of_outcome(result: Selection) -> dict[str, Any]:
    has_curve, is_survival = len(result.path) > 1, result.task == "survival" and result.held_out
    curve = draw(partial(score_by_size, result), 3.2) if has_curve else None
    return _of_selection(result) | {
        "result": result,
        "curve": curve,
        "survival": draw(partial(kaplan_meier, result), 3.2) if is_survival else None,
        "positive": positive_class(result),
    }


def _of_weighting(result: Weighting) -> dict[str, Any]:
    order, weights = ranking(result).tolist(), result.weights
    heavy = [k for k in order[:_MAX_HEAVIEST] if weights[k] > weights.min() and weights[k] >= 0.5]
    estimate, scored = result.estimate, what_was_scored(result)
    return {
        "sentence": estimate and score_sentence(estimate, "equal weights", f" with {scored}"),
        "positive": positive_class(result),
        "scores": estimate and scores_grid(estimate, scored.removeprefix("the "), "equal weights"),
        "order": order,
        "heaviest": [result.names[column] for column in heavy],
        "scored": scored,
    }


def _of_selection(result: Selection) -> dict[str, Any]:
    n_kept = int(result.selected.sum())
    order = by_importance(result)[: max(_MAX_ROWS, min(n_kept, _MAX_KEPT_ROWS))].tolist()
    answers, evidence = answers_grid(result, order), evidence_grid(result, order)
    return {
        "advice": advise(result),
        "sizes": size_tables(result),
        "n_kept": n_kept,
        "answers": answers,
        "answers_legend": answers_legend(result, answers),
        "sets": sets_grid(result),
        "swaps": swaps_grid(result),
        "evidence": evidence,
        "evidence_legend": evidence_legend(result, evidence),
        "scores": result.estimate and scores_grid(result.estimate, "kept", "all columns"),
        "together": [result.names[column] for column in together(result)[0]]
        if len(result.masks)
        else [],
        "judge": judge_sentence(result),
        "rules": rule_sentences(result),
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
    optimized=False,  # Each template is rendered once, so compiling it is what takes the time.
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
    meaning=metric_meaning,
    capitalized=capitalized,
    interval=lambda one: _with_minus(interval_text(one.interval, one.metric)),
    error=lambda value: _with_minus(loss_text(value, "neg_error")),
    percent=percent,
    rounded=lambda value, places: _with_minus(rounded(value, places)),
    score=lambda value, metric: _with_minus(score_text(value, metric)),
    unbroken=_unbroken,
    thousands="{:,}".format,
)
_PAGES.globals.update(
    most_plotted=MAX_PLOTTED_COLUMNS,
    columns_file=COLUMNS_FILE,
    predictions_file=PREDICTIONS_FILE,
)
