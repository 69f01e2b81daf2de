"""The options of `deap-fs compare`. The work is imported only when it is asked for."""

from typing import Annotated

import typer

from deap_fs.cli import _options as option
from deap_fs.cli._dispatch import run_command
from deap_fs.cli._options import _RUN, _SEARCH, _option

Files = Annotated[
    list[str] | None,
    typer.Argument(help="The tables, in any format.", metavar="FILE...", show_default=False),
]
Examples = Annotated[
    list[str] | None,
    _option("A built-in table: breast-cancer, wine or diabetes. Repeatable.", None, "NAME"),
]
Searches = Annotated[
    list[str] | None,
    _option(
        "Repeatable: bitwise, forward, backward, floating-forward, floating-backward, guided, "
        "exhaustive, ga, nsga2, pso, pbil, annealing, random, sparse, all (no selection), or your "
        "own search or selector as module:name. By default "
        "ga, pso, pbil, annealing, sparse and random.",
        _SEARCH,
        "NAME",
    ),
]
Seeds = Annotated[int, _option("Runs of each search on each table. By default 30.", _SEARCH, "N")]
Evaluations = Annotated[
    int | None,
    _option(
        "The different subsets that a run may try. By default 5,000, unless --max-seconds is "
        "given.",
        _SEARCH,
        "N",
    ),
]
Seconds = Annotated[float | None, _option("The time limit of a run.", _SEARCH, "X")]
Model = Annotated[
    str, _option("knn (the default), pnn, c45, linear, additive or boosting.", _SEARCH, "NAME")
]
Traded = Annotated[
    list[str] | None,
    _option("An objective beside the error: size, cost or nodes. Up to two.", _SEARCH, "NAME"),
]
Members = Annotated[int, _option("The size of a population. By default 40.", _SEARCH, "N")]
TestSize = Annotated[float, _option("The share of rows held out. By default 0.3.", _SEARCH, "X")]
Validation = Annotated[
    str, _option("Folds of the training rows (by default 5), or loo.", _SEARCH, "N")
]
OuterFolds = Annotated[
    int | None, _option("Run each seed on K outer folds, in place of --test-size.", _SEARCH, "K")
]
Control = Annotated[
    str | None, _option("Test each other search against this one alone.", _SEARCH, "NAME")
]
Corner = Annotated[
    str | None,
    _option("Give the plain hypervolume up to this point, such as 1,1.", _SEARCH, "X,Y"),
]
FirstSeed = Annotated[int, _option("The first seed. By default 0.", _RUN, "N")]


def compare(
    context: typer.Context,
    files: Files = None,
    example: Examples = None,
    target: option.Target = None,
    id: option.Id = None,
    group: option.Group = None,
    time: option.Time = None,
    ignore: option.Ignore = None,
    task: option.Task = None,
    out: option.Out = None,
    json: option.Json = False,
    search: Searches = None,
    seeds: Seeds = 30,
    max_evaluations: Evaluations = None,
    max_seconds: Seconds = None,
    fitness: Model = "knn",
    scoring: option.Scoring = None,
    neighbors: option.Neighbors = None,
    metric: option.Metric = None,
    min_cases: option.MinCases = None,
    objective: Traded = None,
    penalty: option.Penalty = None,
    population: Members = 40,
    test_size: TestSize = 0.3,
    outer_cv: OuterFolds = None,
    cv: Validation = "5",
    control: Control = None,
    reference_point: Corner = None,
    min_features: option.MinFeatures = 1,
    max_features: option.MaxFeatures = None,
    fixed: option.Fixed = None,
    linked: option.Linked = None,
    cost: option.Cost = None,
    max_cost: option.MaxCost = None,
    nominal: option.Nominal = None,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    seed: FirstSeed = 0,
    jobs: option.Jobs = -1,
    scheduler: option.Scheduler = None,
) -> None:
    """Compare searches at one budget, on rows that they never saw."""
    run_command(context)
