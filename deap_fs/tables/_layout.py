"""Find the table among the records of a text file or a sheet: titles, header, rows and index."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, pairwise

import numpy as np

from deap_fs.tables._cells import GUESS
from deap_fs.tables._errors import InputError
from deap_fs.tables._frame import typed_table
from deap_fs.tables._grid import JOINT, Grid, Record
from deap_fs.tables._header import is_header, is_value, names_expected, weigh
from deap_fs.tables._limits import check_shape
from deap_fs.tables._numbers import PADDING, TWO_WAYS, TWO_WAYS_ADVICE, marks_shown
from deap_fs.tables._reading import Job, Reading, counted, shown

_HEAD_ROWS = 200
_HEAD_CHARACTERS = 16_000_000
_EDGE = 30
"""Guesses look at this many columns on each side of a wide table."""

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.I)


@dataclass(frozen=True)
class _Shape:
    """A row has `width` cells, or no fewer than `least` if the rest are trailing separators."""

    width: int
    least: int
    padded: bool

    def fit(self, text: str) -> str | None:
        """The record with exactly `width` cells, or None if it is ragged."""
        count = _count(text)
        if count > self.width:
            text = text.rstrip()
            count = _count(text)
        elif count < self.least and not self.padded:
            return None
        return text + JOINT * (self.width - count) if count <= self.width else None

    def sample(self, text: str) -> list[str]:
        """The cells at both edges of a record, padded to the width."""
        text += JOINT * (self.width - _count(text))
        if self.width <= 2 * _EDGE:
            cells = text.split(JOINT, self.width)[: self.width]
        else:
            cells = text.split(JOINT, _EDGE)[:-1] + text.rsplit(JOINT, _EDGE)[1:]
        return [cell.strip(PADDING) for cell in cells]


def read_records(records: Iterable[Record], job: Job, sep: str | None, n_lines: int = 0) -> Reading:
    """Read loose records as a table. `sep` is None for a sheet, whose rows may stop short."""
    rest = (record for record in records if record[1].strip())
    head = _head(rest, job)
    shape = _shape([text for _, text in head], padded=sep is None)
    check_shape(n_lines - 1, shape.width, job.source)
    start, has_header = _Top(head, shape, job).find_table()
    for line, text in head[:start]:
        job.tell(
            "lines above the table",
            f"Line {line} is above the table, and is skipped: {_quote(text)}.",
        )
    header, body = (head[start], head[start + 1 :]) if has_header else (None, head[start:])
    names = [""] * shape.width
    if header:
        names, shape = _names(header, body, shape, job)
        body = _without_units(header, body, shape, job)
    rows: Iterable[Record] = chain(body, rest)
    if header:
        rows = _without_repeats(rows, header[1], body, shape, job)
    decimal = job.options.decimal or _decimal(body, shape, names, sep, job)
    if decimal == ",":
        job.form.append("decimal commas")
    job.form.append(f"names on line {header[0]}" if header else "no header")
    grid = Grid(_fitted(rows, shape, names, job), shape.width, job, decimal)
    _drop_total(grid, job)
    kept = _kept(grid, names, bool(header), sep is None, job)
    if not header and job.options.name_columns:
        named = job.options.name_columns(len(kept), shape.width - kept[0])
        kept, names = list(range(kept[0], kept[0] + len(named))), [""] * kept[0] + named
    return typed_table(grid, kept, [names[place] for place in kept], [GUESS] * len(kept), job)


def _count(text: str) -> int:
    return text.count(JOINT) + 1


def _filled(text: str) -> list[str]:
    return [cell for cell in map(str.strip, text.split(JOINT)) if cell]


def _quote(text: str) -> str:
    return shown(" ".join(_filled(text[:200])))


def _head(records: Iterator[Record], job: Job) -> list[Record]:
    """The first records, from the header's line if that was given."""
    header = job.options.header
    first_line = header if type(header) is int else 0
    head, size = [], 0
    for record in records:
        if record[0] < first_line:
            continue
        head.append(record)
        size += len(record[1])
        if len(head) == _HEAD_ROWS or (size > _HEAD_CHARACTERS and len(head) > 5):
            break
    if first_line and (not head or head[0][0] != first_line):
        raise job.fault(first_line, "holds no names; give the header's line number with --header.")
    if not head:
        raise InputError(f"{job.source} is empty; check that it was saved whole.")
    return head


def _shape(texts: list[str], padded: bool) -> _Shape:
    used = [_count(text.rstrip()) for text in texts]
    if padded:
        return _Shape(max(used), 1, padded)
    # Later lines win a tie, since titles come first.
    counts = list(map(_count, texts))
    width = Counter(reversed(counts[len(counts) // 4 :])).most_common(1)[0][0]
    least = max(filled for filled, count in zip(used, counts, strict=True) if count == width)
    return _Shape(width, least, padded)


class _Top:
    """The first records of a file, among which the table starts."""

    def __init__(self, head: list[Record], shape: _Shape, job: Job) -> None:
        self.shape, self.job = shape, job
        self.lines, self.texts = zip(*head, strict=True)
        self.rows = [shape.sample(text) for text in self.texts]
        self.fits = [shape.fit(text) is not None for text in self.texts]
        self.fills = [sum(map(bool, row)) for row in self.rows]

    def find_table(self) -> tuple[int, bool]:
        """The place of the table's first record, and whether that is a header."""
        told, expect = self.job.options.header, self.job.options.expect
        if type(told) is int:
            return 0, True
        start = self._first_full()
        if expect and told is None:
            for place in (start, 0):
                if names_expected(self.texts[place].split(JOINT), expect):
                    return place, True
            if all(map(str.isdecimal, expect)) and not self._is_over_numbers(start):
                told = False
        has_header = self._is_header(start) if told is None else bool(told)
        is_sure = has_header and self._is_over_numbers(start)
        for place in range(0 if is_sure else start):
            if not self._is_title(place, has_header):
                if told is not None:
                    return place, bool(told)
                if has_header:
                    raise self._doubt(
                        place,
                        "could be the header or a title; give the header's line with --header.",
                    )
                return place, self.fits[place] and self._is_over_numbers(place)
        return start, has_header

    def _first_full(self) -> int:
        """Titles, export details and group names have fewer cells than a header or a row."""
        usual = sorted(self.fills)[len(self.fills) * 3 // 4]
        start = next(
            (
                place
                for place, (row, fill) in enumerate(zip(self.rows, self.fills, strict=True))
                if (self.fits[place] or self._lacks_corner(place))
                and (2 * fill > usual or (not row[0] and fill == len(row) - 1))
            ),
            0,
        )
        for place in range(start + 1, min(len(self.rows), 30)):
            gain = self.fills[place] - max(self.fills[:place])
            if gain > self.fits[start] and self.fits[place] and self._is_over_numbers(place):
                return place
        return start

    def _lacks_corner(self, place: int) -> bool:
        """R leaves out the name of its column of row names."""
        return not self.fits[place] and _count(self.texts[place]) == self.shape.least - 1 > 1

    def _compared(self, place: int) -> tuple[list[str], list[list[str]]]:
        row = (
            self.shape.sample(JOINT + self.texts[place])
            if self._lacks_corner(place)
            else self.rows[place]
        )
        return row, list(compress(self.rows[place + 1 :], self.fits[place + 1 :]))

    def _is_over_numbers(self, place: int) -> bool:
        seen = weigh(*self._compared(place))
        return seen.words > len(seen.numbers) + seen.old_labels

    def _is_header(self, place: int) -> bool:
        row, below = self._compared(place)
        verdict = is_header(
            ["?" if cell in self.job.options.na and cell else cell for cell in row], below
        )
        if verdict is None:
            raise self._doubt(
                place, "could be names or data; say which with --header yes or --header no."
            )
        return verdict

    def _is_title(self, place: int, has_header: bool) -> bool:
        cells = _filled(self.texts[place])
        if cells[0].startswith("#") and (len(cells) == 1 or not self.fits[place]):
            return True
        if has_header:
            return len(cells) == 1 or (
                len(cells) == 2 and self.shape.width > 3 and not self.job.options.header
            )
        lone = len(cells) == 1 and not is_value(cells[0]) and self.shape.width > 2
        return lone and (not self.fits[place] or self._is_over_numbers(place))

    def _doubt(self, place: int, rest: str) -> InputError:
        return self.job.fault(self.lines[place], f"({_quote(self.texts[place])}) {rest}")


def _names(header: Record, body: list[Record], shape: _Shape, job: Job) -> tuple[list[str], _Shape]:
    line, text = header
    names = [name.strip(PADDING) for name in text.split(JOINT)]
    named = _count(text.rstrip())
    if shape.padded or not body:
        width = max(named, shape.width) if body else named
        return (names + [""] * width)[:width], _Shape(width, named, shape.padded)
    if len(names) == shape.least - 1 > 1:
        firsts = [row.partition(JOINT)[0].strip() for _, row in body]
        if all(cell.isdecimal() and len(cell) < 10 for cell in firsts):
            are_names = all(int(a) < int(b) for a, b in pairwise(firsts))
        else:
            are_names = len(set(firsts)) == len(firsts) and not any(map(is_value, firsts))
        if are_names and len(firsts) > 1:
            names, named = ["", *names], named + 1
    if len(names) < shape.least:
        raise job.fault(
            line,
            f"has {counted(len(names), 'name')} but line {body[-1][0]} has {shape.least} cells; "
            "correct it, or check --sep and --header.",
        )
    width = max(named, shape.width)
    return (names + [""] * width)[:width], _Shape(width, max(named, shape.least), False)


def _without_units(header: Record, body: list[Record], shape: _Shape, job: Job) -> list[Record]:
    """A second line of words is either units or the real names, and only the user knows which."""
    if len(body) < 3 or body[0][1] == header[1]:
        return body
    line, text = body[0]
    second = ["" if cell in job.options.na else cell for cell in shape.sample(text)]
    seen = weigh(second, [shape.sample(row) for _, row in body[1:]])
    if seen.words < 2 or seen.numbers:
        return body
    if type(job.options.header) is not int:
        raise job.fault(
            line,
            f"({_quote(text)}) is a second line of words above the numbers; give --header "
            f"{header[0]} to skip it as units, or --header {line} to take the names from it.",
        )
    job.tell("lines of units", f"Line {line} is skipped as units: {_quote(text)}.")
    return body[1:]


def _without_repeats(
    rows: Iterable[Record], header: str, body: list[Record], shape: _Shape, job: Job
) -> Iterator[Record]:
    """Tables that were pasted together repeat their header, sometimes under a title."""
    header = header.rstrip()
    others = [shape.sample(text) for _, text in body if text.rstrip() != header]
    seen = weigh(shape.sample(header), others)
    is_unlike_a_row = seen.new_labels and not (seen.old_labels or seen.numbers)
    if not (seen.words or (is_unlike_a_row and len(body) - len(others) < 2)):
        yield from rows
        return
    for (line, text), (_, following) in pairwise(chain(rows, [(0, "")])):
        if text.startswith(header) and text.rstrip() == header:
            job.tell("repeats of the header", f"Line {line} repeats the header, and is skipped.")
        elif (
            following.startswith(header)
            and following.rstrip() == header
            and len(_filled(text)) == 1 < shape.width
        ):
            job.tell("titles", f"Line {line} is a title, and is skipped: {_quote(text)}.")
        else:
            yield line, text


def _fitted(rows: Iterable[Record], shape: _Shape, names: list[str], job: Job) -> Iterator[Record]:
    for line, text in rows:
        fitted = text if text.count(JOINT) == shape.width - 1 else shape.fit(text)
        if fitted is None:
            advice = "correct the line, or check --sep and --header"
            raise ragged(
                line,
                text,
                names[: max(shape.least, 1)] if _count(text) < shape.width else names,
                job,
                advice,
            )
        yield line, fitted


def ragged(
    line: int, text: str, names: list[str], job: Job, advice: str = "correct the line"
) -> InputError:
    count = _count(text)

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


def _decimal(body: list[Record], shape: _Shape, names: list[str], sep: str | None, job: Job) -> str:
    """The file's decimal mark, as far as its first rows show. A column may yet prove another."""
    rows = [shape.sample(text) for _, text in body]
    marks = marks_shown(chain.from_iterable(rows))
    if marks == {","} and sep not in (None, ","):
        return ","
    if marks == {","} or (sep == ";" and not marks):
        # Semicolons and decimal commas come from countries where 1.234 is above a thousand.
        columns = shape.sample(
            JOINT.join(name or str(place) for place, name in enumerate(names, 1))
        )
        for (line, _), row in zip(body, rows, strict=True):
            for name, cell in zip(columns, row, strict=True):
                if "." in cell and TWO_WAYS.fullmatch(cell):
                    raise job.fault(
                        line, f"has {shown(cell)} in column {shown(name)}, {TWO_WAYS_ADVICE}"
                    )
    return "."


def _drop_total(grid: Grid, job: Job) -> None:
    """Leave out a last row that calls itself a total, and does add up the rows above."""
    last = grid.numbers[-1]
    known = np.flatnonzero(np.isfinite(last))
    if len(grid.lines) > 2 and len(known) and any(map(_TOTAL.fullmatch, grid.last_row()[:3])):
        with np.errstate(all="ignore"):
            adds_up = np.isclose(
                np.nansum(grid.numbers[:-1, known], axis=0), last[known], rtol=1e-3
            )
        if adds_up.any():
            job.tell("totals", f"Line {grid.lines[-1]} holds totals, and is skipped.")
            grid.drop_last_row()


def _kept(grid: Grid, names: list[str], has_header: bool, is_sheet: bool, job: Job) -> list[int]:
    """The columns without the empty margins and the index of pandas or R."""
    used = np.flatnonzero(grid.filled | np.array([bool(name) for name in names]))
    if not len(used):
        raise InputError(f"{job.source} is empty; check that it was saved whole.")
    first, last = int(used[0]) if has_header or is_sheet else 0, int(used[-1])
    if last < len(names) - 1:
        job.form.append("trailing separators")
    while (
        has_header
        and first < last
        and _INDEX_NAME.fullmatch(names[first])
        and _is_index(grid, first)
    ):
        job.tell(
            "index columns",
            "The first column is an index without a name, and is left out; positions count from "
            "the next one.",
        )
        first += 1
    return list(range(first, last + 1))


def _is_index(grid: Grid, column: int) -> bool:
    numbers = grid.numbers[:, column]
    if grid.worded[column]:
        (words,) = grid.words([column])
        return len(words.distinct) == len(numbers)
    if not (np.isfinite(numbers) & (numbers == np.rint(numbers)) & (numbers >= 0)).all():
        return False
    return len(np.unique(numbers)) == len(numbers) or bool(np.mean(np.diff(numbers) == 1) > 0.7)
