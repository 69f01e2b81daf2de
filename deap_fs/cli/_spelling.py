"""Matching a file's labels with stored ones, where 1.0 means 1 and TRUE means true."""

import contextlib
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import pandas as pd

from deap_fs._text import folded
from deap_fs.tables import BLANK


def holds_text(known: Sequence[Any] | None) -> bool:
    """Whether a column with these categories is read as text. A tick box of numbers is not."""
    return known is not None and not (BLANK in known and isinstance(known[-1], int | float))


def respelled(cells: pd.Series, known: Sequence[Any]) -> tuple[pd.Series, list[Any]]:
    """Give the cells with the `known` labels, and the distinct cells that match none."""
    exact = {str(label): label for label in known if label is not BLANK}
    alike: dict[Any, list[Any]] = {}
    for word, label in exact.items():
        alike.setdefault(_meaning(word), []).append(label)
    spelling, unseen = {}, []
    for word in cells.dropna().unique().tolist():
        matches = [exact[word]] if word in exact else alike.get(_meaning(str(word)), [])
        spelling[word] = matches[0] if len(matches) == 1 else word
        if len(matches) != 1 and not (word == 0 and BLANK in known):
            unseen.append(word)
    return pd.Series([spelling.get(word) for word in cells], dtype=object), unseen


def _meaning(label: str) -> Decimal | str:
    with contextlib.suppress(InvalidOperation):
        if (number := Decimal(label)).is_finite():
            return number
    return folded(label)
