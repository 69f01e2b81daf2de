"""Weka's ARFF files, dense or sparse, and KEEL's dialect of them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._bytes import Text
from deap_fs.files._cells import LITERAL, NOMINAL, NUMERIC, Kind
from deap_fs.files._dates import parse_dates
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import JOINT, Grid, Record
from deap_fs.files._job import Job, find_column
from deap_fs.files._limits import check_shape
from deap_fs.files._numbers import MISSING, PADDING
from deap_fs.files._reading import Reading
from deap_fs.files._roles import target_last
from deap_fs.files._shape import ragged

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CODE = re.compile(rf"""(?:{_QUOTED}|[^%'"\s,{{][^%\s,]*+|[\s,{{])*+""")
_CELL = re.compile(rf"""\s*+((?:\d++\s++)?(?:{_QUOTED})\s*+|[^,]*+)(?:,|\Z)""")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.I)
_KEEL_ROLE = re.compile(r"@(input|output)s?\s+(.+)", re.I)
_KEEL_MISSING = "<null>"
_NUMERIC = re.compile(r"(?:numeric|real|integer)\s*(?:[\[(].*)?", re.I)
_WEIGHT = re.compile(r",\s*+\{[^{},]*+\}\Z")
_SPECIAL = re.compile("['\"%{]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"},
    **{"ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "X": "%z", "XXX": "%z", "EEE": "%a"},
}


def is_arff(text: Text) -> bool:
    meant = (line.strip() for _, line in text.lines())
    first = next((line for line in meant if line and not line.startswith("%")), "")
    return bool(re.match(r"@(relation|attribute)(\s|$)", first, re.I))


def read_arff(text: Text, job: Job) -> Reading:
    lines = _without_comments(text, job)
    names, kinds = [], []
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        if line.lower() == "@data":
            break
        if attribute := _ATTRIBUTE.fullmatch(line):
            names.append(_unquoted(attribute[1]).removeprefix(LITERAL))
            kinds.append(_kind(attribute[2], number, job))
            check_shape(1, len(names), job.source)
        elif role := _KEEL_ROLE.fullmatch(line):
            listed = filter(None, map(_unquoted, _split(role[2])))
            roles.setdefault(role[1].lower(), []).extend(listed)
        elif not line.lower().startswith("@relation"):
            raise job.fault(
                number,
                f"has {shown(line)} where '@attribute NAME TYPE' or '@data' belongs; correct it.",
            )
    else:
        raise InputError(f"{job.source} has no @data line; check that it was saved whole.")
    if not names:
        raise InputError(f"{job.source} has no @attribute line; declare its columns before @data.")
    check_shape(text.n_lines - number, len(names), job.source)
    job.form.append("KEEL" if roles else "ARFF")
    if not any(_KEEL_MISSING in (kind.categories or ()) for kind in kinds):
        job.options = replace(job.options, na=[*job.options.na, _KEEL_MISSING])
    kept = _keel_columns(names, roles, job)
    grid = Grid(_records(lines, names, kinds, job), len(names), job)
    return typed_table(grid, kept, names, kinds, job)


def _keel_columns(names: list[str], roles: dict[str, list[str]], job: Job) -> list[int]:
    """Return the inputs and then the outputs. Without any roles, that is every column."""
    places = {name: place for place, name in enumerate(names)}

    def having(role: str) -> list[int]:
        return [
            places[name if name in places else find_column(names, name, f"@{role}s", job.source)]
            for name in roles.get(role, ())
        ]

    inputs, outputs = having("input"), having("output")
    if inputs and not outputs:
        outputs = sorted(set(range(len(names))).difference(inputs))[-1:]
    unused = set(range(len(names))).difference(inputs, outputs) if inputs else set()
    return target_last(names, outputs, unused, job)


def _without_comments(text: Text, job: Job) -> Iterator[Record]:
    for number, line in text.lines():
        line = line.replace(JOINT, " ").strip()
        if _SPECIAL.search(line) and not line.lower().startswith("@relation"):
            end = _CODE.match(line).end()  # type: ignore[union-attr]
            if line[end : end + 1] not in ("", "%"):
                raise job.fault(
                    number, "opens a quote that is not closed; close it or take it out."
                )
            line = line[:end].rstrip()
        if line:
            yield number, line


def _split(line: str) -> list[str]:
    """The cells between commas, with their quotes."""
    if "'" not in line and '"' not in line:
        return line.split(",")
    cells, position = [], 0
    while True:
        match = _CELL.match(line, position)
        assert match  # Its second branch matches anywhere.
        cells.append(match[1])
        position = match.end()
        if match.end(1) == position:
            return cells


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    cell = cell[1:-1]
    if "\\" in cell:
        cell = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell)
    cell = cell.strip(PADDING)
    return LITERAL + cell if cell in MISSING else cell


def _kind(declared: str, number: int, job: Job) -> Kind:
    if declared.startswith("{") and declared.endswith("}"):
        inside = declared[1:-1]
        cells = _split(inside)
        if len(cells) == 1 and re.search("['\"]", inside):
            cells = _WORD.findall(inside)
        return Kind(nominal=True, categories=tuple(filter(None, map(_unquoted, cells))))
    if _NUMERIC.fullmatch(declared):
        return NUMERIC
    word, *layout = declared.split(maxsplit=1)
    if word.lower() == "string":
        return NOMINAL
    if word.lower() == "date":
        return Kind(
            nominal=False,
            date_layout=_date_layout(_unquoted(layout[0]), number, job) if layout else "ISO8601",
        )
    raise job.fault(
        number,
        f"declares the type {shown(declared)}; use numeric, string, date or a list in braces.",
    )


def _date_layout(java: str, number: int, job: Job) -> str:
    try:
        layout = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda match: _JAVA_DATE[match[0]] if match[2] else match[1],
            java.replace("%", "%%"),
        )
        parse_dates(["0"], layout)
    except (KeyError, ValueError, re.error):
        raise job.fault(
            number,
            f"has the date format {shown(java)}, which is not supported; use yyyy-MM-dd HH:mm:ss.",
        ) from None
    return layout


def _records(
    lines: Iterator[Record], names: list[str], kinds: list[Kind], job: Job
) -> Iterator[Record]:
    # A sparse row leaves out zeros, and the first value of a nominal attribute counts as zero.
    zeros = [
        kind.categories[0] if kind.categories else "0" if kind == NUMERIC else "?" for kind in kinds
    ]
    weighted = False
    for number, line in lines:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line = line[: weight.start()].rstrip()
            if not weighted:
                job.warn("weights", f"The weights of rows, from line {number} on, are not used.")
            weighted = True
        if line.startswith("{"):
            text = JOINT.join(_expanded(line, zeros, number, job))
        elif "," not in line and len(names) > 1:
            text = JOINT.join(map(_unquoted, _WORD.findall(line)))
        elif "'" in line or '"' in line:
            text = JOINT.join(map(_unquoted, _split(line)))
        else:
            text = line.replace(",", JOINT)
        if text.count(JOINT) == len(names):
            text = text.removesuffix(JOINT)
        if text.count(JOINT) != len(names) - 1:
            raise ragged(number, text, names, job)
        yield number, text


def _expanded(line: str, zeros: list[str], number: int, job: Job) -> list[str]:
    if not line.endswith("}"):
        raise job.fault(number, "opens a brace that is not closed; close it.")
    cells, seen = zeros.copy(), set()
    for entry in filter(str.strip, _split(line[1:-1])):
        index, *value = entry.split(maxsplit=1)
        place = int(index) if index.isdecimal() and len(index) < 10 else len(zeros)
        if not value or place >= len(zeros) or place in seen:
            raise job.fault(
                number,
                f"has the entry {shown(entry.strip())}; write an index from 0 to "
                f"{len(zeros) - 1}, each at most once, and its value.",
            )
        seen.add(place)
        cells[place] = _unquoted(value[0])
    return cells
