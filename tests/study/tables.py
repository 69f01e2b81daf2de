"""Small tables whose answer is known: only `signal` and `colour` bear on the target."""

import numpy as np
import pandas as pd

SMALL_GA = {"population_size": 6, "ngen": 2}


def planted(task="classification", n_rows=80, n_noise=3, seed=0, mixed=True):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_noise)).round(3)).add_prefix("noise ")
    X.insert(1, "signal", rng.normal(size=n_rows).round(3))
    level = X["signal"].to_numpy() + 0.1 * rng.normal(size=n_rows)
    if mixed:
        X["colour"] = pd.Categorical(rng.choice(["blue", "green", "red"], n_rows))
        level += 0.3 * (X["colour"] == "red").to_numpy()
        X.loc[[3, 5], ["noise 0", "colour"]] = np.nan
    y = np.where(level > 0, "yes", "no") if task == "classification" else level.round(3)
    return X, pd.Series(y, name="outcome")


def small(search):
    return SMALL_GA if search in ("ga", "nsga2") else None
