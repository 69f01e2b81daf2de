"""C4.5's pairs of files: the columns in a .names file, and the rows in a .data or .test file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._bytes import Text
from deap_fs.files._cells import GUESS, NOMINAL, NUMERIC, Kind
from deap_fs.files._frame import typed_table
from deap_fs.files._grid import JOINT, Grid, Record
from deap_fs.files._job import Job
from deap_fs.files._limits import check_shape
from deap_fs.files._reading import Reading
from deap_fs.files._roles import target_last
from deap_fs.files._shape import ragged

# An escaped character is masked while the line is split.
_HIDDEN = {sign: chr(0xFDE0 + place) for place, sign in enumerate(",:.|\\")}
_REVEAL = str.maketrans({hidden: sign for sign, hidden in _HIDDEN.items()})
_KINDS = {"continuous": NUMERIC, "ignore": None, "label": None, "date": GUESS, "timestamp": GUESS}


@dataclass(frozen=True)
class Names:
    """The columns of a .names file. The kind of one that is to be ignored is None."""

    source: str
    names: list[str]
    kinds: list[Kind | None]
    target: int

    def fit(self, text: Text) -> bool:
        """Whether one of the first rows has a cell for each name."""
        first = zip(range(5), _rows(text), strict=False)
        return any(row.count(JOINT) + 1 == len(self.names) for _, (_, row) in first)


def read_names(text: Text, job: Job) -> Names:
    entries = _entries(text)
    number, first = next(entries, (1, ""))
    classes = _values(first)
    names, kinds = [], []
    if ":" in first or not classes:
        raise _not_c45(number, first, "the list of classes", job)
    for number, entry in entries:
        name, _, declared = entry.partition(":")
        values = _values(declared)
        if not name.strip() or not values or ":" in declared:
            raise _not_c45(number, entry, "'name: values'", job)
        names.append(_tidy(name))
        check_shape(1, len(names), job.source)
        if len(values) == 1 and values[0].lower() in _KINDS:
            kinds.append(_KINDS[values[0].lower()])
        elif len(values) == 1 and re.fullmatch(r"discrete( \d+)?", values[0], re.I):
            kinds.append(NOMINAL)
        else:
            kinds.append(Kind(nominal=True, categories=values))
    if not names:
        raise _not_c45(number + 1, "", "'name: values'", job)
    if len(classes) == 1 and classes[0] in names:
        # C5.0 names the target in place of the classes.
        return Names(job.source, names, kinds, names.index(classes[0]))
    target = NUMERIC if classes == ("continuous",) else Kind(nominal=True, categories=classes)
    return Names(job.source, [*names, "class"], [*kinds, target], len(names))


def read_c45(columns: Names, text: Text, job: Job) -> Reading:
    names = columns.names
    check_shape(text.n_lines, len(names), job.source)
    job.form.append(f"C4.5 data, with the columns of {columns.source}")

    def records() -> Iterator[Record]:
        for number, row in _rows(text):
            if row.count(JOINT) + 1 != len(names):
                raise ragged(number, row, names, job, f"correct it or {columns.source}")
            yield number, row

    ignored = {place for place, kind in enumerate(columns.kinds) if kind is None}
    kept = target_last(names, [columns.target], ignored, job)
    kinds = [kind or GUESS for kind in columns.kinds]
    return typed_table(Grid(records(), len(names), job), kept, names, kinds, job)


def _meant(text: Text) -> Iterator[Record]:
    for number, line in text.lines():
        if "\\" in line:
            line = re.sub(r"\\(.)", lambda match: _HIDDEN.get(match[1], match[1]), line)
        if line := line.partition("|")[0].replace(JOINT, " ").strip():
            yield number, line


def _entries(text: Text) -> Iterator[Record]:
    """Split into entries. One ends at a full stop before white space, or at a completed line."""
    start = 0
    parts: list[str] = []
    for number, line in _meant(text):
        for part in filter(None, map(str.strip, re.split(r"\.(?:\s|$)", line))):
            start = start if parts else number
            parts.append(part)
            if not part.endswith((",", ":")):
                yield start, " ".join(parts)
                parts = []
    if parts:
        yield start, " ".join(parts)


def _rows(text: Text) -> Iterator[Record]:
    for number, line in _meant(text):
        row = line.removesuffix(".").replace(",", JOINT)
        if "  " in row or "\t" in row:
            row = re.sub(r"[ \t]+", " ", row)
        yield number, row if row.isascii() else row.translate(_REVEAL)


def _tidy(word: str) -> str:
    return " ".join(word.split()).translate(_REVEAL)


def _values(listed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_tidy, listed.split(","))))


def _not_c45(number: int, entry: str, wanted: str, job: Job) -> InputError:
    return job.fault(
        number,
        f"has {shown(entry)} where C4.5 needs {wanted}; correct it or, if the file is prose, "
        "give the file of data instead.",
    )
