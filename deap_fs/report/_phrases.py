"""Sentences and tables that the terminal and the page both show, each in its own way."""

from collections.abc import Sequence
from typing import NamedTuple


class Names(NamedTuple):
    """The user's own words, of which `most` are shown. They stay apart from ours, as plain text."""

    names: Sequence[str]
    most: int = 10


Phrase = str | list[str | Names]


class Grid(NamedTuple):
    """A head that starts with ">" is that of numbers. The row `marked` stands out."""

    heads: list[str]
    rows: list[list[Phrase]]
    marked: int | None = None

    @property
    def letters(self) -> int:
        """Estimate the least width, if figures and names stay whole and only sentences fold."""

        def width(cell: Phrase) -> int:
            if isinstance(cell, str):
                return len(cell)
            shown = (one.names[: one.most] for one in cell if isinstance(one, Names))
            return max([10, *(len(name) for names in shown for name in names)])

        heads = (max(head.lstrip(">").split(" "), key=len) for head in self.heads)
        return sum(2 + max(map(width, cells)) for cells in zip(heads, *self.rows, strict=True))


def grid_of(records: Sequence[dict[str, Phrase]], marked: int | None = None) -> Grid:
    """Lay out records under their keys, without the fields that are empty in all of them."""
    heads = [head for head in records[0] if any(one[head] for one in records)] if records else []
    return Grid(heads, [[one[head] for head in heads] for one in records], marked)
