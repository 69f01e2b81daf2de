import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from deap_fs import CaseBase, RetrievalFitness
from deap_fs.kernels import MEAN, SIZE
from deap_fs.models._regression_tree import RegressionGrower
from deap_fs.tables._cases import as_cases
from tests.models.invented import mixed_cases

pytestmark = pytest.mark.filterwarnings("ignore:.*doubtful answer")


def numeric_cases(seed, n_rows=60, missing=0.0):
    X, y = mixed_cases(seed, n_rows, n_classes=10, missing=missing)
    return X, y + np.random.default_rng(seed).random(n_rows)


def squares(y):
    return ((y - y.mean()) ** 2).sum() if len(y) else 0.0


def naive_leaves(values, widths, y, rows, min_cases, min_split):
    """Try every test on a node's rows, and give the rows of each leaf that has any."""
    best, best_gain = None, 1e-9
    for column, width in enumerate(widths if len(rows) >= min_split else []):
        x = values[:, column]
        known = rows[~np.isnan(x[rows])]
        if width:
            tests = [[known[x[known] == code] for code in range(width)]]
        else:
            tests = [[known[x[known] <= v], known[x[known] > v]] for v in np.unique(x[known])]
        for parts in tests:
            price = 2 * (sum(len(part) > 0 for part in parts) - 1) * y[rows].var()
            gain = squares(y[known]) - sum(squares(y[part]) for part in parts) - price
            if sum(len(part) >= min_cases for part in parts) >= 2 and gain > best_gain + 1e-9:
                best, best_gain = parts, gain
    if best is None:
        return [rows] if len(rows) else []
    largest = np.argmax(list(map(len, best)))
    best[largest] = np.union1d(best[largest], np.setdiff1d(rows, np.concatenate(best)))
    return [
        leaf
        for part in best
        for leaf in naive_leaves(values, widths, y, part, min_cases, min_split)
    ]


@given(st.integers(0, 999), st.integers(1, 4), st.integers(2, 20), st.sampled_from([0, 0.15]))
def test_the_tree_has_the_leaves_of_a_naive_one(seed, min_cases, min_split, missing):
    X, y = numeric_cases(seed, missing=missing)
    cases = as_cases(X, y)
    tree = RegressionGrower(cases, min_cases, min_split).tree(np.arange(4))
    table = cases.table
    leaves = naive_leaves(
        table.values, table.schema.n_categories, y, np.arange(60), min_cases, min_split
    )
    ours = [tree.nodes[node] for node in range(tree.n_nodes) if not tree.branches(node)]
    ours = sorted((node[MEAN], node[SIZE]) for node in ours if node[SIZE])
    np.testing.assert_allclose(ours, sorted((y[rows].mean(), len(rows)) for rows in leaves))


def test_without_an_index_the_mean_and_spread_are_those_of_the_nearest_neighbours():
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(50, 3)), rng.normal(size=50), rng.normal(size=(9, 3))
    base = CaseBase(index_features=[], n_neighbors=4, scale=None).fit(X, y)
    model = KNeighborsRegressor(4).fit(X, y)
    np.testing.assert_allclose(base.predict(queries), model.predict(queries))
    spreads = y[model.kneighbors(queries)[1]].std(axis=1, ddof=1)
    np.testing.assert_allclose([one.spread for one in base.retrieve(queries)], spreads)
    assert base.score(X, y) == pytest.approx(model.score(X, y))
    assert not hasattr(base, "predict_proba")


@pytest.mark.parametrize("seed", range(4))
def test_the_fitness_is_the_error_of_a_case_base_on_each_fold(seed):
    (X, y), genes = numeric_cases(seed, 90, 0.1), np.random.default_rng(seed).random(8)
    # Rounding would order cases that are equally far on either side.
    X = X.apply(lambda cells: np.exp(cells / 7) if cells.dtype == float else cells)
    shared = {"n_neighbors": 3, "min_candidates": 10}
    base, of_mean, by_rank = (
        CaseBase(index_features=genes[:4] >= 0.5, weights=genes[4:], **shared),
        [],
        [],
    )
    for train, test in KFold(3).split(X):
        answers = base.fit(X.iloc[train], y[train]).retrieve(X.iloc[test])
        gaps = np.array([[case.label for case in one.cases] for one in answers]) - y[test, None]
        of_mean.append(np.mean(gaps.mean(axis=1) ** 2))
        by_rank.append(np.average(gaps**2, axis=1, weights=[1, 1 / 2, 1 / 3]).mean())
    for scoring, errors in (("accuracy", of_mean), ("ranking", by_rank)):
        fitness = RetrievalFitness(X, y, scoring=scoring, cv=KFold(3), **shared)
        assert fitness(genes) == pytest.approx(np.mean(errors) / y.var())


def test_a_numeric_case_base_is_saved_whole(tmp_path):
    X, y = numeric_cases(1, missing=0.1)
    base = CaseBase(n_neighbors=3).fit(X[:50], y[:50])
    base.save(tmp_path)
    loaded = CaseBase.load(tmp_path)
    assert (loaded.retrieve(X[50:]), str(loaded)) == (base.retrieve(X[50:]), str(base))


def test_whole_numbers_are_a_quantity_only_if_they_are_scattered_and_seldom_recur():
    X = np.arange(120.0)[:, None]
    with pytest.warns(UserWarning, match="taken for a quantity"):
        assert not hasattr(CaseBase().fit(X, np.arange(120) ** 2), "classes_")
    assert len(CaseBase(task="classification").fit(X, np.arange(120) ** 2).classes_) == 120
    with pytest.warns(UserWarning, match="taken for 40 classes"):
        assert len(CaseBase().fit(X, np.arange(120) // 3 * 100).classes_) == 40
