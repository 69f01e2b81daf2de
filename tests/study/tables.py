"""Small tables whose answer is known: only `signal` and `colour` bear on the target."""

import numpy as np
import pandas as pd

from deap_fs import ResampledSelector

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


def normal(n_rows, n_features, seed=0):
    """Give independent columns x0, x1 and so on, and the generator that drew them."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n_rows, n_features))).add_prefix("x"), rng


def study(n_runs=2, **settings):
    """The default study, cut down to two runs and so two folds."""
    return ResampledSelector(n_runs=n_runs, random_state=0, **settings)


def kept(selector):
    return list(selector.get_feature_names_out())


def useful(selector):
    return list(selector.results_.query("verdict == 'useful'").index)
