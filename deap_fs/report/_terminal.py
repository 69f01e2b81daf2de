"""Results as tables and sentences for the terminal."""

from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from deap_fs._text import counted, metric_name, printable, rounded, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._circumstances import row_sentences, what_was_scored
from deap_fs.study import Result, Weighting

_MAX_LINES = 70
_MAX_NAMES = 30
_LONGEST_NAME = 200
_BAR = 20


def say(console: Console, sentence: str = "", style: str = "", indent: int = 0) -> None:
    """Print text as text: no markup, and no control characters."""
    text = _as_text(console, sentence, style)
    if indent and console.is_terminal:
        console.print(Padding.indent(text, indent))
    else:
        console.print(Text(" " * indent) + text, soft_wrap=not console.is_terminal)


def _as_text(console: Console, words: str, style: str = "") -> Text:
    if not "²".encode(console.encoding, "ignore"):
        words = words.replace("R²", "R^2")
    return Text(printable(words), style)


def print_table(
    console: Console,
    heads: Sequence[str],
    rows: Iterable[Sequence[str | Text]],
    unfolded: Sequence[str] = (),
) -> None:
    """A head that starts with ">" is set to the right. Columns in `unfolded` keep to one line."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for head in heads:
        right = head.startswith(">")
        label = _as_text(console, head.removeprefix(">"))
        # A number or a bar that is folded would mislead, so the names give way.
        whole = right or not head or head in unfolded
        table.add_column(
            label, justify="right" if right else "left", overflow="fold", no_wrap=whole
        )
    for row in rows:
        table.add_row(
            *(cell if isinstance(cell, Text) else _as_text(console, cell) for cell in row)
        )
    say(console)
    console.print(table)
    say(console)


def print_weighting(console: Console, result: Weighting, heading: str) -> None:
    say(console, heading, "bold")
    say_warnings(console, result)
    method, estimate = result.method, result.estimate
    recipe = ", the paper's recipe" if method["preset"] == "paper" else ""
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    say(console, f"Weights from {method['methods'][0]}{recipe}; {audit}; seed {method['seed']}.")
    print_weights(console, result, result.weights)
    say_estimate(console, estimate, "equal weights", f" with {what_was_scored(result)}")
    if len(result.comparison) > 1 and estimate:
        rows = [
            [name, score_text(one.score, one.metric), interval_text(one)]
            for name, one in result.comparison.items()
        ]
        rows.append(["equal weights", score_text(estimate.all_features, estimate.metric), ""])
        print_table(console, ["method", f">{metric_name(estimate.metric)}", ">95% interval"], rows)
    for sentence in row_sentences(result):
        say(console, sentence)
    say_notes(console, result)


def print_weights(console: Console, result: Result, weights: np.ndarray) -> None:
    order = np.argsort(-weights, kind="stable")[:_MAX_LINES]
    rows: Iterable[list[str | Text]] = (
        [shortened(result.names[c]), rounded(weights[c], 2), bar(console, weights[c])]
        for c in order
    )
    print_table(console, ["column", ">weight", ""], rows)
    if hidden := len(result.names) - len(order):
        say(console, f"--json shows {counted(hidden, 'more column')}.")


def say_estimate(console: Console, estimate: Estimate | None, plain: str, ours: str = "") -> None:
    if estimate is None:
        return
    rivals = {
        plain: estimate.all_features,
        "covariates alone": estimate.covariates,
        "constant guess": estimate.baseline,
    }
    metric = estimate.metric
    scores = [
        f"{name} {score_text(one, metric)}" for name, one in rivals.items() if one is not None
    ]
    say(
        console,
        f"Held-out {metric_name(metric)} {score_text(estimate.score, metric)}{ours} "
        f"(95% interval {interval_text(estimate)}); {'; '.join(scores)}.",
    )


def say_remarks(console: Console, result: Result) -> None:
    for sentence in row_sentences(result):
        say(console, sentence)
    say_notes(console, result)
    say_warnings(console, result)


def say_notes(console: Console, result: Result) -> None:
    for reason in dict.fromkeys(result.skipped.values()):
        names = [name for name, why in result.skipped.items() if why == reason]
        say(console, f"Skipped, with {reason}: {listed(names)}.")
    for note in result.notes:
        say(console, note)


def say_warnings(console: Console, result: Result) -> None:
    for warning in result.warnings:
        say(console, f"Warning: {warning}", "bold red")


def bar(console: Console, share: float, style: str = "cyan") -> Text:
    longest = min(_BAR, max(5, console.width - 60))
    return Text(("#" if console.options.ascii_only else "█") * round(longest * share), style)


def listed(names: Sequence[str], most: int = _MAX_NAMES, separator: str = ", ") -> str:
    more = f" (and {len(names) - most:,} more)" * (len(names) > most)
    return separator.join(map(shortened, names[:most])) + more


def interval_text(estimate: Estimate) -> str:
    return " to ".join(score_text(limit, estimate.metric) for limit in estimate.interval)


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
