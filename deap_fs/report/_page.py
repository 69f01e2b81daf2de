"""A result as one HTML page, which loads nothing and runs nothing."""

from typing import Any

import jinja2

from deap_fs._text import counted, printable
from deap_fs.evidence import ALPHA, OFTEN, SELDOM
from deap_fs.plots import MAX_PLOTTED_COLUMNS, ranking
from deap_fs.report._figures import draw_figures
from deap_fs.study import Selection, Weighting

# On a phone, a longer name gets a line of its own in the table of columns.
_MAX_LETTERS_BESIDE = 12


def render_page(
    result: Selection | Weighting, source: str, target: str, command: str, dropped: int = 0
) -> str:
    """Give the page of a study of `target` in the table `source`, which `command` repeats.

    `dropped` counts the rows that had no target.
    """
    order = ranking(result).tolist()
    facts = {
        "result": result,
        "source": source,
        "target": target,
        "command": command,
        "dropped": dropped,
        "order": order,
        "figures": draw_figures(result),
    }
    if isinstance(result, Weighting):
        above = [column for column in order if result.weights[column] > result.weights[order[-1]]]
        heaviest = [result.names[column] for column in above[:10] if result.weights[column] >= 0.5]
        return _PAGES.get_template("_weighting.html.jinja").render(facts, heaviest=heaviest)
    useful = [column for column in order if result.verdicts[column] == "useful"]
    return _PAGES.get_template("_selection.html.jinja").render(
        facts,
        frequencies=result.frequencies,
        selected=[result.names[column] for column in order if result.selected[column]],
        useful={result.names[column] for column in useful},
        spare=[result.names[column] for column in useful if not result.selected[column]],
        long_names=max(map(len, result.names)) > _MAX_LETTERS_BESIDE,
        most_rows=MAX_PLOTTED_COLUMNS,
        alpha=ALPHA,
        often=OFTEN,
        seldom=SELDOM,
    )


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _score(value: float, metric: str) -> str:
    """A negated error is in the target's unit, however small; other scores are near 1."""
    return format(value, "z.4g" if metric.startswith("neg_") else "z.3f").replace(
        "-", "−", value < 0
    )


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
    score=_score,
    thousands="{:,}".format,
    percent="{:.0%}".format,
    p_value=lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}",
)
