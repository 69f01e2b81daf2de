"""Split delimited text into records."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile

from deap_fs._errors import InputError
from deap_fs._text import folded, shown, unmarked
from deap_fs.files._bytes import Text
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._job import Job
from deap_fs.files._layout import read_records
from deap_fs.files._limits import MAX_FILE_COLUMNS, check_shape
from deap_fs.files._numbers import BARE_NA, written_number
from deap_fs.files._reading import Reading
from deap_fs.files._usual import usual_separator

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.I)
_ENDS = ",;\t| "
_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 8_000_000
_OPENING = re.compile(r'(?<![^,;\t| \n])"')
_QUOTED = re.compile(_OPENING.pattern + r'[^"]*+(?:""[^"]*+)*+"')
_DECIMAL_COMMA = re.compile(r"(?<![^;|\t ])[-+x]?[0-9.]*[0-9],(?:[0-9][-+0-9eEx]*(?![^;|\t ])|$)")


def read_delimited(text: Text, job: Job) -> Reading:
    lines = text.lines()
    first = next(lines)
    hint = _EXCEL_HINT.fullmatch(first[1])
    header = job.options.header
    first_line = header if type(header) is int else 2 if hint else 1
    lines = dropwhile(lambda numbered: numbered[0] < first_line, chain([first], lines))
    head = _first_rows(lines)
    table = [line for _, line in head]
    sep = job.options.sep or (hint[1] if hint else _separator(table, job))
    if sep == "\t" and not (job.options.sep or hint):
        sep = _tab_or_spaces(table, job)
    job.form += [f"{text.encoding} text", f"{_SEPARATORS.get(sep, repr(sep))} between cells"]
    strays = _stray_separators(table, sep)
    if strays:
        job.warn(
            "stray separators",
            f"Stray separators ({shown(strays)}) at the ends of lines are left out.",
        )
    records = _records(chain(head, lines), sep, strays, _quotes_all_text(table, sep), job)
    return read_records(_without_marks(records, job), job, sep, text.n_lines)


def _first_rows(lines: Iterator[Record]) -> list[Record]:
    """Take the lines of the first rows, so that the sample does not end inside a quoted cell."""
    head, n_rows, size, is_open = [], 0, 0, False
    for number, line in lines:
        head.append((number, line))
        if '"' in line:
            is_open = bool(_OPENING.search(_QUOTED.sub("x", '"' + line if is_open else line)))
        n_rows += not is_open
        size += len(line)
        if n_rows == _SAMPLE_ROWS or size > _SAMPLE_CHARACTERS * (2 if is_open else 1):
            break
    return head


def _stray_separators(lines: list[str], sep: str) -> str:
    """Find other separators that end the header or most rows, as in 'a;b,,,'.

    A spreadsheet adds them when it saves a file that it had split at the wrong character.
    """
    rows = [row.rstrip() for row in _unquoted_rows(lines) if sep in row.strip(_ENDS)]
    ends = [row[len(row.rstrip(_ENDS)) :] for row in rows]
    return "".join(
        other
        for other in ",;|"
        if other != sep
        and ends
        and (other in ends[0] or 2 * sum(other in end for end in ends) > len(ends))
    )


def _separator(lines: list[str], job: Job) -> str:
    if usual := usual_separator(lines, job):
        return usual
    if lines and folded(lines[0]) in map(folded, job.options.expect or ()):
        return "\t"
    rows = _sketch(lines)
    last = rows[-20:]
    present = [sep for sep in _SEPARATORS if 2 * sum(sep in row for row in last) >= len(last)]
    # If the header has commas between its names, a comma that ends a row is not a stray one.
    is_parted = bool(rows) and "," in _DECIMAL_COMMA.sub("", rows[0].rstrip(_ENDS))
    ends = _ENDS.replace(",", "") if is_parted else _ENDS
    inner = [row.rstrip(ends) for row in rows]
    # The sniffer takes decimal commas for separators, so they are not offered to it.
    # In 'Room 1,5' only the header can tell.
    judged = inner if present == [",", " "] else inner[-len(last) + 1 :]
    if len(present) > 1 and not any("," in _DECIMAL_COMMA.sub("", row) for row in judged):
        present = [sep for sep in present if sep != ","]
    # A character that only ever ends a line is not what parts the cells.
    present = [sep for sep in present if any(sep in row for row in inner)] or present
    if len(present) < 2 or not rows:
        return present[0] if present else ","
    from clevercsv import Detector

    sample = "\n".join(last)
    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        choices = " or ".join(_SEPARATORS[sep] for sep in present)
        raise InputError(
            f"The cells of {job.source} could be parted by {choices}; say which with --sep."
        )
    return dialect.delimiter


def _tab_or_spaces(lines: list[str], job: Job) -> str:
    """A tab may be only one of the gaps in a row whose numbers are set apart by spaces."""
    rows = [row for row in _unquoted_rows(lines) if not row.startswith("#")]
    crammed = [row for row in rows if any(map(_holds_several_numbers, row.split("\t")))]
    if 2 * len(crammed) <= len(rows):
        return "\t"
    if len({len(row.split()) for row in rows}) == 1:
        return " "
    job.warn(
        "numbers in one cell",
        "Cells are parted by tabs, so numbers with only spaces between them are read as one "
        "label. If they are columns, put quotes around text with spaces, and give --sep space.",
    )
    return "\t"


def _holds_several_numbers(cell: str) -> bool:
    """In some countries, '1 234' is one number."""
    words = cell.split()
    n_numbers = sum(written_number(word) is not None for word in words)
    return n_numbers > 1 and 2 * n_numbers > len(words) and not written_number(cell.strip())


def _unquoted_rows(lines: list[str]) -> list[str]:
    """Return the first rows that are not empty, with an x for each quoted cell."""
    rows = _QUOTED.sub("x", "".join(lines)).split("\n")
    return [row for row in rows if row.strip(_ENDS)][:_SAMPLE_ROWS]


def _sketch(lines: list[str]) -> list[str]:
    """Return the start of each row, without text and padding that slow or mislead `csv.Sniffer`."""
    rows = [row[:300].strip(" ") for row in _unquoted_rows(lines)]
    rows = [row for row in rows if not row.startswith(("#", "```"))] or rows
    rows = [re.sub(r"[^-+0-9eE.:,;|\t ]+", "x", row) for row in rows]
    return [re.sub(r" *([,;|\t ]) *", r"\1", row) for row in rows]


def _quotes_all_text(lines: list[str], sep: str) -> bool:
    """Whether the file is written as R does it, so that NA without quotes is never a label."""
    first = lines[0].strip() if lines else ""
    return sep in first and first.startswith('"') and not _QUOTED.sub("", first).strip(sep)


def _records(
    lines: Iterator[Record], sep: str, strays: str, bare_na: bool, job: Job
) -> Iterator[Record]:
    gap = re.escape(sep)
    missing = re.compile(rf'("[^"]*")|(?<![^{gap}])NA(?![^{gap}\n])')
    if sep != JOINT:
        lines = ((number, line.replace(JOINT, " ")) for number, line in lines)
    for number, line in lines:
        if line.startswith("```"):
            continue
        if sep == " ":
            line = line.replace("\t", " ").lstrip(" ")
            # NumPy starts its header so.
            line = line.removeprefix("# ") if number == 1 else line
        if len(line) > MAX_FILE_COLUMNS and sep != " ":
            check_shape(1, line.count(sep), job.source)
        row, cells = _quoted_row(number, line, lines, sep, job) if '"' in line else (line, [])
        tidy = _without_strays(row, sep, strays) if strays else row
        if bare_na and "NA" in tidy:
            tidy = missing.sub(lambda match: match[1] or BARE_NA, tidy)
        if sep == " ":
            tidy = tidy.rstrip()
        if cells:
            yield number, JOINT.join(cells if tidy == row else next(_reader([tidy], sep)))
        elif sep == " " and "  " in tidy:
            yield number, re.sub(" +", JOINT, tidy)
        else:
            yield number, tidy.rstrip("\n").replace(sep, JOINT)


def _without_marks(records: Iterator[Record], job: Job) -> Iterator[Record]:
    """Take off the apostrophe that keeps a spreadsheet from running a cell, as we write it."""
    told = "no apostrophe before text that looks like a formula"
    for number, text in records:
        if text.startswith("'") or f"{JOINT}'" in text:
            plain = JOINT.join(map(unmarked, text.split(JOINT)))
            if plain != text and told not in job.form:
                job.form.append(told)
            text = plain
        yield number, text


def _without_strays(row: str, sep: str, strays: str) -> str:
    end = len(row.rstrip(f"{strays}{sep} \n"))
    return row[:end] + sep * row.count(sep, end)


def _reader(lines: Iterable[str], sep: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _quoted_row(
    number: int, line: str, lines: Iterator[Record], sep: str, job: Job
) -> tuple[str, list[str]]:
    """Return the text and the cells of a row with quotes, which may go on for several lines."""
    unclosed = "opens a quote that is not closed; close it or take it out."
    taken = [line]

    def continued() -> Iterator[str]:
        yield line
        for _, following in lines:
            taken.append(following)
            yield following
        raise job.fault(number, unclosed)

    try:
        cells = next(_reader(continued(), sep))
    except csv.Error:
        raise job.fault(
            number,
            f"opens a quote that is not closed within {csv.field_size_limit():,} "
            "characters; close it or shorten the cell.",
        ) from None
    row = "".join(taken)
    if len(taken) > 1:
        # If text follows the closing quote, it really opens a later cell, and rows would be lost.
        if any(
            "\n" in each[0] and row[each.end() : each.end() + 1] not in f"{_ENDS}{sep}\n"
            for each in _QUOTED.finditer(row)
        ):
            raise job.fault(number, unclosed)
        job.warn(
            "rows of several lines",
            f"Lines {number} to {number + len(taken) - 1} are one row, since a quoted "
            "cell spans them.",
        )
    return row, cells
