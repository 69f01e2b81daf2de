"""From a file of new cases to the columns and labels of a case base."""

import contextlib
import json
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from deap_fs._errors import InputError, suggestion
from deap_fs._text import counted, folded, shown
from deap_fs.cli._input import read, source_name
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import RESULT, print_note
from deap_fs.models import CaseStore
from deap_fs.report import listed

_MAX_UNSEEN_NAMED = 5


def read_queries(asked: Invocation, store: CaseStore) -> pd.DataFrame:
    """Give the columns that the case base needs, with its own names and labels."""
    schema, source = store.cases.table.schema, source_name(asked.file)
    needed = schema.take(store.needed)
    expect = dict(zip(needed.names, (needed.n_categories > 0).tolist(), strict=True))
    name_columns = partial(_name_columns, Path(asked.folder), schema.names, source)
    frame = read(asked, expect=expect, name_columns=name_columns).frame
    others = [name for name in frame.columns if name not in schema.names]
    columns = {}
    for name, known in zip(needed.names, needed.categories, strict=True):
        cells = frame[name if name in frame else _column_like(name, others, source)]
        columns[name] = cells if known is None else _respelled(cells, name, known)
    return pd.DataFrame(columns)


def _column_like(name: str, others: list[str], source: str) -> str:
    alike = [other for other in others if folded(other) == folded(name)]
    if not alike:
        raise InputError(
            f"{source} lacks the column {name!r}, which the case base needs; add it, with empty "
            f"cells if its values are unknown.{suggestion(name, others)}"
        )
    if len(alike) > 1:
        raise InputError(
            f"The column {name!r} could be {alike[0]!r} or {alike[1]!r} in {source}; "
            "spell it exactly."
        )
    return alike[0]


def _name_columns(
    folder: Path, stored: Sequence[str], source: str, filled: int, width: int
) -> list[str]:
    """Name the columns of a file without a header. Past `filled`, they are empty in every row."""
    if not all(map(str.isdecimal, stored)):
        raise InputError(
            f"{source} has no line that names the case base's columns, such as {stored[0]!r}; "
            "add one, or give its number with --header."
        )
    layouts = _layouts(folder, stored)
    fitting = [names for names in layouts if filled <= len(names) <= width]
    exact = [names for names in fitting if len(names) == width]
    places = {tuple(map(names.index, stored)) for names in fitting}
    if len(places) == 1:
        return (exact or fitting)[0]
    widths = " or ".join(map(str, sorted({len(names) for names in layouts})))
    fault = (
        "ends in empty columns, so it is not clear whether it has the target; write ? for a "
        "missing value"
        if fitting
        else f"has {counted(width, 'column')} and no header, where the case base takes {widths}; "
        "give it the columns of the indexed file, with or without the target"
    )
    raise InputError(f"{source} {fault}, or add a header of positions, such as {stored[0]}.")


def _layouts(folder: Path, stored: Sequence[str]) -> list[list[str]]:
    """The indexed file's columns: all, all but the target, and the features alone."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        result = json.loads((folder / RESULT).read_bytes())
        columns, features = list(map(str, result["columns"])), result["features"]
        offered = {feature["name"] for feature in features + result["skipped"]}
        is_ours = [feature["name"] for feature in features] == list(stored)
        if is_ours and offered <= set(columns) - {result["target"]}:
            return [
                columns,
                [name for name in columns if name != result["target"]],
                [name for name in columns if name in offered],
            ]
    # A case base saved from Python comes alone: its target was in the one gap, or else last.
    numbered = [str(place) for place in range(1, len(stored) + 2)]
    return [list(stored), *[numbered] * (set(stored) <= set(numbered))]


def _respelled(cells: pd.Series, name: str, known: tuple[Any, ...]) -> pd.Series:
    exact = {str(label): label for label in known}
    alike: dict[Any, list[Any]] = {}
    for label in known:
        alike.setdefault(_meaning(str(label)), []).append(label)
    spelling, unseen = {}, []
    for word in cells.dropna().unique():
        matches = [exact[word]] if word in exact else alike.get(_meaning(word), [])
        spelling[word] = matches[0] if len(matches) == 1 else word
        unseen += [word] * (len(matches) != 1)
    if unseen:
        print_note(
            f"Column {shown(name)} has an unseen category in "
            f"{counted(int(cells.isin(unseen).sum()), 'row')}: "
            f"{listed(list(map(shown, unseen)), _MAX_UNSEEN_NAMED)}. It matches no stored case."
        )
    return pd.Series([spelling.get(word) for word in cells], dtype=object)


def _meaning(label: str) -> Decimal | str:
    """What 1 shares with 1.0, and TRUE with true."""
    with contextlib.suppress(InvalidOperation):
        if (number := Decimal(label)).is_finite():
            return number
    return folded(label)
