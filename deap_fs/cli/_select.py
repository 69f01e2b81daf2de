"""`deap-fs select`."""

from typing import Any

from deap_fs.cli._input import Input, load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, running
from deap_fs.report._document import selection_document
from deap_fs.report._spreadsheet import as_csv
from deap_fs.report._terminal import print_selection
from deap_fs.study._learners import make_learner
from deap_fs.study._problem import pose
from deap_fs.study._searches import make_searcher
from deap_fs.study._selection import Recipe, select
from deap_fs.tables._errors import InputError

_TABLE, _PAGE = "reduced.csv", "report.html"


def run(asked: Invocation) -> None:
    paper = asked.preset == "paper"
    params = asked.given(population_size="population", ngen="generations", threshold="threshold")
    searcher = make_searcher(asked.search, paper, params, asked.max_evaluations, asked.max_seconds)
    given = load(asked, asked.task)
    problem = pose(given.cases, _rules(asked, given))
    options = asked.given(n_neighbors="neighbors", metric="metric", min_cases="min_cases")
    learner = make_learner(problem.cases, asked.fitness, paper, asked.scoring, options)
    recipe = Recipe(learner, searcher, asked.preset, asked.runs, asked.penalty)
    with running(asked, writes=(_TABLE, _PAGE)) as resources:
        result = select(problem, recipe, resources, asked.seed)
    document = selection_document(result, given.target, given.dropped)

    def files() -> dict[str, bytes]:
        from deap_fs.report._page import render_page

        kept = [*document["selected"], *[given.group] * (given.group is not None), given.target]
        page = render_page(result, given.source, given.target, asked.command())
        return {_TABLE: as_csv(given.frame[kept]), _PAGE: page.encode()}

    deliver(
        asked,
        document,
        lambda out: print_selection(out, result, given.heading),
        files,
        given.started,
    )


def _rules(asked: Invocation, given: Input) -> dict[str, Any]:
    costs = dict.fromkeys(given.cases.table.schema.names, 1.0)
    for entry in asked.cost or ():
        column, _, price = entry.rpartition("=")
        try:
            value = float(price if column else "")
        except ValueError:
            raise InputError(f"--cost takes COLUMN=NUMBER; got {entry!r}.") from None
        costs[given.feature(column, "The column with a cost")] = value
    if asked.cost and asked.max_cost is None:
        raise InputError("--cost has no effect without --max-cost.")
    return {
        "min_features": asked.min_features,
        "max_features": asked.max_features,
        "fixed_features": [given.feature(one, "Fixed column") for one in asked.fixed or ()],
        "linked_features": [
            [given.feature(one, "Linked column") for one in group.split(",")]
            for group in asked.linked or ()
        ],
        "costs": list(costs.values()),
        "max_cost": asked.max_cost,
    }
