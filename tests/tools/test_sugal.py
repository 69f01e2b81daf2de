import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from deap import base
from hypothesis import given
from hypothesis import strategies as st

from deap_fs._errors import InputError
from deap_fs.fitness._base import WORST
from deap_fs.tools import replaceUniform, reverseScale, selIntegralRoulette

ERRORS = st.lists(st.integers(-20, 20), min_size=1, max_size=12)


class Member:
    def __init__(self, value, weight=-1.0):
        self.value = value
        self.fitness = type("Fitness", (base.Fitness,), {"weights": (weight,)})((value,))


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([1, 2, 3, 5], [5, 4, 3, 1]),
        (np.array([-0.9, -0.7]), [5, 1]),
        ([2, 2], [1, 1]),
        ([1, WORST, 3, np.nan, np.inf], [5, 0, 1, 0, 0]),
        ([WORST, WORST], [1, 1]),
        ([-np.inf, 0], [5, 1]),
    ],
)
def test_the_best_is_five_times_as_fit_as_the_worst(errors, expected):
    assert reverseScale(errors, 5) == expected


@given(ERRORS, st.integers(0, 40), st.integers(1, 9), st.sampled_from([-1.0, 1.0]))
def test_every_member_gets_its_whole_expected_share(errors, k, bias, weight):
    members = [Member(-error * weight, weight) for error in errors]
    span = max(errors) - min(errors) or 1
    scaled = [1 + Fraction((bias - 1) * (max(errors) - error), span) for error in errors]
    chosen = Counter(selIntegralRoulette(members, k, bias))
    assert chosen.total() == k
    for member, fitness in zip(members, scaled, strict=True):
        share = k * fitness / sum(scaled)
        assert chosen[member] == share if share.denominator == 1 else chosen[member] >= int(share)


def test_the_mean_shares_are_those_of_the_worked_example_in_any_place():
    members = [Member(error) for error in (1, 2, 3, 5)]
    draws = [selIntegralRoulette(members, 4) for _ in range(3000)]
    for place in (0, 3):
        counts = Counter(draw[place] for draw in draws)
        shares = [4 * counts[member] / 3000 for member in members]
        assert shares == pytest.approx([1.538, 1.231, 0.923, 0.308], abs=0.12)


@pytest.mark.parametrize("weight", np.linspace(-3, -0.1, 30))
def test_a_forbidden_subset_is_never_a_parent_under_any_weight(weight):
    members = [Member(error, weight) for error in (1, 2, WORST)]
    assert Counter(one.value for one in selIntegralRoulette(members, 6)) == {1: 5, 2: 1}


@given(ERRORS, ERRORS, st.floats(0, 1), st.sampled_from([-1.0, 1.0]))
def test_elitism_never_loses_the_best(old, new, rate, weight):
    parents, children = ([Member(value, weight) for value in values] for values in (old, new))
    population = replaceUniform(parents, children, rate)
    assert len(set(population)) == len(parents)
    assert max(one.fitness for one in population) >= max(one.fitness for one in parents)
    assert [one.value for one in parents] == old


@pytest.mark.parametrize(("rate", "entering"), [(0, 0), (0.3, 3), (1, 10)])
def test_the_rate_is_the_share_replaced_even_by_worse_children(rate, entering):
    parents, children = [Member(0) for _ in range(10)], [Member(1) for _ in range(10)]
    assert (
        sum(one.value for one in replaceUniform(parents, children, rate, elitism=False)) == entering
    )


@given(ERRORS, ERRORS)
def test_a_conditional_child_enters_only_if_better(old, new):
    parents, children = list(map(Member, old)), list(map(Member, new))
    population = replaceUniform(parents, children, condition="if_better")
    assert all(a is b or a.value < b.value for a, b in zip(population, parents, strict=True))


def test_bad_settings_are_named():
    members = [Member(1)]
    with pytest.raises(InputError, match="bias"):
        selIntegralRoulette(members, 1, bias=0.5)
    with pytest.raises(InputError, match="rate"):
        replaceUniform(members, members, rate=2)
    with pytest.raises(InputError, match="condition"):
        replaceUniform(members, members, condition="always")
