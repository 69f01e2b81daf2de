"""Matching new labels with stored ones, where 1.0 means 1 and TRUE means true."""

import contextlib
import difflib
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import pandas as pd

from deap_fs._text import counted, folded, shown
from deap_fs.tables._table import BLANK, UNSEEN

_MAX_NAMED = 5


class Codes(dict[Any, float]):
    """Maps a cell to its position among the `known` labels, to NaN if it is blank, or to `UNSEEN`.

    A cell that is not spelled like any label still matches one, if only one differs from it in no
    more than its padding, its letter case or the way in which a number is written.
    """

    def __init__(self, known: Sequence[Any]) -> None:
        super().__init__((label, float(code)) for code, label in enumerate(known))
        self._blank = self.get(BLANK, float("nan"))
        self._by_text = {str(label): code for label, code in self.items() if label is not BLANK}
        self._by_meaning: dict[Any, float] = {}
        for word, code in self._by_text.items():
            meaning = _meaning(word)
            self._by_meaning[meaning] = UNSEEN if meaning in self._by_meaning else code
        if BLANK in self:  # New rows may spell out that a box is not ticked.
            self._by_meaning = {Decimal(0): self._blank, "false": self._blank} | self._by_meaning

    def __missing__(self, cell: Any) -> float:
        if is_blank(cell):
            return self._blank
        if (word := str(cell).strip()) in self._by_text:
            return self._by_text[word]
        return self._by_meaning.get(_meaning(word), UNSEEN)


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def holds_text(known: Sequence[Any] | None) -> bool:
    """Whether a column with these categories is read as text. A tick box of numbers is not."""
    return known is not None and not (BLANK in known and isinstance(known[-1], int | float))


def respelled(cells: pd.Series, known: Sequence[Any]) -> tuple[pd.Series, list[Any]]:
    """Give the cells with the `known` labels, and the distinct cells that match none."""
    codes, spelling, unseen = Codes(known), {}, []
    for word in cells.dropna().unique().tolist():
        if (code := codes[word]) == UNSEEN:
            spelling[word] = word
            unseen.append(word)
        elif code >= 0:
            # In a tick box of numbers, 0 stays 0: with it the column is no longer a box.
            spelling[word] = word if known[int(code)] is BLANK and word == 0 else known[int(code)]
    return pd.Series([spelling.get(word) for word in cells], dtype=object), unseen


def unseen_note(name: str, unseen: Sequence[Any], n_rows: int, known: Sequence[Any]) -> str:
    """Name the first few unseen categories of a column, each with the nearest known spelling."""
    spellings = {folded(str(label)): str(label) for label in known if label is not BLANK}
    parts = []
    for word in map(str, unseen[:_MAX_NAMED]):
        (nearest,) = difflib.get_close_matches(folded(word), spellings, n=1, cutoff=0)
        parts.append(f"{shown(word)} (nearest known: {shown(spellings[nearest])})")
    more = f" and {len(unseen) - _MAX_NAMED:,} more" * (len(unseen) > _MAX_NAMED)
    rows = counted(n_rows, "row")
    return f"Column {shown(name)} has an unseen category in {rows}: {', '.join(parts)}{more}."


def _meaning(label: str) -> Decimal | str:
    with contextlib.suppress(InvalidOperation):
        if (number := Decimal(label)).is_finite():
            return number
    return folded(label)
