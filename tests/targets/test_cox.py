import numpy as np
import pytest
from numba import njit
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_gamma_deviance, mean_poisson_deviance
from sklearn.model_selection import KFold

from deap_fs import BoostingFitness, LinearFitness
from deap_fs.kernels._boosting_losses import COX, POISSON, differentiate, mean_loss
from deap_fs.models import fit_logs
from deap_fs.scoring import SCORES, read_target
from tests.targets import cohorts


def weighted(seed, n_rows=40):
    X, y = cohorts.cohort(n_rows, seed=seed)
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 3], n_rows)
    return X.to_numpy(), y, weights, read_target(y, None, None).weighted(weights)


@pytest.mark.parametrize(("seed", "alpha"), [(0, 0), (1, 0.5), (2, 20)])
def test_the_coefficients_are_the_naive_twins_with_ties_and_weights(seed, alpha):
    X, y, weights, target = weighted(seed)
    found, logs = fit_logs(X.T.copy(), target.risk_sets, alpha)
    assert found == pytest.approx(cohorts.ridge_cox(X, y, weights, alpha), abs=1e-5)
    assert logs == pytest.approx(X @ found)


def test_more_columns_than_rows_give_the_same_model():
    X, y = cohorts.cohort(12, np.zeros(15))
    found, _ = fit_logs(X.to_numpy().T.copy(), read_target(y, None, None).risk_sets, 2.0)
    assert found == pytest.approx(cohorts.ridge_cox(X.to_numpy(), y, np.ones(12), 2), abs=1e-5)


def test_a_column_that_orders_the_events_perfectly_gives_a_finite_fit():
    _, y = cohorts.cohort(30, ticks=1e6)
    y["event"] = True
    found, logs = fit_logs(
        -y["time"][None] / y["time"].std(), read_target(y, None, None).risk_sets, 0
    )
    assert found[0] > 10
    assert np.isfinite(logs).all()


def test_the_penalty_that_is_chosen_shrinks_noise_and_spares_signal():
    X, y = cohorts.cohort(300, (1, 1, 1, 1))
    rows, noise = (
        read_target(y, None, None).risk_sets,
        np.random.default_rng(1).normal(size=(60, 300)),
    )
    for data, low, high in ((X.to_numpy().T.copy(), 0.9, 1), (noise, 0, 0.3)):
        sizes = [np.linalg.norm(fit_logs(data, rows, alpha)[0]) for alpha in ("auto", 0)]
        assert low < sizes[0] / sizes[1] < high


@pytest.mark.parametrize("seed", range(4))
def test_the_pairs_and_the_losses_are_the_naive_twins(seed):
    X, y, weights, target = weighted(seed)
    risks = X[:, :1].round()
    assert target.pairs(risks) == pytest.approx(cohorts.pairs(y, risks[:, 0], weights))
    plain = cohorts.partial_loss(y, risks[:, 0], weights) / weights.sum()
    assert -SCORES["partial_likelihood"].value(target, risks) == pytest.approx(plain)
    unit = risks / risks.std()
    best = unit[:, 0] * cohorts.ridge_cox(unit, y, weights, 1).clip(0)
    for outputs, logs in ((7 * risks + 3, best), (target.guess(), 0 * best)):
        expected = cohorts.partial_loss(y, logs, weights) / weights.sum()
        assert target.mean(target.losses(outputs)) == pytest.approx(expected)


def test_the_concordance_and_the_curve_are_scikit_survivals():
    metrics = pytest.importorskip("sksurv.metrics")
    from sksurv.nonparametric import kaplan_meier_estimator

    X, y = cohorts.cohort()
    target, risks = read_target(y, None, None), X[["x0"]].to_numpy().round(1)
    theirs = metrics.concordance_index_censored(y["event"], y["time"], risks[:, 0])[0]
    assert SCORES["concordance"].value(target, risks) == pytest.approx(theirs)
    times, left = kaplan_meier_estimator(y["event"], y["time"])
    ours = target.kaplan_meier()
    assert ours[1] == pytest.approx(left[np.isin(times, ours[0])])


@pytest.mark.parametrize("kind", [COX, POISSON])
def test_the_boosters_loss_and_gradient_are_the_naive_twins(kind):
    X, y, weights, target = weighted(0, 64)
    logs = X[:, 0]

    def naive(logs):
        if kind == POISSON:
            return weights @ (np.exp(logs) - y["event"] * logs)
        return cohorts.partial_loss(y, logs, weights)

    def singles(logs):
        truth = np.concatenate([y["event"], target.risk_sets.steps])
        return (one.astype(np.float32) for one in (logs[None], truth, weights))

    loss, room = njit(mean_loss), np.empty((66, 3))
    change = loss(*singles(logs), kind, 0, room) - loss(*singles(0 * logs), kind, 0, room)
    assert change == pytest.approx(naive(logs) - naive(0 * logs), rel=1e-5)
    gradients, hessians = np.zeros((2, 1, 64), np.float32)
    njit(differentiate)(*singles(logs), kind, gradients, hessians, room)
    slopes = [(naive(logs + step) - naive(logs - step)) / 2e-5 for step in 1e-5 * np.eye(64)]
    assert gradients[0] == pytest.approx(slopes, abs=1e-4)


def test_the_linear_fitness_is_the_held_out_partial_likelihood():
    X, y = cohorts.cohort(60)
    Z, ones, losses = ((X - X.mean()) / X.std(ddof=0)).to_numpy()[:, :3], np.ones(60), []
    for train, test in KFold(2).split(X):
        b = cohorts.ridge_cox(Z[train], y[train], ones[train], 3)
        losses.append(cohorts.partial_loss(y[test], Z[test] @ b, ones[test]) / len(test))
    assert LinearFitness(X, y, alpha=3, cv=KFold(2))([1, 1, 1, 0]) == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("kind", [LinearFitness, BoostingFitness])
@pytest.mark.parametrize("scoring", [None, "concordance"])
def test_a_fitness_prefers_the_columns_that_set_the_hazard(kind, scoring):
    fitness = kind(*cohorts.cohort(400), scoring=scoring, cv=3)
    assert fitness([1, 1, 0, 0]) < fitness([1, 0, 0, 0]) < fitness([0, 0, 1, 1])


def test_only_the_booster_finds_a_hazard_that_rises_on_both_sides():
    X, y = cohorts.cohort(400, (1.5, 0))
    X["x0"] = (X.x0 + 5) * np.sign(X.x1)
    linear, boosted = (
        k(X, y, scoring="concordance", cv=3) for k in (LinearFitness, BoostingFitness)
    )
    assert -linear([1, 0]) < 0.6 < 0.75 < -boosted([1, 0])


@pytest.mark.parametrize(
    ("name", "deviance", "shift"),
    [("poisson", mean_poisson_deviance, 0), ("gamma", mean_gamma_deviance, 0.5)],
)
def test_a_deviance_is_that_of_scikit_learns_poisson_regression(name, deviance, shift):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)).round().clip(-1, 1)
    y, losses = rng.poisson(np.exp(X @ [1, -0.5])) + shift, []
    for train, test in KFold(2).split(X):
        model = PoissonRegressor(alpha=0, tol=1e-9).fit(X[train], y[train])
        losses.append(deviance(y[test], model.predict(X[test])))
    settings = {"scoring": f"neg_mean_{name}_deviance", "task": "regression", "cv": KFold(2)}
    assert LinearFitness(X, y, **settings)([1, 1]) == pytest.approx(np.mean(losses), rel=1e-5)
    assert BoostingFitness(X, y, **settings)([1, 1]) == pytest.approx(np.mean(losses), rel=0.15)
