"""Do the columns serve the user's own model? Each figure is a change in skill from all columns.

It needs the peers: pip install ".[peers]".
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.feature_selection import RFECV
from sklearn.linear_model import lasso_path

from deap_fs import ResampledSelector
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.own_model import (
    SMALL,
    TALL,
    Divided,
    divide,
    encoder,
    lightgbm,
    rfe_ranking,
    skill,
)

SIZES = (3, 6, 12, 24)
N_SPLITS = 5


def tall(settings: Settings) -> Iterator[Row]:
    """Tall tables under LightGBM: the default subset, and the path beside RFE."""
    return _over_splits(settings, TALL, _default)


def small(settings: Settings) -> Iterator[Row]:
    """Small and wide tables: the same, and the subset under a linear model."""
    return _over_splits(settings, SMALL, lambda data, seed: _default(data, seed, linear=True))


def linear_judge(settings: Settings) -> Iterator[Row]:
    """Under a linear model: the path of judge="linear", the lasso path and abess."""
    return _over_splits(settings, TALL | SMALL, _linear)


def cost(settings: Settings) -> Iterator[Row]:
    """CPU time of a whole study, as a share of one RFECV with LightGBM."""
    return _over_splits(settings, TALL | SMALL, _cost, n_splits=1)


def _default(data: Divided, seed: int, linear: bool = False) -> dict[str, float]:
    study, every = _study(data, seed), np.arange(data.X.shape[1])
    chosen, ranking, whole = study.get_support(True), rfe_ranking(data), skill(data, every)
    row = {"size": len(chosen), "subset": skill(data, chosen) - whole}
    if linear:
        row["subset, linear"] = skill(data, chosen, "linear") - skill(data, every, "linear")
    path = {size: skill(data, _on_path(study, size)) - whole for size in SIZES}
    rfe = {size: skill(data, ranking[:size]) - whole for size in SIZES}
    return {
        **row,
        **{f"lead at {size}": path[size] - rfe[size] for size in SIZES},
        "path": np.mean(list(path.values())),
        "RFE": np.mean(list(rfe.values())),
        "own estimate": study.estimate_["selected"],
    }


def _linear(data: Divided, seed: int) -> dict[str, float]:
    study, whole = _study(data, seed, judge="linear"), skill(data, range(data.X.shape[1]), "linear")
    coded, owners = _coded(data)
    subsets = {
        "path": [_on_path(study, size) for size in SIZES],
        "lasso": [_lasso_order(coded, data.y, owners)[:size] for size in SIZES[-1:]],
        "abess": [_abess(coded, data, owners, size) for size in SIZES],
    }
    subsets["lasso"] = [subsets["lasso"][0][:size] for size in SIZES]
    return {
        name: np.mean([skill(data, columns, "linear") for columns in found]) - whole
        for name, found in subsets.items()
    }


def _cost(data: Divided, seed: int) -> dict[str, float]:
    codes = data.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    _study(data._replace(X=data.X.iloc[:100, :5], y=data.y[:100]), seed)  # Load the kernels.
    peer = _cpu_seconds(lambda: RFECV(lightgbm(data.task), step=0.2, cv=5).fit(codes, data.y))
    default = _cpu_seconds(lambda: _study(data, seed))
    own = _cpu_seconds(lambda: _study(data, seed, estimator=lightgbm(data.task)))
    return {"RFECV, s": peer, "default": default / peer, "with LightGBM": own / peer}


def _over_splits(
    settings: Settings,
    tables: dict[str, str],
    measure: Callable[[Divided, int], dict[str, float]],
    n_splits: int = N_SPLITS,
) -> Iterator[Row]:
    """Give each table's mean over the splits, then the mean and the median of the tables."""
    seeds, means = range(FIRST_SEED, FIRST_SEED + settings.size(n_splits, 1)), []
    for name in list(tables)[: settings.size(len(tables), 1)]:
        rows = [measure(divide(settings, tables[name], seed), seed) for seed in seeds]
        means.append(_summary(rows, np.mean))
        yield {"table": name, **means[-1]}
    yield {"table": "**mean**", **_summary(means, np.mean)}
    yield {"table": "median", **_summary(means, np.median)}


def _summary(rows: list[dict[str, float]], how: Callable[[Iterable[float]], Any]) -> dict:
    return {key: round(float(how([row[key] for row in rows])), 2) for key in rows[0]}


def _study(data: Divided, seed: int, **options: Any) -> ResampledSelector:
    return ResampledSelector(task=data.task, random_state=seed, **options).fit(data.X, data.y)


def _on_path(study: ResampledSelector, size: int) -> list[int]:
    names = study.path_.loc[study.path_["size"] <= size, "features"].iloc[-1]
    return [list(study.feature_names_in_).index(name) for name in names]


def _coded(data: Divided) -> tuple[Any, Any]:
    """Give the encoded table, and the column that each encoded one comes from, in order."""
    coder = encoder(data.X).fit(data.X)
    names = [name.split("__")[1].split("_")[0] for name in coder.get_feature_names_out()]
    owners = data.X.columns.get_indexer(names)
    order = np.argsort(owners, kind="stable")
    return coder.transform(data.X)[:, order], owners[order]


def _lasso_order(coded: Any, y: Any, owners: Any) -> Any:
    """Give the columns in the order in which they enter the lasso path."""
    _, weights, _ = lasso_path(coded - coded.mean(axis=0), y - y.mean(), eps=1e-4)
    entries = np.where(weights.any(axis=1), (weights != 0).argmax(axis=1), weights.shape[1])
    first = np.abs(weights[np.arange(len(weights)), entries.clip(max=weights.shape[1] - 1)])
    return np.array(list(dict.fromkeys(owners[np.lexsort((-first, entries))])))


def _abess(coded: Any, data: Divided, owners: Any, size: int) -> Any:
    from abess import LinearRegression, LogisticRegression

    varies = coded.std(axis=0) > 0
    columns, groups = np.unique(owners[varies], return_inverse=True)
    model = LogisticRegression if data.task == "classification" else LinearRegression
    # A little ridge keeps one-hot groups and separable classes solvable.
    fitted = model(support_size=[min(size, len(columns))], group=groups, alpha=[1e-3])
    chosen = np.unique(owners[varies][fitted.fit(coded[:, varies], data.y).coef_ != 0])
    return chosen if len(chosen) else columns[:1]


def _cpu_seconds(job: Callable[[], Any]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


if __name__ == "__main__":
    main(__doc__, [tall, small, linear_judge, cost])
