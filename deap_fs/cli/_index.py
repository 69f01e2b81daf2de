"""`deap-fs index`."""

import pandas as pd

from deap_fs.casebase import (
    CASE_BASE_FILE,
    case_base_bytes,
    changing_case_base,
    check_identifiers,
    check_nothing_added,
)
from deap_fs.cli._input import load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, print_note, running
from deap_fs.report import indexing_document, print_indexing
from deap_fs.study import (
    build_case_base,
    check_for_study,
    guess_index_task,
    make_index_recipe,
    make_problem,
)


def run(asked: Invocation) -> None:
    check_nothing_added(asked.out)
    given = load(asked, asked.task or _guess_task)
    identifiers = None
    if given.identifier is not None:
        identifiers = given.frame[given.identifier].tolist()
        check_identifiers(identifiers)
    problem = make_problem(given.cases, {}, doubts=given.doubts)
    problem = check_for_study(problem, given.cases, True, asked.out)
    recipe = make_index_recipe(
        problem.cases,
        tune=asked.tune,
        search_params=asked.given(population_size="population", ngen="generations"),
        audit=not asked.no_audit,
        max_seconds=asked.max_seconds,
        checkpoint=asked.out,
        **asked.given(
            n_neighbors="neighbors",
            min_cases="min_cases",
            min_candidates="min_candidates",
            metric="metric",
            scoring="scoring",
            voters="voters",
        ),
    )
    for caveat in recipe.caveats:
        print_note(caveat)
    with running(asked, writes=(CASE_BASE_FILE,)) as resources:
        labels = given.frame.index.tolist(), identifiers, given.started.layout.dates or ()
        result = build_case_base(given.cases, problem, recipe, resources, asked.seed, *labels)
    result.store.durations = dict.fromkeys(given.started.layout.dialect.durations, "seconds")
    with changing_case_base(asked.out):
        check_nothing_added(asked.out)  # Cases may have come while this base was tuned.
        deliver(
            asked,
            indexing_document(result, given.target, given.dropped, list(given.frame.columns)),
            lambda out: print_indexing(out, result, given.heading),
            lambda: {CASE_BASE_FILE: case_base_bytes(result.store, "text")},
            given.started,
        )


def _guess_task(cells: pd.Series) -> str:
    task, note = guess_index_task(cells)
    if note:
        print_note(note)
    return task
