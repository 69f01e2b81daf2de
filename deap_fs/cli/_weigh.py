"""`deap-fs weigh`."""

from dataclasses import replace

import pandas as pd

from deap_fs._errors import InputError
from deap_fs.cli._input import load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import deliver, running
from deap_fs.cli._page import page_of
from deap_fs.cli._weighted import scaling_of
from deap_fs.report import as_csv, print_weighting, weighting_document
from deap_fs.study import (
    METHODS,
    check_for_study,
    find_preset,
    make_problem,
    make_weigh_recipe,
    run_weigh,
)

_TABLE, _PAGE = "weights.csv", "report.html"
_GA_OPTIONS = ("fitness", "runs", "population", "generations", "max_evaluations", "max_seconds")


def run(asked: Invocation) -> None:
    given = load(asked, asked.task)
    problem = make_problem(given.cases, {}, doubts=given.doubts, scoring=asked.scoring)
    problem = check_for_study(problem, given.cases, find_preset(asked.preset).audits, asked.out)
    every = [name for name in METHODS if name != "wvdm" or problem.cases.target.n_classes]
    recipe = make_weigh_recipe(
        problem.cases,
        methods=[
            name for one in asked.method or ["ga"] for name in (every if one == "all" else [one])
        ],
        preset=asked.preset,
        search_params=asked.given(population_size="population", ngen="generations"),
        budget=(asked.max_evaluations, asked.max_seconds),
        **asked.given(fitness="fitness", scoring="scoring", n_neighbors="neighbors", runs="runs"),
    )
    for name in _GA_OPTIONS:
        if "ga" not in recipe.methods and getattr(asked, name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} is for the genetic algorithm, and has no effect on "
                f"{' or '.join(recipe.methods)}; leave it out, or add --method ga."
            )
    with running(asked, writes=(_TABLE, _PAGE)) as resources:
        result = run_weigh(problem, recipe, resources, asked.seed)

    def files() -> dict[str, bytes]:
        table = pd.DataFrame({"column": result.names, "weight": result.weights})
        return {_TABLE: as_csv(table), _PAGE: page_of(result, asked, given, [_TABLE])}

    document = weighting_document(result, given.target, given.dropped)
    scale = recipe.judge.settings().get("scale", "standard")
    scaling = scaling_of((problem.whole or problem.cases).table, scale)
    deliver(
        asked,
        document,
        lambda out: print_weighting(out, result, given.heading),
        files,
        given.started._replace(layout=replace(given.started.layout, scaling=scaling)),
    )
