"""The protocol of "Genetic Algorithms for Feature Selection and Weighting" on public tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from deap.tools import selBest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    StratifiedGroupKFold,
    cross_val_predict,
    cross_validate,
)
from threadpoolctl import threadpool_limits

from deap_fs import (
    C45Classifier,
    C45Fitness,
    FeatureWeighter,
    ReliefF,
    WeightedNeighborsClassifier,
    algorithms,
    selection_toolbox,
)
from experiments.harness import Row, Settings, main

# The file, the target, the group, and the columns that are no measurements.
TABLES = {
    "tablet_filler": ("grouped/tablet_filler.csv", "main_filler", "drug", ()),
    "vowel": ("arff/vowel.arff", "Class", "Speaker Number", ("Train or Test",)),
    "Parkinsons": ("grouped/parkinsons_subject.csv", "status", "subject", ("name",)),
}
MIN_CASES = 8  # The paper's `-m 8`.


@dataclass(frozen=True, eq=False)
class Cases:
    settings: Settings
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series

    def take(self, rows: Any) -> "Cases":
        return Cases(self.settings, self.X.iloc[rows], self.y.iloc[rows], self.groups.iloc[rows])

    @property
    def seeds(self) -> range:
        return range(self.settings.size(3, 2))


Learn = Callable[[Cases, int], tuple[Any, tuple[str, ...]]]
"""From cases and a seed to an unfitted classifier and the columns that it gets."""


def table_1(settings: Settings) -> Iterator[Row]:
    """Table 1: what each method makes of each column"""
    for name in TABLES:
        cases = _load(settings, name)
        X, y = cases.X, cases.y
        scores = {k: ReliefF(k).fit(X, y).scores_ for k in (1, 4)}
        tree, chosen = _ga_tree(cases, 0)
        tested = tree.fit(X[list(chosen)], y).tested_features_
        tested_of_all = C45Classifier(MIN_CASES).fit(X, y).tested_features_
        a, b = (_ga_neighbors(cases, seed)[0].weights for seed in (0, 1))
        parts = [(seen, seed) for seed in cases.seeds for seen, _ in _folds(cases, seed)]
        subsets = [_ga_tree(*part)[1] for part in parts]
        weights = np.array([_ga_neighbors(*part)[0].weights for part in parts])
        mean, deviation = weights.mean(axis=0), weights.std(axis=0, ddof=1)
        for at, column in enumerate(X):
            yield {
                "table": name,
                "column": column,
                **{f"ReliefF K={k}": f"{scores[k][at]:.3f}" for k in scores},
                "C4.5": "tested" * (column in tested_of_all),
                "C4.5 + GA": "tested" if column in tested else "chosen" * (column in chosen),
                "weight A": f"{a[at]:.2f}",
                "weight B": f"{b[at]:.2f}",
                "chosen in folds": f"{np.mean([column in subset for subset in subsets]):.0%}",
                "weight in folds": f"{mean[at]:.2f} ± {deviation[at]:.2f}",
            }


def table_2(settings: Settings) -> Iterator[Row]:
    """Table 2: C4.5's errors in percent, mean ± deviation over seeds"""
    selections = {"all": _plain_tree, "ReliefF's better half": _relieff_tree, "GA": _ga_tree}
    for name in TABLES:
        cases = _load(settings, name)
        for selection, learn in selections.items():
            subsets = [learn(cases, seed)[1] for seed in cases.seeds]
            trees = pd.DataFrame(_leave_one_row_out(cases, subset) for subset in subsets)
            mean = trees.mean().map("{:.1f}".format)
            yield {
                "table": name,
                "columns": f"{selection} ({np.mean([len(subset) for subset in subsets]):.0f})",
                "nodes, grown → pruned": f"{mean['grown']} → {mean['pruned']}",
                "training error": f"{mean['grown error']} → {mean['pruned error']}",
                "estimate": mean["estimate"],
                "paper's way": _spread(trees["test"]),
                "unseen groups": _spread([100 - _unseen(cases, learn, s) for s in cases.seeds]),
            }


def table_3(settings: Settings) -> Iterator[Row]:
    """Table 3: the nearest neighbour's accuracy in percent, mean ± deviation over seeds"""
    methods = {
        "commonest class": _fixed(DummyClassifier),
        "plain": _fixed(WeightedNeighborsClassifier, scale="minmax"),
        "WVDM": _fixed(WeightedNeighborsClassifier, metric="wvdm"),
        "GA weights": _ga_neighbors,
    }
    for name in TABLES:
        cases = _load(settings, name)
        for way, measure in {"paper's way": _leave_one_group_out, "unseen groups": _unseen}.items():
            found = {
                method: _spread([measure(cases, learn, seed) for seed in cases.seeds])
                for method, learn in methods.items()
            }
            yield {"table": name, "measured": way, **found}


def _fixed(classifier: Any, **parameters: Any) -> Learn:
    return lambda cases, _: (classifier(**parameters), tuple(cases.X))


_plain_tree = _fixed(C45Classifier, min_cases=MIN_CASES)


def _relieff_tree(cases: Cases, _: int) -> tuple[Any, tuple[str, ...]]:
    """Hardly a column scores below 0, so the threshold is raised, as it was in the paper."""
    selector = ReliefF(4, n_features_to_select=cases.X.shape[1] // 2).fit(cases.X, cases.y)
    return C45Classifier(MIN_CASES), tuple(selector.get_feature_names_out())


@cache
def _ga_tree(cases: Cases, seed: int) -> tuple[Any, tuple[str, ...]]:
    size = cases.settings.size(100, 4)
    fitness = C45Fitness(cases.X, cases.y, min_cases=MIN_CASES)
    toolbox = selection_toolbox(fitness, random_state=seed)
    population, _ = algorithms.eaSugal(toolbox.population(n=size), toolbox, ngen=size)
    return C45Classifier(MIN_CASES), tuple(toolbox.features(selBest(population, 1)[0]))


@cache
def _ga_neighbors(cases: Cases, seed: int) -> tuple[Any, tuple[str, ...]]:
    size = cases.settings.size(100, 4)
    weighter = FeatureWeighter(
        preset="paper",
        search_params={"population_size": size, "ngen": size},
        n_jobs=1,
        random_state=seed,
    ).fit(cases.X, cases.y, cases.groups)
    return WeightedNeighborsClassifier(weights=weighter.weights_, scale="minmax"), tuple(cases.X)


@cache
def _leave_one_row_out(cases: Cases, columns: tuple[str, ...]) -> dict[str, float]:
    """The means over all trees, which C4.5's cross-validation script prints."""
    X, percent = cases.X[list(columns)], 100 / (len(cases.y) - 1)
    splits = list(LeaveOneOut().split(X))[: cases.settings.size(len(X), 2)]
    done = cross_validate(C45Classifier(MIN_CASES), X, cases.y, cv=splits, return_estimator=True)
    trees = pd.DataFrame(
        {
            "grown": tree.unpruned_n_nodes_,
            "pruned": tree.n_nodes_,
            "grown error": percent * tree.unpruned_training_errors_,
            "pruned error": percent * tree.training_errors_,
            "estimate": 100 * tree.estimated_error_,
        }
        for tree in done["estimator"]
    )
    return {**trees.mean(), "test": 100 * (1 - done["test_score"].mean())}


def _leave_one_group_out(cases: Cases, learn: Learn, seed: int) -> float:
    """Accuracy as the paper measures it: the weights have seen every group."""
    model, columns = learn(cases, seed)
    X, y = cases.X[list(columns)], cases.y
    predicted = cross_val_predict(model, X, y, groups=cases.groups, cv=LeaveOneGroupOut())
    return 100 * np.mean(predicted == y)


def _unseen(cases: Cases, learn: Learn, seed: int) -> float:
    """Accuracy when all learning, the GA's too, is done again without the groups under test."""
    right = 0
    for seen, unseen in _folds(cases, seed):
        model, columns = learn(seen, seed)
        model.fit(seen.X[list(columns)], seen.y)
        right += np.sum(model.predict(unseen.X[list(columns)]) == unseen.y)
    return 100 * right / len(cases.y)


@cache
def _folds(cases: Cases, seed: int) -> list[tuple[Cases, Cases]]:
    splitter = StratifiedGroupKFold(cases.settings.size(5, 2), shuffle=True, random_state=seed)
    splits = splitter.split(cases.X, cases.y, cases.groups)
    return [(cases.take(train), cases.take(test)) for train, test in splits]


@cache
def _load(settings: Settings, name: str) -> Cases:
    file, target, group, drop = TABLES[name]
    X, y = settings.load(file, target, drop)
    cases = Cases(settings, X.drop(columns=group), y.astype(str), X[group].astype(str))
    if settings.quick:
        return cases.take(np.flatnonzero(pd.factorize(cases.groups)[0] < 10))
    return cases


def _spread(values: Any) -> str:
    mean = f"{np.mean(values):.1f}"
    return f"{mean} ± {np.std(values, ddof=1):.1f}" if np.ptp(values) else mean


if __name__ == "__main__":
    with threadpool_limits(1):
        main(__doc__, [table_1, table_2, table_3])
