"""C4.5, ReliefF and the case base beside their peers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from deap_fs import C45Fitness, CaseBase, ReliefF
from experiments.harness import Row, Settings, best_times
from experiments.speed_kernels import TABLES

N_STORED = 16_000
"""The customary split of letter-recognition: the other 4,000 rows are the queries."""


def c45(settings: Settings) -> Iterator[Row]:
    """A C4.5 evaluation (grow, prune, estimate) beside fitting an entropy tree, on Ionosphere."""
    X, y = _arrays(settings, "arff/ionosphere.arff")
    fitness, peer = C45Fitness(X, y), DecisionTreeClassifier(criterion="entropy", random_state=0)
    halves = np.random.default_rng(0).random((settings.size(50, 2), X.shape[1])) < 0.5
    for name, masks in (("random halves", halves), ("all", np.ones_like(halves))):
        subsets = [np.asfortranarray(X[:, mask], dtype=np.float32) for mask in masks]
        times = best_times(
            settings.size(9, 1),
            lambda masks=masks: [fitness(mask) for mask in masks],
            lambda subsets=subsets: [peer.fit(subset, y) for subset in subsets],
        )
        ours, theirs = np.divide(times, len(masks) / 1000)
        yield {"columns": name, "ours, ms": ours, "peer, ms": theirs, "times faster": theirs / ours}


def relieff(settings: Settings) -> Iterator[Row]:
    """ReliefF with 10 neighbours beside fast-select on the CPU."""
    import fast_select

    # Left alone, the peer would take columns with few distinct values for nominal.
    peer = fast_select.ReliefF(n_neighbors=10, discrete_limit=0, backend="cpu", n_jobs=1)
    for name, rounds in (("Sonar", 100), ("Madelon", 7))[: settings.size(2, 1)]:
        X, y = _arrays(settings, TABLES[name])
        fits = (partial(selector.fit, X, y) for selector in (ReliefF(10), peer))
        ours, theirs = np.multiply(best_times(settings.size(rounds, 1), *fits), 1000)
        yield {"table": name, "ours, ms": ours, "peer, ms": theirs, "times faster": theirs / ours}


def retrieval(settings: Settings) -> Iterator[Row]:
    """Predicting 4,000 rows of letter-recognition from 16,000, with and without the index."""
    X, y = _arrays(settings, "tall/letter-recognition.data", "1")
    stored, asked = slice(settings.size(N_STORED, 600)), slice(-settings.size(4000, 50), None)
    models = {
        "our full scan": CaseBase(index_features=[]),
        "the index": CaseBase(),
        "the index, min_candidates=500": CaseBase(min_candidates=500),
        "scikit-learn's scan": make_pipeline(
            StandardScaler(), KNeighborsClassifier(1, algorithm="brute")
        ),
    }
    fitted = [model.fit(X[stored], y[stored]) for model in models.values()]
    times = best_times(settings.size(7, 1), *(partial(one.predict, X[asked]) for one in fitted))
    explaining = (partial(one.retrieve, X[asked]) for one in fitted[:-1])
    slow = best_times(settings.size(3, 1), *explaining)
    explained = [*(slow[0] / seconds for seconds in slow), ""]
    for name, model, seconds, ratio in zip(models, fitted, times, explained, strict=True):
        yield {
            "retrieval by": name,
            "ms": 1000 * seconds,
            "times faster than our scan": times[0] / seconds,
            "with the reasons": ratio,
            "accuracy": model.score(X[asked], y[asked]),
        }


def _arrays(settings: Settings, file: str, target: str | None = None) -> tuple[Any, Any]:
    X, y = settings.load(file, target)
    return np.ascontiguousarray(X, dtype=float), y.factorize()[0]
