"""Decide whether a line holds column names or data, by comparing it with the rows below."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from deap_fs._text import folded
from deap_fs.files._dates import is_date
from deap_fs.files._numbers import MISSING, NO_NUMBER, written_number

Row = Sequence[str]

_VALUE = re.compile(r"[-+\u2212$€£¥₹.,]{0,3}\d[-+\d.,: eE]*[%$€£]?")
_ABSENT = MISSING | NO_NUMBER


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a time or a date."""
    return bool(_VALUE.fullmatch(cell) or written_number(cell)) or is_date(cell)


@dataclass
class Evidence:
    """How the cells of one line compare with the columns below them."""

    words: int = 0
    """Words, not seen again, above numbers."""
    new_labels: int = 0
    """Words, not seen again, above labels that repeat."""
    old_labels: int = 0
    """Words that are seen again below, and question marks."""
    numbers: dict[int, str] = field(default_factory=dict)
    """Numbers above numbers, by column."""


def weigh(first: Row, below: Sequence[Row]) -> Evidence:
    evidence = Evidence()
    for place, cell in enumerate(first):
        if cell in _ABSENT:
            evidence.old_labels += cell == "?"
            continue
        column = [row[place] for row in below if row[place] not in _ABSENT]
        numeric = 2 * sum(map(is_value, column[-15:])) > len(column[-15:])
        if numeric and is_value(cell):
            evidence.numbers[place] = cell
        elif cell in column:
            evidence.old_labels += 1
        elif numeric:
            evidence.words += 1
        elif len(set(column)) < len(column):
            evidence.new_labels += 1
    return evidence


def is_header(first: Row, below: Sequence[Row]) -> bool | None:
    """Return True for a header, False for data, and None if the line could be either."""
    if not below:
        return not any(map(is_value, first))
    different = [row for row in below if row != first]
    seen = weigh(first, different or below)
    if seen.words > len(seen.numbers) + seen.old_labels:
        return True
    if _counts_up(first) and (len(first) > 5 or seen.new_labels):
        # Data that holds ranks can look like this.
        return None if any(set(row) == set(first) for row in below) else True
    if seen.numbers:
        return _numbers_are_names(first, below, seen)
    if seen.old_labels:
        return None if seen.old_labels < seen.new_labels or seen.old_labels == seen.words else False
    return None if len(different) < len(below) else True


def names_expected(first: Row, expect: Mapping[str, bool]) -> bool:
    """Whether a line holds the names of a stored schema, which may be mere positions."""
    cells, names = set(map(folded, first)), set(map(folded, expect))
    if all(map(is_value, names)):
        positions = {str(place) for place in range(1, len(first) + 1)}
        decisive = len(first) > 2 or not names <= positions
        return names <= cells and len(cells) == len(first) and decisive
    return any(not is_value(name) for name in names & cells)


def _numbers_are_names(first: Row, below: Sequence[Row], seen: Evidence) -> bool | None:
    """Years, wavelengths and pandas' 0, 1, 2 run in order, and are unlike the values below."""
    values = [_value(cell) for cell in seen.numbers.values()]
    if seen.old_labels >= max(1, seen.words + seen.new_labels) or len(set(values)) < len(values):
        return False
    if (
        not first[0]
        and all(first[1:])
        and [row[0] for row in below[:2]] in (["0", "1"], ["1", "2"])
    ):
        return True
    rows = [[_value(row[place]) for place in seen.numbers] for row in below[:30]]
    columns = zip(*rows, strict=True)
    unlike = 2 * sum(map(_is_unlike, values, columns)) > len(values)
    named = bool(seen.words or seen.new_labels)
    count = len(values)
    in_order = count > 1 and _in_order(values)
    steps = {round(b - a, 9) for a, b in pairwise(values)}
    even = in_order and len(steps) == 1 and (count > 2 or steps == {1})
    alone = in_order and 2 * sum(map(_in_order, rows)) < len(rows)
    counts_from_0 = even and values[:2] == [0, 1]
    if unlike and (named or even or (in_order and count > 5)):
        return True
    if alone and (count > 9 or (even and count > 4)):
        return True
    if seen.words:
        return True if seen.words + seen.new_labels > count or even else None
    if (unlike and count > (1 if in_order else 3)) or (counts_from_0 and count == len(first) > 2):
        return None
    return None if seen.new_labels > count or (named and even and count > 2) else False


def _counts_up(row: Row) -> bool:
    """Whether the row counts its columns from 0 or 1."""
    starts = list(row[:3]) in (["0", "1", "2"], ["1", "2", "3"])
    values = [_value(cell) for cell in row if cell]
    return starts and values[:30] == [values[0] + step for step in range(len(values[:30]))]


def _value(cell: str) -> float:
    number = written_number(cell)
    return min(number.values.values(), key=abs) if number else math.nan


def _in_order(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _is_unlike(value: float, column: Sequence[float]) -> bool:
    known = [each for each in column if math.isfinite(each)]
    if len(known) < 3:
        return False
    far = abs(value - median(known)) > 5 * (max(known) - min(known)) > 0
    return far or (len(known) > 4 and value.is_integer() and not any(map(float.is_integer, known)))
