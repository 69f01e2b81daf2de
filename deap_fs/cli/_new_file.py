"""A later file, read as the folder's own file was, with its columns found by name."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, suggestion
from deap_fs._text import counted, folded, shown
from deap_fs.cli._input import read, source_name
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._labels import Labels, read_labels
from deap_fs.cli._layout import Layout
from deap_fs.cli._output import print_note
from deap_fs.files import Untyped, find_column
from deap_fs.report import listed
from deap_fs.tables import Schema, holds_text, respelled, unseen_note


class NewFile:
    """`needed` maps each column that the file must have to True if it holds text.

    `stored` are all the features of the `owner`, which is "the study" or "the case base".
    """

    def __init__(
        self,
        asked: Invocation,
        layout: Layout,
        needed: Mapping[str, bool],
        stored: Sequence[str],
        owner: str,
        lacking_allowed: bool = False,
    ) -> None:
        self.source, self._layout, self._stored = source_name(asked.file), layout, set(stored)
        na, usual = _missing_words(asked.na, layout.na), layout.dialect
        reading = read(
            asked,
            na=na,
            expect=needed,
            untyped=True,
            usual=usual,
            row_names=asked.id
            or (layout.identifier if usual.row_names or asked.transpose else None),
            name_columns=partial(_name_columns, layout, stored, self.source, owner),
        )
        self._origin: dict[str, Untyped | Labels] = dict.fromkeys(
            reading.cells.columns, reading.cells
        )
        self.durations = reading.dialect.durations
        self._alike = _by_spelling(self.columns, self._stored)
        first = self.columns[0] if reading.dialect.transposed else None
        if asked.id is not None:
            self.identifier: str | None = find_column(
                self.columns, asked.id, "Identifier", self.source
            )
        else:
            self.identifier = (layout.identifier and self.find(layout.identifier)) or first
        if asked.labels is not None:
            labels = read_labels(asked.labels, reading.cells, first or self.identifier, na)
            self._origin |= dict.fromkeys(labels.columns, labels)
            self._alike = _by_spelling(self.columns, self._stored)
            for doubt in labels.doubts:
                print_note(f"Warning: {doubt}")
        absent = [name for name in needed if self.find(name) is None]
        if absent and not lacking_allowed:
            others = [name for name in self.columns if name not in self._stored]
            what, it = ("column", "it") if len(absent) == 1 else ("columns", "them")
            raise InputError(
                f"{self.source} lacks the {what} {listed(list(map(repr, absent)))}, which {owner} "
                f"needs; add {it}, with empty cells where values are unknown."
                f"{suggestion(absent[0], others)}"
            )

    @property
    def columns(self) -> list[str]:
        return list(self._origin)

    def find(self, name: str) -> str | None:
        """Give the file's own name for a column, which may differ in case."""
        if name in self._origin:
            return name
        alike = self._alike.get(folded(name), [])
        if len(alike) > 1:
            raise InputError(
                f"The column {name!r} could be {alike[0]!r} or {alike[1]!r} in {self.source}; "
                "spell it exactly."
            )
        return alike[0] if alike else None

    def identifiers(self) -> list[str] | None:
        return None if self.identifier is None else self.text([self.identifier]).iloc[:, 0].tolist()

    def text(self, names: Sequence[str]) -> pd.DataFrame:
        """Give the cells as they were written."""
        parts = [
            origin.text(list(own)).rename(columns=own) for origin, own in self._by_origin(names)
        ]
        return pd.concat(parts, axis=1)[list(names)]

    def typed(self, nominal: Mapping[str, bool | None]) -> pd.DataFrame:
        """Read columns as labels (True), as numbers or dates (False), or as they seem (None)."""
        parts = []
        for origin, own in self._by_origin(list(nominal)):
            reading = origin.typed({here: nominal[name] for here, name in own.items()})
            parts.append(reading.frame.rename(columns=own))
            for note in reading.notes:
                print_note(note)
        return pd.concat(parts, axis=1)[list(nominal)]

    def features(
        self, schema: Schema, if_unseen: str, told_of: Container[str] | None = None
    ) -> pd.DataFrame:
        """Give the schema's columns with its own labels. Those that the file lacks are empty.

        An unseen category draws a warning: in every column, or else in those `told_of`.
        """
        known = dict(zip(schema.names, schema.categories, strict=True))
        typed = self.typed({n: holds_text(labels) for n, labels in known.items() if self.find(n)})
        for name, dtype in typed.dtypes.items():
            self._check_dates(name, dtype.kind == "M", typed)
        spelled = {}
        for name, labels in known.items():
            if labels is not None and name in typed:
                spelled[name], unseen = respelled(typed[name], labels)
                if unseen and (told_of is None or name in told_of):
                    note = unseen_note(name, unseen, int(typed[name].isin(unseen).sum()), labels)
                    print_note(f"Warning: {note} {if_unseen}")
        parts = [typed.drop(columns=list(spelled)), pd.DataFrame(spelled)]
        return pd.concat(parts, axis=1).reindex(columns=list(known), fill_value=np.nan)

    def _check_dates(self, name: str, has_dates: bool, typed: pd.DataFrame) -> None:
        dates = self._layout.dates
        if dates is not None and has_dates != (name in dates) and typed[name].notna().any():
            now, then = ("dates", "numbers") if has_dates else ("numbers", "dates")
            raise InputError(
                f"Column {shown(name)} has {now} in {self.source}, but held {then} in the earlier "
                f"file; write it as {then}."
            )

    def _by_origin(self, names: Sequence[str]) -> list[tuple[Untyped | Labels, dict[str, str]]]:
        """For each of the two files, map its own names to those that were asked for."""
        groups: dict[int, tuple[Untyped | Labels, dict[str, str]]] = {}
        for name in names:
            origin = self._origin[here := self.find(name) or name]
            groups.setdefault(id(origin), (origin, {}))[1][here] = name
        return list(groups.values())


def _by_spelling(columns: list[str], stored: set[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for name in columns:
        if name not in stored:
            alike[folded(name)].append(name)
    return alike


def _missing_words(given: Sequence[str] | None, usual: list[str]) -> list[str]:
    if not given:
        if usual:
            print_note(f"Missing, as in the earlier file: {listed(list(map(shown, usual)))}.")
        return usual
    if lost := [shown(word) for word in usual if word not in given]:
        print_note(
            f"Warning: --na replaces the earlier file's missing words, so {listed(lost)} is now "
            "a value. To keep it missing, give it with --na too."
        )
    return list(given)


def _name_columns(
    layout: Layout, stored: Sequence[str], source: str, owner: str, filled: int, width: int
) -> list[str]:
    """Name the columns of a file without a header. Past `filled`, they are empty in every row."""
    if not all(map(str.isdecimal, stored)):
        raise InputError(
            f"{source} has no line that names {owner}'s columns, such as {stored[0]!r}; "
            "add one, or give its number with --header."
        )
    orders = _column_orders(layout, stored)
    fitting = [names for names in orders if filled <= len(names) <= width]
    exact = [names for names in fitting if len(names) == width]
    places = {tuple(map(names.index, stored)) for names in fitting}
    if len(places) == 1:
        return (exact or fitting)[0]
    widths = " or ".join(map(str, sorted({len(names) for names in orders})))
    fault = (
        "ends in empty columns, so it is not clear whether it has the target; write ? for a "
        "missing value"
        if fitting
        else f"has {counted(width, 'column')} and no header, where {owner} takes {widths}; "
        "give it the columns of the earlier file, with or without the target"
    )
    raise InputError(f"{source} {fault}, or add a header of positions, such as {stored[0]}.")


def _column_orders(layout: Layout, stored: Sequence[str]) -> list[list[str]]:
    """The earlier file's columns: all, all but the target, and the features alone."""
    if layout.columns:
        offered = set(layout.offered)
        return [
            layout.columns,
            [name for name in layout.columns if name != layout.target],
            [name for name in layout.columns if name in offered],
        ]
    # Where they were not recorded, the target was in the one gap, or else last.
    offered_in_order = sorted(layout.offered, key=int) or list(stored)
    numbered = [str(place) for place in range(1, len(offered_in_order) + 2)]
    return [offered_in_order, *[numbered] * (set(offered_in_order) <= set(numbered))]
