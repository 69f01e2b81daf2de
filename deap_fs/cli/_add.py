"""`deap-fs add`."""

import sys

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs.casebase import (
    CaseStore,
    NewCases,
    add_cases,
    changing_case_base,
    save_case_base,
)
from deap_fs.cli._case_folder import in_stored_units, open_cases, open_folder
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import Layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import print_note, stdout
from deap_fs.cli._streams import as_aftermath
from deap_fs.files import find_column
from deap_fs.report import addition_document, as_json, print_addition
from deap_fs.tables import Target, respelled


def run(asked: Invocation) -> None:
    with changing_case_base(asked.folder):
        store, naming, layout = open_folder(asked.folder)
        new, dropped = _read_cases(asked, store, layout)
        store, addition = add_cases(store, new, asked.skip_known)
        if addition.n_added:
            save_case_base(store, naming, asked.folder)
    document = addition_document(addition, dropped)
    done = (
        f"{counted(addition.n_added, 'case')} added, and the case base holds {addition.n_cases:,}"
    )
    with as_aftermath(done):
        if asked.json:
            sys.stdout.write(as_json(document))
            for warning in document["warnings"]:
                print_note(f"Warning: {warning}")
        else:
            print_addition(stdout(), addition)


def _read_cases(asked: Invocation, store: CaseStore, layout: Layout) -> tuple[NewCases, int]:
    """Give the rows that have a target, and the number of the others."""
    file = open_cases(asked, store, layout, store.tuned)
    if layout.identifier and store.identifiers and file.identifier is None:
        raise InputError(
            f"{file.source} lacks the identifier {layout.identifier!r}, which each new case "
            "needs; add it, or name another column with --id."
        )
    target = _find_target(asked, file, layout, store.cases.table.schema.names)
    outcomes = _outcomes(file, target, store.cases.target)
    schema = store.cases.table.schema
    tuned = {schema.names[column] for column in store.tuned}
    frame = file.features(schema, "It becomes a new category.", told_of=tuned)
    frame = in_stored_units(frame, file, store, layout)
    rows = np.flatnonzero(outcomes.notna()).tolist()
    if not rows:
        raise InputError(f"The target {target!r} has no value in any row of {file.source}.")
    if dropped := len(frame) - len(rows):
        print_note(f"Left out: {counted(dropped, 'row')} without a target.")
    return NewCases(frame, outcomes, file.identifiers()).take(rows), dropped


def _find_target(
    asked: Invocation, file: NewFile, layout: Layout, features: tuple[str, ...]
) -> str:
    taken = {*map(file.find, features), file.identifier}
    if asked.target is not None:
        target = find_column(file.columns, asked.target, "Target", file.source)
    elif layout.target is not None:
        if (found := file.find(layout.target)) is None:
            raise InputError(
                f"{file.source} lacks the target {layout.target!r}, which each new case needs; "
                "add it, or give --target or --labels."
            )
        target = found
    else:
        others = [name for name in file.columns if name not in taken]
        if len(others) != 1:
            raise InputError("This case base does not record its target's name; give --target.")
        (target,) = others
        print_note(f"The target is {target!r}, the only column that the case base does not have.")
    if target in taken:
        raise InputError(f"Column {target!r} is a feature or the identifier; set --target.")
    return target


def _outcomes(file: NewFile, name: str, stored: Target) -> pd.Series:
    if stored.classes is not None and stored.classes.dtype.kind not in "fiu":
        return respelled(file.typed({name: True})[name], stored.classes.tolist())[0]
    cells = file.typed({name: False})[name]
    if cells.dtype.kind == "M":
        raise InputError(f"The target {name!r} holds dates in {file.source}; it must be numbers.")
    return cells
