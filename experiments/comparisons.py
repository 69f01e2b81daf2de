"""The bench for searches: its speed, its baselines, and its NSGA-II beside pymoo's."""

import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from deap_fs import (
    BudgetSpent,
    FunctionFitness,
    NeighborsFitness,
    algorithms,
    compare,
    selection_toolbox,
)
from deap_fs.models import _pairs as pair_scorer
from experiments.harness import Row, Settings, main

TABLES = {
    "zoo": ("arff/zoo.arff", None, ["animal"]),
    "lymph": ("arff/lymph.arff", None, []),
    "hepatitis": ("arff/hepatitis.arff", None, []),
    "parkinsons": ("grouped/parkinsons.data", "status", ["name"]),
    "sonar": ("arff/sonar.arff", None, []),
    "heart": ("arff/heart-c.arff", None, []),
    "alzheimer": ("real/alzheimer_csf.csv.gz", None, []),
    "ionosphere": ("arff/ionosphere.arff", None, []),
    "colic": ("arff/colic.arff", None, []),
    "colon": ("wide/colon.csv", None, []),
}
"""The file, target and unused columns of ten tables of 62 to 368 rows and 13 to 2,000 columns."""

BASELINES = {
    "pso": algorithms.eaBinaryPSO,
    "pbil": algorithms.eaPBIL,
    "annealing": algorithms.eaAnnealing,
    "sparse": algorithms.eaSparse,
    "random": algorithms.eaRandomSearch,
}
SIX = ["ga", *BASELINES]


def evaluation(settings: Settings) -> Iterator[Row]:
    """CPU time of an evaluation in a whole NSGA-II run: 5 neighbours, the same 5 folds."""
    for name in ["sonar", "ionosphere"][: settings.size(2, 1)]:
        X, y = (part.to_numpy() for part in settings.load(*TABLES[name]))
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        yield {"table": name, **_evaluation_times(X, y, folds, settings)}


def _evaluation_times(X: Any, y: Any, folds: list[Any], settings: Settings) -> Row:
    y, model = np.unique(y, return_inverse=True)[1], KNeighborsClassifier(5)
    fitness = NeighborsFitness(X, y, n_neighbors=5, scale=None, cv=folds)

    def usual(mask: Any) -> float:
        return 1 - cross_val_score(model, X[:, mask], y, cv=folds).mean()

    def by_hand(mask: Any) -> float:
        part = X[:, mask]
        wrong = [model.fit(part[a], y[a]).predict(part[b]) != y[b] for a, b in folds]
        return float(np.mean([fold.mean() for fold in wrong]))

    def ours(budget: int) -> int:
        toolbox = selection_toolbox(
            fitness, objectives=("error", "size"), random_state=0, max_evaluations=budget
        )
        algorithms.eaNSGA2(toolbox.population(n=40), toolbox, ngen=budget)
        return toolbox.result().evaluations

    def peer(error: Callable[[Any], float], budget: int) -> int:
        def objectives(masks: Any) -> list[Any]:
            return [(error(mask) if mask.any() else 1.0, mask.sum()) for mask in masks]

        return _pymoo(objectives, X.shape[1], ("n_eval", budget)).algorithm.evaluator.n_eval

    ours(1), peer(sum, 1)
    own = _cpu_seconds_each(partial(ours, settings.size(5000, 40)))
    row: dict[str, Any] = {"ours, µs": 1e6 * own}
    for label, error in (("cross_val_score", usual), ("a loop over the folds", by_hand)):
        other = _cpu_seconds_each(partial(peer, error, settings.size(240, 40)))
        row |= {f"pymoo with {label}, µs": 1e6 * other, f"times faster than {label}": other / own}
    masks = np.random.default_rng(0).random((settings.size(20, 2), X.shape[1])) < 0.5
    same = sum(abs(fitness(mask) - by_hand(mask)) < 1e-9 for mask in masks)
    return row | {"same error": f"{same} of {len(masks)} subsets"}


def kernels(settings: Settings) -> Iterator[Row]:
    """The share of CPU time in compiled code: two seeds of the default comparison."""
    tables = {name: settings.load(*TABLES[name]) for name in ("sonar", "ionosphere")}
    compare(tables, ["ga"], n_seeds=1, max_evaluations=1)
    score, inside, rows = pair_scorer.score, [0.0], []

    def timed(*arguments: Any) -> Any:
        start = time.thread_time()
        errors = score(*arguments)
        inside[0] += time.thread_time() - start
        return errors

    for search in SIX:
        inside[0], start = 0.0, time.process_time()
        with mock.patch.object(pair_scorer, "score", timed):
            budget = {"n_seeds": settings.size(2, 1), "max_evaluations": settings.size(5000, 40)}
            count = compare(tables, search, **budget).runs["evaluations"].sum()
        rows.append((time.process_time() - start, inside[0], count))
    for search, (whole, kernel, count) in zip(
        [*SIX, "all six"], [*rows, np.sum(rows, 0)], strict=True
    ):
        yield {
            "search": search,
            "µs an evaluation": 1e6 * whole / count,
            "in the kernel": kernel / whole,
        }


def _cpu_seconds_each(count_evaluations: Callable[[], int]) -> float:
    start = time.process_time()
    count = count_evaluations()
    return (time.process_time() - start) / count


def _pymoo(objectives: Callable[[Any], Any], n_genes: int, end: Any, start: Any = None) -> Any:
    """Run NSGA-II with pymoo's own operators for bits, and without duplicates."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    class Subsets(Problem):
        def _evaluate(self, masks: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = np.array(objectives(masks.astype(bool)), float)

    algorithm = NSGA2(
        pop_size=40,
        sampling=BinaryRandomSampling() if start is None else start,
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    problem = Subsets(n_var=n_genes, n_obj=2, xl=0, xu=1, vtype=bool)
    return minimize(problem, algorithm, end, seed=np.random.randint(2**31))


def _pymoo_search(population: list[Any], toolbox: Any, our_start: bool) -> None:
    start = np.array(population, bool) if our_start else None
    objectives = partial(toolbox.map, toolbox.evaluate)
    _pymoo(objectives, len(population[0]), ("n_gen", 10**6), start)


def fronts(settings: Settings) -> Iterator[Row]:
    """Hypervolume of our NSGA-II and pymoo's: 10 seeds, 2,000 different subsets, one fitness."""
    searches = {
        "ours": "nsga2",
        "pymoo": partial(_pymoo_search, our_start=False),
        "pymoo from our start": partial(_pymoo_search, our_start=True),
    }
    for name in ["sonar", "ionosphere", "colic", "alzheimer"][: settings.size(4, 1)]:
        comparison = compare(
            {name: settings.load(*TABLES[name])},
            searches,
            objectives=("error", "size"),
            n_seeds=settings.size(10, 2),
            max_evaluations=settings.size(2000, 80),
        )
        for measure in ("train_hypervolume", "test_hypervolume"):
            means = comparison.runs.groupby("search", sort=False)[measure].mean()
            tests = comparison.wilcoxon(measure).query("search == 'ours'")
            outcomes = {f"against {one.against}": one.outcome for one in tests.itertuples()}
            yield {"table": name, "measure": measure, **means, **outcomes}


def optima(settings: Settings) -> Iterator[Row]:
    """Of 20 runs of 1,000 evaluations, those that find the optimum: at once (with restarts)."""
    problems = {
        "8 genes, random pairs": partial(_pairs, 8),
        "12 genes, random pairs": partial(_pairs, 12),
        "14 genes, 4 that matter": partial(_planted, 14),
        "glass, 9 columns": partial(_neighbours, settings, "arff/glass.arff"),
        "heart, 13 columns": partial(_neighbours, settings, "arff/heart-c.arff"),
    }
    for name, make in list(problems.items())[: settings.size(5, 1)]:
        fitness = make()
        whole = selection_toolbox(fitness)
        (best,), _ = algorithms.eaExhaustive(whole.population(n=1), whole)
        # All its subsets are in the cache now, which the runs may as well use.
        known = FunctionFitness(lambda mask, whole=whole: whole.evaluate(mask)[0], len(best))
        found, optimum = {}, best.fitness.values[0]
        for search in BASELINES:
            starts = [_starts(known, optimum, search, seed) for seed in range(settings.size(20, 1))]
            found[search] = f"{starts.count(1)} ({sum(map(bool, starts))})"
        yield {"problem": name, "subsets": 2 ** len(best) - 1, **found}


def _pairs(n: int) -> FunctionFitness:
    """Every gene, and every pair of genes, adds a random amount."""
    amounts = np.triu(np.random.default_rng(n).normal(size=(n, n)))
    return FunctionFitness(lambda mask: mask @ amounts @ mask, n)


def _planted(n: int) -> FunctionFitness:
    amounts = np.where(np.arange(n) % 4 == 1, -1, 0.1)
    return FunctionFitness(lambda mask: mask @ amounts, n)


def _neighbours(settings: Settings, file: str) -> NeighborsFitness:
    return NeighborsFitness(*settings.load(file), n_neighbors=5, cv=5)


def _starts(fitness: Any, optimum: float, search: str, seed: int) -> int:
    """Count the starts that a search needs with its defaults, or give 0 if the budget ends."""
    toolbox = selection_toolbox(fitness, random_state=seed, max_evaluations=1000)
    with contextlib.suppress(BudgetSpent):
        for start in itertools.count(1):
            BASELINES[search](toolbox.population(n=1 if search == "annealing" else 40), toolbox)
            if toolbox.result().best.fitness.values[0] == optimum:
                return start
    return 0


def larger(settings: Settings) -> Iterator[Row]:
    """Training error beside random search, and the paired test: 10 seeds, 2,000 evaluations."""
    for name in ["sonar", "ionosphere", "alzheimer", "colon"][: settings.size(4, 1)]:
        comparison = compare(
            {name: settings.load(*TABLES[name])},
            list(BASELINES),
            n_seeds=settings.size(10, 2),
            max_evaluations=settings.size(2000, 80),
        )
        errors = comparison.runs.pivot(index="seed", columns="search", values="train_error")
        tests = comparison.wilcoxon("train_error").query("against == 'random'")
        cells = {
            one.search: f"{errors[one.search].mean():.3f} (p = {one.p_value:.3f})"
            for one in tests.itertuples()
        }
        yield {"table": name, "random": f"{errors['random'].mean():.3f}", **cells}


def repeats(settings: Settings) -> Iterator[Row]:
    """Are the runs the same, but for their seconds, with two jobs and after a kill?"""
    files = [str(settings.data / TABLES[name][0]) for name in ("sonar", "hepatitis")]
    line = [sys.executable, "-m", "deap_fs", "compare", *files, "--json", "--seeds"]
    line += [str(settings.size(3, 1)), "--max-evaluations", str(settings.size(500, 200))]

    def runs(*options: str) -> list[Any]:
        printed = subprocess.run([*line, *options], capture_output=True, check=True).stdout
        return [run | {"seconds": None} for run in json.loads(printed)["runs"]]

    alone = runs("--jobs", "1")
    if not settings.quick:
        yield {"how": "two jobs", "runs": len(alone), "same": runs("--jobs", "2") == alone}
    with tempfile.TemporaryDirectory() as folder:
        options, log = ("--jobs", "1", "--out", folder), Path(folder, "checkpoint.log")

        def saved() -> int:
            return log.read_text().count('"compare ') if log.exists() else 0

        with subprocess.Popen([*line, *options], stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and saved() < len(alone) // 3:
                time.sleep(0.005)
            process.kill()
        how = f"killed after {saved()} runs"
        yield {"how": how, "runs": len(alone), "same": runs(*options) == alone}


def one_seed(settings: Settings) -> Iterator[Row]:
    """CPU seconds of one seed of the whole comparison, and the minutes that 30 would take."""
    compare(_tables(settings)["zoo"], ["ga"], n_seeds=1, max_evaluations=1)
    total = 0.0
    for name, table in _tables(settings).items():
        start = time.process_time()
        compare(table, SIX, n_seeds=1, max_evaluations=settings.size(5000, 50))
        total += (seconds := time.process_time() - start)
        yield {"table": name, "s": seconds, "30 seeds on two cores, min": seconds * 30 / 2 / 60}
    yield {"table": "all", "s": total, "30 seeds on two cores, min": total * 30 / 2 / 60}


def whole(settings: Settings) -> Iterator[Row]:
    """Ten tables, six searches, 30 seeds and 5,000 evaluations, on two cores, with the files."""
    start = time.perf_counter()
    comparison = compare(
        _tables(settings),
        SIX,
        n_seeds=settings.size(30, 1),
        max_evaluations=settings.size(5000, 50),
        n_jobs=settings.size(2, 1),
    )
    with tempfile.TemporaryDirectory() as folder:
        comparison.save(folder)
    ranks = {
        f"mean rank of {measure}": ", ".join(
            f"{one.search} {one.rank:.1f}" for one in comparison.ranks(measure).itertuples()
        )
        for measure in ("train_error", "test_error")
    }
    yield {
        "runs": len(comparison.runs),
        "evaluations": int(comparison.runs["evaluations"].sum()),
        "minutes": (time.perf_counter() - start) / 60,
        **ranks,
        "Friedman's p of test_error": comparison.friedman()["p_value"],
    }


def _tables(settings: Settings) -> dict[str, Any]:
    return {name: settings.load(*TABLES[name]) for name in list(TABLES)[: settings.size(10, 1)]}


if __name__ == "__main__":
    main(__doc__, [evaluation, kernels, fronts, optima, larger, repeats, one_seed, whole])
