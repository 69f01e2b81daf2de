"""`deap-fs index`."""

from pathlib import Path

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs.casebase import (
    CASE_BASE_FILE,
    case_base_bytes,
    changing_case_base,
    check_identifiers,
    load_case_base,
)
from deap_fs.cli._input import load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, print_note, running
from deap_fs.report import indexing_document, print_indexing
from deap_fs.study import build_case_base, check_for_study, make_index_recipe, make_problem
from deap_fs.tables import as_target

_MIN_ROWS_A_CODE, _USUAL_ROWS_A_CODE = 3, 5


def run(asked: Invocation) -> None:
    _check_nothing_added(asked.out)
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
    with running(asked, writes=(CASE_BASE_FILE,)) as resources:
        rows = given.frame.index.tolist()
        result = build_case_base(problem, recipe, resources, asked.seed, rows, identifiers)
    with changing_case_base(asked.out):
        _check_nothing_added(asked.out)  # Cases may have come while this base was tuned.
        deliver(
            asked,
            indexing_document(result, given.target, given.dropped, list(given.frame.columns)),
            lambda out: print_indexing(out, result, given.heading),
            lambda: {CASE_BASE_FILE: case_base_bytes(result.store, "text")},
            given.started,
        )


def _guess_task(cells: pd.Series) -> str:
    """Many whole numbers are codes if each recurs; a quantity thins out at its ends."""
    if as_target(cells).n_classes:
        return "classification"
    values, counts = np.unique(cells, return_counts=True)
    recur = counts.min() >= _MIN_ROWS_A_CODE and counts.mean() >= _USUAL_ROWS_A_CODE
    if not recur or (values != np.round(values)).any():
        return "regression"
    print_note(
        f"The {len(values):,} whole numbers of {cells.name!r} are taken for classes; for a "
        "quantity, give --task regression."
    )
    return "classification"


def _check_nothing_added(folder: Path) -> None:
    try:
        n_added = load_case_base(folder)[0].history.n_added
    except InputError:
        return
    if n_added:
        raise InputError(
            f"The case base in {folder} has {counted(n_added, 'added case')}, which indexing "
            "would lose; choose another folder."
        )
