"""The number of cells in a row, and the error for a record that has more or fewer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from deap_fs._errors import InputError
from deap_fs._text import counted, shown
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._header import is_value
from deap_fs.files._job import Job
from deap_fs.files._numbers import BARE_NA, PADDING

_EDGE = 30
"""Guesses look at this many columns on each side of a wide table."""


@dataclass(frozen=True)
class Shape:
    """A row has `width` cells, or no fewer than `least` if the rest are trailing separators."""

    width: int
    least: int
    padded: bool

    def fit(self, text: str) -> str | None:
        """The record with exactly `width` cells, or None if it is ragged."""
        count = count_cells(text)
        if count > self.width:
            text = text.rstrip()
            count = count_cells(text)
        elif count < self.least and not self.padded:
            return None
        return text + JOINT * (self.width - count) if count <= self.width else None

    def sample(self, text: str) -> list[str]:
        """The cells at both edges of a record, padded to the width."""
        text += JOINT * (self.width - count_cells(text))
        if self.width <= 2 * _EDGE:
            cells = text.split(JOINT, self.width)[: self.width]
        else:
            cells = text.split(JOINT, _EDGE)[:-1] + text.rsplit(JOINT, _EDGE)[1:]
        return [cell.strip(PADDING) for cell in cells]


def find_shape(texts: list[str], padded: bool) -> Shape:
    used = [count_cells(text.rstrip()) for text in texts]
    if padded:
        return Shape(max(used), 1, padded)
    # Later lines win a tie, since titles come first.
    counts = list(map(count_cells, texts))
    width = Counter(reversed(counts[len(counts) // 4 :])).most_common(1)[0][0]
    least = max(filled for filled, count in zip(used, counts, strict=True) if count == width)
    return Shape(width, least, padded)


def count_cells(text: str) -> int:
    return text.count(JOINT) + 1


def filled_cells(text: str) -> list[str]:
    return [cell for cell in map(str.strip, text.split(JOINT)) if cell]


def quoted(text: str) -> str:
    return shown(" ".join(filled_cells(text[:200])).replace(BARE_NA, "NA"))


def fitted_rows(
    rows: Iterable[Record], shape: Shape, names: list[str], job: Job
) -> Iterator[Record]:
    for line, text in rows:
        fitted = text if text.count(JOINT) == shape.width - 1 else shape.fit(text)
        if fitted is None:
            advice = "correct the line, or check --sep and --header"
            raise ragged(
                line,
                text,
                names[: max(shape.least, 1)] if count_cells(text) < shape.width else names,
                job,
                advice,
            )
        yield line, fitted


def ragged(
    line: int, text: str, names: list[str], job: Job, advice: str = "correct the line"
) -> InputError:
    count = count_cells(text)

    def column(place: int) -> str:
        return f"column {shown(names[place]) if names[place] else place + 1}"

    if count > len(names):
        detail = f"it goes on past {column(len(names) - 1)}"
    else:
        detail = f"it stops before {column(count)}"
        for place, cell in enumerate(text.split(JOINT)):
            if len(parts := cell.split()) == 2 and all(map(is_value, parts)) and ":" not in cell:
                detail = f"{shown(cell)} in {column(place)} looks like two values"
    return job.fault(
        line, f"has {counted(count, 'cell')} where {len(names)} are expected ({detail}); {advice}."
    )
