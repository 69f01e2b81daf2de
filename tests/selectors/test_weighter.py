import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from deap_fs import FeatureWeighter
from deap_fs._errors import InputError
from deap_fs.study.weigh import _workflow
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_transform_standardises_and_multiplies_by_the_weight():
    X, y = planted(mixed=False)
    weighter = FeatureWeighter(method="relieff", audit=False).fit(X, y)
    expected = (X - X.mean()) / X.std(ddof=0) * weighter.weights_
    np.testing.assert_allclose(weighter.transform(X), expected, atol=1e-5)


def test_a_nominal_column_becomes_one_named_column_a_category():
    X, y = planted()
    out = FeatureWeighter(method="relieff", audit=False).fit_transform(X, y)
    assert list(out.columns[-3:]) == ["colour_blue", "colour_green", "colour_red"]
    assert out.notna().all(axis=None)


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("classification", {}),
        ("regression", {"fitness": "knn"}),
        ("classification", {"method": "wvdm"}),
        ("regression", {"method": "relieff"}),
    ],
)
def test_the_signal_outweighs_the_noise_and_the_audit_sees_it(task, settings, monkeypatch):
    monkeypatch.setattr(_workflow, "N_DESCENTS", 4)
    weighter = FeatureWeighter(n_runs=2, search_params=SMALL_GA, random_state=0, **settings)
    weights = weighter.fit(*planted(task, n_noise=8)).results_["weight"]
    assert weights["signal"] > weights.filter(like="noise").mean()
    assert weights.min() >= 0
    assert weights.max() == 1
    assert weighter.estimate_["weighted"] > weighter.estimate_["all_features"]


def test_weights_that_cannot_help_are_said_not_to():
    X, y = planted()
    with pytest.warns(UserWarning, match="The weights do not help"):
        FeatureWeighter(method="relieff", random_state=0).fit(X[["signal"]], y)


def test_too_few_rows_leave_the_weights_unchecked():
    with pytest.warns(UserWarning, match="no audit"):
        assert FeatureWeighter(method="relieff").fit(*planted(n_rows=12)).estimate_ is None


@pytest.mark.parametrize("scoring", ["acuracy", ["accuracy", "f1"]])
def test_a_scoring_that_is_not_one_score_is_refused(scoring):
    with pytest.raises(InputError, match="scoring"):
        FeatureWeighter(GaussianNB(), scoring=scoring).fit(*planted())
