import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, StratifiedKFold

from deap_fs._errors import InputError
from deap_fs.tables._cases import as_cases
from deap_fs.tables._splits import as_seed, list_splits, random_folds, subsample, units

SEEDS = st.integers(0, 2**32)
CLASSES = np.repeat([0, 1, 2], [30, 20, 10])
GROUPS = np.arange(60) // 4


def cases_of(y=CLASSES, groups=None):
    return as_cases(np.zeros((len(y), 1)), y, groups)


@given(SEEDS, st.integers(2, 7))
def test_folds_share_out_the_rows_and_every_class_evenly(seed, n_folds):
    splits = random_folds(cases_of(), n_folds, np.random.default_rng(seed))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    assert all(sorted([*train, *test]) == list(range(60)) for train, test in splits)
    counts = [np.bincount(CLASSES[test], minlength=3) for _, test in splits]
    assert np.ptp(counts, axis=0).max() <= 1


@given(SEEDS, st.sampled_from([None, 3]), st.booleans())
def test_no_group_is_on_both_sides(seed, cv, continuous):
    rng = np.random.default_rng(seed)
    groups = rng.integers(12, size=60)
    cases = cases_of(rng.random(60) if continuous else CLASSES, groups)
    for train, test in list_splits(cases, cv, seed) + random_folds(cases, 4, rng):
        assert not set(groups[train]) & set(groups[test])


def test_respelling_labels_does_not_change_the_split():
    respelled = cases_of(np.array(["z", "a", "m"])[CLASSES])
    assert_equal(list_splits(respelled, None, 3), list_splits(cases_of(), None, 3))


def test_units_of_a_part_are_numbered_without_gaps():
    part = cases_of(groups=GROUPS).take(np.array([50, 8, 9]))
    assert units(part).tolist() == [0, 1, 1]


@given(SEEDS)
def test_a_subsample_keeps_the_shares_of_the_classes(seed):
    rows = subsample(cases_of(), np.arange(60), 12, np.random.default_rng(seed))
    assert_array_equal(rows, np.unique(rows))
    assert np.bincount(CLASSES[rows]).tolist() == [6, 4, 2]


def test_a_number_a_splitter_and_pairs_mean_what_they_do_in_scikit_learn():
    expected = list(StratifiedKFold(3).split(CLASSES, CLASSES))
    for cv in (3, StratifiedKFold(3), iter(expected)):
        assert_equal(list_splits(cases_of(), cv), expected)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (16, "cannot split"),
        ("five", "cannot split"),
        ([([0], [60])], "cannot split"),
        ([], "at least one split"),
        (KFold(3, shuffle=True, random_state=0), "group on both sides"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
def test_a_bad_cv_is_refused(cv, message):
    with pytest.raises(InputError, match=message):
        list_splits(cases_of(groups=GROUPS), cv)


def test_fewer_groups_than_folds_are_refused():
    with pytest.raises(InputError, match="Too few groups: 3, where at least 5"):
        random_folds(cases_of(groups=CLASSES), 5, np.random.default_rng(0))


def test_every_kind_of_random_state_gives_a_repeatable_seed():
    assert as_seed(np.int64(7)) == 7
    for kind in (np.random.RandomState, np.random.default_rng):
        assert as_seed(kind(1)) == as_seed(kind(1)) != as_seed(kind(2))
    with pytest.raises(InputError, match="random_state"):
        as_seed(-1)


@pytest.mark.parametrize("cv", [GroupKFold(3), GroupShuffleSplit(2, random_state=0)])
def test_a_group_splitter_makes_the_folds_that_it_makes_in_scikit_learn(cv):
    y, groups = np.arange(60) % 2, [f"g{row * 7 % 15}" for row in range(60)]
    assert_equal(list_splits(cases_of(y, groups), cv), list(cv.split(y, y, groups)))


def test_respelling_groups_does_not_change_a_number_of_folds():
    y, groups = np.arange(60) % 2, np.arange(60) * 7 % 15
    respelled = [f"g{group}" if group % 2 else -group for group in groups.tolist()]
    assert_equal(
        list_splits(cases_of(y, groups), 3),
        list_splits(cases_of(y, np.array(respelled, object)), 3),
    )


@pytest.mark.parametrize("cv", [KFold, [1, 2]])
def test_a_cv_of_the_wrong_kind_is_named(cv):
    with pytest.raises(InputError, match="cv cannot split"):
        list_splits(cases_of(), cv)
