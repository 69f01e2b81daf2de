import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from deap_fs import FeatureWeighter
from tests.study.tables import normal, study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, RNG = normal(90, 4)
Y = np.arange(90) < 25
ROWS = np.r_[:90, RNG.integers(25, size=60)]


@pytest.mark.parametrize(
    "selector",
    [
        study(),
        study(preset="audited"),
        study(estimator=LogisticRegression()),
        FeatureWeighter(method="relieff", random_state=0),
    ],
)
def test_an_oversampled_table_gets_the_answer_of_the_plain_one(selector):
    plain = selector.fit(X, Y).results_.filter(regex="^(?!loss)")
    assert not any("Copied" in note for note in selector.notes_)
    selector.fit(X.iloc[ROWS], Y[ROWS])
    pd.testing.assert_frame_equal(selector.results_[plain.columns], plain)
    # Only the held-out scores count a row as often as it occurs.
    assert selector.estimate_["baseline"] == pytest.approx(max(Y[ROWS].mean(), 1 - Y[ROWS].mean()))
    assert any("Copied rows: 60 of the 150" in note for note in selector.notes_)


def test_copies_are_found_behind_an_identifier():
    found = study().fit(X.iloc[ROWS].assign(id=np.arange(150)), Y[ROWS])
    assert any("Copied rows: 60 of the 150" in note for note in found.notes_)


def test_no_copy_is_tested_against_its_original_in_the_users_own_splits():
    halves = np.arange(0, 150, 2), np.arange(1, 150, 2)
    found = study(cv=[halves, halves[::-1]]).fit(X.iloc[ROWS], Y[ROWS])
    assert sorted(ROWS[found._result.held_out.rows]) == list(range(90))


def test_rows_that_agree_by_chance_all_count():
    bits = np.random.default_rng(0).integers(2, size=(200, 4))
    found = study().fit(bits[:, 1:], bits[:, 0] | bits[:, 1])
    assert len(found._result.held_out.rows) == 200
    assert not any("Copied" in note for note in found.notes_)
