"""A selection for the terminal: first what to do, then the evidence, then how it was reached."""

import numpy as np
from rich.console import Console
from rich.text import Text

from deap_fs._text import counted, metric_name, p_text, percent, rounded, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._advice import Advice, Group, Swap, advise, by_importance
from deap_fs.report._circumstances import (
    judge_sentence,
    loss_sentence,
    related_sentence,
    row_sentences,
    rule_sentences,
)
from deap_fs.report._selection_tables import COLUMNS_FILE
from deap_fs.report._terminal import (
    bar,
    interval_text,
    listed,
    print_table,
    say,
    say_estimate,
    say_notes,
    say_warnings,
    shortened,
)
from deap_fs.study import Selection

_MAX_LINES, _MAX_DROPPED_NAMES, _MAX_SWAPS, _MAX_RULES = 30, 10, 8, 12
_SCORE_WIDTH, _RIVAL_WIDTH = 54, 13
_STYLES = {
    **dict.fromkeys(("useful", "needed", "replaceable"), "green"),
    **dict.fromkeys(("ambiguous", "unproven"), "yellow"),
    **dict.fromkeys(("useless", "no evidence"), "dim"),
    "covariate": "cyan",
}
# With roles, a terminal narrower than this leaves the field to the JSON.
_LEAST_WIDTH = {"direction": 72, ">chosen": 72, ">p-value": 100, "verdict": 100}


def print_selection(
    console: Console, result: Selection, heading: str, details: bool = False
) -> None:
    say(console, heading, "bold")
    say_warnings(console, result)
    say(console)
    _say_advice(console, advice := advise(result))
    _print_columns(console, result)
    for sentence in filter(None, (loss_sentence(result), related_sentence(result))):
        say(console, sentence)
    say_estimate(console, result.estimate, "all columns")
    if result.estimate and result.estimate.scores:
        _print_scores(console, list(result.estimate.scores.values()))
    if result.front:
        rows = ([str(len(p.features)), f"{p.error:.4g}", listed(p.features)] for p in result.front)
        print_table(console, [">size", ">error", "front (the search's own errors)"], rows)
    _say_method(console, result, advice)
    say_notes(console, result)
    if result.warnings:
        say(
            console, f"Mind the warning{'s' if result.warnings[1:] else ''} at the top.", "bold red"
        )


def _say_advice(console: Console, advice: Advice) -> None:
    say(console, f"{advice.headline}.", "bold")
    if not advice.holds:
        lead = "A search returns columns even from noise, so this is a lead at most"
        say(console, f"{lead}: {listed(advice.selected)}.")
    for group in advice.keep:
        _say_group(console, group, listed(group.names))
    if advice.swaps:
        say(console, "What may be swapped:", "bold")
    for swap in advice.swaps[:_MAX_SWAPS]:
        say(console, f"{_swap_text(swap)}. {swap.remark}", indent=2)
    if len(advice.swaps) > _MAX_SWAPS:
        say(console, f"--json has {len(advice.swaps) - _MAX_SWAPS:,} more.", indent=2)
    if advice.drop:
        say(console, advice.cost, "bold")
    for group in advice.drop:
        _say_group(console, group, listed(group.names, _MAX_DROPPED_NAMES))


def _say_group(console: Console, group: Group, names: str) -> None:
    say(console, f"{group.label.capitalize()} ({group.meaning}): {names}.", indent=2)


def _swap_text(swap: Swap) -> str:
    kept, others = (listed(names, _MAX_DROPPED_NAMES) for names in (swap.kept, swap.others))
    if not swap.kept:
        return f"Consider adding one of {others}"
    if not swap.others:
        return f"Keep at least one of {kept}"
    other = f"one of {others}" if len(swap.others) > 1 else others
    if len(swap.kept) > 1:
        return f"Keep at least one of {kept}, or take {other}"
    return f"{kept} for {other}"


def _print_columns(console: Console, result: Selection) -> None:
    shown = by_importance(result)[:_MAX_LINES]
    rows = [_cells(console, result, column) for column in shown.tolist()]
    heads = [
        head for head in rows[0] if not result.roles or console.width >= _LEAST_WIDTH.get(head, 0)
    ]
    cells = ([row[head] for head in heads] for row in rows)
    print_table(console, heads, cells, unfolded=heads[1:])
    if hidden := len(result.names) - len(shown):
        more = counted(hidden, "more column")
        say(console, f"{more}: --json shows them all, and --out writes them to {COLUMNS_FILE}.")


def _cells(console: Console, result: Selection, column: int) -> dict[str, str | Text]:
    verdict, fixed = result.verdicts[column], result.fixed[column]
    share = result.masks[:, column].mean()
    cells: dict[str, str | Text] = {"column": shortened(result.names[column])}
    if roles := result.roles:
        loss, metric = roles.losses[column], result.estimate.metric if result.estimate else ""
        cells["role"] = Text(roles.roles[column], _STYLES.get(roles.roles[column], ""))
        cells[">loss"] = score_text(loss, metric) if np.isfinite(loss) else ""
        if any(roles.directions):
            cells["direction"] = roles.directions[column] or ""
    cells[">chosen"] = "fixed" if fixed else percent(share)
    if not roles:
        cells[""] = bar(console, 0 if fixed else share, _STYLES[verdict])
    for head, values in ((">q-value", result.q_values), (">p-value", result.p_values)):
        if values is not None and (roles or head == ">p-value"):
            cells[head] = "" if verdict == "covariate" else p_text(values[column])
    cells["verdict"] = Text(verdict, _STYLES[verdict])
    return {**cells, "kept": "yes" if result.selected[column] else ""}


def _print_scores(console: Console, scores: list[Estimate]) -> None:
    fields = {">all columns": "all_features", ">covariates": "covariates", ">guess": "baseline"}
    if scores[0].covariates is None:
        del fields[">covariates"]
    # A narrow terminal loses the last fields, so that no name or number is broken.
    fields = dict(list(fields.items())[: max(0, (console.width - _SCORE_WIDTH) // _RIVAL_WIDTH)])
    rows = (
        [
            metric_name(one.metric),
            score_text(one.score, one.metric),
            interval_text(one),
            *(score_text(getattr(one, field), one.metric) for field in fields.values()),
        ]
        for one in scores
    )
    print_table(console, ["held out", ">selected", ">95% interval", *fields], rows)


def _say_method(console: Console, result: Selection, advice: Advice) -> None:
    method = result.method
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    say(
        console,
        f"{judge_sentence(result)} Preset {method['preset']}; {audit}; seed {method['seed']}.",
    )
    runs = (
        f'"Chosen" is the share of {counted(len(result.masks), "search", "searches")} on resamples'
    )
    if result.stability is not None:
        runs += f"; their stability is {rounded(result.stability, 2)} (1: all agree; 0: chance)"
    say(console, f"{runs}.")
    for sentence in row_sentences(result):
        say(console, sentence)
    rules = rule_sentences(result, name_fixed=not advice.holds)
    for sentence, names in rules[:_MAX_RULES]:
        say(console, f"{sentence} {listed(names)}." if names else sentence)
    if len(rules) > _MAX_RULES:
        say(console, f"There are {len(rules) - _MAX_RULES:,} more rules.")
