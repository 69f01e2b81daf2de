"""Reading queries, which give any of the columns: as a frame, or one record at a time."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, suggestion
from deap_fs._text import counted, folded, quoted
from deap_fs.casebase._values import SECONDS_IN
from deap_fs.files import MISSING, cell_number
from deap_fs.tables import (
    UNSEEN,
    Codes,
    Floats,
    Indices,
    Schema,
    Table,
    is_blank,
    unseen_note,
)

_HEADERS_KEPT = 256
_MAX_SEARCHED_FOR = 20


@dataclass(frozen=True)
class Queries:
    """`table` has all the case base's columns, and is blank in those that were not given.

    `unseen[query][column's name]` is a category that no case has, as it was written.
    `warnings` tell of names and categories that may be misspelt.
    """

    table: Table
    unseen: dict[int, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class _QueryCodes(Codes):
    """As in a file, a word such as ? is a blank, unless a stored case has it as a label."""

    def __missing__(self, cell: Any) -> float:
        code = super().__missing__(cell)
        is_missing = code == UNSEEN and isinstance(cell, str) and cell.strip() in MISSING
        return self[None] if is_missing else code


class QueryReader:
    """Finds columns by name and labels by meaning. Only the `needed` columns are read."""

    def __init__(
        self, schema: Schema, needed: Indices, dates: Collection[str], durations: Mapping[str, str]
    ) -> None:
        self._schema, self._dates, self._durations = schema, dates, durations
        self._position = {name: column for column, name in enumerate(schema.names)}
        self._codes: dict[int, Codes | None] = {
            column: _QueryCodes(known) if (known := schema.categories[column]) else None
            for column in needed.tolist()
        }
        self._plan = lru_cache(_HEADERS_KEPT)(self._make_plan)

    def places(self, header: Iterable[Any], wanted: Iterable[int]) -> dict[int, int]:
        """Find those `wanted` columns that are in the header, in any letter case or padding."""
        names = list(map(str, header))
        exact, alike = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for place, name in enumerate(names):
            (exact[name] if name in self._position else alike[folded(name)]).append(place)
        places = {}
        for column in wanted:
            name = self._schema.names[column]
            if len(found := exact[name] or alike[folded(name)]) > 1:
                raise InputError(f"Several columns are called {name!r}; give each its own name.")
            if found:
                places[column] = found[0]
        return places

    def read_records(self, records: Sequence[Mapping[Any, Any]]) -> Queries:
        rows, unseen, doubts = [], defaultdict[int, dict[str, Any]](dict), dict[Any, Any]()
        for query, record in enumerate(records):
            plan, doubt = self._plan(tuple(record))
            row, cells, doubts[doubt] = [np.nan] * len(self._position), [*record.values()], None
            for column, place, codes in plan:
                cell = cells[place]
                is_plain = type(cell) is float or type(cell) is int
                if not (is_plain or cell.__hash__):
                    name, kind = self._schema.names[column], type(cell).__name__
                    raise InputError(
                        f"Column {name!r} takes one value, but row {query + 1} has a {kind}."
                    )
                if codes is None:
                    row[column] = cell if is_plain else self._number(cell, column, query, doubts)
                else:
                    row[column] = code = codes[cell]
                    if code == UNSEEN:
                        unseen[query][self._schema.names[column]] = cell
            rows.append(row)
        values = np.array(rows, dtype=float).reshape(len(rows), len(self._position))
        return self._queries(values, unseen, doubts)

    def read_frame(self, frame: pd.DataFrame, header: Sequence[Any] | None = None) -> Queries:
        """`header` names the frame's columns, in place of its own labels."""
        plan, doubt = self._plan(tuple(frame.columns if header is None else header))
        values = np.full((len(frame), len(self._position)), np.nan)
        kinds, unseen = list(frame.dtypes), defaultdict[int, dict[str, Any]](dict)
        typed = {
            c: place for c, place, codes in plan if not codes and kinds[place].kind not in "Om"
        }
        doubts = dict.fromkeys([doubt])
        others = [(column, place, codes) for column, place, codes in plan if column not in typed]
        if typed and len(frame):
            values[:, list(typed)] = self._read_typed(frame.iloc[:, list(typed.values())], typed)
        loose = frame.iloc[:, [place for _, place, _ in others]].astype(object) if others else None
        for (column, _, codes), cells in zip(
            others, () if loose is None else loose.to_numpy().T.tolist(), strict=True
        ):
            if codes is None:
                values[:, column] = [
                    self._number(c, column, row, doubts) for row, c in enumerate(cells)
                ]
                continue
            values[:, column] = list(map(codes.__getitem__, cells))
            for query in np.flatnonzero(values[:, column] == UNSEEN).tolist():
                unseen[query][self._schema.names[column]] = cells[query]
        return self._queries(values, unseen, doubts)

    def with_numbers(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Read new cases' text and durations as in a query, and give the doubts about them."""
        frame, doubts = frame.copy(), dict[Any, Any]()
        for column, (name, dtype) in enumerate(frame.dtypes.items()):
            is_in_days = dtype.kind == "m" and self._durations.get(name) == "days"
            if dtype.kind in "Om" and not (is_in_days or self._schema.categories[column]):
                cells = enumerate(frame[name])
                frame[name] = [self._number(cell, column, row, doubts) for row, cell in cells]
        return frame, list(doubts)

    def header_doubt(self, header: Sequence[Any], ignored: Collection[str] = ()) -> str | None:
        """Where columns are lacking, a name that the case base does not know may be one of them."""
        names, found = self._schema.names, self.places(header, self._codes)
        given, stored = list(map(str, header)), set(map(folded, names))
        others = [name for name in given if folded(name) not in stored]
        expected = set(map(folded, ignored))
        strange = [name for name in others if folded(name) not in expected]
        absent = [names[column] for column in self._codes if column not in found]
        hints = (suggestion(name, absent) for name in strange[:_MAX_SEARCHED_FOR])
        hint = next(filter(None, hints), "")
        if given and others == given:
            raise InputError(
                f"No column of the queries, such as {given[0]!r}, is one of the case base's: "
                f"{quoted(absent)}.{hint}"
            )
        if not (strange and absent):
            return None
        return (
            f"The case base has no column {quoted(strange)}, so that was ignored.{hint} The "
            f"queries have {len(found):,} of {counted(len(self._codes), 'column')}: "
            f"{quoted([names[column] for column in found]) or 'none'}."
        )

    def _make_plan(
        self, header: tuple[Any, ...]
    ) -> tuple[list[tuple[int, int, Codes | None]], str | None]:
        """List each needed column that is given, with its place in the header and its codes."""
        places = self.places(header, self._codes).items()
        return [(c, place, self._codes[c]) for c, place in places], self.header_doubt(header)

    def _number(self, cell: Any, column: int, query: int, doubts: dict[Any, Any]) -> float:
        if isinstance(cell, numbers.Real) and not isinstance(cell, np.timedelta64):
            return float(cell)
        if is_blank(cell):
            return np.nan
        name = self._schema.names[column]
        if isinstance(cell, timedelta | np.timedelta64):
            if name not in self._durations:
                doubt = (
                    f"The case base does not record the unit of column {name!r}, so its timedeltas "
                    "were counted in days. Give numbers in the stored unit instead; durations "
                    "from a file are stored as seconds."
                )
                doubts[doubt] = None
            unit = SECONDS_IN[self._durations.get(name, "days")]
            return float(pd.Timedelta(cell) / timedelta(seconds=unit))
        if isinstance(cell, str):
            try:
                if name not in self._dates:
                    return float(cell)
                cell = datetime.fromisoformat(cell.strip())
            except ValueError:
                number = cell_number(cell)
                if number is not None and (name not in self._dates or np.isnan(number)):
                    return number
                kind = "dates, such as 2024-01-31" if name in self._dates else "numbers"
                raise InputError(
                    f"Column {name!r} holds {kind}, but row {query + 1} has {cell!r}."
                ) from None
        if isinstance(cell, date | np.datetime64):  # Without a time zone, it is taken for UTC.
            return pd.Timestamp(cell).timestamp() / SECONDS_IN["days"]
        return float(self._read_typed(pd.DataFrame({"cell": [cell]}), [column])[0, 0])

    def _read_typed(self, frame: pd.DataFrame, columns: Iterable[int]) -> Floats:
        return self._schema.take(np.array(list(columns))).read(frame).values

    def _queries(
        self, values: Floats, unseen: dict[int, dict[str, Any]], doubts: Iterable[str | None]
    ) -> Queries:
        warnings, words = list(filter(None, doubts)), defaultdict[str, Counter[Any]](Counter)
        for cells in unseen.values():
            for name, cell in cells.items():
                words[name][cell] += 1
        for name, counts in words.items():
            known = self._schema.categories[self._position[name]] or ()
            note = unseen_note(name, list(counts), counts.total(), known)
            warnings.append(f"{note} It matches no stored case.")
        return Queries(self._schema.checked(values), dict(unseen), warnings)
