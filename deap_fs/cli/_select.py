"""`deap-fs select`."""

import csv
import math
from typing import Any

from deap_fs._errors import InputError
from deap_fs.cli._input import Input, load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, running, users_csv
from deap_fs.cli._page import page_of
from deap_fs.cli._panels import read_panels
from deap_fs.report import (
    COLUMNS_FILE,
    PREDICTIONS_FILE,
    columns_table,
    predictions_table,
    print_selection,
    selection_document,
)
from deap_fs.study import (
    Outcomes,
    Problem,
    SelectRecipe,
    SelectSettings,
    began_with_older_class,
    check_for_study,
    find_preset,
    make_problem,
    make_select_recipe,
    run_select,
    select_for_several,
    with_panels,
)
from deap_fs.tables import Cases

_TABLE, _PAGE = "reduced.csv", "report.html"
_SETTINGS = (
    "search",
    "max_evaluations",
    "max_seconds",
    "fitness",
    "scoring",
    "judge",
    "tolerance",
    "penalty",
)


def run(asked: Invocation) -> None:
    preset = find_preset(asked.preset, asked.out)
    given = load(asked, asked.task, any_target=True, takes_several=bool(preset.judges))
    adjust = [given.feature(one, "Covariate") for one in asked.adjust or ()]
    rules, panels = asked_rules(asked, given), read_panels(asked, given)
    settings = SelectSettings(
        search_params=asked.given(
            population_size="population", ngen="generations", threshold="threshold"
        ),
        fitness_params=asked.given(n_neighbors="neighbors", metric="metric", min_cases="min_cases"),
        n_runs=asked.runs,
        n_features_to_select=asked.get("size"),
        **{name: asked.get(name) for name in _SETTINGS},
    )

    def prepare(cases: Cases, *_: Any) -> tuple[Problem, SelectRecipe]:
        problem = make_problem(
            cases,
            rules,
            adjust=adjust,
            doubts=given.doubts,
            scoring=asked.scoring,
            older_class=preset.older_class or began_with_older_class(asked.out),
            whole=given.cases.table,
        )
        problem = with_panels(check_for_study(problem, cases, preset.audits, asked.out), *panels)
        return problem, make_select_recipe(problem, preset, settings)

    single = None if given.several else prepare(given.cases)
    with running(asked, writes=(_TABLE, COLUMNS_FILE, PREDICTIONS_FILE, _PAGE)) as resources:
        if single:
            result = run_select(*single, resources, asked.seed)
        else:
            outcomes = Outcomes(given.several, asked.task, asked.scoring, asked.positive)
            _, result = select_for_several(given.cases, outcomes, prepare, resources, asked.seed)
    document = selection_document(result, given.target, given.dropped)

    def files() -> dict[str, bytes]:
        described = list(dict.fromkeys([*given.special, *given.outcomes]))
        tables = {
            _TABLE: given.frame[[*document["selected"], *described]],
            COLUMNS_FILE: columns_table(result, given.cases.table.schema.names),
        }
        if result.held_out is not None:
            tables[PREDICTIONS_FILE] = predictions_table(result, given.frame[described])
        written = {name: users_csv(table, name) for name, table in tables.items()}
        return {**written, _PAGE: page_of(result, asked, given, written)}

    deliver(
        asked,
        document,
        lambda out: print_selection(out, result, given.heading, asked.details),
        files,
        given.started,
    )


def asked_rules(asked: Invocation, given: Input) -> dict[str, Any]:
    costs = dict.fromkeys(given.cases.table.schema.names, 1.0)
    for entry in asked.cost or ():
        column, _, price = entry.rpartition("=")
        try:
            value = float(price if column else "")
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise InputError(f"--cost takes COLUMN=NUMBER, the number at least 0; got {entry!r}.")
        costs[given.feature(column, "The column with a cost")] = value
    if asked.cost and asked.max_cost is None:
        raise InputError("--cost has no effect without --max-cost.")
    return {
        "min_features": asked.min_features,
        "max_features": asked.max_features,
        "fixed_features": [given.feature(one, "Fixed column") for one in asked.fixed or ()],
        "linked_features": [_linked(entry, given) for entry in asked.linked or ()],
        "costs": list(costs.values()),
        "max_cost": asked.max_cost,
    }


def _linked(entry: str, given: Input) -> list[str]:
    """A name that holds a comma stands in double quotes, as in CSV."""
    columns = next(csv.reader(entry.splitlines(), skipinitialspace=True), [])
    if len(columns) < 2:
        raise InputError(f"--linked takes two or more columns, as A,B; got {entry!r}.")
    return [given.feature(column, "Linked column") for column in columns]
