"""Choose a workbook's sheet, and read its cells as records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from deap_fs._errors import InputError
from deap_fs._text import folded, shown
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._job import Job
from deap_fs.files._layout import read_records
from deap_fs.files._limits import check_shape
from deap_fs.files._reading import Reading


class Merge(NamedTuple):
    """A block of merged cells. Positions count from 0, and the ends are not in the block."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Sheet:
    title: str
    is_visible: bool
    rows: Callable[[], Iterable[Sequence[Any]]]
    merges: Callable[[], Iterable[Merge]]


def read_sheets(sheets: list[Sheet], job: Job) -> Reading:
    sheet = _choose(sheets, job)
    job.form.append(f"sheet {shown(sheet.title)} of a workbook")
    merges = list(sheet.merges())
    rows = _unmerged(sheet.rows(), merges) if merges else sheet.rows()
    return read_records(_records(rows, job), job, None)


def _unmerged(rows: Iterable[Sequence[Any]], merges: list[Merge]) -> Iterator[Sequence[Any]]:
    """Copy the value of each merged block, which only its first cell holds, to its other cells.

    A title or a group's name must not come to look like a header. So a value spreads sideways only
    into columns that have a cell above it, and only in a row that has some other cell.
    """
    waiting = sorted(merges, reverse=True)
    current: list[tuple[Merge, Any]] = []
    used: set[int] = set()
    for number, row in enumerate(rows):
        cells = {place: value for place, value in enumerate(row) if value not in (None, "")}
        own = set(cells)
        current = [(merge, value) for merge, value in current if number < merge.bottom]
        while waiting and waiting[-1].top <= number:
            merge = waiting.pop()
            current.append((merge, cells.get(merge.left)))
        for merge, value in current if own else ():
            cells[merge.left] = value
        for merge, value in current if len(cells) > 1 else ():
            cells.update(dict.fromkeys(used.intersection(range(merge.left, merge.right)), value))
        if len(used) < 2 and any(
            merge.left + 1 < merge.right and merge.bottom == number + 1 for merge, _ in current
        ):
            # Beside group names, a name that is two rows high belongs to the header below.
            for merge, _ in current:
                if merge.bottom > number + 1:
                    cells.pop(merge.left, None)
        used |= own
        yield [cells.get(place) for place in range(max(cells, default=-1) + 1)]


def _records(rows: Iterable[Sequence[Any]], job: Job) -> Iterator[Record]:
    mark = job.options.decimal or "."
    widest = 0
    for number, row in enumerate(rows, 1):
        job.durations.update(_text(value, mark) for value in row if isinstance(value, timedelta))
        text = JOINT.join([_text(value, mark) for value in row]).rstrip()
        widest = max(widest, text.count(JOINT) + 1)
        check_shape(number, widest, job.source)
        yield number, text


def _choose(sheets: list[Sheet], job: Job) -> Sheet:
    wanted = job.options.sheet
    if wanted is not None:
        matches = (
            [sheet for sheet in sheets if sheet.title == wanted]
            or [sheet for place, sheet in enumerate(sheets, 1) if str(place) == str(wanted)]
            or [sheet for sheet in sheets if folded(sheet.title) == folded(str(wanted))]
        )
        if not matches:
            raise InputError(
                f"{job.source} has no sheet {wanted!r}; give --sheet one of {_titles(sheets)}."
            )
        return matches[0]
    ranks = [_table_score(sheet, job) for sheet in sheets]
    if not any(ranks):
        raise InputError(f"{job.source} is empty; check that it was saved whole.")
    best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1:
        raise InputError(
            f"{job.source} has several sheets with data ({_titles(best)}); choose one with --sheet."
        )
    if others := [
        sheet for sheet, rank in zip(sheets, ranks, strict=True) if 0 < rank < max(ranks)
    ]:
        job.warn(
            "sheets",
            f"Only sheet {shown(best[0].title)} is read, not {_titles(others)}; "
            "--sheet chooses another.",
        )
    return best[0]


def _titles(sheets: list[Sheet]) -> str:
    return ", ".join(shown(sheet.title) for sheet in sheets[:20])


def _table_score(sheet: Sheet, job: Job) -> int:
    """Rate a sheet: 0 if empty, 1 if hidden, 2 for notes, 3 for a small table, 4 for a table."""
    filled = (text.strip() for _, text in _records(sheet.rows(), job))
    rows = list(islice(filter(None, filled), 50))
    if not rows or not sheet.is_visible:
        return int(bool(rows))
    wide = sum(JOINT in row for row in rows)
    return 2 + (wide > 1) + (wide > 5)


def _text(value: Any, mark: str) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    return "" if value is None else str(value).replace(JOINT, " ")
