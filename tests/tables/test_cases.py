import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs._errors import InputError
from deap_fs.tables import as_cases, as_target, check_learnable

X = np.arange(8.0).reshape(4, 2)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([True, False], "classification"),
        ([0.5, 1.5, 0.5], "classification"),
        ([1.0, 2.0, 3.0] * 2, "classification"),
        (pd.Categorical([0.1, 0.2, 0.3]), "classification"),
        ([0.1, 0.2, 0.3] * 9, "regression"),
        ([1, 2, 3, 4], "regression"),
        (list(range(31)) * 3, "regression"),
    ],
)
def test_the_task_is_guessed_from_the_target(y, task):
    assert as_target(y).task == task


def test_a_stated_task_overrules_the_guess():
    assert as_target([0, 1, 0], "regression").n_classes == 0
    assert as_target([1, 2, 3], "classification").n_classes == 3


@given(st.lists(st.text("abé ", max_size=2), min_size=1) | st.lists(st.integers(-3, 3), min_size=1))
def test_labels_come_back_as_given(y):
    target = as_target(y, "classification")
    assert target.labels.tolist() == y
    assert target.classes.tolist() == sorted(set(y))


def test_unused_labels_are_declared_but_are_no_classes():
    target = as_target(pd.Categorical(["z", "a"], ["z", "m", "a"]))
    assert (target.classes.tolist(), target.declared) == (["a", "z"], ("z", "m", "a"))


def test_a_part_keeps_the_numbers_of_classes_and_groups():
    cases = as_cases(X, list("abcb"), groups=list("zzya"))
    part = cases.take(np.array([3, 1]), np.array([1]))
    assert part.table.values.tolist() == [[7], [3]]
    assert (part.target.values.tolist(), part.target.n_classes) == ([1, 1], 3)
    assert part.groups.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": None}, "y is None"),
        ({"y": [0, 1]}, "X has 4 rows, but y has 2"),
        ({"y": [0, 1, np.nan, 1]}, "missing .* row 3"),
        ({"y": ["a", np.nan, "b", "a"]}, "missing .* row 2"),
        ({"y": ["a", 1, "b", "a"]}, "mixes text"),
        ({"y": [0, 1, 2, np.inf]}, "infinite .* row 4"),
        ({"y": list("12a4"), "task": "regression"}, "row 3 has 'a'"),
        ({"task": "ranking"}, "task must be one of"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"groups": X}, "one label for each row"),
        ({"groups": ["a", "a", np.nan, "b"]}, "group is missing in row 3"),
    ],
)
def test_a_bad_target_or_grouping_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        as_cases(X, **{"y": [0, 1, 0, 1], **arguments})


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (as_target([0, 1, 0]), "Too few rows: 3"),
        (as_target(["a"] * 4), "only one class, 'a'"),
        (as_target([2.5] * 4, "regression"), "only one value, 2.5"),
    ],
)
def test_a_target_with_nothing_to_learn_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        check_learnable(target)
