"""Split delimited text into records."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from deap_fs._errors import InputError
from deap_fs._text import folded
from deap_fs.files._bytes import Text
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._layout import read_records
from deap_fs.files._limits import MAX_FILE_COLUMNS, check_shape
from deap_fs.files._reading import Job, Reading
from deap_fs.files._usual import usual_separator

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.I)
_QUOTED = re.compile(r'(?<![^,;\t| \n])"[^"]*(?:""[^"]*)*"')
_DECIMAL_COMMA = re.compile(r"(?<![^;|\t ])[-+x]?[0-9.]*[0-9],(?:[0-9][-+0-9eEx]*(?![^;|\t ])|$)")
_MARKUP = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{]|<(?:!doctype|html|\?xml|table))', re.I)


def read_delimited(text: Text, job: Job) -> Reading:
    lines = text.lines()
    first = next(lines)
    hint = _EXCEL_HINT.fullmatch(first[1])
    header = job.options.header
    first_line = header if type(header) is int else 2 if hint else 1
    lines = dropwhile(lambda numbered: numbered[0] < first_line, chain([first], lines))
    head, size = [], 0
    for numbered in islice(lines, 100):
        head.append(numbered)
        if (size := size + len(numbered[1])) > 8_000_000:
            break
    if _MARKUP.match("".join(line[:100] for _, line in head[:3])):
        raise InputError(f"{job.source} holds JSON, HTML or XML; save the table as CSV.")
    table = [line for _, line in head]
    sep = job.options.sep or (hint[1] if hint else _separator(table, job))
    job.form += [f"{text.encoding} text", f"{_SEPARATORS.get(sep, repr(sep))} between cells"]
    records = _records(chain(head, lines), sep, _quotes_all_text(table, sep), job)
    return read_records(records, job, sep, text.n_lines)


def _separator(lines: list[str], job: Job) -> str:
    if usual := usual_separator(lines, job):
        return usual
    if lines and folded(lines[0]) in map(folded, job.options.expect or ()):
        return "\t"
    rows = _sketch(lines)
    last = rows[-20:]
    present = [sep for sep in _SEPARATORS if 2 * sum(sep in row for row in last) >= len(last)]
    # The sniffer takes decimal commas for separators, so they are not offered to it.
    # In 'Room 1,5' only the header can tell.
    judged = rows if present == [",", " "] else last[1:] or last
    if len(present) > 1 and not any("," in _DECIMAL_COMMA.sub("", row) for row in judged):
        present = [sep for sep in present if sep != ","]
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


def _sketch(lines: list[str]) -> list[str]:
    """Return the start of each row, without text and padding that slow or mislead `csv.Sniffer`."""
    bare = _QUOTED.sub("x", "".join(line[:20_000].rstrip("\n") + "\n" for line in lines))
    rows = [row[:300].strip(" ") for row in bare.split("\n") if row.strip(",;\t| ")]
    rows = [row for row in rows if not row.startswith(("#", "```"))] or rows
    rows = [re.sub(r"[^-+0-9eE.:,;|\t ]+", "x", row) for row in rows]
    return [re.sub(r" *([,;|\t ]) *", r"\1", row) for row in rows]


def _quotes_all_text(lines: list[str], sep: str) -> bool:
    """Whether the file is written as R does it, so that NA without quotes is never a label."""
    first = lines[0].strip() if lines else ""
    return sep in first and first.startswith('"') and not _QUOTED.sub("", first).strip(sep)


def _records(lines: Iterator[Record], sep: str, bare_na: bool, job: Job) -> Iterator[Record]:
    gap = re.escape(sep)
    missing = re.compile(rf'("[^"]*")|(?<![^{gap}])NA(?![^{gap}\n])')
    for number, line in lines:
        if line.startswith("```"):
            continue
        if sep != JOINT:
            line = line.replace(JOINT, " ")
        if sep == " ":
            line = line.replace("\t", " ").lstrip(" ")
            # NumPy starts its header so.
            line = line.removeprefix("# ") if number == 1 else line
        if len(line) > MAX_FILE_COLUMNS and sep != " ":
            check_shape(1, line.count(sep), job.source)
        if bare_na and "NA" in line:
            line = missing.sub(lambda match: match[1] or "?", line)
        if '"' in line:
            yield number, _quoted_record(number, line, lines, sep, job)
        elif sep == " ":
            line = line.rstrip()
            yield number, re.sub(" +", JOINT, line) if "  " in line else line.replace(" ", JOINT)
        else:
            yield number, line.rstrip("\n").replace(sep, JOINT)


def _quoted_record(number: int, line: str, lines: Iterator[Record], sep: str, job: Job) -> str:
    unclosed = "opens a quote that is not closed; close it or take it out."

    def continued() -> Iterator[str]:
        yield line
        for _, following in lines:
            yield following.replace(JOINT, " ")
        raise job.fault(number, unclosed)

    reader = csv.reader(continued(), delimiter=sep, skipinitialspace=True)
    try:
        text = JOINT.join(next(reader))
    except csv.Error:
        raise job.fault(
            number,
            f"opens a quote that is not closed within {csv.field_size_limit():,} "
            "characters; close it or shorten the cell.",
        ) from None
    if reader.line_num > 1:
        job.warn(
            "rows of several lines",
            f"Lines {number} to {number + reader.line_num - 1} are one row, since a quoted "
            "cell spans them.",
        )
    return text.removesuffix(JOINT) if sep == " " and line.rstrip("\n").endswith(" ") else text
