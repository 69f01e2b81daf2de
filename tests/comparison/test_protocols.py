"""Outer folds, published splits and time order."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import compare
from deap_fs._errors import InputError
from tests.study.tables import planted

pytestmark = pytest.mark.filterwarnings("ignore:.*gives the target away")

TABLE = X, y = planted(n_noise=9, mixed=False)
X["signal"] += np.arange(80) * 1e-6  # So that it tells the rows apart.
small = partial(compare, n_seeds=2, max_evaluations=20)


def trained_on(*about_rows, **options):
    """List the training rows of each run, as its search sees them."""
    seen = []

    def reads(population, toolbox):
        seen.append(np.flatnonzero(X["signal"].isin(toolbox.data()[0]["signal"])))
        toolbox.map(toolbox.evaluate, toolbox.population(n=99))

    return seen, small((X, y, *about_rows), reads, **options)


def test_each_seed_runs_on_every_fold_and_draws_its_own(tmp_path):
    seen, comparison = trained_on(outer_cv=4)
    assert comparison.runs[["seed", "fold"]].to_numpy().tolist() == list(
        map(list, np.ndindex(2, 4))
    )
    for folds in (seen[:4], seen[4:]):
        assert list(np.bincount(np.concatenate(folds))) == [3] * 80
    assert not np.array_equal(seen[0], seen[4])
    seeds = comparison.runs.groupby("seed")["test_error"].mean()
    assert comparison.summary()["test_error_std"][0] == pytest.approx(seeds.std())
    first, again = (small(TABLE, "ga", outer_cv=3, checkpoint=tmp_path).runs for _ in range(2))
    assert again.equals(first)
    with pytest.raises(InputError, match="outer_cv 3, not 4"):
        small(TABLE, "ga", outer_cv=4, checkpoint=tmp_path)


def test_a_splitter_gives_scikit_learns_scores_and_each_table_may_have_its_own():
    splitters = {"a": KFold(3), "b": PredefinedSplit(np.arange(80) % 2 - 1)}
    comparison = small({"a": TABLE, "b": TABLE}, "all", outer_cv=splitters)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(5))
    for (table, _), runs in comparison.runs.groupby(["table", "seed"]):
        scores = cross_val_score(model, X, y, cv=splitters[table])
        assert list(runs["test_error"]) == pytest.approx(1 - scores)
    assert "every seed has the same test rows" in " ".join(comparison.notes)


def test_with_times_the_latest_rows_are_held_out():
    time = np.random.default_rng(0).permutation(80)
    seen, _ = trained_on(None, time)
    assert [sorted(time[rows]) for rows in seen] == [list(range(56))] * 2
    seen, _ = trained_on(None, time, outer_cv=3, n_seeds=1)
    assert [sorted(time[rows]) for rows in seen] == [list(range(n)) for n in (64, 48, 32)]


def test_with_times_and_groups_some_groups_are_held_out_too():
    groups, time = np.arange(80) % 10, np.arange(80) // 10
    for rows in trained_on(groups, time, test_size=0.25)[0]:
        assert (len(set(groups[rows])), time[rows].max()) == (8, 5)


GAPPED = pd.concat([X, y.where(y.index > 0)], axis=1)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"outer_cv": 1}, "outer_cv"),
        (TABLE, {"outer_cv": "many"}, "outer_cv"),
        (TABLE, {"outer_cv": 5, "test_size": 0.5}, "give only one"),
        (TABLE, {"outer_cv": KFold(99)}, "outer_cv cannot split"),
        (TABLE, {"outer_cv": [(range(50), range(49, 80))]}, "rows that it trains on"),
        (TABLE, {"outer_cv": {"other": KFold()}}, "outer_cv must map this name"),
        (GAPPED, {"outer_cv": KFold()}, "outer_cv could pick the wrong rows"),
        (
            (*TABLE, np.arange(80) % 9),
            {"outer_cv": [(range(50), range(50, 80))]},
            "a group on both",
        ),
        ((*TABLE, None, range(80)), {"outer_cv": KFold()}, "later than"),
        ((*TABLE, None, range(80)), {"cv": "loo"}, "later rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_splits_that_would_mislead_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        small(table, "ga", **options)
