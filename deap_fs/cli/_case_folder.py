"""The folder of a case base, as `retrieve` and `add` see it."""

import contextlib
from pathlib import Path
from typing import Any

import pandas as pd

from deap_fs._errors import InputError
from deap_fs.casebase import SECONDS_IN, CaseStore, load_case_base
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import LAYOUT, Damaged, Layout, load_document, load_layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import RESULT, print_note
from deap_fs.report import FORMAT
from deap_fs.tables import Indices, holds_text


def open_folder(folder: Path) -> tuple[CaseStore, str, Layout]:
    """Give the case base, how its columns were named, and how its file was read."""
    store, naming = load_case_base(folder)
    try:
        layout = _layout_of(folder, store)
    except Damaged as error:
        # Indexing again is no way out: it is refused once cases have been added.
        raise InputError(
            f"{folder / LAYOUT} is damaged, but it holds no cases. Restore a copy; or delete it, "
            "and from then on give the options that the file was indexed with, such as --id "
            "and --na."
        ) from error
    # Release 2 recorded the columns of dates only in the layout.
    store.dates |= set(layout.dates or ()) & set(store.cases.table.schema.names)
    return store, naming, layout


def _layout_of(folder: Path, store: CaseStore) -> Layout:
    """A case base that was saved from Python comes alone, or beside the files of another."""
    result: dict[str, Any] = {}
    with contextlib.suppress(InputError, LookupError, TypeError):
        found = load_document(folder / RESULT, FORMAT)
        used, skipped = ({one["name"] for one in found[key]} for key in ("features", "skipped"))
        if used <= set(store.cases.table.schema.names) <= used | skipped:
            result = found
    layout = load_layout(folder, result)
    return layout if set(store.cases.table.schema.names) <= set(layout.offered) else Layout()


def open_cases(
    asked: Invocation, store: CaseStore, layout: Layout, needed: Indices, partial: bool = False
) -> NewFile:
    """With `partial`, the file need not have all of the `needed` columns."""
    schema = store.cases.table.schema
    # Any stored name shows where a header is. Mere positions do so only if all are there.
    telling = partial and not all(map(str.isdecimal, schema.names))
    columns = range(len(schema.names)) if telling else needed
    expect = {schema.names[column]: holds_text(schema.categories[column]) for column in columns}
    return NewFile(asked, layout, expect, schema.names, "the case base", lacking_allowed=partial)


def in_stored_units(
    frame: pd.DataFrame, file: NewFile, store: CaseStore, layout: Layout
) -> pd.DataFrame:
    """Turn the seconds of a file's durations into the unit that the case base has."""
    for name in frame.columns:
        if file.find(name) not in file.durations or frame[name].dtype.kind not in "fi":
            continue
        if name in store.durations:
            frame[name] = frame[name] / SECONDS_IN[store.durations[name]]
        elif not layout.offered:  # It was built in Python.
            print_note(
                f"Warning: The case base does not record the unit of column {name!r}, so its "
                "durations were counted in seconds. Give numbers in the stored unit instead; "
                "timedeltas from Python are stored as days."
            )
    return frame
