"""The compiled booster beside LightGBM on one thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_fs.models._boosting import MAX_STEP, BinnedCases, Boosting
from deap_fs.tables._cases import Cases, as_cases
from deap_fs.tables._splits import random_halves
from experiments.harness import Row, Settings, best_times

TABLES = {
    "Sonar": "arff/sonar.arff",
    "coil2000": "real/coil2000.csv.gz",
    "pol": "real/pol.csv.gz",
    "adult": "real/adult.csv.gz",
}
N_COLUMNS = 10


def boosting(settings: Settings) -> Iterator[Row]:
    """One evaluation of 10 random columns with early stopping, beside LightGBM set alike."""
    for name, file in TABLES.items():
        X, y = settings.load(file)
        cases = as_cases(X, y, task="regression" if name == "pol" else None)
        rows = np.random.default_rng(0).permutation(len(X))[: settings.size(len(X), 300)]
        yield {"table": name, **_compare(settings, cases.take(np.sort(rows)))}


def _compare(settings: Settings, cases: Cases) -> Row:
    rng, own = np.random.default_rng(0), Boosting()
    train, test = random_halves(cases, rng)
    subsets = [
        np.sort(rng.choice(cases.n_features, N_COLUMNS, replace=False))
        for _ in range(settings.size(40 if cases.n_rows < 1000 else 5, 1))
    ]
    binned = BinnedCases(cases, settings=own)
    split = binned.split(train, test)
    peers = [_lightgbm(cases.take(columns=columns), train, test, own) for columns in subsets]

    def ours() -> Any:
        results = [binned.validate_on(columns, split) for columns in subsets]
        return np.mean([(result.loss, result.n_rounds) for result in results], axis=0)

    def theirs() -> Any:
        return np.mean([peer() for peer in peers], axis=0)

    (loss, rounds), (peer_loss, peer_rounds) = ours(), theirs()
    times = np.divide(best_times(settings.size(5, 1), ours, theirs), len(subsets) / 1000)
    return {
        "rows": cases.n_rows,
        "ours, ms": times[0],
        "LightGBM, ms": times[1],
        "times faster": times[1] / times[0],
        "our loss": loss,
        "its loss": peer_loss,
        "loss, % above": 100 * (loss / peer_loss - 1),
        "our rounds": rounds,
        "its rounds": peer_rounds,
    }


def _lightgbm(cases: Cases, train: Any, test: Any, own: Boosting) -> Any:
    """Give a function that trains LightGBM. Its binning, like ours, is done beforehand."""
    import lightgbm

    classifies, min_leaf = cases.target.n_classes > 0, own.leaf_rows(len(train))
    options = {
        "objective": "binary" if classifies else "l2",
        "learning_rate": own.learning_rate,
        "max_depth": own.max_depth,
        "num_leaves": 2**own.max_depth,
        "max_bin": own.n_bins,
        "min_data_in_leaf": min_leaf,
        "lambda_l2": own.l2,
        "max_delta_step": MAX_STEP if classifies else 0,
        "min_data_per_group": min_leaf,
        "cat_smooth": min_leaf,
        "cat_l2": min_leaf,
        "early_stopping_round": own.patience,
        "force_row_wise": True,  # Else it would time both layouts in every fit.
        "num_threads": 1,
        "verbose": -1,
    }
    X, y = cases.table.values, cases.target.values
    nominal = np.flatnonzero(cases.table.schema.n_categories).tolist()
    shared = {"categorical_feature": nominal, "params": options}
    learnt = lightgbm.Dataset(X[train], y[train], **shared)
    held_out = lightgbm.Dataset(X[test], y[test], reference=learnt, **shared).construct()

    def run() -> tuple[float, int]:
        model = lightgbm.train(
            options, learnt, own.max_rounds, [held_out], keep_training_booster=True
        )
        (loss,) = model.best_score["valid_0"].values()
        return loss, model.best_iteration

    return run
