"""Tables whose truth is known. Each maker gives `X`, `y` and the groups, or None."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Made = tuple[Any, Any, Any]

MADELON_RELEVANT = [
    *(28, 48, 64, 105, 128, 153, 241, 281, 318, 336),
    *(338, 378, 433, 442, 451, 453, 455, 472, 475, 493),
]


def parity(rng: np.random.Generator) -> Made:
    """600 rows of 40 bits. The class is the parity of the first three."""
    X = rng.integers(2, size=(600, 40))
    return X, X[:, :3].sum(axis=1) % 2, None


def sign_parity(rng: np.random.Generator) -> Made:
    """600 rows of 40 normal columns. The class is the parity of the signs of the first three."""
    X = rng.normal(size=(600, 40))
    return X, (X[:, :3] > 0).sum(axis=1) % 2, None


def planted(rng: np.random.Generator, n_rows: int, n_columns: int) -> Made:
    """Normal columns, of which the first five are shifted by 1.2 in one of two classes."""
    X, y = rng.normal(size=(n_rows, n_columns)), rng.integers(2, size=n_rows)
    X[:, :5] += 1.2 * y[:, None]
    return X, y, None


def with_noise(X: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add as many normal noise columns as there are columns."""
    return X.join(pd.DataFrame(rng.normal(size=X.shape), index=X.index).add_prefix("noise "))


def _independent(
    columns: Callable[[np.random.Generator, tuple[int, int]], Any],
    target: Callable[[np.random.Generator], Any] = lambda rng: rng.integers(2, size=200),
) -> Callable[[np.random.Generator], Made]:
    return lambda rng: (columns(rng, (200, 20)), target(rng), None)


def _normal(rng: np.random.Generator, shape: tuple[int, int]) -> Any:
    return rng.normal(size=shape)


def _nominal(rng: np.random.Generator, shape: tuple[int, int]) -> pd.DataFrame:
    codes = pd.DataFrame(rng.integers(np.arange(2, 2 + shape[1]), size=shape))
    return codes.mask(rng.random(shape) < 0.1).astype("category").add_prefix("x")


def _grouped(sizes: Any, rng: np.random.Generator, target: str) -> Made:
    groups = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(sizes), 20))[groups] + 0.3 * rng.normal(size=(len(groups), 20))
    level = rng.normal(size=len(sizes))[groups]
    if target == "continuous":
        return X, level + 0.3 * rng.normal(size=len(groups)), groups
    if target == "mixed":
        return rng.normal(size=X.shape), rng.integers(2, size=len(groups)), groups
    return X, rng.permutation(np.arange(len(sizes)) % 2)[groups], groups


NOISE: dict[str, Callable[[np.random.Generator], Made]] = {
    "normal": _independent(_normal),
    "40 groups of 5 rows": lambda rng: _grouped([5] * 40, rng, "classes"),
    "heavy tails": _independent(lambda rng, shape: rng.standard_t(1.5, size=shape)),
    "rare bits": _independent(lambda rng, shape: 1.0 * (rng.random(shape) < 0.05)),
    "nominal, with gaps": _independent(_nominal),
    "a class of 10%": _independent(_normal, lambda rng: rng.permutation(np.arange(200) < 20)),
    "skewed target": _independent(_normal, lambda rng: rng.lognormal(size=200)),
    "10 groups of 20 rows": lambda rng: _grouped([20] * 10, rng, "classes"),
    "groups of 1 to 20 rows": lambda rng: _grouped(
        rng.geometric(0.2, 40).clip(1, 20), rng, "mixed"
    ),
    "groups, continuous target": lambda rng: _grouped(rng.integers(1, 10, 40), rng, "continuous"),
}
"""Pure noise: about 200 rows of 20 columns that have nothing to do with the target."""
