"""`compare`, and the object that it returns."""

import contextlib
import numbers
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from deap import tools
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_settings_dict
from deap_fs.comparison import (
    GIVEN,
    Bench,
    Compared,
    Design,
    as_logbook,
    friedman_test,
    make_entrants,
    make_table,
    naming,
    naming_outer_cv,
    numbered,
    run_comparison,
)
from deap_fs.evaluation import Objectives
from deap_fs.files import read_table, write_together
from deap_fs.parallel import Pool
from deap_fs.report import (
    as_json,
    as_latex,
    as_markdown,
    comparison_csv,
    comparison_document,
    frame_of,
    print_comparison,
    text_table,
)
from deap_fs.tables import as_cases, splits_of
from deap_fs.tasks import Resources


@shared_docs
class Comparison:
    """The result of `compare`: its runs, their statistics, and tables for a paper.

    An error is the distance from a perfect score, such as 1 - accuracy, so lower is better.

    Parameters
    ----------
    result : object
        What `compare` has collected. Do not make a `Comparison` yourself.

    Attributes
    ----------
    runs : DataFrame
        One row for each `table`, `search`, `seed` and, with `outer_cv`, `fold`. It has the number
        of `evaluations`, the `train_error`, `test_error`, `size` and `features` of the best subset,
        the `seconds` of the search, the number of `starts`, and why it `stopped`:
        "max_evaluations", "max_seconds", "revisits" (it found no new subsets) or "finished" (a
        restart would only repeat it). Its front has a `train_hypervolume`, a `test_hypervolume`,
        a `chosen_hypervolume` (on the test rows, but with the subsets that training chose), and a
        `train_igd` and `test_igd` against the pooled fronts of all entrants on that split.
    fronts : DataFrame
        One row for each subset on a run's training front, with its objectives and `test_error`.
    history : DataFrame
        One row for each fall of a run's lowest `train_error` (with the penalty), and the number
        of `evaluations` that it had taken.
    failures : DataFrame
        The `table`, `search`, `seed`, `error` and `traceback` of each run that raised an error.
    notes : list of str
        Sentences on runs that ended early, and on rows or columns that were left out.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare
    >>> tables = {"wine": load_wine(return_X_y=True)}
    >>> compare(tables, ["ga", "random"], n_seeds=2, max_evaluations=50).wins()
       search against  wins  ties  losses
    0      ga  random     0     1       0
    1  random      ga     0     1       0
    """

    def __init__(self, result: Compared) -> None:
        self._result = result
        self.runs, self.fronts, self.history = result.runs, result.fronts, result.history
        self.failures, self.notes = result.failures, result.notes

    @cached_property
    def logbooks(self) -> dict[tuple[Any, ...], tools.Logbook]:
        """A DEAP logbook for each run, by (table, search, seed) or (table, search, seed, fold).

        A record has `gen`, the `evaluations` so far, the population's mean `size`, its `diversity`
        (the share of the genes in which two members differ), and the fields of your `stats`.
        """
        return {key: as_logbook(records) for key, records in self._result.records.items()}

    def __repr__(self) -> str:
        console = Console(width=120, color_system=None, force_jupyter=False)
        with console.capture() as printed:
            print_comparison(console, self._result)
        return printed.get().rstrip()

    def summary(self) -> pd.DataFrame:
        """Give the mean and the standard deviation of each measure over the seeds.

        With `outer_cv`, a seed's value is its mean over the folds, here and in all the tests.

        Returns
        -------
        summary : DataFrame
            One row for each `table` and `search`, with the number of `runs`, and columns such as
            `test_error_mean` and `test_error_std`. All columns always has a row, as "all".
        """
        return frame_of(self._result, "summary")

    def wilcoxon(self, measure: str | None = None) -> pd.DataFrame:
        """Test each pair of searches on each table, by Wilcoxon's signed-rank test.

        Runs are paired by their seed, and pairs that tie are dropped. The tests are two-sided,
        and exact up to 200 seeds. With a `control`, each search is tested against that alone.

        Parameters
        ----------
        {measure}

        Returns
        -------
        tests : DataFrame
            For each `table`, `search` and the one that it is tested `against`: the number of
            `seeds`, the mean `difference`, the `p_value`, `p_holm` (with Holm's correction for all
            the tests on that table), and the `outcome` at the 5% level: "win", "tie" or "loss".
        """
        return frame_of(self._result, "wilcoxon", measure)

    def wins(self, measure: str | None = None) -> pd.DataFrame:
        """Count the tables on which each search wins, ties and loses, by the paired tests.

        Parameters
        ----------
        {measure}

        Returns
        -------
        wins : DataFrame
            For each `search` and each that it is tested `against`: `wins`, `ties` and `losses`.
        """
        return frame_of(self._result, "wins", measure)

    def ranks(self, measure: str | None = None) -> pd.DataFrame:
        """Rank the searches by their mean on each table, and average those ranks.

        A table is left out if one of the searches has no run on it.

        Parameters
        ----------
        {measure}

        Returns
        -------
        ranks : DataFrame
            Each `search`, its mean `rank` (1 is best) and the number of `tables`; the best first.
        """
        return frame_of(self._result, "ranks", measure)

    def friedman(self, measure: str | None = None) -> dict[str, float]:
        """Test whether the searches differ in rank over the tables, by Friedman's test.

        Parameters
        ----------
        {measure}

        Returns
        -------
        test : dict
            The chi-squared `statistic`, its `p_value`, and Nemenyi's `critical_difference` between
            two mean ranks at the 5% level. With one table or one search, all are NaN.
        """
        return friedman_test(self.runs, measure or self._result.measure)

    def to_csv(self, table: str = "runs", measure: str | None = None) -> str:
        """Write one of the tables as CSV, with all its digits.

        Text that a spreadsheet would run as a formula gets a leading apostrophe.

        Parameters
        ----------
        table : str, default="runs"
            "runs", "fronts", "history", "failures", "summary", "wilcoxon", "wins", "ranks",
            "logbooks", or "hypervolumes" (each run's training hypervolume as its budget is spent).
        {measure}

        Returns
        -------
        text : str
            The CSV. A subset's `features` are a JSON list.
        """
        return comparison_csv(self._result, table, measure).decode()

    def to_markdown(self, table: str = "summary", measure: str | None = None) -> str:
        """Write one of the tables as Markdown, rounded and laid out as in a paper.

        Parameters
        ----------
        {paper_table} {measure}

        Returns
        -------
        text : str
            A caption and the table. Names are escaped.
        """
        return as_markdown(text_table(self._result, table, measure))

    def to_latex(self, table: str = "summary", measure: str | None = None) -> str:
        """Write one of the tables as LaTeX, rounded and laid out as in a paper.

        Parameters
        ----------
        {paper_table} {measure}

        Returns
        -------
        text : str
            A `table` environment, which needs the package booktabs; with graphicx, a wide one
            shrinks to fit. A long table is continued in further ones. Names are escaped.
        """
        return as_latex(text_table(self._result, table, measure))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page with the tables and the figures. It loads nothing from elsewhere.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        from deap_fs.report import render_comparison

        page = render_comparison(self._result).encode()
        write_together(Path(path).parent, {Path(path).name: page})

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the files that `deap-fs compare --out` writes.

        They are a CSV file for each table of `to_csv`, `tables.md`, `tables.tex`, `report.html`
        and `result.json`.

        Parameters
        ----------
        folder : str or path-like
            The folder to write them in. It is created if it does not exist.
        """
        from deap_fs.report import comparison_files

        document = as_json(comparison_document(self._result)).encode()
        write_together(folder, {**comparison_files(self._result), "result.json": document})


@shared_docs
def compare(
    tables: Any,
    searches: Any,
    *,
    n_seeds: int = 30,
    max_evaluations: int | None = 5000,
    max_seconds: float | None = None,
    fitness: Any = "knn",
    fitness_params: Mapping[str, Any] | None = None,
    scoring: Any = None,
    objectives: Sequence[Any] = ("error",),
    penalty: float = 0.0,
    population_size: int = 40,
    test_size: float = 0.3,
    cv: int | str = 5,
    min_features: int = 1,
    max_features: int | None = None,
    fixed_features: Sequence[str | int] | None = None,
    linked_features: Sequence[Sequence[str | int]] | None = None,
    costs: Any = None,
    max_cost: float | None = None,
    task: str | None = None,
    n_jobs: int | None = None,
    pool: Pool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    random_state: Any = 0,
    verbose: bool = False,
    control: str | None = None,
    outer_cv: Any = None,
    reference_point: Sequence[float] | None = None,
    stats: Any = None,
) -> Comparison:
    """Compare searches on the same splits, fitness and budget, and test them on unseen rows.

    For each table and seed, the rows are split once, or into outer folds. Every search then
    minimises the same cross-validated error on the training rows, and is restarted until its
    budget is spent. Its answer is the best subset that it evaluated. A model with those columns is
    fitted on the training rows and scored on the test rows, and so is one with all columns. If a
    run raises an error, you get a warning, and the other runs are kept.

    Parameters
    ----------
    tables : mapping or list
        A mapping from names to tables, a list of tables, or one table. A table is `(X, y)`,
        `(X, y, groups)` or `(X, y, groups, time)`, or else a DataFrame or a file's path, whose
        last column is the target. With `time`, every split trains on the past and tests on what
        follows; `groups` may be None.
    searches : list or mapping
        The searches, or a mapping from labels to them. A search is one of "bitwise", "forward",
        "backward", "floating-forward", "floating-backward", "guided", "exhaustive", "ga", "nsga2",
        "pso", "pbil", "annealing", "random" and "sparse", or a DEAP algorithm of your own. That is
        called as `search(population, toolbox)`, must score individuals with `toolbox.evaluate`,
        and need not return or end. To give settings, use a pair such as `("ga", {"cxpb": 0.9})`.
        Two kinds of entrant have no budget: "all", which is all columns, and any scikit-learn
        selector, or pipeline that ends in one, which is fitted on the training rows.
    n_seeds : int, default=30
        The number of runs of each search on each table. Each seed has its own split.
    max_evaluations : int or None, default=5000
        The number of different subsets that one run may try. If None, give `max_seconds`.
    max_seconds : float, default=None
        The time limit of one run, in seconds. With it, a seed no longer fixes the result.
    fitness : str or scikit-learn estimator, default="knn"
        The model that scores subsets: "knn" (five nearest neighbours), "pnn", "c45", "linear",
        "additive", "boosting", or an estimator of your own.
    fitness_params : dict, default=None
        Settings of a named model, such as `{"n_neighbors": 1}`.
    scoring : str or callable, default=None
        Any scikit-learn scorer. If None, the error is the model's own. For classes, that is the
        share of wrong answers with "knn", "c45" and an estimator.
    {objectives} {penalty}
    population_size : int, default=40
        The number of individuals that is given to your own searches, and to each named search
        that has a population.
    test_size : float, default=0.3
        The share of the rows, or of the groups, that is held out. Classes keep their shares.
    cv : int or "loo", default=5
        The number of folds of the training rows on which subsets are scored, or "loo" to leave
        out one row or group at a time.
    {min_features} {max_features} {fixed_features} {linked_features} {costs} {max_cost} {task}
    {n_jobs} {pool}
    checkpoint : str or path-like, default=None
        A folder in which each finished run is saved, so that the same call continues from there.
        You may add searches or seeds. A search is run again if its settings or its file change.
        A call with other tables or other settings raises an error.
    random_state : int, default=0
        The first seed; the others count up from it. If None, it is drawn at random.
    verbose : bool, default=False
        If True, show a progress bar on standard error.
    control : str, default=None
        The label of the entrant against which each other one is tested. Holm's correction then
        covers only those tests, and the tables of means mark their outcomes with +, ≈ and −.
    outer_cv : int, splitter, iterable of (train, test) or mapping, default=None
        The splits into training and test rows, in place of `test_size`. Each seed runs on every
        one. An int is a number of folds, which each seed draws anew. A splitter, such as a
        published split, is listed once for all seeds. A mapping gives one for each table's name.
    reference_point : sequence of float, default=None
        The hypervolume's reference point, such as (1, 1). The objectives are then plain, with the
        size as a share of the columns. If None, the error is divided by a constant guess's and the
        others by their value with all columns, and the hypervolume is a share of the box to 1.1.
    stats : deap.tools.Statistics, default=None
        Statistics to add to `Comparison.logbooks`. An entrant's own `stats` setting comes first.

    Returns
    -------
    comparison : Comparison
        Its `runs` has a row for each table, search and seed. Its methods give the statistics.

    Examples
    --------
    >>> from functools import partial
    >>> from deap.algorithms import eaSimple
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import compare
    >>> mine = partial(eaSimple, cxpb=0.5, mutpb=0.5, ngen=20)
    >>> tables = {"wine": load_wine(return_X_y=True)}
    >>> comparison = compare(tables, [mine, "pso"], n_seeds=2, max_evaluations=100)
    >>> comparison.runs[["table", "search", "seed", "evaluations"]]
      table    search  seed  evaluations
    0  wine  eaSimple     0          100
    1  wine  eaSimple     1          100
    2  wine       pso     0          100
    3  wine       pso     1          100
    """
    is_count = isinstance(outer_cv, numbers.Integral)
    given = outer_cv is not None and not isinstance(outer_cv, numbers.Number | str)
    design = Design(
        n_seeds,
        max_evaluations,
        max_seconds,
        test_size,
        cv,
        Objectives.of(objectives, penalty, costs),
        GIVEN if given else int(outer_cv) if is_count else outer_cv,
        control,
        tuple(reference_point) if np.iterable(reference_point) else reference_point,
    )
    entrants = make_entrants(searches, population_size, design, stats)
    check_settings_dict("fitness_params", fitness_params)
    task = _task_for(fitness, task)
    rules = {
        "min_features": min_features,
        "max_features": max_features,
        "fixed_features": fixed_features,
        "linked_features": linked_features,
        "costs": costs,
        "max_cost": max_cost,
    }
    if isinstance(outer_cv, Iterator):  # Several tables may need it.
        outer_cv = list(outer_cv)
    compared, options = [], fitness_params or {}
    for name, table in _named(tables).items():
        with naming(name):
            X, y, groups, time, n_dropped = _columns(table)
            cases = as_cases(X, y, groups, task, time=time)
            with naming_outer_cv():
                splits = _splits(outer_cv, name, X, y, groups, n_dropped) if given else None
            compared.append(
                make_table(name, cases, rules, fitness, scoring, options, X, n_dropped, splits)
            )
    with _progress(verbose) as progress:
        resources = Resources(n_jobs, pool, checkpoint, progress)
        result = run_comparison(Bench(compared, entrants, design), resources, random_state)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return Comparison(result)


def names_of_files(paths: Sequence[str]) -> list[str]:
    """Name each table after its file, or after its whole path if that is what tells it apart."""
    stems = [Path(path.removesuffix(".gz")).stem for path in paths]
    pairs = zip(stems, paths, strict=True)
    return numbered([stem if stems.count(stem) == 1 else path for stem, path in pairs])


def _named(tables: Any) -> dict[str, Any]:
    if isinstance(tables, str | os.PathLike | pd.DataFrame) or _is_one_pair(tables):
        tables = [tables]
    if not np.iterable(tables) or not (listed := list(tables)):
        raise InputError("tables must hold at least one table, as in {'wine': (X, y)}.")
    if isinstance(tables, Mapping):
        return dict(zip(numbered(list(map(str, tables))), tables.values(), strict=True))
    names = [
        os.fspath(table) if isinstance(table, str | os.PathLike) else f"table {number}"
        for number, table in enumerate(listed, 1)
    ]
    return dict(zip(names_of_files(names), listed, strict=True))


def _is_one_pair(tables: Any) -> bool:
    """Tell `(X, y)` from a list of two tables, by its second item."""
    if not isinstance(tables, tuple | list) or len(tables) not in (2, 3, 4):
        return False
    y = tables[1]
    return getattr(y, "ndim", 0) == 1 or (isinstance(y, list) and all(map(np.isscalar, y)))


def _columns(table: Any) -> tuple[Any, Any, Any, Any, int]:
    """Give X, y, the groups, the times, and the number of rows left out for lack of a target."""
    if isinstance(table, str | os.PathLike):
        table = read_table(table)
    if isinstance(table, pd.DataFrame) and table.shape[1]:
        known = table[table.iloc[:, -1].notna()]
        return known.iloc[:, :-1], known.iloc[:, -1], None, None, len(table) - len(known)
    if isinstance(table, tuple | list) and len(table) in (2, 3, 4):
        X, y, groups, time = [*table, None, None][:4]
        return X, y, groups, time, 0
    raise InputError(
        "It must be (X, y), (X, y, groups), (X, y, groups, time), a DataFrame or a path; got "
        f"{type(table).__name__}."
    )


def _splits(outer_cv: Any, name: str, X: Any, y: Any, groups: Any, n_dropped: int) -> Any:
    if isinstance(outer_cv, Mapping):
        outer_cv = outer_cv.get(name)
        if outer_cv is None or isinstance(outer_cv, numbers.Number):
            raise InputError("cv must map this name to a splitter, or to a list of splits.")
    if n_dropped:
        raise InputError(
            "cv could pick the wrong rows, since some have no target and are left out; drop those "
            "first."
        )
    return splits_of(outer_cv, X, y, groups)


def _task_for(fitness: Any, task: str | None) -> str | None:
    if isinstance(fitness, str):
        return task
    if isinstance(fitness, type) or not hasattr(fitness, "fit"):
        raise InputError(
            "fitness must be a name such as 'knn', or an estimator such as SVC(), because it is "
            f"made anew for each split; got {fitness!r}."
        )
    from deap_fs.fitness import task_of

    return task or task_of(fitness)


@contextlib.contextmanager
def _progress(verbose: bool) -> Iterator[Callable[[int, int, int], None]]:
    if not verbose:
        yield lambda step, done, total: None
        return
    columns = ("Runs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        runs = bar.add_task("", total=None)
        yield lambda step, done, total: bar.update(runs, completed=done, total=total)
