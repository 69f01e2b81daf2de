"""`deap-fs index`."""

import numpy as np

from deap_fs._errors import InputError, check_choice
from deap_fs.cli._input import Input, load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, print_note, running
from deap_fs.models import CASE_BASE_FILE, case_base_bytes
from deap_fs.report import indexing_document, print_indexing
from deap_fs.study import build_case_base, make_index_recipe, make_problem
from deap_fs.tables import as_target

_MIN_ROWS_A_CODE, _USUAL_ROWS_A_CODE = 3, 5


def run(asked: Invocation) -> None:
    check_choice("task", asked.task or "classification", ["classification"], "For a case base, ")
    given = load(asked, "classification")
    if asked.task is None:
        _check_classes(given)
    problem = make_problem(given.cases, {}, doubts=given.doubts)
    recipe = make_index_recipe(
        problem.cases,
        tune=asked.tune,
        search_params=asked.given(population_size="population", ngen="generations"),
        **asked.given(
            n_neighbors="neighbors",
            min_cases="min_cases",
            min_candidates="min_candidates",
            metric="metric",
            scoring="scoring",
            voters="voters",
        ),
    )
    with running(asked, writes=(CASE_BASE_FILE,)) as resources:
        result = build_case_base(problem, recipe, resources, asked.seed, given.frame.index.tolist())
    deliver(
        asked,
        indexing_document(result, given.target, given.dropped, list(given.frame.columns)),
        lambda out: print_indexing(out, result, given.heading),
        lambda: {CASE_BASE_FILE: case_base_bytes(result.store, "text")},
        given.started,
    )


def _check_classes(given: Input) -> None:
    """Many whole numbers are codes if each recurs; a quantity thins out at its ends."""
    cells = given.frame[given.target]
    if as_target(cells).n_classes:
        return
    values, counts = np.unique(cells, return_counts=True)
    recur = counts.min() >= _MIN_ROWS_A_CODE and counts.mean() >= _USUAL_ROWS_A_CODE
    if not recur or (values != np.round(values)).any():
        raise InputError(
            f"A case base predicts classes, but the target {given.target!r} looks continuous "
            f"({len(values):,} different numbers in {len(cells):,} rows); cut it into classes, "
            "choose another --target or, if the numbers are codes, add --task classification."
        )
    print_note(f"The {len(values):,} whole numbers of {given.target!r} are taken for classes.")
