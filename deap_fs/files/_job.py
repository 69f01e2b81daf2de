"""What every file reader is given: the options, and a place for its warnings."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from deap_fs._errors import InputError, suggestion
from deap_fs._text import folded, shown

_MAX_PER_TOPIC = 3


@dataclass(frozen=True)
class Dialect:
    """How a file was laid out. `row_names` is True if its samples' names had no heading.

    `durations` names the columns that held durations, which were read as seconds.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    transposed: bool = False
    row_names: bool = False
    durations: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read_table`, and more for the command line.

    `expect` maps a column's name to True if it is nominal. These types are used instead of inferred
    ones, so that even a one-row file can be read with a stored schema. All other columns are then
    read as labels.

    `unused` lists (column, role) pairs. These columns are read as labels without any checks, and
    the role appears in messages.

    `name_columns` returns the names for a file without a header. It is given the number of columns,
    first without and then with the empty columns at the end.

    `optional` names columns that are read as labels if the file has them. `row_names` is the name
    for the samples' names, if they have none. `usual` is the dialect of an earlier file.

    With `untyped`, the result's frame has no columns: the caller types the cells that it needs.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | str | None = None
    na: Sequence[str] = ()
    sheet: str | int | None = None
    nominal: Sequence[str | int] = ()
    expect: Mapping[str, bool] | None = None
    unused: Sequence[tuple[str, str]] = ()
    name_columns: Callable[[int, int], list[str]] | None = None
    optional: Sequence[str] = ()
    transpose: bool = False
    row_names: str | None = None
    usual: Dialect = field(default_factory=Dialect)
    untyped: bool = False


@dataclass
class Job:
    """One file being read: its name for messages, the options, and the warnings so far."""

    source: str
    options: ReadOptions
    form: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    dialect: Dialect = field(default_factory=Dialect)
    durations: set[str] = field(default_factory=set)  # The text, in seconds, of each such cell.
    _counts: Counter[str] = field(default_factory=Counter)

    def warn(self, topic: str, sentence: str) -> None:
        """Record a warning. After the first few on a topic, the rest are only counted."""
        self._counts[topic] += 1
        if self._counts[topic] <= _MAX_PER_TOPIC:
            self.warnings.append(sentence)

    def all_warnings(self) -> list[str]:
        return self.warnings + [
            f"There are {count - _MAX_PER_TOPIC:,} more {topic}."
            for topic, count in self._counts.items()
            if count > _MAX_PER_TOPIC
        ]

    def fault(self, line: int, rest: str) -> InputError:
        return InputError(f"Line {line} of {self.source} {rest}")


def find_column(names: Sequence[str], wanted: str | int, role: str, source: str) -> str:
    """Find a column by exact name, else by position from 1, else ignoring case and spaces."""
    names = list(names)
    if wanted in names:
        return str(wanted)
    word = str(wanted).strip()
    is_position = word.isdecimal() and len(word) < 10
    if is_position and 1 <= int(word) <= len(names):
        return names[int(word) - 1]
    alike = [name for name in names if folded(name) == folded(word)]
    if len(alike) == 1:
        return alike[0]
    start = f"{role[:1].upper()}{role[1:]} {wanted!r}"
    if alike:
        raise InputError(
            f"{start} could be {alike[0]!r} or {alike[1]!r} in {source}; spell it exactly."
        )
    if is_position:
        raise InputError(
            f"{start} is not a column of {source}, which has columns 1 to {len(names)}."
        )
    listed = ", ".join(map(shown, names[:8])) + (", ..." if len(names) > 8 else "")
    advice = suggestion(word, names) or f" Its columns are {listed}."
    raise InputError(f"{start} is not a column of {source}.{advice}")
