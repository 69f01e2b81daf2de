"""Orange's header, which gives each column of a text file or a sheet a type and a role."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from deap_fs._text import shown
from deap_fs.files._cells import GUESS, NOMINAL, NUMERIC, Kind
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import JOINT, Grid, Record
from deap_fs.files._header import is_value
from deap_fs.files._job import Job
from deap_fs.files._reading import Reading
from deap_fs.files._roles import target_last
from deap_fs.files._shape import Shape, fitted_rows

_TYPES = {
    **dict.fromkeys(["c", "continuous", "n", "numeric"], NUMERIC),
    **dict.fromkeys(["d", "discrete", "categorical", "s", "string", "text"], NOMINAL),
    **dict.fromkeys(["t", "time", ""], GUESS),
}
_MISSING = ("~", "NA", ".")
_FLAG = re.compile(r"class|meta|ignore|weight|[cmiw]|[^=]+=.*")
_WORD = re.compile(r"(?:\\ |[^ ])+")
_PREFIXED = re.compile(r"(?:([cmi]?)([CNDTS]?)#)?(.*)", re.S)
_SURE_PREFIX = re.compile(r"c[CNDTS]?#.|[mi][CNDTS]#.")


@dataclass(frozen=True)
class OrangeHeader:
    """A role is "c" for class, "m" for meta, "i" for ignore or "w" for weight."""

    names: list[str]
    kinds: list[Kind]
    roles: list[set[str]]
    n_records: int


def orange_header(head: list[Record], job: Job) -> OrangeHeader | None:
    """Return the header if the first records are Orange's: names, types and flags, or 'cD#name'."""
    if job.options.header is not None and job.options.header is not True:
        return None
    names = _cells(head[0][1].rstrip(), 0)
    if any(map(_SURE_PREFIX.match, names)):
        parts = [_PREFIXED.findall(name)[0] for name in names]
        kinds = [_TYPES[kind.lower()] for _, kind, _ in parts]
        return OrangeHeader([part[2] for part in parts], kinds, [{part[0]} for part in parts], 1)
    if len(head) < 3 or len(names) < 2:
        return None
    types, third, last = (_cells(text, len(names)) for _, text in (head[1], head[2], head[-1]))
    if not all(cell in _TYPES or " " in cell for cell in types):
        return None
    flags = [_WORD.findall(cell) for cell in third]
    words = {word for cell in flags for word in cell}
    has_flags = all(map(_FLAG.fullmatch, words))
    # An empty line of flags is not among the records.
    has_three_lines = has_flags or head[2][0] > head[1][0] + 1
    # Rows of data can consist of such letters too, so something more must point to Orange.
    is_sure = (
        (has_flags and bool(words & {"class", "meta", "ignore"}))
        or (
            has_three_lines
            and ".tab" in job.source.lower()
            and any(t and t in _TYPES for t in types)
        )
        or (
            (has_three_lines or all(cell and cell in _TYPES for cell in types))
            and any(
                _TYPES.get(t) == NUMERIC and is_value(cell)
                for t, cell in zip(types, last, strict=True)
            )
        )
    )
    if not is_sure:
        return None
    roles = [{word[0] for word in cell if has_flags and "=" not in word} for cell in flags]
    return OrangeHeader(names, list(map(_kind, types)), roles, 3 if has_flags else 2)


def read_orange(header: OrangeHeader, rows: Iterable[Record], is_sheet: bool, job: Job) -> Reading:
    job.form.append("Orange's header")
    job.options = replace(job.options, na=[*job.options.na, *_MISSING])
    names, width = header.names, len(header.names)

    def having(role: str) -> list[int]:
        return [place for place, roles in enumerate(header.roles) if role in roles]

    kept = target_last(names, having("c"), set(having("i")), job)
    for place in having("m") + having("w"):
        job.warn(
            "columns that Orange does not learn from",
            f"Column {shown(names[place])} is kept, though Orange would not learn from it; "
            "leave it out unless it is a feature.",
        )
    fitted = fitted_rows(rows, Shape(width, width, is_sheet), names, job)
    grid = Grid(fitted, width, job, job.options.decimal or ".")
    return typed_table(grid, kept, names, header.kinds, job)


def _cells(text: str, width: int) -> list[str]:
    cells = [cell.strip() for cell in text.split(JOINT)]
    return (cells + [""] * width)[:width] if width else cells


def _kind(declared: str) -> Kind:
    if declared in _TYPES:
        return _TYPES[declared]
    labels = tuple(word.replace("\\ ", " ") for word in _WORD.findall(declared))
    return Kind(nominal=True, categories=labels)
