"""Where a table starts among the first records: titles, the header and a line of units."""

from collections.abc import Iterator
from itertools import compress, pairwise

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._header import is_header, is_value, names_expected, weigh
from deap_fs.files._job import Job
from deap_fs.files._numbers import PADDING
from deap_fs.files._shape import Shape, count_cells, filled_cells, quoted

_HEAD_ROWS = 200
_HEAD_CHARACTERS = 16_000_000


def first_records(records: Iterator[Record], job: Job) -> list[Record]:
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


class Top:
    """The first records of a file, among which the table starts."""

    def __init__(self, head: list[Record], shape: Shape, job: Job) -> None:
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
        return not self.fits[place] and count_cells(self.texts[place]) == self.shape.least - 1 > 1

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
        cells = filled_cells(self.texts[place])
        if cells[0].startswith("#") and (len(cells) == 1 or not self.fits[place]):
            return True
        if has_header:
            return len(cells) == 1 or (
                len(cells) == 2 and self.shape.width > 3 and not self.job.options.header
            )
        lone = len(cells) == 1 and not is_value(cells[0]) and self.shape.width > 2
        return lone and (not self.fits[place] or self._is_over_numbers(place))

    def _doubt(self, place: int, rest: str) -> InputError:
        return self.job.fault(self.lines[place], f"({quoted(self.texts[place])}) {rest}")


def column_names(
    header: Record, body: list[Record], shape: Shape, job: Job
) -> tuple[list[str], Shape]:
    line, text = header
    names = [name.strip(PADDING) for name in text.split(JOINT)]
    named = count_cells(text.rstrip())
    if shape.padded or not body:
        width = max(named, shape.width) if body else named
        return (names + [""] * width)[:width], Shape(width, named, shape.padded)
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
    return (names + [""] * width)[:width], Shape(width, max(named, shape.least), False)


def without_units(header: Record, body: list[Record], shape: Shape, job: Job) -> list[Record]:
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
            f"({quoted(text)}) is a second line of words above the numbers; give --header "
            f"{header[0]} to skip it as units, or --header {line} to take the names from it.",
        )
    job.warn("lines of units", f"Line {line} is skipped as units: {quoted(text)}.")
    return without_units(header, body[1:], shape, job)
