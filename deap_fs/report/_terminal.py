"""Results as tables and sentences for the terminal."""

from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from deap_fs._text import (
    counted,
    interval_text,
    metric_meaning,
    metric_name,
    printable,
    rounded,
    score_text,
)
from deap_fs.evidence import Estimate
from deap_fs.report._circumstances import positive_class, row_sentences, what_was_scored
from deap_fs.report._phrases import Grid, Names, Phrase
from deap_fs.report._scores import score_sentence
from deap_fs.study import Result, Weighting

_MAX_LINES = 70
_MAX_NAMES = 30
_LONGEST_NAME = 200
_BAR = 20
_ROOM_FOR_NAMES = 12


def say(console: Console, sentence: str = "", style: str = "", indent: int = 0) -> None:
    """Print text as text: no markup, and no control characters."""
    text = _as_text(console, sentence, style)
    if indent and console.is_terminal:
        console.print(Padding.indent(text, indent))
    else:
        console.print(Text(" " * indent) + text, soft_wrap=not console.is_terminal)


def say_phrases(console: Console, sentences: Sequence[Phrase], style: str = "") -> None:
    """Print sentences as one paragraph."""
    if sentences:
        say(console, " ".join(map(spelled, sentences)), style)


def spelled(phrase: Phrase) -> str:
    parts = [phrase] if isinstance(phrase, str) else phrase
    return "".join(part if isinstance(part, str) else _first_names(part) for part in parts)


def _first_names(part: Names) -> str:
    rest = len(part.names) - part.most
    return listed(part.names[: part.most], part.most) + f" and {rest:,} more" * (rest > 0)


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
    say(console)
    console.print(_table(console, heads, rows, unfolded))
    say(console)


def print_grid(console: Console, grid: Grid, gap: bool = True) -> None:
    """Only names fold. A narrow terminal loses the last fields, so that no figure is broken."""
    fields = dict(zip(grid.heads, zip(*grid.rows, strict=True), strict=True))
    widths = {
        head: max(map(len, [head.removeprefix(">"), *cells]))
        for head, cells in fields.items()
        if all(isinstance(cell, str) for cell in cells)
    }
    heads = list(fields)
    for head in [head for head in heads if head in widths][:0:-1]:
        if sum(widths.get(one, _ROOM_FOR_NAMES) + 2 for one in heads) - 2 > console.width:
            heads.remove(head)
    rows = (
        [_as_text(console, spelled(fields[head][k]), "bold" * (k == grid.marked)) for head in heads]
        for k in range(len(grid.rows))
    )
    if gap:
        say(console)
    console.print(_table(console, heads, rows, list(widths)))


def _table(
    console: Console,
    heads: Sequence[str],
    rows: Iterable[Sequence[str | Text]],
    unfolded: Sequence[str],
) -> Table:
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
    return table


def print_weighting(console: Console, result: Weighting, heading: str) -> None:
    say(console, heading, "bold")
    say_warnings(console, result)
    method, estimate = result.method, result.estimate
    recipe = ", the paper's recipe" if method["preset"] == "paper" else ""
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    say(console, f"Weights from {method['methods'][0]}{recipe}; {audit}; seed {method['seed']}.")
    print_weights(console, result, result.weights)
    say_estimate(console, estimate, "equal weights", f" with {what_was_scored(result)}")
    say_phrases(console, positive_class(result))
    if len(result.comparison) > 1 and estimate:
        rows = [
            [name, score_text(one.score, one.metric), interval_text(one.interval, one.metric)]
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
    if estimate is not None:
        say(console, score_sentence(estimate, plain, ours))
        say(console, metric_meaning(estimate.metric))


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


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
