"""Several outcomes beside separate studies, and panels beside brute force."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from deap_fs import ResampledSelector
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.own_model import Divided, skill

TABLES = {"emotions": "multi/emotions.csv.gz", "atp1d": "multi/atp1d.csv.gz"}
N_PANELS, N_COLUMNS, TOLERANCE = 10, 40, 0.01


def several(settings: Settings) -> Iterator[Row]:
    """One study of all outcomes, beside the union of separate studies: skill on fresh rows."""
    seeds = range(FIRST_SEED, FIRST_SEED + settings.size(3, 1))
    for (name, file), seed in itertools.product(list(TABLES.items())[: settings.size(2, 1)], seeds):
        table = pd.concat(settings.load(file), axis=1)[: settings.size(1000, 120)]
        y = table.filter(like="target_").iloc[:, : settings.size(6, 2)]
        X = table.drop(columns=table.filter(like="target_")).select_dtypes("number")
        X = X.set_axis(range(X.shape[1]), axis=1).add_prefix("x")
        y = y.astype(int if name == "emotions" else float)
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=seed)
        selector, start = ResampledSelector(random_state=seed), time.process_time()
        union = np.any([selector.fit(X, y[one]).support_ for one in y], axis=0).nonzero()[0]
        middle = time.process_time()
        together = selector.fit(X, y).get_support(True)
        seconds = (time.process_time() - middle) / (middle - start)
        row = {"table": name, "seed": seed, "columns": len(together), "in the union": len(union)}
        for model in ("lightgbm", "linear"):
            each = [Divided(X, X_test, y[one].to_numpy(), y_test[one].to_numpy()) for one in y]
            changes = [skill(one, together, model) - skill(one, union, model) for one in each]
            row |= {f"{model}: mean": np.mean(changes), f"{model}: worst": min(changes)}
        yield row | {"beyond its interval": _beyond(selector, X, y, union), "time": seconds}


def _beyond(together: ResampledSelector, X: Any, y: Any, union: Any) -> int:
    """Count the outcomes whose interval lies below the held-out score of the union.

    That score is flattered, since the union was chosen on all these rows.
    """
    fixed = {"fixed_features": union.tolist(), "max_features": len(union), "n_runs": 5}
    other = ResampledSelector(**fixed, random_state=together.random_state).fit(X, y)
    pairs = zip(*(one.estimate_["targets"].values() for one in (together, other)), strict=True)
    return sum(ours["interval"][1] < theirs["selected"] for ours, theirs in pairs)


def panels(settings: Settings) -> Iterator[Row]:
    """Ten panels and three outcomes: the price beside the cheapest good set of all 1,024."""
    for n_rows in (500, 2000)[: settings.size(2, 1)]:
        found = [_panels(n_rows, FIRST_SEED + k) for k in range(settings.size(20, 1))]
        ratios, losses, seconds = np.array(found).T
        yield {
            "rows": n_rows,
            "median price over the cheapest": np.median(ratios),
            "within 10%": f"{(ratios <= 1.1).sum()} of {len(ratios)}",
            "highest": ratios.max(),
            "good": f"{(losses <= TOLERANCE).sum()} of {len(ratios)}",
            "largest loss, % of the gain": 100 * losses.max(),
            "CPU seconds": seconds.mean(),
        }


def _panels(n_rows: int, seed: int) -> tuple[float, float, float]:
    """Columns are noisy measures of hidden factors. The truth comes from their covariances."""
    rng = np.random.default_rng(seed)
    factor = np.arange(N_COLUMNS) % 16
    noise = rng.choice([0.05, 0.5], N_COLUMNS)
    slopes = np.zeros((16, 3))
    for outcome in range(3):
        slopes[rng.choice(7, 3, replace=False), outcome] = rng.uniform(0.5, 1.2, 3)
    hidden = rng.normal(size=(n_rows, 16))
    X = pd.DataFrame(hidden[:, factor] + noise * rng.normal(size=(n_rows, N_COLUMNS)))
    y = pd.DataFrame(hidden @ slopes + rng.normal(size=(n_rows, 3)) / 2, columns=list("abc"))
    y["c"] = y["c"] > 0
    own = np.split(rng.permutation(N_COLUMNS), N_PANELS)
    holds = {f"p{k}": [*one.tolist(), int(rng.integers(N_COLUMNS))] for k, one in enumerate(own)}
    prices = dict(zip(holds, rng.integers(10, 100, N_PANELS).tolist(), strict=True))
    gram = (factor[:, None] == factor) + np.diag(noise**2)

    def gains(columns: Any) -> Any:
        cross = slopes[factor[columns]]
        return (cross * np.linalg.solve(gram[np.ix_(columns, columns)], cross)).sum(axis=0)

    def loss(columns: Any) -> float:
        return float((1 - gains(np.unique(columns)) / gains(np.arange(N_COLUMNS))).max())

    every = (set_ for k in range(N_PANELS) for set_ in itertools.combinations(holds, k + 1))
    good = (one for one in every if loss([c for name in one for c in holds[name]]) <= TOLERANCE)
    cheapest, start = min(sum(map(prices.get, one)) for one in good), time.process_time()
    selector = ResampledSelector(panels=holds, panel_costs=prices, random_state=seed)
    selector.fit(X.add_prefix("x"), y)
    return selector.cost_ / cheapest, loss(selector.get_support(True)), time.process_time() - start


if __name__ == "__main__":
    with threadpool_limits(1):
        main(__doc__, [several, panels])
