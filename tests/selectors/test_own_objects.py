"""The user's estimator, scorer and splitter get what scikit-learn would give them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer, r2_score
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import deap_fs
from deap_fs import EstimatorFitness, ResampledSelector, WrapperSelector
from deap_fs.fitness import responses_of
from deap_fs.scoring import find_score
from deap_fs.tables import as_target

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(90, 3)), columns=list("abc"))
Y = X["a"] + RNG.normal(size=90)
TWO, THREE = np.where(Y > 1, "yes", "no"), np.digitize(Y, [-0.7, 0.7])
WEIGHTS = RNG.permutation(np.linspace(0.1, 1.9, 90))
EAGER = FixedThresholdClassifier(LogisticRegression(), threshold=0.05)


def mixed_scorer(model, X, y):
    return np.mean(model.predict(X) == y) + model.predict_proba(X)[:, 0].mean()


@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        (EAGER, TWO, "accuracy"),
        (EAGER, TWO, "balanced_accuracy"),
        (EAGER, TWO, "matthews_corrcoef"),
        (EAGER, TWO, "neg_log_loss"),
        (EAGER, TWO, mixed_scorer),
        (LinearSVC(), TWO, "roc_auc"),
        (LinearSVC(), THREE, "average_precision"),
        (LinearSVC(), THREE, "top_k_accuracy"),
        (SVC(decision_function_shape="ovo"), THREE, "f1_macro"),
        (LogisticRegression(), THREE, "roc_auc_ovr"),
    ],
)
def test_a_score_of_the_responses_is_that_of_the_fitted_classifier(model, y, scoring):
    model, target = sklearn.clone(model).fit(X, y), as_target(y)
    score = find_score(scoring, target)
    found = score.value(target, score.read(responses_of(model, X, target)))
    assert found == pytest.approx(get_scorer(scoring)(model, X, y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("preset", ["guided", "audited"])
def test_the_estimate_counts_the_classifiers_own_decisions(preset):
    study = ResampledSelector(EAGER, preset=preset, n_runs=3, cv=KFold(3), random_state=0)
    right = np.mean(cross_val_predict(EAGER, X, TWO, cv=KFold(3)) == TWO)
    assert study.fit(X, TWO).estimate_["all_features"] == pytest.approx(right)


def median_error(model, X, y):
    return -np.median(np.abs(model.predict(X) - y))


@pytest.mark.parametrize("scoring", ["neg_max_error", median_error])
def test_a_score_without_weights_counts_copies_by_repeating_them(scoring):
    target, counts = as_target(Y), np.arange(90) % 4
    outputs, rows = X[["a"]].to_numpy(), np.repeat(np.arange(90), counts)
    score = find_score(scoring, target)
    expected = score.value(target.take(rows), outputs[rows])
    assert score.value(target.weighted(counts.astype(float)), outputs) == expected


def test_a_score_without_weights_says_so_and_goes_on():
    split, weighted = (np.arange(60), np.arange(60, 90)), as_target(Y).weighted(WEIGHTS)
    with pytest.warns(UserWarning, match="takes no sample weights"):
        fitness = EstimatorFitness(
            Ridge(), X, Y, scoring=median_error, cv=[split], sample_weight=WEIGHTS
        )
    model = Ridge().fit(X[:60], Y[:60], WEIGHTS[:60])
    assert fitness([1, 1, 1]) == pytest.approx(-median_error(model, X[60:], Y[60:]))
    with pytest.warns(UserWarning, match="takes no sample weights"):
        score = find_score("neg_max_error", weighted)
    assert score.value(weighted, np.zeros((90, 1))) == -Y.abs().max()


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_under_routing_weights_pass_by_an_estimator_that_takes_none(in_pipeline):
    with sklearn.config_context(enable_metadata_routing=True):
        model, split = KNeighborsRegressor(), (np.arange(60), np.arange(60, 90))
        if in_pipeline:
            model = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        scorer = make_scorer(r2_score).set_score_request(sample_weight=True)
        fitness = EstimatorFitness(model, X, Y, scoring=scorer, cv=[split], sample_weight=WEIGHTS)
        predicted = model.fit(X[:60], Y[:60]).predict(X[60:])
        expected = r2_score(Y[60:], predicted, sample_weight=WEIGHTS[60:])
        assert fitness([1, 1, 1]) == pytest.approx(-expected)


class Seen(Exception):
    pass


class Spy:
    def split(self, X, y=None, groups=None):
        raise Seen(X, y, groups)


@pytest.mark.parametrize(
    "use",
    [
        *(
            getattr(deap_fs, f"{name}Fitness")
            for name in ("PNN", "Neighbors", "C45", "Linear", "Boosting", "Retrieval")
        ),
        lambda X, y, **rest: EstimatorFitness(SVC(), X, y, **rest),
        lambda X, y, cv, groups: WrapperSelector(cv=cv).fit(X, y, groups),
        lambda X, y, cv, groups: ResampledSelector(cv=cv).fit(X, y, groups),
    ],
)
def test_a_splitter_sees_the_users_own_data(use):
    years = np.repeat([2019, 2020, 2021], 30)
    with pytest.raises(Seen) as caught:
        use(X, TWO, cv=Spy(), groups=years)
    assert all(a is b for a, b in zip(caught.value.args, (X, TWO, years), strict=True))


def test_a_scorer_is_called_once_for_the_same_decisions_and_not_thousands_of_times():
    calls = []

    def hits(y, predicted):
        calls.append(1)
        return np.mean(y == predicted)

    target, score = as_target(THREE), find_score(make_scorer(hits), as_target(THREE))
    calls.clear()
    outputs = np.eye(3)[np.roll(THREE, 1)]
    expected = np.mean(np.roll(THREE, 1) == THREE)
    assert score.value(target, outputs) == score.value(target, outputs + 0.1) == expected
    assert (len(calls), score.value(target, np.eye(3)[THREE])) == (1, 1)
    ResampledSelector(scoring=make_scorer(hits), n_runs=5, random_state=0).fit(X, THREE)
    assert len(calls) < 800
