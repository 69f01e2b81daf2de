"""The default study beside other selectors, each in a process of its own, on one thread.

Each selects on the training rows. A standardised 5-NN on its columns is then scored on the others.
"""

import json
import random
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedGroupKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from deap_fs import ResampledSelector
from experiments import synthetic
from experiments.harness import Row, Settings, load_grouped, run_python

SEED = 1000
MODEL = KNeighborsClassifier(5)


def _ours(X: Any, y: Any, groups: Any, cv: Any, quick: bool) -> dict[str, Any]:
    study = ResampledSelector(random_state=SEED).fit(X, y, groups)
    return {"selected": study.support_, "useful": study.results_["verdict"] == "useful"}


def _scikit_learn(X: Any, y: Any, groups: Any, cv: Any, quick: bool) -> dict[str, Any]:
    return {"": SequentialFeatureSelector(MODEL, tol=1e-3, cv=cv).fit(X, y).support_}


def _mlxtend(X: Any, y: Any, groups: Any, cv: Any, quick: bool) -> dict[str, Any]:
    from mlxtend.feature_selection import SequentialFeatureSelector as Floating

    search = Floating(MODEL, k_features=(1, 2 if quick else 10), floating=True, cv=cv).fit(X, y)
    return {"": np.isin(np.arange(X.shape[1]), search.k_feature_idx_)}


def _genetic(X: Any, y: Any, groups: Any, cv: Any, quick: bool) -> dict[str, Any]:
    from sklearn_genetic import GAFeatureSelectionCV

    size, ngen = (4, 1) if quick else (30, 20)
    search = GAFeatureSelectionCV(
        MODEL, cv=cv, population_size=size, generations=ngen, verbose=False
    )
    return {"": search.fit(X, y).support_}


def _boruta(X: Any, y: Any, groups: Any, cv: Any, quick: bool) -> dict[str, Any]:
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=7, class_weight="balanced")
    trees, rounds = (5, 6) if quick else (100, 50)
    search = BorutaPy(forest, n_estimators=trees, max_iter=rounds, random_state=SEED)
    return {"": search.fit(X, y).support_}


SELECTORS = {
    "deap-fs": _ours,
    "scikit-learn": _scikit_learn,
    "mlxtend": _mlxtend,
    "sklearn-genetic-opt": _genetic,
    "BorutaPy": _boruta,
}
TABLES = ("planted", "parity", "noise", "Parkinsons and noise", "Sonar", "Madelon")


def peers(settings: Settings) -> Iterator[Row]:
    """Beside other selectors: CPU time, peak memory, subsets and held-out accuracy."""
    for table in TABLES[: settings.size(len(TABLES), 1)]:
        # One step of a sequential peer on Madelon is 2,500 fits.
        for selector in ("deap-fs", "BorutaPy") if table == "Madelon" else SELECTORS:
            run = run_python("-m", __name__, settings.data, int(settings.quick), table, selector)
            for row in json.loads(run.output.splitlines()[-1]):
                yield {"table": table, **row, "peak MB": run.megabytes}


def _table(settings: Settings, name: str) -> tuple[Any, Any, Any, Any, Any, Any]:
    """Give X, y, the groups, the training and test rows, and the true columns if known."""
    rng = np.random.default_rng(SEED)
    if name == "Madelon":
        parts = [settings.load(f"wide/madelon_{part}.csv.gz") for part in ("train", "valid")]
        X, y = (np.concatenate(side) for side in zip(*parts, strict=True))
        return X, y, None, np.arange(2000), np.arange(2000, 2600), synthetic.MADELON_RELEVANT
    if name == "Parkinsons and noise":
        X, y, groups = load_grouped(settings, "Parkinsons")
        groups = groups.factorize()[0]
        X, y = np.hstack([X, rng.normal(size=(groups.max() + 1, 20))[groups]]), y.to_numpy()
        split = next(StratifiedGroupKFold(4, shuffle=True, random_state=SEED).split(X, y, groups))
        return X, y, groups, *split, range(X.shape[1] - 20)
    if name == "Sonar":
        X, y = settings.load("arff/sonar.arff")
        X, y, truth = X.to_numpy(), y.cat.codes.to_numpy(), None
    elif name == "parity":
        (X, y, _), truth = synthetic.parity(rng), range(3)
    else:
        (X, y, _), truth = synthetic.planted(rng, 600, settings.size(40, 6)), range(5)
        if name == "noise":
            y, truth = rng.permutation(y), ()
    split = train_test_split(np.arange(len(y)), test_size=0.25, stratify=y, random_state=SEED)
    return X, y, None, *split, truth


def _try(settings: Settings, table: str, selector: str) -> Iterator[Row]:
    X, y, groups, train, test, truth = _table(settings, table)
    X = StandardScaler().fit(X[train]).transform(X)
    groups = None if groups is None else groups[train]
    cv = 5 if groups is None else list(StratifiedGroupKFold(5).split(X[train], y[train], groups))
    start = time.process_time()
    answers = SELECTORS[selector](X[train], y[train], groups, cv, settings.quick)
    seconds = time.process_time() - start
    for name, mask in answers.items():
        columns = np.flatnonzero(mask)
        true = int(np.isin(columns, truth or ()).sum())
        model = MODEL.fit(X[train][:, columns], y[train]) if len(columns) else None
        yield {
            "selector": f"{selector} {name}".strip(),
            "columns": len(columns),
            "true": "" if truth is None else f"{true} of {len(truth)}",
            "false": "" if truth is None else len(columns) - true,
            "accuracy": model.score(X[test][:, columns], y[test]) if model else "",
            "CPU s": seconds,
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    random.seed(SEED)
    np.random.seed(SEED)
    with threadpool_limits(1):
        rows = _try(Settings(Path(sys.argv[1]), sys.argv[2] == "1"), *sys.argv[3:])
        print(json.dumps(list(rows)))
