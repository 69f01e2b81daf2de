"""Slow and obvious twins of the ridge models, and tables to try them on."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge


def mixed_table(seed, n_rows=120, n_classes=0):
    """Numbers, gaps, categories and a flag, with a target that depends on several."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    X["colour"] = rng.choice(["red", "green", "blue", "grey"], n_rows)
    X["flag"] = rng.random(n_rows) < 0.3
    y = X.a + X.b**2 + (X.colour == "red") + rng.normal(size=n_rows)
    X.loc[rng.random(n_rows) < 0.15, "c"] = np.nan
    return X, pd.qcut(y, n_classes, labels=False).to_numpy() if n_classes else y.to_numpy()


def targets_of(cases):
    values, n_classes = cases.target.values, cases.target.n_classes
    return np.eye(n_classes)[values] if n_classes else values[:, None]


def held_out(Z, Y, splits, alpha, weights=None):
    """Give scikit-learn's outputs for each split, and their mean squared error."""
    weights = np.ones(len(Z)) if weights is None else weights
    outputs, errors = [], []
    for train, test in splits:
        model = Ridge(alpha, solver="svd").fit(Z[train], Y[train], weights[train])
        outputs.append(model.predict(Z[test]).reshape(len(test), -1))
        squares = ((outputs[-1] - Y[test]) ** 2).sum(axis=1)
        errors.append(np.average(squares, weights=weights[test]))
    return outputs, np.mean(errors)


def least_squares(Z, Y, weights=None):
    """Give the mean squared training error and the rank, without the intercept."""
    weights = np.ones(len(Z)) if weights is None else weights
    roots = np.sqrt(weights / weights.sum())[:, None]
    A = np.column_stack([np.ones(len(Z)), Z]) * roots
    coefficients, _, rank, _ = np.linalg.lstsq(A, Y * roots, rcond=1e-9)
    return ((A @ coefficients - Y * roots) ** 2).sum(), rank - 1
