"""What adding cases did, as JSON data and for the terminal."""

from typing import Any

from rich.console import Console

from deap_fs._text import counted, quoted, shown
from deap_fs.casebase import Addition
from deap_fs.report._answers import plain_label
from deap_fs.report._document import FORMAT
from deap_fs.report._terminal import listed, say

_RETUNING = "Retuning is due: {}. Run index on all the cases, with a new --out."
_MAX_NAMED = 30


def addition_document(addition: Addition, dropped: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "added": addition.n_added,
        "cases": addition.n_cases,
        "skipped": addition.skipped,
        "dropped_rows": dropped,
        "metric": addition.metric,
        "score": addition.score,
        "baseline": addition.baseline,
        "doubtful": addition.n_doubtful,
        "retune": addition.retune,
        "new_classes": list(map(plain_label, addition.new_classes)),
        "warnings": addition.warnings(_RETUNING),
    }


def print_addition(console: Console, addition: Addition) -> None:
    if addition.score is not None:
        digits = ".3f" if addition.metric == "accuracy" else ".6g"
        say(
            console,
            f"Answered first, the {counted(addition.n_added, 'new case')} had "
            f"{addition.metric.replace('_', ' ')} {addition.score:{digits}}; constant guess "
            f"{addition.baseline:{digits}}; {counted(addition.n_doubtful, 'doubtful answer')}.",
        )
    if addition.skipped:
        say(console, f"Skipped, as already stored: {listed(list(map(shown, addition.skipped)))}.")
    if addition.new_classes:
        classes = counted(len(addition.new_classes), "class", "classes")
        say(
            console, f"New to the case base, {classes}: {quoted(addition.new_classes, _MAX_NAMED)}."
        )
    added = counted(addition.n_added, "case")
    say(console, f"Added {added}; the case base holds {addition.n_cases:,}.", "bold")
    for warning in addition.warnings(_RETUNING):
        say(console, f"Warning: {warning}", "bold red")
    if addition.n_added and not addition.retune:
        say(console, "Retuning is not due.")
