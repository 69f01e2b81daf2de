"""Every score is scikit-learn's, with and without sample weights."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from deap_fs._errors import InputError
from deap_fs.scoring import SCORES, UnusableScorer, estimate_score, find_score
from deap_fs.tables import as_cases
from deap_fs.targets import Amounts, Counts, Survival

BY_SCIKIT_LEARNS_NAME = {
    0: ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"],
    2: ["accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision", "neg_log_loss"],
    3: ["accuracy", "balanced_accuracy", "roc_auc", "average_precision", "neg_log_loss"],
}
BUILT_IN = [(name, n) for n, names in BY_SCIKIT_LEARNS_NAME.items() for name in names]


def fitted(n_classes, seed=0, weighted=True, labels=None):
    """Give a model, its rows, their weights, and the target and outputs in our own form.

    The columns are rounded, so that many outputs tie.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 2)).round()
    y = X[:, 0] + rng.normal(size=60)
    if n_classes:
        y = np.digitize(y, np.quantile(y, [0.7] if n_classes == 2 else [0.5, 0.8]))
        y = y if labels is None else np.array(labels)[y]
    weights = rng.integers(1, 5, 60) if weighted else None
    model = (LogisticRegression() if n_classes else LinearRegression()).fit(X, y)
    outputs = model.predict_proba(X) if n_classes else model.predict(X)[:, None]
    return model, X, y, weights, as_cases(X, y, sample_weight=weights).target, outputs


@pytest.mark.parametrize(("name", "n_classes"), BUILT_IN)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_a_built_in_score_is_scikit_learns(name, n_classes, weighted, seed):
    model, X, y, weights, target, outputs = fitted(n_classes, seed, weighted)
    if (name, n_classes) == ("average_precision", 3):
        expected = metrics.average_precision_score(np.eye(3)[y], outputs, sample_weight=weights)
    else:
        theirs = "roc_auc_ovr" if (name, n_classes) == ("roc_auc", 3) else name
        expected = metrics.get_scorer(theirs)(model, X, y, sample_weight=weights)
    assert SCORES[name].value(target, outputs) == pytest.approx(expected)


def test_our_own_errors_are_negated_losses():
    _, _, y, weights, target, outputs = fitted(3)
    expected = {
        "squared_error": 3
        * metrics.mean_squared_error(np.eye(3)[y], outputs, sample_weight=weights),
        "misclassification": metrics.zero_one_loss(y, outputs.argmax(1), sample_weight=weights),
        "cross_entropy": metrics.log_loss(y, outputs, sample_weight=weights),
    }
    assert {name: -SCORES[name].value(target, outputs) for name in expected} == pytest.approx(
        expected
    )
    elsewhere = {
        "concordance",
        Survival.own_score,
        Survival.loss,
        Counts.loss,
        Amounts.loss,
    }  # See targets/.
    assert set(SCORES) == {*expected, *elsewhere, *(name for name, _ in BUILT_IN)}


@pytest.mark.parametrize(
    ("labels", "positive"),
    [([1, 2], 1), ([-1, 1], 1), (["no", "yes"], "yes"), (["ok", "fraud"], "fraud"), ([4, 2], 2)],
)
def test_the_positive_class_is_1_or_else_the_rarer_one(labels, positive):
    model, X, y, weights, target, outputs = fitted(2, labels=labels)
    chances = outputs[:, sorted(labels).index(positive)]
    assert SCORES["f1"].value(target, outputs) == pytest.approx(
        metrics.f1_score(y, model.predict(X), pos_label=positive, sample_weight=weights)
    )
    assert SCORES["average_precision"].value(target, outputs) == pytest.approx(
        metrics.average_precision_score(y == positive, chances, sample_weight=weights)
    )


@pytest.mark.parametrize(("name", "n_classes"), BUILT_IN)
def test_right_outputs_score_perfectly(name, n_classes):
    target = fitted(n_classes)[4]
    assert SCORES[name].value(target, target.as_outputs()) == pytest.approx(SCORES[name].perfect)


@pytest.mark.parametrize(
    ("name", "dummy"),
    [
        ("accuracy", DummyClassifier(strategy="most_frequent")),
        ("balanced_accuracy", DummyClassifier()),
        ("f1", DummyClassifier(strategy="constant", constant=1)),
        ("roc_auc", DummyClassifier()),
        ("average_precision", DummyClassifier()),
        ("neg_log_loss", DummyClassifier()),
        ("r2", DummyRegressor()),
        ("neg_mean_absolute_error", DummyRegressor(strategy="median")),
    ],
)
def test_the_baseline_is_the_score_of_the_best_constant(name, dummy):
    _, X, y, weights, target, _ = fitted(2 * isinstance(dummy, DummyClassifier))
    expected = metrics.get_scorer(name)(dummy.fit(X, y, weights), X, y, sample_weight=weights)
    assert SCORES[name].baseline(target) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("scoring", "n_classes", "name", "needs_threshold"),
    [
        ("matthews_corrcoef", 2, "matthews_corrcoef", True),
        ("f1_macro", 3, "f1_macro", True),
        ("neg_brier_score", 2, "neg_brier_score", False),
        ("roc_auc_ovr_weighted", 3, "roc_auc_ovr_weighted", False),
        ("explained_variance", 0, "explained_variance", False),
        (metrics.make_scorer(metrics.fbeta_score, beta=2), 2, "fbeta_score(beta=2)", True),
        (
            metrics.make_scorer(metrics.roc_auc_score, response_method="decision_function"),
            2,
            "roc_auc_score",
            False,
        ),
        (
            metrics.make_scorer(
                partial(metrics.mean_pinball_loss, alpha=0.9), greater_is_better=False
            ),
            0,
            "neg_mean_pinball_loss",
            False,
        ),
    ],
)
def test_any_scorer_gives_what_it_gives_for_the_model(scoring, n_classes, name, needs_threshold):
    model, X, y, weights, target, outputs = fitted(n_classes)
    score = find_score(scoring, target)
    expected = metrics.get_scorer(scoring)(model, X, y, sample_weight=weights)
    assert score.value(target, outputs) == pytest.approx(expected)
    assert (score.name, score.needs_threshold) == (name, needs_threshold)


def test_a_plain_function_sees_the_users_own_labels():
    def recall_of_yes(model, X, y):
        return np.mean(model.predict(X)[y == "yes"] == "yes")

    model, X, y, _, target, outputs = fitted(2, weighted=False, labels=["no", "yes"])
    score = find_score(recall_of_yes, target)
    assert (score.name, score.value(target, outputs)) == (
        "recall_of_yes",
        recall_of_yes(model, X, y),
    )


@pytest.mark.parametrize(
    "scorer",
    [lambda model, X, y: model.coef_.sum(), lambda model, X, y: np.asarray(X)[:, 0].mean()],
    ids=["the model", "the cells"],
)
def test_a_scorer_that_reads_more_than_outputs_is_refused(scorer):
    with pytest.raises(UnusableScorer, match="cannot be computed from predictions"):
        find_score(scorer, fitted(2, weighted=False)[4])


@pytest.mark.parametrize(
    ("scoring", "n_classes", "cause"),
    [
        ("roc_acu", 2, "Did you mean 'roc_auc'"),
        ("r2", 2, "For classification"),
        ("r2", 3, "--task regression"),
        ("accuracy", 0, "For regression"),
        ("f1_macro", 0, "cannot be computed"),
        ("f1", 3, "f1_macro"),
        (["accuracy", "f1"], 2, "one name or one callable"),
    ],
)
def test_a_score_that_does_not_suit_is_refused_before_any_work(scoring, n_classes, cause):
    with pytest.raises(InputError, match=cause):
        find_score(scoring, fitted(n_classes)[4])


@pytest.mark.parametrize(
    ("scoring", "n_classes", "metric"),
    [(None, 2, "accuracy"), (None, 0, "r2"), ("cross_entropy", 2, "accuracy"), ("f1", 2, "f1")],
)
def test_the_estimate_is_in_the_users_score(scoring, n_classes, metric):
    assert estimate_score(scoring, fitted(n_classes)[4]).name == metric


@pytest.mark.parametrize("n_classes", [0, 2])
@given(seed=st.integers(0, 999))
def test_a_whole_weight_is_a_repeated_row(n_classes, seed):
    rng = np.random.default_rng(seed)
    y, weights = np.arange(20) % 2 if n_classes else rng.normal(size=20), rng.integers(4, size=20)
    weights[:2] = 1
    outputs = rng.dirichlet([1, 1], 20)[:, : n_classes or 1]
    weighted = as_cases(outputs, y, sample_weight=weights).target
    rows = np.arange(20).repeat(weights)
    repeated = as_cases(outputs, y).target.take(rows)
    for name in BY_SCIKIT_LEARNS_NAME[n_classes]:
        score = SCORES[name]
        assert score.value(weighted, outputs) == pytest.approx(score.value(repeated, outputs[rows]))


@pytest.mark.parametrize("form", ["ovr", "ovo", "ovr_weighted", "ovo_weighted"])
def test_a_class_of_one_row_is_left_out_of_every_auc(form):
    _, X, y, _, _, outputs = fitted(3, weighted=False)
    labels = np.append(y, 3)
    target = as_cases(np.vstack([X, X[:1]]), labels).target
    padded = np.pad(np.vstack([outputs, outputs[:1]]), [(0, 0), (0, 1)])
    average = "weighted" if "weighted" in form else "macro"
    if "ovo" in form:
        expected = metrics.roc_auc_score(y, outputs, multi_class="ovo", average=average)
    else:
        expected = metrics.roc_auc_score(np.eye(4)[labels, :3], padded[:, :3], average=average)
    assert find_score(f"roc_auc_{form}", target).value(target, padded) == pytest.approx(expected)
