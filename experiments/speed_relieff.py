"""ReliefF against the fast-select package on the CPU, one thread each."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from deap_fs.selectors._relieff import ReliefF
from deap_fs.tables._read import read_table

N_NEIGHBORS = 10


def relieff_against_fast_select(data: Path, quick: bool) -> list[dict[str, Any]]:
    """Time a whole `fit` of each on the same arrays. A ratio above 1 means that ours is faster."""
    sonar = read_table(data / "arff" / "sonar.arff")
    madelon = read_table(data / "wide" / "madelon_train.csv.gz")
    return [
        _compare("Sonar", sonar, repeats=5 if quick else 100),
        _compare("Madelon", madelon, repeats=1 if quick else 10),
    ]


def _compare(name: str, table: pd.DataFrame, repeats: int) -> dict[str, Any]:
    import fast_select

    X = np.ascontiguousarray(table.iloc[:, :-1], dtype=float)
    y = pd.factorize(table.iloc[:, -1])[0]
    ours = ReliefF(N_NEIGHBORS)
    # Left alone, the peer would take columns with few distinct values for nominal.
    peer = fast_select.ReliefF(n_neighbors=N_NEIGHBORS, discrete_limit=0, backend="cpu", n_jobs=1)
    with threadpool_limits(1):
        rounds = [
            [_seconds(selector.fit, X, y) for selector in (ours, peer)] for _ in range(1 + repeats)
        ]
    our_seconds, peer_seconds = np.min(rounds[1:], axis=0).tolist()  # The first round compiles.
    return {
        "table": name,
        "rows": X.shape[0],
        "columns": X.shape[1],
        "ours_seconds": our_seconds,
        "peer_seconds": peer_seconds,
        "ratio": peer_seconds / our_seconds,
        "largest_score_gap": float(np.abs(ours.scores_ - peer.feature_importances_).max()),
    }


def _seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start
