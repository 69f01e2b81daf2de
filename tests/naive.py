"""Slow, obvious twins of the compiled path and the searches. They share no code with them."""

import itertools

import numpy as np
import pandas as pd


def mixed_table(seed=0, n_rows=60, n_classes=3, missing=0.1):
    """Three numeric and two nominal columns with gaps; `n_classes=0` gives a continuous target."""
    rng = np.random.default_rng(seed)
    signal = rng.permutation(n_rows) % (n_classes or 4)
    signal = np.where(rng.random(n_rows) < 0.2, 0, signal)
    X = pd.DataFrame(
        {
            "length": signal + rng.normal(size=n_rows),
            "year": 2000 + 5 * rng.normal(size=n_rows) - 2 * signal,
            "noise": rng.exponential(size=n_rows) / 4,
            "coated": pd.Categorical(np.where(rng.random(n_rows) < 0.4, "yes", "no")),
            "colour": pd.Categorical(np.array(list("rgby"))[(signal + rng.choice(2, n_rows)) % 4]),
        }
    )
    y = signal if n_classes else 10 + signal + rng.normal(size=n_rows) / 2
    return X.mask(rng.random(X.shape) < missing), y


def encode(cells, train, scale):
    """One column as `points[row, coordinate]`, filled in and scaled by the training rows."""
    known = cells.notna().to_numpy()
    nominal = isinstance(cells.dtype, pd.CategoricalDtype)
    points = pd.get_dummies(cells).to_numpy(float) if nominal else cells.to_numpy(float)[:, None]
    points = points[:, :1].copy() if points.shape[1] <= 2 else points.copy()
    points[~known] = points[train][known[train]].mean(axis=0)
    if scale == "standard":
        return points / (np.sqrt(points[train].var(axis=0).sum()) or 1)
    if scale == "minmax" and not nominal:
        return points / (np.ptp(points[train]) or 1)
    return points


def embed(X, genes, train, scale):
    X = pd.DataFrame(X)
    return np.hstack([g * encode(X[name], train, scale) for name, g in zip(X, genes, strict=True)])


def distances(queries, points):
    return ((queries[:, None] - points[None]) ** 2).sum(axis=2)


def kernels(queries, points, sigma):
    """exp(-d² / 2σ²), each row divided by its largest, which normalising cancels."""
    squares = distances(queries, points)
    return np.exp(-(squares - squares.min(axis=1, keepdims=True)) / (2 * sigma**2))


def pnn(queries, points, labels, classes, sigma, priors="empirical"):
    """The paper's density: the mean of a class's kernels, times its prior, normalised."""
    values = kernels(queries, points, sigma)
    densities = np.zeros((len(queries), len(classes)))
    for column, label in enumerate(classes):
        members = labels == label
        if members.any():
            words = {"empirical": members.mean(), "equal": 1}
            prior = words[priors] if isinstance(priors, str) else priors[label]
            densities[:, column] = prior * values[:, members].mean(axis=1)
    return densities / densities.sum(axis=1, keepdims=True)


def grnn(queries, points, targets, sigma):
    values = kernels(queries, points, sigma)
    return values @ targets / values.sum(axis=1)


def loss(scoring, outputs, truth, classes):
    if outputs.ndim == 1:
        error = np.mean((outputs - truth) ** 2)
        return error / truth.var() - 1 if scoring == "r2" else error
    wanted = truth[:, None] == classes
    right = classes[outputs.argmax(axis=1)] == truth
    cross_entropy = -np.log(np.maximum(outputs[wanted], 1e-15)).mean()
    return {
        "squared_error": ((outputs - wanted) ** 2).sum(axis=1).mean(),
        "misclassification": 1 - right.mean(),
        "accuracy": -right.mean(),
        "balanced_accuracy": -np.mean([right[truth == label].mean() for label in set(truth)]),
        "cross_entropy": cross_entropy,
        "neg_log_loss": cross_entropy,
    }[scoring]


def pnn_error(
    X,
    y,
    genes,
    splits,
    sigma=None,
    rung=0,
    scale="standard",
    priors="empirical",
    scoring="squared_error",
    scale_on_all=False,
):
    """The mean error over splits. Without sigma, 1 / 2σ² is 2**rung over the total variance."""
    errors, classes = [], np.unique(y)
    everywhere = embed(X, genes, np.arange(len(y)), scale)
    for train, test in splits:
        points = everywhere if scale_on_all else embed(X, genes, train, scale)
        variance = (points if scale_on_all else points[train]).var(axis=0).sum()
        width = sigma or np.sqrt(variance / 2 ** (rung + 1))
        if y.dtype.kind == "f":
            outputs = grnn(points[test], points[train], y[train], width)
        else:
            outputs = pnn(points[test], points[train], y[train], classes, width, priors)
        errors.append(loss(scoring, outputs, y[test], classes))
    return np.mean(errors)


def masks(n):
    """Every mask of n genes but the empty one."""
    return list(itertools.product((0, 1), repeat=n))[1:]


def allowed(
    mask,
    min_features=1,
    max_features=None,
    fixed_features=(),
    linked_features=(),
    costs=None,
    max_cost=None,
):
    chosen = {column for column, gene in enumerate(mask) if gene}
    return (
        max(min_features, 1) <= len(chosen) <= (max_features or len(mask))
        and chosen >= set(fixed_features)
        and all(chosen >= set(group) or not chosen & set(group) for group in linked_features)
        and (max_cost is None or sum(costs[column] for column in chosen) <= max_cost)
    )


def flip(mask, gene):
    return tuple(int(bit != (place == gene)) for place, bit in enumerate(mask))


def descent(error, mask, prefer_smaller=True):
    def worth(one):
        return error(one), sum(one) if prefer_smaller else 0

    for gene in range(len(mask)):
        if any(flip(mask, gene)) and worth(flip(mask, gene)) < worth(mask):
            mask = flip(mask, gene)
    return mask


def forward(error, n, threshold=0.0):
    mask = (0,) * n
    while not all(mask):
        step = min((flip(mask, gene) for gene in range(n) if not mask[gene]), key=error)
        if any(mask) and error(mask) - error(step) <= threshold:
            break
        mask = step
    return mask


def backward(error, n, threshold=0.0):
    mask = (1,) * n
    while sum(mask) > 1:
        step = min((flip(mask, gene) for gene in range(n) if mask[gene]), key=error)
        if error(step) - error(mask) > threshold:
            break
        mask = step
    return mask


def pareto_front(pairs):
    pairs = set(pairs)
    return {a for a in pairs if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in pairs)}
