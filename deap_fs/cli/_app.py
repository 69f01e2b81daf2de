"""The commands and their options. The work is imported only when it is asked for."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from deap_fs.cli import _options as option
from deap_fs.cli._dispatch import INTERRUPTED, fail, run_command
from deap_fs.cli._streams import guarded_streams

# Typer does not export this class, which is Click's in older releases and its own in newer ones.
_UsageError: Any = typer.BadParameter.__base__


@contextlib.contextmanager
def _plain_usage_errors(context: Any) -> Iterator[None]:
    try:
        yield
    except _UsageError as error:
        if getattr(error, "option_name", None) in ("--duration", "--event") and hasattr(
            error, "possibilities"
        ):
            from deap_fs.tables import NO_SURVIVAL

            fail(NO_SURVIVAL)
        fault, command = error.format_message().rstrip("."), (error.ctx or context).command_path
        fail(fault if fault.endswith("?") else f"{fault}; see {command} --help.")


class _Commands(TyperGroup):
    """Tells of a mistyped command line in one sentence, like any other bad input."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Without arguments, the help is raised as a usage error.
        with _plain_usage_errors(ctx) if args else contextlib.nullcontext():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _plain_usage_errors(ctx):
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    help="Which columns of a table matter, how much, and how sure can you be?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"deap-fs {version('deap-fs')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


@app.command()
def select(
    context: typer.Context,
    file: option.File = None,
    example: option.Example = None,
    target: option.Targets = None,
    id: option.Id = None,
    group: option.Group = None,
    time: option.Time = None,
    ignore: option.Ignore = None,
    task: option.Task = None,
    out: option.Out = None,
    json: option.Json = False,
    weights: option.Weights = None,
    adjust: option.Adjust = None,
    preset: option.SelectPreset = None,
    judge: option.Judge = None,
    tolerance: option.Tolerance = None,
    size: option.Size = None,
    search: option.Search = None,
    fitness: option.Fitness = None,
    runs: option.Runs = None,
    scoring: option.Scoring = None,
    neighbors: option.Neighbors = None,
    metric: option.Metric = None,
    min_cases: option.MinCases = None,
    population: option.Population = None,
    generations: option.Generations = None,
    threshold: option.Threshold = None,
    penalty: option.Penalty = None,
    min_features: option.MinFeatures = 1,
    max_features: option.MaxFeatures = None,
    fixed: option.Fixed = None,
    linked: option.Linked = None,
    cost: option.Cost = None,
    max_cost: option.MaxCost = None,
    max_evaluations: option.MaxEvaluations = None,
    max_seconds: option.MaxSeconds = None,
    nominal: option.Nominal = None,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
    seed: option.Seed = 0,
    jobs: option.Jobs = -1,
    scheduler: option.Scheduler = None,
    details: option.Details = False,
    positive: option.Positive = None,
    duration: option.Duration = None,
    event: option.Event = None,
    panels: option.Panels = None,
) -> None:
    """Find the columns that matter, and check the answer on rows that the search never saw."""
    run_command(context)


@app.command()
def weigh(
    context: typer.Context,
    file: option.File = None,
    example: option.Example = None,
    target: option.Target = None,
    id: option.Id = None,
    group: option.Group = None,
    time: option.Time = None,
    ignore: option.Ignore = None,
    task: option.Task = None,
    out: option.Out = None,
    json: option.Json = False,
    weights: option.Weights = None,
    preset: option.Preset = "audited",
    method: option.Method = None,
    fitness: option.WeightFitness = None,
    runs: option.Runs = None,
    scoring: option.Scoring = None,
    neighbors: option.Neighbors = None,
    population: option.Population = None,
    generations: option.Generations = None,
    max_evaluations: option.MaxEvaluations = None,
    max_seconds: option.MaxSeconds = None,
    nominal: option.Nominal = None,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
    seed: option.Seed = 0,
    jobs: option.Jobs = -1,
    scheduler: option.Scheduler = None,
) -> None:
    """Learn a weight for each column, and score nearest neighbours with and without them."""
    run_command(context)


@app.command()
def apply(
    context: typer.Context,
    folder: option.StudyIn,
    file: option.NewRows,
    id: option.Id = None,
    size: option.PathSize = None,
    out: option.CsvOut = None,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
) -> None:
    """Cut a new file to a study's columns, or weigh them, and write it as CSV."""
    run_command(context)


@app.command()
def index(
    context: typer.Context,
    out: option.CaseBaseOut,
    file: option.File = None,
    example: option.Example = None,
    target: option.Target = None,
    id: option.Id = None,
    group: option.Group = None,
    time: option.Time = None,
    ignore: option.Ignore = None,
    task: option.Task = None,
    json: option.Json = False,
    tune: option.Tune = "indexed",
    scoring: option.RetrievalScoring = None,
    neighbors: option.Neighbors = None,
    voters: option.Voters = None,
    metric: option.Metric = None,
    min_cases: option.MinCases = None,
    min_candidates: option.MinCandidates = None,
    population: option.Population = None,
    generations: option.Generations = None,
    no_audit: option.NoAudit = False,
    max_seconds: option.TuningSeconds = None,
    nominal: option.Nominal = None,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
    seed: option.Seed = 0,
    jobs: option.Jobs = -1,
    scheduler: option.Scheduler = None,
) -> None:
    """Tune and store a case base, and score it beside plain nearest neighbours."""
    run_command(context)


@app.command()
def add(
    context: typer.Context,
    folder: option.CaseBaseIn,
    file: option.Solved,
    id: option.Id = None,
    target: option.SolvedTarget = None,
    skip_known: option.SkipKnown = False,
    json: option.Json = False,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
) -> None:
    """Store more solved cases without a new search, and say how well they were answered."""
    run_command(context)


@app.command()
def retrieve(
    context: typer.Context,
    folder: option.CaseBaseIn,
    file: option.Queries,
    id: option.Id = None,
    neighbors: option.Retrieved = None,
    out: option.CsvOut = None,
    json: option.Json = False,
    sep: option.Sep = None,
    decimal: option.Decimal = None,
    encoding: option.Encoding = None,
    header: option.Header = None,
    na: option.Na = None,
    sheet: option.Sheet = None,
    transpose: option.Transpose = False,
    labels: option.Labels = None,
) -> None:
    """Answer new cases with the most similar stored ones, and the reasons."""
    run_command(context)


@app.command()
def compare(
    context: typer.Context,
    files: option.Files = None,
    example: option.Examples = None,
    target: option.Target = None,
    id: option.Id = None,
    group: option.Group = None,
    time: option.Time = None,
    ignore: option.Ignore = None,
    task: option.Task = None,
    out: option.Out = None,
    json: option.Json = False,
    search: option.Searches = None,
    seeds: option.Seeds = 30,
    max_evaluations: option.Evaluations = None,
    max_seconds: option.Seconds = None,
    fitness: option.Model = "knn",
    scoring: option.Scoring = None,
    neighbors: option.Neighbors = None,
    metric: option.Metric = None,
    min_cases: option.MinCases = None,
    objective: option.Traded = None,
    penalty: option.Penalty = None,
    population: option.Members = 40,
    test_size: option.TestSize = 0.3,
    outer_cv: option.OuterFolds = None,
    cv: option.Validation = "5",
    control: option.Control = None,
    reference_point: option.Corner = None,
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
    seed: option.FirstSeed = 0,
    jobs: option.Jobs = -1,
    scheduler: option.Scheduler = None,
) -> None:
    """Compare searches at one budget, on rows that they never saw."""
    run_command(context)


def main() -> None:
    # Left as it is, the collector would cost a short study half a second.
    gc.set_threshold(20_000)
    try:
        with guarded_streams():
            app(prog_name="deap-fs")
    except SystemExit as leaving:
        gc.freeze()  # Nor need it go through them all at exit.
        if leaving.code == INTERRUPTED:
            # Everything is closed by now; Python would still wait for the threads' last runs.
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        raise
