"""The folder of a case base, as `retrieve` and `add` see it."""

import contextlib
from pathlib import Path
from typing import Any

from deap_fs._errors import InputError
from deap_fs.casebase import CaseStore
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import Layout, load_document, load_layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import RESULT
from deap_fs.report import FORMAT
from deap_fs.tables import Indices, holds_text


def layout_of(folder: Path, store: CaseStore) -> Layout:
    """A case base that was saved from Python comes alone, or beside the files of another."""
    result: dict[str, Any] = {}
    with contextlib.suppress(InputError, LookupError, TypeError):
        found = load_document(folder / RESULT, FORMAT)
        if tuple(one["name"] for one in found["features"]) == store.cases.table.schema.names:
            result = found
    layout = load_layout(folder, result)
    return layout if set(store.cases.table.schema.names) <= set(layout.offered) else Layout()


def open_cases(asked: Invocation, store: CaseStore, layout: Layout, needed: Indices) -> NewFile:
    schema = store.cases.table.schema
    expect = {schema.names[column]: holds_text(schema.categories[column]) for column in needed}
    return NewFile(asked, layout, expect, schema.names, "the case base")
