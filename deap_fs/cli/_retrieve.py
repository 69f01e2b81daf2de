"""`deap-fs retrieve`."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from deap_fs.cli._invocation import Invocation
from deap_fs.cli._queries import read_queries
from deap_fs.models import Answer, CaseStore, Retrieval, answer, load_case_base
from deap_fs.report import answers_as_json, answers_as_text
from deap_fs.tables import Floats, Table

_SHARES_IN_A_BLOCK = 2**19


def run(asked: Invocation) -> None:
    store, _ = load_case_base(asked.folder)
    settings = replace(store.settings, **asked.given(n_neighbors="neighbors"))
    settings.check_rows(store.cases.n_rows)
    queries = store.cases.table.schema.take(store.needed).read(read_queries(asked, store))
    write = answers_as_json if asked.json else answers_as_text
    sys.stdout.writelines(write(_answers(store, queries.values, settings)))


def _answers(store: CaseStore, needed: Floats, settings: Retrieval) -> Iterator[Answer]:
    """Answer a block of queries at a time, since the reasons take far more room than the rows."""
    n_features = store.cases.n_features
    step = max(1, _SHARES_IN_A_BLOCK // (len(store.weights) * settings.n_neighbors * n_features))
    for block in np.split(needed, range(step, len(needed), step)):
        values = np.full((len(block), n_features), np.nan)
        values[:, store.needed] = block
        yield from answer(store, Table(store.cases.table.schema, values), settings)
