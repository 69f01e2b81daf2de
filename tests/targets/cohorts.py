"""Invented cohorts, and Cox's model written out slowly."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize


def cohort(n_rows=120, effects=(0.9, -0.7, 0, 0), seed=0, ticks=4):
    """Give X and scikit-survival's records. Times are rounded up, so many are tied."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, len(effects)))).add_prefix("x")
    failure = rng.exponential(size=n_rows) * np.exp(-X.to_numpy() @ effects)
    end = rng.exponential(2, n_rows)
    y = np.empty(n_rows, [("event", bool), ("time", float)])
    y["event"], y["time"] = failure <= end, np.ceil(np.minimum(failure, end) * ticks)
    return X, y


def partial_loss(y, logs, weights):
    """Minus Breslow's log partial likelihood, less its value where each event is certain."""
    total = 0.0
    for row in np.flatnonzero(y["event"] & (weights > 0)):
        at_risk = y["time"] >= y["time"][row]
        tied = weights[y["event"] & (y["time"] == y["time"][row])].sum()
        chance = np.exp(logs[row]) / (weights * np.exp(logs))[at_risk].sum()
        total -= weights[row] * np.log(chance * tied)
    return total


def ridge_cox(X, y, weights, alpha):
    def loss(b):
        return partial_loss(y, X @ b, weights) + alpha / 2 * b @ b

    return minimize(loss, np.zeros(X.shape[1]), jac="3-point", tol=1e-9).x


def pairs(y, risks, weights):
    """Give each row's concordant and comparable weight."""
    sums = np.zeros((2, len(y)))
    for i in np.flatnonzero(y["event"]):
        for j in range(len(y)):
            if y["time"][j] > y["time"][i] or (y["time"][j] == y["time"][i] and not y["event"][j]):
                right = (risks[i] > risks[j]) + (risks[i] == risks[j]) / 2
                sums[:, [i, j]] += weights[i] * weights[j] * np.array([[right], [1]])
    return sums
