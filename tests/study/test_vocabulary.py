"""No two labels of a column contradict each other, whatever the table and the settings."""

import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_fs.study import DROPPED, KEPT
from tests.study.tables import normal, study

RULES = [
    {},
    {"max_features": 2},
    {"min_features": 6},
    {"tolerance": 0.3},
    {"fixed_features": ["x5"]},
    {"linked_features": [["x0", "x4"]]},
    {"adjust": ["x1"]},
    {"preset": "audited"},
    {"preset": "audited", "max_features": 1},
]


def invent(seed, strength, likeness, classes):
    """Three effects of falling size, a near copy, a sum, a category and some gaps."""
    X, rng = normal(120, 7, seed)
    X["twin"] = X["x0"] + likeness * rng.normal(size=120)
    X["sum"] = X["x1"] + X["x2"] + 0.2 * rng.normal(size=120)
    X["kind"] = np.where(X["x2"] + rng.normal(size=120) > 0, "a", "b")
    y = strength * (X["x0"] + X["x1"] / 2 - X["x2"] / 4) + rng.normal(size=120)
    X.loc[rng.random(120) < 0.1, "x3"] = np.nan
    return X, np.where(y > 0.3, "yes", "no") if classes else y


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(0, 9999),
    st.sampled_from([0, 0.5, 1, 4]),
    st.sampled_from([0, 0.1, 0.7]),
    st.booleans(),
    st.sampled_from(RULES),
)
def test_no_two_labels_of_a_column_contradict_each_other(seed, strength, likeness, classes, rules):
    with warnings.catch_warnings(action="ignore"):
        found = study(fitness="linear", **rules).fit(*invent(seed, strength, likeness, classes))
    kept = set(found.get_feature_names_out())
    in_sets = {name for members in found.sets_["features"] for name in members}
    for one in found.results_.itertuples():
        is_kept, is_related = one.Index in kept, one.q_value <= 0.05 or one.p_value <= 0.05
        assert one.advice == ("keep" if is_kept else "drop")
        assert one.status in (KEPT if is_kept else DROPPED)
        if one.status == "covariate":
            continue
        assert (one.status == "covered") == bool(one.covered_by)
        assert set(one.covered_by) <= kept
        assert (one.status == "confirmed") == (one.role == "needed")
        assert (one.status == "confirmed as one of a set") <= (one.Index in in_sets)
        if is_kept:
            assert (one.status == "confirmed") <= (one.p_needed <= 0.05)
            assert (one.status == "not confirmed") <= (one.p_needed > 0.05)
        if one.status == "no evidence":
            assert not any([is_related, one.p_needed <= 0.05, one.Index in in_sets])
            assert one.Index not in set(found.swaps_["stand_in"])
        if "preset" not in rules and one.verdict == "useless":
            assert one.status == "no evidence"
    assert all(kept.intersection(members) for members in found.sets_["features"])
    assert set(found.swaps_["column"]) <= kept
    assert not kept.intersection(found.swaps_["stand_in"])
