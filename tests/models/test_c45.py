import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from deap_fs._errors import InputError
from deap_fs.files._read import read_table
from deap_fs.kernels._c45_layout import COLUMN, LABEL, THRESHOLD
from deap_fs.kernels._c45_prune import pessimistic_errors
from deap_fs.models._c45 import C45Classifier
from deap_fs.models._c45_tree import blanks_as_missing, grow_tree
from deap_fs.tables._cases import as_cases
from tests.models.invented import mixed_cases, tablets
from tests.models.naive_c45 import NaiveC45


def assert_equals_twin(X, y, min_cases):
    model = C45Classifier(min_cases).fit(X, y)
    cases = blanks_as_missing(as_cases(X, y, task="classification"))
    values, widths = cases.table.values, cases.table.schema.n_categories.tolist()
    twin = NaiveC45(values, widths, cases.target.values, cases.target.n_classes, min_cases)
    assert (model.unpruned_n_nodes_, model.n_nodes_) == (twin.unpruned_size, twin.root.size())
    assert model.estimated_error_ == pytest.approx(twin.estimate)
    queries = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    expected = [twin.shares(row) for row in cases.table.schema.read(queries).values]
    np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-9)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([5, 12, 40, 90]),
    n_columns=st.integers(1, 5),
    n_classes=st.integers(2, 4),
    missing=st.sampled_from([0, 0.1, 0.4]),
    min_cases=st.sampled_from([1, 2, 5]),
)
def test_equals_naive_twin(seed, n_rows, n_columns, n_classes, missing, min_cases):
    assert_equals_twin(*mixed_cases(seed, n_rows, n_columns, n_classes, missing), min_cases)


def test_a_side_below_a_large_min_cases_is_a_try_but_cannot_win():
    X = pd.DataFrame({"x": np.arange(560.0)})
    y = (X["x"] < 25).astype(int)
    assert_equals_twin(X, y, 27)
    assert str(C45Classifier(27).fit(X, y)).startswith("x <= 26: 1 (27/2)")


def nested(tree, node=0):
    if not tree.branches(node):
        return tree.nodes[node, LABEL]
    threshold = float(str(np.float32(tree.nodes[node, THRESHOLD])))
    branches = [nested(tree, branch) for branch in tree.branches(node)]
    return [tree.nodes[node, COLUMN], None if np.isnan(threshold) else threshold, *branches]


def assert_same_figures(model, expected, tied=False):
    assert model.n_nodes_ == expected["pruned_size"]
    assert model.training_errors_ == expected["pruned_errors"]
    assert model.unpruned_training_errors_ == expected["unpruned_errors"]
    assert tied or model.unpruned_n_nodes_ == expected["unpruned_size"]
    assert 100 * model.estimated_error_ == pytest.approx(expected["estimate"], abs=1e-3)


def test_equals_the_real_program_on_arff_tables(data, reference):
    results = json.loads((reference / "c45.json").read_text())
    tables = {name: read_table(data / "arff" / f"{name}.arff") for name in results["datasets"]}
    for run in results["full"] + results["subsets"]:
        table = tables[run["data"]]
        X = table.iloc[:, run["features"] or slice(-1)]
        model = C45Classifier(run["m"]).fit(X, table.iloc[:, -1])
        # In labor a cut leaves a fractional count of exactly m, which C4.5 rounds down.
        assert_same_figures(model, run["c45"], tied=(run["data"], run["m"]) == ("labor", 2))
        if run["data"] != "soybean":  # Its tests tie exactly.
            assert model.tested_features_ == list(table.columns[run["c45"]["used"]])
            assert run["features"] or nested(model._tree) == run["c45"]["tree"]


def test_equals_the_real_program_on_its_own_files(data, reference):
    for run in json.loads((reference / "c45.json").read_text())["names_format"]:
        table = read_table(data / "c45" / f"{run['stem']}.data")
        model = C45Classifier(run["m"]).fit(table.iloc[:, :-1], table.iloc[:, -1])
        assert_same_figures(model, run)
        if "test_rows" in run:
            test = read_table(data / "c45" / f"{run['stem']}.test")
            wrong = model.predict(test.iloc[:, :-1]) != test.iloc[:, -1].to_numpy()
            assert wrong.sum() == run["pruned_test_errors"]


def test_pessimistic_errors_equal_the_real_programs(reference):
    for leaf in json.loads((reference / "c45.json").read_text())["extra_errors"]:
        errors = pessimistic_errors(float(leaf["N"]), float(leaf["e"]), 0.25, 0.6925)
        assert errors == pytest.approx(leaf["e"] + leaf["X"], abs=1e-5)


def test_prints_its_tree_with_empty_leaves():
    model = C45Classifier().fit(*tablets())
    assert str(model).splitlines() == [
        "dose <= 6: lactose (6)",
        "dose > 6:",
        "|   coat = none: talc (3)",
        "|   coat = film: starch (3)",
        "|   coat = sugar: starch (0)",
    ]
    assert model.tested_features_ == ["dose", "coat"]
    assert str(C45Classifier(3)) == "C45Classifier(min_cases=3)"


def test_an_unseen_category_follows_every_branch():
    query = pd.DataFrame({"dose": [30], "coat": ["wax"], "age": [1]})
    assert C45Classifier().fit(*tablets()).predict_proba(query).tolist() == [[0, 0.5, 0.5]]


def test_ties_go_to_the_class_declared_first():
    y = pd.Categorical(["a", "b", "a", "b"], ["unused", "b", "a"])
    model = C45Classifier().fit(np.zeros((4, 1)), y)
    assert model.predict([[0]]).tolist() == ["b"]
    assert str(model) == "b (4/2)"


def test_lower_confidence_prunes_more():
    X, y = mixed_cases(1, n_rows=400)
    bold, wary = (C45Classifier(confidence=level).fit(X, y) for level in (0.5, 0.001))
    assert wary.n_nodes_ < bold.n_nodes_ <= bold.unpruned_n_nodes_


@pytest.mark.parametrize("pair", [(2**24 + 2, 2**24 + 4), (-1e150, 1e150), (0, 1e150)])
def test_separates_adjacent_and_huge_values(pair):
    X, y = np.repeat(pair, 5)[:, None], [0] * 5 + [1] * 5
    assert C45Classifier().fit(X, y).predict(X).tolist() == y


def test_grows_a_tree_deeper_than_python_recurses():
    X = np.repeat(np.arange(1200), 26)[:, None]
    model = C45Classifier().fit(X, X[:, 0] % 2)
    assert (model.n_nodes_, model.training_errors_) == (2399, 0)
    assert max(line.count("|") for line in str(model).splitlines()) > 1000


def test_a_part_that_lacks_a_class_still_has_its_column():
    cases = as_cases(*tablets())
    tree = grow_tree(cases.take(np.arange(6, 12)), 2)
    assert tree.probabilities(cases.table)[6:8].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert tree.tested.tolist() == [1]


@pytest.mark.parametrize("setting", [{"min_cases": 0}, {"min_cases": 1.5}, {"confidence": 25}])
def test_refuses_bad_settings(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        C45Classifier(**setting).fit(*tablets())


def test_is_a_scikit_learn_classifier():
    check_estimator(C45Classifier(), on_skip=None)


def test_a_threshold_of_minus_zero_prints_as_zero():
    tree = C45Classifier().fit([[-0.0]] * 5 + [[1.0]] * 5, [0] * 5 + [1] * 5)
    assert "<= 0" in str(tree)
