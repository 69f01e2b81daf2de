"""The linear fitness beside scikit-learn, and its cost as the rows grow."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from deap_fs import algorithms, selection_toolbox
from deap_fs.fitness._linear import LinearFitness
from experiments.harness import Row, Settings, best_times


def linear_forward(settings: Settings) -> Iterator[Row]:
    """Beside SequentialFeatureSelector: least squares, 5 folds, 8 of 40 columns, 10,000 rows."""
    X, y = _table(settings.size(10_000, 200), settings.size(40, 10))
    k = settings.size(8, 2)
    peer = SequentialFeatureSelector(LinearRegression(), n_features_to_select=k, cv=5)

    def ours() -> Any:
        toolbox = selection_toolbox(LinearFitness(X, y, cv=5), max_features=k)
        return algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox)[0][0]

    chosen = np.array(ours(), bool)
    other, *own = best_times(settings.size(3, 1), lambda: peer.fit(X, y), ours, ours, ours)
    yield {
        "ours, with set-up, s": min(own),
        "peer, s": other,
        "times faster": other / min(own),
        "same columns": np.array_equal(chosen, peer.support_),
    }


def linear_flip(settings: Settings) -> Iterator[Row]:
    """One flip of a subset of 8 of 40 columns, 5 folds, as the rows grow."""
    masks = np.tile((np.arange(40) < 8) ^ np.eye(40, dtype=bool), (settings.size(25, 1), 1))
    sizes = (100, 1_000) if settings.quick else (10_000, 100_000, 1_000_000)
    for knots in (None, 4):
        setups, flips = [], []
        for n_rows in sizes:
            build = partial(LinearFitness, *_table(n_rows, 40), knots, cv=5)
            flips.append(partial(build().measure_masks, masks))
            setups += best_times(1, build)
        times = best_times(settings.size(20, 1), *flips)
        for n_rows, setup, seconds in zip(sizes, setups, times, strict=True):
            yield {
                "knots": knots,
                "rows": f"{n_rows:,}",
                "set-up, s": setup,
                "flip, µs": 1e6 * seconds / len(masks),
            }


def _table(n_rows: int, n_features: int) -> tuple[Any, Any]:
    """Neighbouring columns are correlated, and ten of them make the target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    X[:, 1:] += 0.5 * X[:, :-1]
    real = rng.choice(n_features, 10, replace=False)
    return X, X[:, real] @ np.linspace(1, 0.3, 10) + rng.normal(size=n_rows)
