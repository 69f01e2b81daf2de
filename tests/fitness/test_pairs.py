import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deap_fs import NeighborsFitness, PNNFitness, WeightedNeighborsClassifier
from deap_fs._errors import InputError
from deap_fs.fitness._base import WORST
from deap_fs.models import _pair_model
from deap_fs.models._distance import fit_space, squared_distances
from deap_fs.tables._cases import as_cases
from tests import naive

X, CLASSES = naive.mixed_table()
_, NUMBERS = naive.mixed_table(n_classes=0)
PLAIN = naive.mixed_table(missing=0)[0].iloc[:, :3].to_numpy()
GROUPS = np.random.default_rng(1).integers(6, size=60)
FOLDS = list(KFold(2, shuffle=True, random_state=0).split(X))
CHROMOSOMES = [[1] * 5, [1, 0, 0, 0, 0], [0, 1, 0, 1, 1], [0.9, 0.2, 0, 0.5, 0.7]]
PRIORS = ["empirical", "equal", {0: 0.1, 1: 0.7, 2: 0.2}]


def assert_twin(table, y, chromosomes=CHROMOSOMES, **options):
    fitness = PNNFitness(table, y, cv=FOLDS, **options)
    for genes in chromosomes:
        expected = naive.pnn_error(table, y, genes, FOLDS, **options)
        assert fitness(genes) == pytest.approx(expected, abs=1e-4), genes


@pytest.mark.parametrize("scale", ["standard", "minmax", None])
@pytest.mark.parametrize("sigma", [0.03, 0.1, 0.5, 2])
@pytest.mark.parametrize("n_classes", [0, 2, 12])
def test_the_error_is_the_papers_formula(n_classes, sigma, scale):
    assert_twin(*naive.mixed_table(n_classes=n_classes), sigma=sigma, scale=scale)


@pytest.mark.parametrize("priors", PRIORS, ids=str)
@pytest.mark.parametrize(
    "scoring",
    [
        "squared_error",
        "misclassification",
        "cross_entropy",
        "accuracy",
        "balanced_accuracy",
        "neg_log_loss",
    ],
)
def test_every_scoring_under_every_prior(scoring, priors):
    assert_twin(X, CLASSES, sigma=0.3, scoring=scoring, priors=priors)


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "r2"])
def test_scorings_of_a_continuous_target(scoring):
    assert_twin(X, NUMBERS + 1e6, sigma=0.3, scoring=scoring)


@pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["pnn", "grnn"])
def test_the_ladder_takes_the_best_of_six_widths(y):
    fitness = PNNFitness(X, y, cv=FOLDS)
    assert fitness.sigma_ is None
    for genes in CHROMOSOMES:
        errors = [naive.pnn_error(X, y, genes, FOLDS, rung=rung) for rung in range(6)]
        assert fitness(genes) == pytest.approx(min(errors), abs=1e-4)
        assert fitness.best_rung(np.array(genes, float)) == np.argmin(errors)


def test_the_line_search_beats_a_scan_and_its_sigma_stays():
    fitness = PNNFitness(X, CLASSES, sigma="once", cv=FOLDS)
    scan = [naive.pnn_error(X, CLASSES, [1] * 5, FOLDS, s) for s in np.geomspace(0.05, 5, 20)]
    assert fitness([1] * 5) <= min(scan) + 1e-4
    expected = naive.pnn_error(X, CLASSES, CHROMOSOMES[1], FOLDS, fitness.sigma_)
    assert fitness(CHROMOSOMES[1]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("sigma", [1e-5, 1e-30, 1e-300])
def test_a_tiny_sigma_gives_the_nearest_neighbour(sigma):
    nearest = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    wrong = 1 - cross_val_score(nearest, PLAIN, CLASSES, cv=FOLDS).mean()
    assert PNNFitness(PLAIN, CLASSES, sigma=sigma, cv=FOLDS)([1] * 3) == pytest.approx(2 * wrong)


@pytest.mark.parametrize("priors", PRIORS, ids=str)
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("scoring", ["squared_error", "balanced_accuracy"])
def test_one_matrix_serves_leaving_out(priors, groups, scoring):
    cv = LeaveOneOut() if groups is None else LeaveOneGroupOut()
    splits = list(cv.split(X, groups=groups))
    options = {"sigma": 0.5, "priors": priors, "scoring": scoring}
    fitness = PNNFitness(X, CLASSES, cv=cv, groups=groups, **options)
    for genes in CHROMOSOMES:
        expected = naive.pnn_error(X, CLASSES, genes, splits, scale_on_all=True, **options)
        assert fitness(genes) == pytest.approx(expected, abs=1e-4)


def test_a_class_that_lives_in_one_group_cannot_be_predicted_there():
    y = np.where(GROUPS == 0, 3, CLASSES)
    cv, options = LeaveOneGroupOut(), {"sigma": 0.5, "priors": "equal"}
    expected = naive.pnn_error(X, y, [1] * 5, cv.split(X, y, GROUPS), scale_on_all=True, **options)
    fitness = PNNFitness(X, y, cv=cv, groups=GROUPS, **options)
    assert fitness([1] * 5) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scale", ["standard", "minmax", None])
@pytest.mark.parametrize("outlier", [100, 1e4, 1e9])
def test_an_outlier_does_not_blur_the_other_columns(outlier, scale):
    for seed in range(6):
        table, y = naive.mixed_table(seed)
        table.loc[7, "noise"] = outlier
        assert_twin(table, y, [[1, 1, 0, 1, 1], [1, 0, 0, 0, 0]], sigma=0.03, scale=scale)


@pytest.mark.parametrize("outlier", [100, 1e4, 1e9])
def test_an_outlier_is_scored_in_its_own_column(outlier):
    table = X.copy()
    table.loc[7, "noise"] = outlier
    assert_twin(table, CLASSES, [[1] * 5], sigma=0.3)


@pytest.mark.parametrize("sizes", [(1e-6, 1, 1e6), (1, 30, 900), (1e-30, 1e-30, 1e-29)])
def test_unscaled_columns_of_very_different_sizes(sizes):
    table = PLAIN * sizes
    pnn = PNNFitness(table, CLASSES, scale=None, cv=FOLDS)
    neighbours = NeighborsFitness(table, CLASSES, scale=None, scoring="accuracy", cv=FOLDS)
    for mask in naive.masks(3):
        rungs = [naive.pnn_error(table, CLASSES, mask, FOLDS, rung=k, scale=None) for k in range(6)]
        assert pnn(mask) == pytest.approx(min(rungs), abs=1e-4)
        nearest = KNeighborsClassifier(1, algorithm="kd_tree")
        score = cross_val_score(nearest, table * mask, CLASSES, cv=FOLDS).mean()
        assert neighbours(mask) == pytest.approx(-score)


def test_a_constant_or_empty_column_changes_nothing():
    table = np.column_stack([PLAIN, np.full(60, 0.1), np.full(60, np.nan)])
    fitness = PNNFitness(table, CLASSES, cv=FOLDS)
    assert fitness([1, 1, 0, 1, 1]) == fitness([1, 1, 0, 0, 0])
    guess = naive.pnn_error(PLAIN, CLASSES, [1, 1, 1], FOLDS, sigma=1e9)
    assert fitness([0, 0, 0, 1, 1]) == pytest.approx(guess, abs=1e-4)
    assert fitness([0] * 5) == WORST


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize(
    ("y", "scoring", "scale"),
    [
        (CLASSES, "accuracy", "standard"),
        (CLASSES, "balanced_accuracy", "minmax"),
        (NUMBERS, "neg_mean_squared_error", "standard"),
        (NUMBERS, "r2", "minmax"),
    ],
)
def test_neighbours_score_as_scikit_learns(k, y, scoring, scale):
    model = (KNeighborsClassifier if y is CLASSES else KNeighborsRegressor)(k)
    pipeline = make_pipeline(StandardScaler() if scale == "standard" else MinMaxScaler(), model)
    fitness = NeighborsFitness(PLAIN, y, n_neighbors=k, scale=scale, scoring=scoring, cv=3)
    for mask in ([1, 1, 1], [1, 0, 0]):
        score = cross_val_score(pipeline, PLAIN[:, np.flatnonzero(mask)], y, scoring=scoring, cv=3)
        assert fitness(mask) == pytest.approx(-score.mean())


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
def test_weighted_neighbours_leave_out_as_scikit_learns(k, groups):
    cv, weights = LeaveOneOut() if groups is None else LeaveOneGroupOut(), [0.9, 0.1, 0.5]
    fitness = NeighborsFitness(PLAIN, CLASSES, n_neighbors=k, scale=None, cv=cv, groups=groups)
    score = cross_val_score(KNeighborsClassifier(k), PLAIN * weights, CLASSES, cv=cv, groups=groups)
    assert fitness(weights) == pytest.approx(1 - score.mean())


def classifier_error(table, y, genes, splits, **options):
    model = WeightedNeighborsClassifier(weights=genes, **options)
    scores = [model.fit(table.iloc[a], y[a]).score(table.iloc[b], y[b]) for a, b in splits]
    return 1 - np.mean(scores)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("metric", ["euclidean", "vdm", "hvdm", "ivdm", "wvdm"])
def test_every_metric_agrees_with_the_classifier(metric, missing, k):
    table, y = naive.mixed_table(missing=missing)
    fitness = NeighborsFitness(table, y, n_neighbors=k, metric=metric, cv=FOLDS)
    for genes in CHROMOSOMES[:3]:
        expected = classifier_error(table, y, genes, FOLDS, n_neighbors=k, metric=metric)
        assert fitness(genes) == pytest.approx(expected), genes


@pytest.mark.parametrize("metric", ["euclidean", "vdm", "hvdm", "ivdm", "wvdm"])
def test_every_metric_takes_weights(metric):
    (table, y), weights = naive.mixed_table(missing=0.2), CHROMOSOMES[3]
    splits = []
    for train, test in FOLDS:
        # Under real weights, rounding decides between different rows that are equally near.
        cases = as_cases(table, y)
        space = fit_space(cases.take(train), metric, "standard")
        points = space.transform(cases.table)
        near = np.sort(squared_distances(points[test], points[train], space.starts, weights))
        splits.append((train, test[near[:, 1] - near[:, 0] > 1e-9]))
        assert len(splits[-1][1]) > 10
    expected = classifier_error(table, y, weights, splits, metric=metric)
    assert NeighborsFitness(table, y, metric=metric, cv=splits)(weights) == pytest.approx(expected)


def test_hvdm_keeps_its_precision_with_gaps_an_offset_and_an_outlier():
    table = X.assign(length=X["length"] + 1e7, flat=X["year"] * 0)
    table.loc[7, ["noise", "flat"]] = 1e6
    fitness = NeighborsFitness(table, CLASSES, metric="hvdm", cv=FOLDS)
    for mask in ([1, 0, 0, 0, 0, 0], [1, 1, 0, 1, 1, 0], [1] * 6):
        expected = classifier_error(table, CLASSES, mask, FOLDS, metric="hvdm")
        assert fitness(mask) == pytest.approx(expected), mask


def test_value_differences_never_see_the_class_of_the_row_left_out():
    table, y = pd.DataFrame({"name": [f"row {row}" for row in range(12)]}), np.arange(12) % 2
    fitness = NeighborsFitness(table, y, metric="vdm", cv=LeaveOneOut())
    expected = classifier_error(table, y, [1], LeaveOneOut().split(y), metric="vdm")
    assert fitness([1]) == pytest.approx(expected)
    assert expected >= 0.5


def test_too_many_refits_of_a_metric_are_refused(monkeypatch):
    monkeypatch.setattr(_pair_model, "_MAX_REFITTED_VALUES", 1000)
    with pytest.raises(InputError, match="use folds"):
        NeighborsFitness(X, CLASSES, metric="vdm", cv=LeaveOneOut())


@pytest.mark.parametrize(("k", "error"), [(1, 0.0), (2, 1.0)])
def test_the_earliest_row_and_the_lowest_class_win_ties(k, error):
    fitness = NeighborsFitness(
        [[-1], [1], [1], [0]], list("baab"), n_neighbors=k, cv=[([0, 1, 2], [3])]
    )
    assert fitness([1]) == error


def test_a_seed_fixes_the_halves():
    errors = [PNNFitness(X, CLASSES, random_state=seed)([1] * 5) for seed in (0, 0, 1)]
    assert errors[0] == errors[1] != errors[2]


def test_cv_may_be_a_number_a_splitter_or_a_generator():
    ways = 3, StratifiedKFold(3), StratifiedKFold(3).split(X, CLASSES)
    assert len({PNNFitness(X, CLASSES, cv=cv)([1] * 5) for cv in ways}) == 1
    splits = GroupKFold(3).split(X, NUMBERS, GROUPS)
    fitness = PNNFitness(X, NUMBERS, sigma=1, cv=3, groups=GROUPS)
    assert fitness([1] * 5) == pytest.approx(naive.pnn_error(X, NUMBERS, [1] * 5, splits, 1))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (PNNFitness, {"sigma": 0}, "sigma must be a positive"),
        (PNNFitness, {"sigma": np.ones(2)}, "sigma must be a positive"),
        (PNNFitness, {"scale": "robust"}, "scale must be one of"),
        (PNNFitness, {"scoring": "r2"}, "is for quantities"),
        (PNNFitness, {"priors": np.ones(3)}, "Unless it is a mapping, priors"),
        (PNNFitness, {"priors": {0: 1, 1: "a"}}, "for the class 1"),
        (PNNFitness, {"cv": LeaveOneGroupOut()}, "needs groups"),
        (PNNFitness, {"y": np.zeros(60)}, "only one class"),
        (PNNFitness, {"y": NUMBERS * 1e20}, "too large to square"),
        (PNNFitness, {"y": NUMBERS, "scoring": "r2", "cv": LeaveOneOut()}, "varies"),
        (NeighborsFitness, {"n_neighbors": 0}, "n_neighbors must be"),
        (NeighborsFitness, {"n_neighbors": 31}, "only 30 training rows"),
        (NeighborsFitness, {"metric": "cosine"}, "metric must be one of"),
        (NeighborsFitness, {"y": NUMBERS, "metric": "vdm"}, "target is continuous"),
    ],
)
def test_bad_input_is_named(kind, options, message):
    with pytest.raises(InputError, match=message):
        kind(**{"X": X, "y": CLASSES, **options})
