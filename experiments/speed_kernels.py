"""The compiled fitnesses beside what one would write with SciPy or scikit-learn."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deap_fs import (
    NeighborsFitness,
    PNNFitness,
    algorithms,
    selection_toolbox,
    weighting_toolbox,
)
from experiments.harness import Row, Settings, best_times, load_grouped

TABLES = {"Sonar": "arff/sonar.arff", "Madelon": "wide/madelon_train.csv.gz"}


def evaluation(settings: Settings) -> Iterator[Row]:
    """One evaluation inside a descent, through the toolbox, beside cdist and NumPy."""
    for name in TABLES:
        yield _evaluation(settings, name)


def threads(settings: Settings) -> Iterator[Row]:
    """Eight descents on Madelon, each with its own toolbox, on one thread and on two."""
    X, y, split = _halves(settings, "Madelon")
    fitness = PNNFitness(X, y, sigma="once", scale="minmax", cv=[split])

    def descend_on(n: int) -> None:
        with ThreadPoolExecutor(n) as pool:
            list(pool.map(lambda seed: _descend(fitness, seed), range(8)))

    one, two = best_times(settings.size(5, 1), lambda: descend_on(1), lambda: descend_on(2))
    yield {"one thread, s": one, "two threads, s": two, "efficiency": one / two / 2}


def weighted_neighbours(settings: Settings) -> Iterator[Row]:
    """Weighted 1-NN, leaving one speaker out of vowel, beside cross_val_predict."""
    X, y, groups = load_grouped(settings, "vowel")
    X, y, groups = StandardScaler().fit_transform(X), y.cat.codes.to_numpy(), groups.cat.codes
    cv, peer = LeaveOneGroupOut(), KNeighborsClassifier(1)
    fitness = NeighborsFitness(X, y, scale=None, cv=cv, groups=groups)
    sets = np.random.default_rng(0).random((settings.size(20, 2), X.shape[1]))

    def ours() -> list[float]:
        toolbox = weighting_toolbox(fitness)
        return [toolbox.evaluate(weights)[0] for weights in sets]

    def theirs() -> list[float]:
        return [(cross_val_predict(peer, X * w, y, cv=cv, groups=groups) != y).mean() for w in sets]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
    own, other = np.divide(best_times(settings.size(5, 1), ours, theirs), len(sets) / 1000)
    yield {"ours, ms": own, "peer, ms": other, "times faster": other / own}


def _evaluation(settings: Settings, name: str) -> Row:
    X, y, (train, test) = _halves(settings, name)
    options = {"scale": "minmax", "priors": "equal", "cv": [(train, test)]}
    fitness, ladder = PNNFitness(X, y, sigma="once", **options), PNNFitness(X, y, **options)
    points = MinMaxScaler().fit(X[train]).transform(X)
    members = np.eye(2)[y[train]] / np.bincount(y[train])
    train_points, test_points, truth = points[train], points[test], np.eye(2)[y[test]]

    def plain(mask: Any) -> float:
        # Indexing by the mask would give column-major arrays, on which cdist is up to twice slower.
        sides = test_points.compress(mask, axis=1), train_points.compress(mask, axis=1)
        distances = cdist(*sides, "sqeuclidean")
        distances -= distances.min(axis=1, keepdims=True)
        distances *= -0.5 / fitness.sigma_**2
        sums = np.exp(distances, out=distances) @ members
        return ((sums / sums.sum(axis=1, keepdims=True) - truth) ** 2).sum(axis=1).mean()

    visited: list[Any] = []
    _descend(fitness, 0, visited)
    masks = visited[:: 1 if name == "Sonar" else 50]
    np.testing.assert_allclose([*map(plain, masks)], [*map(fitness, masks)], atol=1e-4)
    matrix = -np.random.default_rng(0).random((len(test), len(train)))
    scratch = np.empty_like(matrix)
    times = best_times(
        settings.size(50 if name == "Sonar" else 7, 1),
        lambda: _descend(fitness, 0),
        lambda: _descend(ladder, 0),
        lambda: [plain(mask) for mask in masks],
        lambda: [np.exp(matrix, out=scratch) for _ in range(20)],
    )
    ours, six, peer, bare = 1e6 * np.divide(times, [len(visited), len(visited), len(masks), 20])
    return {
        "table": name,
        "ours, µs": ours,
        "cdist and NumPy, µs": peer,
        "times faster": peer / ours,
        "cost in bare np.exp": ours / bare,
        "with six widths": six / bare,
    }


def _halves(settings: Settings, name: str) -> tuple[Any, Any, Any]:
    X, y = settings.load(TABLES[name])
    rows = slice(settings.size(len(X), 100) if name == "Madelon" else None)
    X, y = X[rows].to_numpy(dtype=float), y[rows].factorize()[0]
    return X, y, train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)


def _descend(fitness: Any, seed: int, visited: list[Any] | None = None) -> None:
    """One pass on a new toolbox, so that nothing comes from a cache."""
    toolbox = selection_toolbox(fitness, random_state=seed)
    if visited is not None:
        evaluate = toolbox.evaluate
        toolbox.register("evaluate", lambda m: visited.append(np.array(m, bool)) or evaluate(m))
    algorithms.eaBitwiseDescent(toolbox.population(n=1), toolbox)
