"""Do the columns serve the user's own model? Each figure is a change in skill from all columns.

It needs the peers: pip install ".[peers]". See `one_study.py` to have release 2 beside it.
"""

import time
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import gmean, sem
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LassoCV, lasso_path
from threadpoolctl import threadpool_limits

from deap_fs.study.select.curve._rule import falling_fit
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.one_study import RELEASE_2, study, study_by_release_2
from experiments.own_model import (
    SMALL,
    TALL,
    UNSEEN,
    Divided,
    divide,
    encoder,
    lightgbm,
    remembered,
    rfe_ranking,
    skill,
)

SIZES = (3, 6, 12, 24)
WIDE = ("colon", "leukemia", "prostate_ge", "riboflavin", "arcene")
POLISH = {"judge": "boosting", "scoring": "roc_auc", "max_features": 15}

Figures = dict[str, float]

earlier_answer = remembered(study_by_release_2)


def tall(settings: Settings) -> Iterator[Row]:
    """Tall tables, two splits: the default subset and the path, beside RFE and release 2."""
    return _over_splits(settings, TALL, _subsets, 2)


def small(settings: Settings) -> Iterator[Row]:
    """Small and wide tables, five splits: the same, and the lasso cut by its own folds."""
    return _over_splits(
        settings, SMALL, lambda *split: _subsets(*split) | _of_subset(split[0], "lasso", None), 5
    )


def unseen(settings: Settings) -> Iterator[Row]:
    """Tall tables that shaped no rule, three splits: the same."""
    return _over_splits(settings, UNSEEN, _subsets, 3)


def ablation(settings: Settings) -> Iterator[Row]:
    """What changes if all the curve is made monotone: 300 rows of those, and 200 noise columns."""
    files, changes = list(UNSEEN.values())[: settings.size(len(UNSEEN), 1)], []
    for file, seed in product(files, range(FIRST_SEED, FIRST_SEED + settings.size(10, 2))):
        data = _widened(divide(settings, file, seed), seed)
        usual = _run(study, data, seed)["chosen"]
        with mock.patch("deap_fs.study.select.curve._curve.smallest_within", _on_the_whole_curve):
            other = _run(study, data, seed)["chosen"]
        changes.append([skill(data, other) - skill(data, usual), len(other) - len(usual)])
    for name, own in zip(("skill", "size"), np.transpose(changes), strict=True):
        yield {"figure": name, "change": own.mean(), "standard error": sem(own)}


def _widened(data: Divided, seed: int) -> Divided:
    rng = np.random.default_rng(seed)
    X, X_test = (
        one.join(pd.DataFrame(rng.normal(size=(len(one), 200)), one.index).add_prefix("noise"))
        for one in (data.X[:300], data.X_test)
    )
    return Divided(X, X_test, data.y[:300], data.y_test)


def _on_the_whole_curve(errors: Any, guess: float, tolerance: Any) -> int:
    curve = falling_fit(errors)
    return int(np.argmax(curve <= curve[-1] + tolerance * max(guess - curve[-1], 0)))


def claims(settings: Settings) -> Iterator[Row]:
    """Tall tables: the loss that the study claims for its subset, beside LightGBM's."""
    return _over_splits(settings, TALL, _claim, 2)


def polish(settings: Settings) -> Iterator[Row]:
    """Polish bankruptcy in at most 15 columns, judged by boosting: losses in points of skill."""
    for seed in range(FIRST_SEED, FIRST_SEED + settings.size(4, 1)):
        data = divide(settings, TALL["polish_bankruptcy"], seed)
        rfe = skill(data, range(data.X.shape[1])) - skill(data, rfe_ranking(data)[:15])
        yield {"seed": seed, **_claim(data, seed, **POLISH), "RFE's 15 lose": rfe}


def linear_judge(settings: Settings) -> Iterator[Row]:
    """Under a linear model, one split: the path of judge="linear", the lasso path and abess."""
    return _over_splits(settings, TALL | SMALL, _linear, 1)


def cost_tall(settings: Settings) -> Iterator[Row]:
    """Tall tables: CPU time of a whole study, beside release 2 and one RFECV with LightGBM."""
    return _over_splits(settings, TALL, _cost, 1, gmean)


def cost_small(settings: Settings) -> Iterator[Row]:
    """Small tables: the same."""
    tables = {name: file for name, file in SMALL.items() if name not in WIDE}
    return _over_splits(settings, tables, _cost, 1, gmean)


def cost_wide(settings: Settings) -> Iterator[Row]:
    """Wide tables: the same."""
    return _over_splits(settings, {name: SMALL[name] for name in WIDE}, _cost, 1, gmean)


def _subsets(data: Divided, seed: int) -> Figures:
    answers = {"ours": _run(study, data, seed)}
    if RELEASE_2:
        answers["release 2"] = _run(earlier_answer, data, seed)
    row, whole = {}, skill(data, range(data.X.shape[1]))
    for name, answer in answers.items():
        row |= _of_subset(data, name, answer["chosen"])
        row[f"{name}: path"] = np.mean([skill(data, one) for one in _path(answer)]) - whole
    ranking = rfe_ranking(data)
    return row | {"RFE: path": np.mean([skill(data, ranking[:size]) for size in SIZES]) - whole}


def _of_subset(data: Divided, name: str, columns: Any) -> Figures:
    columns, every = _lasso(data) if columns is None else columns, range(data.X.shape[1])
    changes = {
        f"{name}: {model}": skill(data, columns, model) - skill(data, every, model)
        for model in ("lightgbm", "linear")
    }
    return {f"{name}: size": len(columns), **changes}


def _claim(data: Divided, seed: int, **options: Any) -> Figures:
    classes = data.task == "classification"
    answer = _run(study, data, seed, **{"scoring": "roc_auc" if classes else "r2", **options})
    estimate = answer["estimate"]
    claimed = (estimate["all_features"] - estimate["selected"]) * (200 if classes else 100)
    lost = skill(data, range(data.X.shape[1])) - skill(data, answer["chosen"])
    return {
        "size": len(answer["chosen"]),
        "claimed": claimed,
        "LightGBM loses": lost,
        "apart": abs(lost - claimed),
        "understated": float(claimed < lost),
    }


def _linear(data: Divided, seed: int) -> Figures:
    whole, (coded, owners) = skill(data, range(data.X.shape[1]), "linear"), _coded(data)
    order = _lasso_order(coded, data.y, owners)
    subsets = {
        "path": _path(_run(study, data, seed, judge="linear")),
        "lasso": [order[:size] for size in SIZES],
        "abess": [_abess(coded, data, owners, size) for size in SIZES],
    }
    return {
        name: np.mean([skill(data, columns, "linear") for columns in found]) - whole
        for name, found in subsets.items()
    }


def _cost(data: Divided, seed: int) -> Figures:
    def seconds(release: Callable[..., Any], **options: Any) -> float:
        return _run(release, data, seed, **options)["seconds"]

    few = data._replace(X=data.X.iloc[:80, :5], y=data.y[:80])
    for release in (study, study_by_release_2) if RELEASE_2 else (study,):
        _run(release, few, seed)  # Load the kernels.
    row = {"ours, s": (ours := seconds(study))}
    if RELEASE_2:
        row["times as fast as release 2"] = seconds(study_by_release_2) / ours
    codes = data.X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    start = time.process_time()
    RFECV(lightgbm(data.task), step=0.2, cv=5).fit(codes, data.y)
    peer = time.process_time() - start
    with_lightgbm = seconds(study, estimator=lightgbm(data.task))
    return row | {"share of RFECV": ours / peer, "with LightGBM": with_lightgbm / peer}


def _over_splits(
    settings: Settings,
    tables: dict[str, str],
    measure: Callable[[Divided, int], Figures],
    n_splits: int,
    mean: Callable[[Any], Any] = np.mean,
) -> Iterator[Row]:
    """Give each table's mean over the splits, then the mean and the median of the tables."""
    seeds, means = range(FIRST_SEED, FIRST_SEED + settings.size(n_splits, 1)), []
    for name in list(tables)[: settings.size(len(tables), 1)]:
        rows = [measure(divide(settings, tables[name], seed), seed) for seed in seeds]
        means.append(_summary(rows, mean))
        yield {"table": name, **means[-1]}
    yield {"table": "**mean**", **_summary(means, mean)}
    yield {"table": "median", **_summary(means, np.median)}


def _summary(rows: list[Figures], how: Callable[[Any], Any]) -> Figures:
    return {key: round(float(how([row[key] for row in rows])), 3) for key in rows[0]}


def _run(release: Callable[..., Any], data: Divided, seed: int, **options: Any) -> Any:
    return release(data.X, data.y, task=data.task, random_state=seed, **options)


def _path(answer: Any) -> list[Any]:
    return [answer["path"][max(size for size in answer["path"] if size <= k)] for k in SIZES]


def _coded(data: Divided) -> tuple[Any, Any]:
    """Give the encoded table, and the column that each encoded one comes from, in order."""
    coder = encoder(data.X).fit(data.X)
    names = [name.split("__")[1].split("_")[0] for name in coder.get_feature_names_out()]
    owners = data.X.columns.get_indexer(names)
    order = np.argsort(owners, kind="stable")
    return coder.transform(data.X)[:, order], owners[order]


@remembered
def _lasso(data: Divided) -> Any:
    """Give the columns of the cross-validated lasso, or else the first that would enter."""
    coded, owners = _coded(data)
    chosen = np.unique(owners[LassoCV(cv=5, eps=0.01).fit(coded, data.y).coef_ != 0])
    return chosen if len(chosen) else _lasso_order(coded, data.y, owners)[:1]


@remembered
def _lasso_order(coded: Any, y: Any, owners: Any) -> Any:
    """Give the columns in the order in which they enter the lasso path."""
    _, weights, _ = lasso_path(coded - coded.mean(axis=0), y - y.mean(), eps=1e-4)
    entries = np.where(weights.any(axis=1), (weights != 0).argmax(axis=1), weights.shape[1])
    first = np.abs(weights[np.arange(len(weights)), entries.clip(max=weights.shape[1] - 1)])
    return np.array(list(dict.fromkeys(owners[np.lexsort((-first, entries))])))


@remembered
def _abess(coded: Any, data: Divided, owners: Any, size: int) -> Any:
    from abess import LinearRegression, LogisticRegression

    varies = coded.std(axis=0) > 0
    columns, groups = np.unique(owners[varies], return_inverse=True)
    model = LogisticRegression if data.task == "classification" else LinearRegression
    # A little ridge keeps one-hot groups and separable classes solvable.
    fitted = model(support_size=[min(size, len(columns))], group=groups, alpha=[1e-3])
    chosen = np.unique(owners[varies][fitted.fit(coded[:, varies], data.y).coef_ != 0])
    return chosen if len(chosen) else columns[:1]


if __name__ == "__main__":
    with threadpool_limits(1):
        skills = [tall, small, unseen, ablation, claims, polish, linear_judge]
        main(__doc__, [*skills, cost_tall, cost_small, cost_wide])
