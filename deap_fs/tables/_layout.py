"""Find the table among the records of a text file or a sheet: titles, header, rows and index."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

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
    above: list[Record] = []
    head = _head(rest, job, above)
    shape = _shape([text for _, text in head], padded=sep is None)
    check_shape(n_lines - 1, shape.width, job.source)
    start, has_header = _find_start(head, shape, job)
    for line, text in above + head[:start]:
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
    return typed_table(grid, kept, [names[place] for place in kept], [GUESS] * len(kept), job)


def _count(text: str) -> int:
    return text.count(JOINT) + 1


def _filled(text: str) -> list[str]:
    return [cell for cell in map(str.strip, text.split(JOINT)) if cell]


def _quote(text: str) -> str:
    return shown(" ".join(_filled(text[:200])))


def _head(records: Iterator[Record], job: Job, above: list[Record]) -> list[Record]:
    """The first records, from the header's line if that was given."""
    header = job.options.header
    first_line = header if type(header) is int else 0
    head, size = [], 0
    for record in records:
        if record[0] < first_line:
            above.append((record[0], record[1][:200]))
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


def _find_start(head: list[Record], shape: _Shape, job: Job) -> tuple[int, bool]:
    """The place of the table's first record, and whether that is a header."""
    told, expect = job.options.header, job.options.expect
    if type(told) is int:
        return 0, True
    if expect and told is None:
        for place, (_, text) in enumerate(head[:10]):
            if names_expected(text.split(JOINT), expect) and (
                place == 0 or set(expect) <= set(_filled(text))
            ):
                return place, True
    rows = [shape.sample(text) for _, text in head]
    fills = [sum(map(bool, row)) for row in rows]
    usual = sorted(fills)[len(fills) * 3 // 4]

    def is_full(place: int) -> bool:
        text = head[place][1]
        if not shape.padded and shape.fit(text) is None and _count(text) != shape.width - 1:
            return False
        corner = not rows[place][0] and fills[place] == len(rows[place]) - 1
        return 2 * fills[place] > usual or corner

    def verdict(place: int) -> bool | None:
        below = [row for row, (_, text) in zip(rows, head, strict=True) if shape.fit(text)]
        below = below[sum(bool(shape.fit(text)) for _, text in head[: place + 1]) :]
        text = head[place][1]
        if _count(text) == shape.least - 1 and not shape.padded:
            # R leaves out the name of its column of row names.
            return not any(map(is_value, rows[place])) and is_header(
                shape.sample(JOINT + text), below
            )
        return is_header(rows[place], below)

    start = next(filter(is_full, range(len(head))), 0)
    if start + 2 < len(head) and fills[start] < fills[start + 1] and verdict(start + 1):
        # Group names and export details have gaps; a header has none.
        gaps = len(rows[start]) - fills[start]
        if gaps > 1 and weigh(rows[start + 1], rows[start + 2 :]).words > 1:
            start += 1
    has_header = bool(told) if told is not None else verdict(start)
    if expect and told is None and all(map(str.isdecimal, expect)):
        has_header = bool(has_header) and weigh(rows[start], rows[start + 1 :]).words > 0
    if has_header is None:
        raise job.fault(
            head[start][0],
            f"({_quote(head[start][1])}) could be names or data; say which with --header yes or "
            "--header no.",
        )
    # Only a line that cannot be a row, nor the names of the columns, is taken for a title.
    for place in range(start):
        cells = _filled(head[place][1])
        lone = len(cells) == 1 and not is_value(cells[0])
        if has_header:
            strong = weigh(rows[start], rows[start + 1 :]).words > 0
            if not (lone or strong or shape.fit(head[place][1]) is None):
                if told is None and len(cells) > 2:
                    raise job.fault(
                        head[place][0],
                        f"({_quote(head[place][1])}) could be the header or a title; give the "
                        "header's line number with --header.",
                    )
                if told:
                    return place, True
        elif not head[place][1].startswith("#"):
            ragged = shape.fit(head[place][1]) is None
            over_numbers = weigh(rows[place], rows[start:]).words > 0
            if not (lone and shape.width > 2 and (ragged or over_numbers)):
                return place, told is None and not ragged and over_numbers and bool(verdict(place))
    return start, has_header


def _names(header: Record, body: list[Record], shape: _Shape, job: Job) -> tuple[list[str], _Shape]:
    line, text = header
    names = [name.strip(PADDING) for name in text.split(JOINT)]
    named = _count(text.rstrip())
    if shape.padded or not body:
        width = max(named, shape.width) if body else named
        return (names + [""] * width)[:width], _Shape(width, named, shape.padded)
    if len(names) == shape.least - 1 > 1:
        firsts = [row.partition(JOINT)[0].strip() for _, row in body]
        fractions = any(is_value(cell) and not cell.isdecimal() for cell in firsts)
        if len(set(firsts)) == len(firsts) > 1 and not fractions:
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
    if not seen.words and (seen.old_labels or seen.numbers or len(body) > len(others) + 2):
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
    if sep in (None, ","):
        return "."
    rows = [shape.sample(text) for _, text in body]
    marks = marks_shown(chain.from_iterable(rows))
    if sep == ";" and not marks and not job.options.nominal:
        # Semicolons come from countries where 1.234 is above a thousand.
        columns = shape.sample(
            JOINT.join(name or str(place) for place, name in enumerate(names, 1))
        )
        for (line, _), row in zip(body, rows, strict=True):
            for name, cell in zip(columns, row, strict=True):
                if "." in cell and TWO_WAYS.fullmatch(cell):
                    raise job.fault(
                        line, f"has {shown(cell)} in column {shown(name)}, {TWO_WAYS_ADVICE}"
                    )
    return "," if marks == {","} else "."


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
