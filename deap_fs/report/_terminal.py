"""Results as tables and sentences for the terminal."""

from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from deap_fs._text import counted, printable
from deap_fs.evidence import Estimate
from deap_fs.study import Result, Selection, Weighting

_MAX_LINES = 70
_MAX_NAMES = 30
_MAX_STAND_INS = 5
_LONGEST_NAME = 200
_BAR = 20
_STYLES = {"useful": "green", "ambiguous": "yellow", "useless": "dim", "covariate": "cyan"}


def say(console: Console, sentence: str = "", style: str = "") -> None:
    """Print text as text: no markup, and no control characters."""
    console.print(Text(printable(sentence), style), soft_wrap=not console.is_terminal)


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
        label = Text(printable(head.removeprefix(">")))
        # A number or a bar that is folded would mislead, so the names give way.
        whole = right or not head or head in unfolded
        table.add_column(
            label, justify="right" if right else "left", overflow="fold", no_wrap=whole
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    say(console)
    console.print(table)
    say(console)


def print_selection(console: Console, result: Selection, heading: str) -> None:
    method, p_values, frequencies = result.method, result.p_values, result.frequencies
    say(console, heading, "bold")
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    recipe = "the paper's recipe, " * (method["preset"] == "paper")
    runs = f"{counted(method['runs'], 'run')} of {method['search']} search with {method['fitness']}"
    say(console, f"{runs}; {recipe}{audit}; seed {method['seed']}.")
    evidence = np.ones(len(frequencies)) if p_values is None else p_values
    order = np.lexsort((evidence, -frequencies))
    # Of a wide table, the selected and the useful columns are the last to be left out.
    priority = 2 * result.selected + (np.array(result.verdicts) == "useful")
    shown = order[np.sort(np.argsort(-priority[order], kind="stable")[:_MAX_LINES])]
    print_table(
        console,
        ["column", ">chosen", "", *[">p-value"] * (p_values is not None), "verdict", "selected"],
        (
            [
                _shortened(result.names[column]),
                f"{frequencies[column]:.0%}",
                bar(console, frequencies[column], _STYLES[result.verdicts[column]]),
                *[_p_value(evidence[column])] * (p_values is not None),
                Text(result.verdicts[column], _STYLES[result.verdicts[column]]),
                "yes" * bool(result.selected[column]),
            ]
            for column in shown
        ),
        unfolded=["verdict"],
    )
    _say_hidden(console, result)
    say(console, f"Verdicts: {', '.join(f'{result.verdicts.count(v):,} {v}' for v in _STYLES)}.")
    chosen = [result.names[column] for column in order if result.selected[column]]
    say(console, f"Selected {len(chosen):,} of {len(order):,}: {listed(chosen)}.", "bold")
    say_estimate(console, result.estimate, "all columns")
    if result.stability is not None:
        say(console, f"Stability {result.stability:.2f} (1: every run agrees; 0: as if by chance).")
    if pairs := [" and ".join(pair.features) for pair in result.stand_ins]:
        say(console, f"Stand in for each other: {listed(pairs, _MAX_STAND_INS, '; ')}.")
    if result.front:
        rows = ([str(len(p.features)), f"{p.error:.4g}", listed(p.features)] for p in result.front)
        print_table(console, [">size", ">error", "front (the search's own errors)"], rows)
    say_remarks(console, result)


def print_weighting(console: Console, result: Weighting, heading: str) -> None:
    say(console, heading, "bold")
    method = result.method
    recipe = ", the paper's recipe" * (method["preset"] == "paper")
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    say(console, f"Weights from {method['methods'][0]}{recipe}; {audit}; seed {method['seed']}.")
    print_weights(console, result, result.weights)
    say_estimate(console, result.estimate, "equal weights")
    if len(result.comparison) > 1 and result.estimate:
        rows = [
            [name, _score(one.score), _interval(one)] for name, one in result.comparison.items()
        ]
        rows.append(["equal weights", _score(result.estimate.all_features), ""])
        print_table(console, ["method", f">{result.estimate.metric}", "95% interval"], rows)
    say_remarks(console, result)


def print_weights(console: Console, result: Result, weights: np.ndarray) -> None:
    order = np.argsort(-weights, kind="stable")[:_MAX_LINES]
    rows: Iterable[list[str | Text]] = (
        [_shortened(result.names[c]), f"{weights[c]:.2f}", bar(console, weights[c])] for c in order
    )
    print_table(console, ["column", ">weight", ""], rows)
    _say_hidden(console, result)


def say_estimate(console: Console, estimate: Estimate | None, plain: str) -> None:
    if estimate is not None:
        say(
            console,
            f"Held-out {estimate.metric} {_score(estimate.score)} "
            f"(95% interval {_interval(estimate)}); {plain} {_score(estimate.all_features)}; "
            f"constant guess {_score(estimate.baseline)}.",
        )


def say_remarks(console: Console, result: Result) -> None:
    for reason in dict.fromkeys(result.skipped.values()):
        names = [name for name, why in result.skipped.items() if why == reason]
        say(console, f"Skipped, with {reason}: {listed(names)}.")
    for note in result.notes:
        say(console, note)
    for warning in result.warnings:
        say(console, f"Warning: {warning}", "bold red")


def bar(console: Console, share: float, style: str = "cyan") -> Text:
    longest = min(_BAR, max(5, console.width - 60))
    return Text(("#" if console.options.ascii_only else "█") * round(longest * share), style)


def listed(names: Sequence[str], most: int = _MAX_NAMES, separator: str = ", ") -> str:
    more = f" (and {len(names) - most:,} more)" * (len(names) > most)
    return separator.join(map(_shortened, names[:most])) + more


def _say_hidden(console: Console, result: Result) -> None:
    if len(result.names) > _MAX_LINES:
        say(console, f"--json shows {counted(len(result.names) - _MAX_LINES, 'more column')}.")


def _interval(estimate: Estimate) -> str:
    return " to ".join(map(_score, estimate.interval))


def _score(score: float) -> str:
    """A squared error comes in the target's units, so it may be of any size."""
    return f"{score:z.3f}" if 1e-3 <= abs(score) < 1e6 or abs(score) < 1e-14 else f"{score:.3g}"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
