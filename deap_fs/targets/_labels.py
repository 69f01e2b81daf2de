"""Finding the label that the user means."""

from collections.abc import Sequence
from typing import Any

from deap_fs._errors import InputError, Option
from deap_fs._text import folded


def as_flag(label: Any) -> int | None:
    """Give 1 for 1 or true, and 0 for 0 or false, however they are spelled."""
    if isinstance(label, str):
        return {"1": 1, "1.0": 1, "true": 1, "0": 0, "0.0": 0, "false": 0}.get(folded(label))
    return 1 if label == 1 else 0 if label == 0 else None


def find_label(wanted: Any, labels: Sequence[Any]) -> int:
    """Give the position of a label. The shell passes it as text, whatever the labels' type."""
    for spelled in (lambda label: label, _plain):
        found = [place for place, label in enumerate(labels) if spelled(label) == spelled(wanted)]
        if len(found) == 1:
            return found[0]
    listed = " or ".join(map(repr, labels))
    raise InputError(Option("pos_label"), f" must be {listed}; got {wanted!r}.")


def _plain(label: Any) -> Any:
    try:
        return float(label if (flag := as_flag(label)) is None else flag)
    except (TypeError, ValueError):
        return folded(str(label))
