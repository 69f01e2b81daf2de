"""C4.5 against scikit-learn's tree, and the index against a full scan, one thread each.

A ratio above 1 means that ours is faster.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from deap_fs.fitness._c45 import C45Fitness
from deap_fs.models._c45 import C45Classifier
from deap_fs.models._case_base import CaseBase
from deap_fs.tables._read import read_table

N_STORED = 16_000
"""The customary split of letter-recognition: the other 4,000 rows are the queries."""

WIDE = 500
"""A second setting of `min_candidates`, which gives up some speed for accuracy."""


def c45_against_tree(data: Path, quick: bool) -> dict[str, Any]:
    """Time one subset of Ionosphere: random halves of the columns, as in a GA, and all of them.

    Ours grows, prunes and estimates, on columns sorted beforehand. The peer only fits. The
    accuracies are from 10 folds on all columns.
    """
    table = read_table(data / "arff" / "ionosphere.arff")
    X, y = table.iloc[:, :-1].to_numpy(dtype=float), pd.factorize(table.iloc[:, -1])[0]
    fitness, peer = C45Fitness(X, y), DecisionTreeClassifier(criterion="entropy", random_state=0)
    n_masks, rounds = (10, 2) if quick else (50, 9)

    def race(masks: np.ndarray) -> list[float]:
        subsets = [np.asfortranarray(X[:, mask], dtype=np.float32) for mask in masks]
        seconds = _best_seconds(
            rounds,
            lambda: [fitness(mask) for mask in masks],
            lambda: [peer.fit(subset, y) for subset in subsets],
        )
        return [total / len(masks) for total in seconds]

    ours, theirs = race(np.random.default_rng(0).random((n_masks, X.shape[1])) < 0.5)
    ours_on_all, theirs_on_all = race(np.ones((n_masks, X.shape[1]), dtype=bool))
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return {
        "ours_seconds": ours,
        "peer_seconds": theirs,
        "ratio": theirs / ours,
        "all_columns_ours_seconds": ours_on_all,
        "all_columns_peer_seconds": theirs_on_all,
        "all_columns_ratio": theirs_on_all / ours_on_all,
        "ours_accuracy": float(cross_val_score(C45Classifier(), X, y, cv=folds).mean()),
        "peer_accuracy": float(cross_val_score(peer, X, y, cv=folds).mean()),
    }


def index_against_scan(data: Path, quick: bool) -> dict[str, Any]:
    """Time `predict` for the queries of letter-recognition; the peer is a case base with no index.

    `explained_` figures time `retrieve`, which also builds the reasons. scikit-learn's brute-force
    search shows whether our scan is a fair peer.
    """
    table = pd.read_csv(data / "tall" / "letter-recognition.data", header=None)
    X, y = table.iloc[:, 1:].to_numpy(dtype=float), table[0].to_numpy(dtype=str)
    queries, truth = X[N_STORED:], y[N_STORED:]
    models = {
        "ours": CaseBase(),
        "peer": CaseBase(index_features=[]),
        "widened": CaseBase(min_candidates=WIDE),
        "sklearn": make_pipeline(StandardScaler(), KNeighborsClassifier(1, algorithm="brute")),
    }
    for model in models.values():
        model.fit(X[:N_STORED], y[:N_STORED])
    calls = {name: model.predict for name, model in models.items()}
    calls |= {f"explained_{name}": models[name].retrieve for name in ("ours", "peer")}
    timed = _best_seconds(
        1 if quick else 7, *(lambda call=call: call(queries) for call in calls.values())
    )
    seconds = dict(zip(calls, timed, strict=True))
    return {
        "cases": N_STORED,
        "queries": len(queries),
        "ratio": seconds["peer"] / seconds["ours"],
        "explained_ratio": seconds["explained_peer"] / seconds["explained_ours"],
        "widened_ratio": seconds["peer"] / seconds["widened"],
        "widened_min_candidates": WIDE,
        **{f"{name}_seconds": value for name, value in seconds.items()},
        **{f"{name}_accuracy": float(fit.score(queries, truth)) for name, fit in models.items()},
    }


def _best_seconds(rounds: int, *jobs: Callable[[], Any]) -> list[float]:
    """Run the jobs in turn, once to warm up and then `rounds` times; give each one's best time."""
    with threadpool_limits(1):
        seconds = [[_seconds(job) for job in jobs] for _ in range(1 + rounds)]
    return np.min(seconds[1:], axis=0).tolist()


def _seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
