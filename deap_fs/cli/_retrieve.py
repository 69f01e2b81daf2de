"""`deap-fs retrieve`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

from deap_fs._text import counted, quoted
from deap_fs.casebase import Answer, CaseStore, Queries, answer, doubts_in_words
from deap_fs.cli._case_folder import in_stored_units, open_cases, open_folder
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import Layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import check_out_file, print_note, write_csv
from deap_fs.report import answers_as_csv, answers_as_json, answers_as_text

_MAX_NAMED = 12


def run(asked: Invocation) -> None:
    store, _, layout = open_folder(asked.folder)
    check_out_file(asked)
    settings = replace(store.settings, **asked.given(n_neighbors="neighbors"))
    settings.check_rows(store.cases.n_rows)
    file = open_cases(asked, store, layout, store.needed, partial=True)
    queries = _read_queries(file, store, layout)
    names, doubts = file.identifiers(), list[tuple[str, ...]]()

    def noting_doubts() -> Iterator[Answer]:
        doubts.clear()
        for one in answer(store, queries, settings):
            doubts.append(one.doubts)
            yield one

    answers: Iterable[Answer] = noting_doubts()
    if asked.out is not None:
        content = answers_as_csv(answers, names, file.identifier)
        write_csv(asked.out, content, len(queries.table.values))
        answers = noting_doubts()
    if asked.json:
        sys.stdout.writelines(answers_as_json(answers, names))
    elif asked.out is None:
        sys.stdout.writelines(answers_as_text(answers, names, len(store.needed)))
    if summary := doubts_in_words(doubts, names):
        print_note(f"Warning: {summary}")


def _read_queries(file: NewFile, store: CaseStore, layout: Layout) -> Queries:
    """Read the columns that the file has, and say which those are."""
    schema, others = store.cases.table.schema, [*layout.columns, file.identifier or ""]
    doubt = store.reader.header_doubt(file.columns, ignored=others)
    given = schema.take(store.needed[[bool(file.find(schema.names[c])) for c in store.needed]])
    if doubt:
        print_note(f"Warning: {doubt}")
    elif len(given.names) < len(store.needed):
        print_note(
            f"The file has {len(given.names):,} of {counted(len(store.needed), 'column')}: "
            f"{quoted(given.names, _MAX_NAMED) or 'none'}."
        )
    if not given.names:  # Every query is blank, so all that counts is how many there are.
        return store.reader.read_records([{}] * len(file.text(file.columns[:1])))
    frame = file.features(given, "It matches no stored case.")
    return store.reader.read_frame(in_stored_units(frame, file, store, layout))
