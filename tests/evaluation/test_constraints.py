import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from deap_fs._errors import InputError
from deap_fs.evaluation._constraints import make_constraints
from tests import naive
from tests.problems import limits

NAMES = ["age", "dose", "height", "pulse", "sex", "weight"]


@settings(max_examples=200)
@given(limits())
def test_exactly_the_subsets_of_brute_force_are_allowed_or_else_all_is_refused(rules):
    expected = [mask for mask in naive.masks(6) if naive.allowed(mask, **rules)]
    if not expected:
        with pytest.raises(ValueError, match=r"features|No subset"):
            make_constraints(NAMES, **rules)
        return
    constraints = make_constraints(NAMES, **rules)
    assert [m for m in naive.masks(6) if constraints.allows(np.array(m, bool))] == expected


@given(limits(), st.data())
def test_the_cheapest_subset_between_two_masks_is_that_of_brute_force(rules, data):
    allowed = np.array([mask for mask in naive.masks(6) if naive.allowed(mask, **rules)], bool)
    assume(len(allowed))
    constraints = make_constraints(NAMES, **rules)
    first, second = (np.array(data.draw(st.sampled_from(naive.masks(6))), bool) for _ in "ab")
    least = constraints.whole_blocks(first & second) | constraints.fixed
    most = constraints.whole_blocks(first | second) | least
    between = allowed[((allowed >= least) & (allowed <= most)).all(axis=1)]
    assert constraints.reachable(least, most) == bool(len(between))
    if len(between):
        assert constraints.cheapest(least, most) @ rules["costs"] == min(between @ rules["costs"])


def test_columns_and_costs_may_be_named():
    costs = pd.Series([6, 5, 4, 3, 2, 1], NAMES[::-1])
    constraints = make_constraints(NAMES, 1, None, "dose", [["dose", "sex"], [4, 0]], costs)
    assert constraints.fixed.tolist() == [1, 1, 0, 0, 1, 0]
    assert constraints.costs.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("labels", [[2, 0, 1], [2021, 2019, 2020], [("a", 1), ("a", 0), ("b", 1)]])
@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_costs_follow_labels_that_are_not_text(labels, kind):
    costs = kind(dict(zip(labels[::-1], [9, 8, 7], strict=True)))
    assert make_constraints(list(map(str, labels)), costs=costs).costs.tolist() == [7, 8, 9]


def test_other_numbers_are_positions():
    assert make_constraints(["1", "2"], costs={1: 8, 0: 7}).costs.tolist() == [7, 8]
    with pytest.raises(InputError, match="write '2020'"):
        make_constraints(["2019", "2020"], fixed_features=[2020])


def test_rounding_does_not_break_a_budget():
    assert make_constraints("ab", costs=[0.1, 0.2], max_cost=0.3).allows(np.ones(2, bool))


def test_the_rules_carry_over_to_fewer_columns():
    constraints = make_constraints(NAMES, 2, 5, ["weight"], [["dose", "sex"]])
    fewer = constraints.take(np.array([1, 3, 4, 5]))
    allowed = [mask for mask in naive.masks(4) if fewer.allows(np.array(mask, bool))]
    assert allowed == [(0, 1, 0, 1), (1, 0, 1, 1), (1, 1, 1, 1)]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"min_features": 7}, "only 6 usable"),
        ({"min_features": 3, "max_features": 2}, "above max_features"),
        ({"max_features": 0.5}, "whole number"),
        ({"fixed_features": ["dos"]}, "Did you mean 'dose'"),
        ({"fixed_features": [6]}, "from 0 to 5"),
        ({"fixed_features": [True]}, "names or positions"),
        ({"fixed_features": 1.5}, "names or positions"),
        ({"linked_features": ["age", "sex"]}, "lists of columns"),
        ({"linked_features": 2}, "lists of columns"),
        ({"max_cost": 3}, "needs costs"),
        ({"costs": {"age": 1}}, "no entry for 'dose'"),
        ({"costs": [1, 2]}, "6 finite numbers"),
        ({"costs": [1] * 5 + [-1]}, "6 finite numbers"),
        ({"costs": ["low"] * 6}, "6 finite numbers"),
        ({"costs": [2] * 6, "max_cost": 1}, r"within max_cost \(1\)"),
    ],
)
def test_bad_rules_are_named(rules, message):
    with pytest.raises(InputError, match=message):
        make_constraints(NAMES, **rules)
