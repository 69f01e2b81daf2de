"""Whole searches beside their peers, on the same folds of Sonar."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from deap_fs import (
    EstimatorFitness,
    NeighborsFitness,
    ResampledSelector,
    algorithms,
    process_pool,
    selection_toolbox,
)
from experiments.harness import Row, Settings, best_times

NEAREST = KNeighborsClassifier(1)


def forward(settings: Settings) -> Iterator[Row]:
    """Beside one SequentialFeatureSelector run: 1-NN, 5 folds, forward to 10 columns."""
    X, y, folds = _sonar(settings)
    k = settings.size(10, 1)
    peer = SequentialFeatureSelector(NEAREST, n_features_to_select=k, cv=folds)

    def ours() -> Any:
        fitness = NeighborsFitness(X, y, scale=None, cv=folds)
        toolbox = selection_toolbox(fitness, min_features=k, max_features=k)
        return algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox)[0][0]

    study = ResampledSelector(n_jobs=2, random_state=0)
    ours()
    other, whole, *own = best_times(
        settings.size(3, 1), lambda: peer.fit(X, y), lambda: study.fit(X, y), ours, ours
    )
    same = np.array_equal(np.array(ours(), bool), peer.support_)
    for work, seconds, agrees in (
        ("the same search", min(own), same),
        ("a whole study", whole, ""),
    ):
        yield {
            "ours": work,
            "ours, s": seconds,
            "peer, s": other,
            "times faster": other / seconds,
            "same columns": agrees,
        }


def genetic(settings: Settings) -> Iterator[Row]:
    """A GA beside sklearn-genetic-opt: time for each distinct subset, 1-NN, 5 folds."""
    from sklearn_genetic import GAFeatureSelectionCV

    X, y, folds = _sonar(settings)
    size, ngen = settings.size(30, 4), settings.size(10, 1)
    peer = GAFeatureSelectionCV(
        NEAREST, cv=folds, population_size=size, generations=ngen, n_jobs=1, verbose=False
    )
    counts = []

    def ours() -> None:
        toolbox = selection_toolbox(NeighborsFitness(X, y, scale=None, cv=folds), random_state=0)
        algorithms.eaSugal(toolbox.population(n=size), toolbox, ngen=ngen)
        counts.append(toolbox.cache_info().misses)

    other, *own = best_times(1, lambda: peer.fit(X, y), ours, ours, ours)
    distinct = {tuple(entry["features"]) for entry in peer.logbook.chapters["parameters"]}
    each, theirs = 1000 * min(own) / counts[0], 1000 * other / len(distinct)
    yield {"ours, ms": each, "peer, ms": theirs, "times faster": theirs / each}


def estimator_overhead(settings: Settings) -> Iterator[Row]:
    """A descent with EstimatorFitness beside its bare fits and scores: 1-NN, 5 folds."""
    X, y, folds = _sonar(settings)
    masks = []

    def search(watch: bool = False) -> None:
        toolbox = selection_toolbox(EstimatorFitness(NEAREST, X, y, cv=folds), random_state=0)
        if watch:
            toolbox.decorate(
                "evaluate", lambda f: lambda m: masks.append(np.array(m, bool)) or f(m)
            )
        budget = settings.size(100, 3)
        algorithms.eaBitwiseDescent(toolbox.population(n=1), toolbox, max_evaluations=budget)

    search(watch=True)
    # Row-major, as the search hands them over: scikit-learn's neighbours are slower on columns.
    parts = [(X[np.ix_(a, m)], y[a], X[np.ix_(b, m)], y[b]) for m in masks for a, b in folds]
    model = clone(NEAREST)
    ours, bare = best_times(
        settings.size(40, 1), search, lambda: [model.fit(*p[:2]).score(*p[2:]) for p in parts]
    )
    yield {"search, s": ours, "bare, s": bare, "ratio": ours / bare}


def processes(settings: Settings) -> Iterator[Row]:
    """A GA on a random forest, in this process and on a pool of two."""
    X, y, folds = _sonar(settings)
    forest = RandomForestClassifier(settings.size(30, 2), random_state=0)
    fitness = EstimatorFitness(forest, X, y, cv=folds)

    def search(pool: Any = None) -> None:
        toolbox = selection_toolbox(fitness, pool=pool, random_state=0)
        algorithms.eaSugal(
            toolbox.population(n=settings.size(40, 4)), toolbox, ngen=settings.size(4, 0)
        )

    def on_two() -> None:
        with process_pool(2) as pool:
            search(pool)

    one, two = best_times(1, search, on_two)
    yield {"one, s": one, "two, with their start, s": two, "times faster": one / two}


def _sonar(settings: Settings) -> tuple[Any, Any, Any]:
    X, y = settings.load("arff/sonar.arff")
    X, y = X.to_numpy(), y.cat.codes.to_numpy()
    return X, y, list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
