import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from deap_fs._errors import InputError
from deap_fs.casebase._estimator import CaseBase
from deap_fs.models._distance import METRICS, fit_space, squared_distances
from deap_fs.tables._cases import as_cases
from tests.models.invented import mixed_cases, tablets
from tests.models.naive_c45 import NaiveC45, r


def naive_candidates(root, stored, query, least):
    """Narrow the rows test by test, and keep the last list that is long enough."""
    node, rows = root, list(range(len(stored)))
    while node.branches and not np.isnan(query[node.column]):
        largest = np.argmax([sum(branch.counts) for branch in node.branches])
        taken, values = node.outcome(r(query[node.column])), stored[:, node.column]
        below = [
            row
            for row in rows
            if taken == (largest if np.isnan(values[row]) else node.outcome(r(values[row])))
        ]
        if len(below) < least:
            break
        node, rows = node.branches[taken], below
    return rows


@given(
    seed=st.integers(0, 10**6),
    k=st.integers(1, 6),
    least=st.sampled_from([1, 15, 1000]),
    metric=st.sampled_from(METRICS),
    missing=st.sampled_from([0, 0.2]),
)
def test_retrieves_what_a_naive_search_does(seed, k, least, metric, missing):
    X, y = mixed_cases(seed, 80, missing=missing)
    weights = np.random.default_rng(seed).permutation([0, 0.5, 1, 0.3])
    model = CaseBase(weights=weights, n_neighbors=k, min_candidates=least, metric=metric)
    answers = model.fit(X[:60], y[:60]).retrieve(X[60:])

    cases = as_cases(X[:60], y[:60])
    stored, queries = cases.table, cases.table.schema.read(X[60:])
    root = NaiveC45(stored.values, stored.schema.n_categories.tolist(), y[:60], 3, 2).root
    space = fit_space(cases, metric, "standard")
    asked, points = map(space.transform, (queries, stored))
    for answer, query, point in zip(answers, queries.values, asked, strict=True):
        used = np.where(np.isnan(query), 0, weights)
        used = used if used.any() else weights
        (distances,) = squared_distances(point[None], points, space.starts, used)
        rows = naive_candidates(root, stored.values, query, max(k, least))
        nearest = sorted(rows, key=distances.__getitem__)[:k]
        assert answer.n_candidates == len(rows)
        assert {case.position for case in answer.cases} == set(nearest)
        expected = np.sqrt(distances[nearest] / np.square(used).sum())
        np.testing.assert_allclose([case.distance for case in answer.cases], expected, atol=1e-12)
        assert answer.prediction == np.bincount(y[nearest]).argmax()
    assert [answer.prediction for answer in answers] == model.predict(X[60:]).tolist()


def test_without_an_index_it_is_nearest_neighbours():
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(700, 5)), rng.integers(3, size=700), rng.normal(size=(50, 5))
    model = CaseBase(index_features=[], n_neighbors=4, scale=None).fit(X, y)
    peer = KNeighborsClassifier(4).fit(X, y)
    rows = [[case.row for case in answer.cases] for answer in model.retrieve(queries)]
    assert rows == peer.kneighbors(queries)[1].tolist()
    assert (model.predict_proba(queries) == peer.predict_proba(queries)).all()


def ask(model, n_neighbors=None, **cells):
    return model.retrieve(pd.DataFrame([cells]), n_neighbors)[0]


def test_an_answer_gives_the_case_the_path_and_the_shares():
    model = CaseBase(weights=[1, 0, 2], scale=None).fit(*tablets())
    answer = ask(model, dose=17, coat="film", age=4)
    (case,) = answer.cases
    assert (answer.prediction, answer.path) == ("starch", ("dose > 6", "coat = film"))
    assert (case.position, case.row, case.label, answer.n_candidates) == (6, 107, "starch", 3)
    assert case.shares == pytest.approx({"dose": 9 / 25, "age": 16 / 25})
    assert case.similarity == pytest.approx(1 / (1 + 5**0.5))


def test_an_identical_case_has_similarity_one_even_with_missing_values():
    X, y = mixed_cases(3, 200, missing=0.2)
    for answer in CaseBase().fit(X, y).retrieve(X):
        assert answer.cases[0].similarity == 1
        assert not any(answer.cases[0].shares.values())


@pytest.mark.parametrize(
    ("coat", "k", "n_candidates", "last_step"),
    [
        ("sugar", 1, 6, "too few cases here (0), so widened to the 6 back at dose > 6"),
        ("film", 7, 12, "too few cases here (3), so widened to the 12 in the whole case base"),
        ("wax", 1, 6, "coat has an unseen category, so the index stops here"),
        (None, 1, 6, "coat is missing, so the index stops here"),
    ],
)
def test_the_path_says_why_more_than_a_leaf_was_ranked(coat, k, n_candidates, last_step):
    answer = ask(CaseBase().fit(*tablets()), k, dose=22, coat=coat, age=1)
    assert (answer.n_candidates, answer.path[-1], len(answer.cases)) == (n_candidates, last_step, k)


def test_several_sets_of_weights_vote():
    sets = [[1, 0, 0], {"dose": 0, "coat": 0, "age": 1}, np.array([0, 0, 5])]
    model = CaseBase(index_features=[], weights=sets).fit(*tablets())
    answer = ask(model, dose=20, age=9)
    assert {(case.row, case.votes) for case in answer.cases} == {(107, 1), (106, 2)}
    assert answer.prediction == "lactose"
    assert model.predict_proba(pd.DataFrame({"dose": [20], "age": [9]})).tolist() == [
        [2 / 3, 1 / 3, 0]
    ]


@pytest.mark.parametrize(
    "features",
    [
        "dose",
        ["dose"],
        [1, 0, 0],
        np.array([True, False, False]),
        pd.Series([1, 0, 0]),
        pd.Series(["dose"]),
    ],
)
def test_index_features_are_names_or_a_mask(features):
    assert CaseBase(index_features=features).fit(*tablets()).tested_features_ == ["dose"]


@pytest.mark.parametrize("kind", [dict, pd.Series])
@pytest.mark.parametrize("labels", [["dose", "coat", "age"], [2, 1, 0]])
def test_a_labelled_mask_goes_by_its_labels(kind, labels):
    X, y = tablets()
    X = X.set_axis(labels, axis=1)
    for tested in labels:
        mask = kind({label: label == tested for label in labels[::-1]})
        expected = CaseBase(index_features=[str(tested)]).fit(X, y)
        assert str(CaseBase(index_features=mask).fit(X, y)) == str(expected)


def test_queries_are_matched_by_name_and_need_only_the_columns_used():
    X, y = tablets()
    model = CaseBase(weights=[1, 1, 0]).fit(X, y)
    assert model.retrieve(X[["coat", "dose"]].assign(note="new")) == model.retrieve(X)
    assert model.retrieve(X[:0]) == []
    assert model.retrieve(X.rename(columns={"dose": "Dose"})) == model.retrieve(X)
    with pytest.raises(InputError, match="'dose' holds numbers, but row 1 has 'high'"):
        model.predict(X.assign(dose="high"))
    with pytest.raises(InputError, match="Several columns are called 'dose'"):
        model.predict(X[["dose", "dose", "coat"]])


def test_a_query_absurdly_far_away_is_still_answered():
    model = CaseBase().fit(np.arange(8.0)[:, None] * 1e-100, [0, 1] * 4)
    (case,) = model.retrieve([[1e150]])[0].cases
    assert (case.similarity, case.shares) == (pytest.approx(0), {"x0": 1})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"index_features": ["dos"]}, "Did you mean 'dose'"),
        ({"index_features": [1, 0]}, "mask of 3"),
        ({"index_features": {0: 1}}, "not a column"),
        ({"weights": [[1, 1, 1], [1, 1]]}, "each of the 3 columns"),
        ({"weights": []}, "each of the 3 columns"),
        ({"n_neighbors": 13}, "only 12"),
        ({"min_candidates": 0}, "min_candidates"),
        ({"metric": "cosine"}, "metric"),
    ],
)
def test_refuses_bad_settings(setting, message):
    with pytest.raises(InputError, match=message):
        CaseBase(**setting).fit(*tablets())


def test_gets_most_of_the_held_out_wines_right():
    X, y = load_wine(return_X_y=True)
    stored, rest = np.split(np.random.default_rng(0).permutation(len(y)), [150])
    assert CaseBase().fit(X[stored], y[stored]).score(X[rest], y[rest]) >= 0.85


def test_is_a_scikit_learn_classifier():
    check_estimator(CaseBase(), on_skip=None)
