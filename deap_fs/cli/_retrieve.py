"""`deap-fs retrieve`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from deap_fs.casebase import Answer, CaseStore, Retrieval, answer, doubts_in_words, load_case_base
from deap_fs.cli._case_folder import layout_of, open_cases
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import check_out_file, print_note, write_csv
from deap_fs.report import answers_as_csv, answers_as_json, answers_as_text
from deap_fs.tables import Floats, Table

_SHARES_IN_A_BLOCK = 2**19


def run(asked: Invocation) -> None:
    store, _ = load_case_base(asked.folder)
    check_out_file(asked)
    settings = replace(store.settings, **asked.given(n_neighbors="neighbors"))
    settings.check_rows(store.cases.n_rows)
    schema = store.cases.table.schema.take(store.needed)
    file = open_cases(asked, store, layout_of(asked.folder, store), store.needed)
    queries = schema.read(file.features(schema, "It matches no stored case.")).values
    names, doubts = file.identifiers(), list[tuple[str, ...]]()

    def noting_doubts() -> Iterator[Answer]:
        doubts.clear()
        for one in _answers(store, queries, settings):
            doubts.append(one.doubts)
            yield one

    answers: Iterable[Answer] = noting_doubts()
    if asked.out is not None:
        write_csv(asked.out, answers_as_csv(answers, names, file.identifier), len(queries))
        answers = noting_doubts()
    if asked.json:
        sys.stdout.writelines(answers_as_json(answers, names))
    elif asked.out is None:
        sys.stdout.writelines(answers_as_text(answers, names))
    if summary := doubts_in_words(doubts, names):
        print_note(f"Warning: {summary}")


def _answers(store: CaseStore, needed: Floats, settings: Retrieval) -> Iterator[Answer]:
    """Answer a block of queries at a time, since the reasons take far more room than the rows."""
    n_features = store.cases.n_features
    step = max(1, _SHARES_IN_A_BLOCK // (len(store.weights) * settings.n_neighbors * n_features))
    for block in np.split(needed, range(step, len(needed), step)):
        values = np.full((len(block), n_features), np.nan)
        values[:, store.needed] = block
        yield from answer(store, Table(store.cases.table.schema, values), settings)
