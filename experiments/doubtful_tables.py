"""Invented tables that should raise a doubt or have copies, and clean ones that should not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

Made = tuple[Any, Any]
Maker = Callable[[Generator], Made]


def series(rng: Generator, kind: str | float, n: int = 200, classes: int = 0) -> Made:
    """Unrelated series: a named kind, or autoregressive with this coefficient."""
    cells, steps = rng.normal(size=(n, 9)), np.arange(n)[:, None]
    if kind == "trend":
        cells += rng.choice([-1, 1], 9) * rng.uniform(2, 4, 9) * steps / n
    elif kind == "season":
        cells += 1.5 * np.sin(2 * np.pi * (steps / rng.choice([4, 7, 12, 52]) + rng.random(9)))
    else:
        for row in range(1, n):
            cells[row] += float(kind) * cells[row - 1]
    return cells[:, 1:], _cut(cells[:, 0], classes)


def dated(rng: Generator) -> Made:
    X, y = series(rng, 0.9)
    X, rows = _frame(X).assign(when=pd.date_range("2024", periods=200)), rng.permutation(200)
    return X.iloc[rows], y[rows]


def grouped(rng: Generator, n_groups: int, size: int, text: bool, noise: float = 1) -> Made:
    unit = rng.permutation(np.repeat(np.arange(n_groups), size))
    X = _frame(rng.normal(size=(n_groups, 8))[unit] + noise * rng.normal(size=(len(unit), 8)))
    y = rng.normal(size=n_groups)[unit]
    if text:
        return X.assign(u=[f"p{each}" for each in unit]), y + rng.normal(size=len(y))
    return X.assign(u=unit + 100), y > 0


def leaking(rng: Generator, kind: str, n: int = 300) -> Made:
    X, amount = plain(rng, "normal", n, classes=0)
    y = amount > np.quantile(amount, 0.75)
    wrong = rng.random(n) < 0.01
    leak = {
        "count": np.where(y, 1 + rng.poisson(3, n), wrong),
        "gaps": np.where(y ^ wrong, rng.normal(size=n), np.nan),
        "label": np.where(y ^ wrong, "closed", rng.choice(["new", "open"], n)),
        "amount": np.exp(amount / amount.std() + 0.05 * rng.normal(size=n)),
    }[kind]
    return X.assign(leak=leak), amount if kind == "amount" else y


def marked(rng: Generator, value: float, kind: str) -> Made:
    X, y = plain(rng, kind)
    X = X.astype(float)
    X.iloc[rng.choice(200, 10, replace=False), 2] = value
    return X, y


COLUMNS: dict[str, Callable[[Generator, tuple[int, int]], Any]] = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_t(1.5, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "counts": lambda rng, shape: rng.poisson(rng.uniform(0.2, 40, shape[1]), shape),
    "sparse": lambda rng, shape: rng.geometric(0.4, shape) * (rng.random(shape) < 0.08),
    "bits": lambda rng, shape: rng.integers(2, size=shape),
    "dependent bits": lambda rng, shape: (
        (rng.random((shape[0], 1)) < 0.5) ^ (rng.random(shape) < rng.uniform(0.01, 0.2))
    ).astype(int),
    "categories": lambda rng, shape: np.minimum(
        rng.geometric(rng.uniform(0.08, 0.8, shape[1]), shape), 30
    ),
    "correlated": lambda rng, shape: rng.normal(size=(shape[0], 1)) + rng.normal(size=shape) / 2,
    "ages": lambda rng, shape: np.round(
        50 + 10 * rng.normal(size=(shape[0], 1)) + 4 * rng.normal(size=shape)
    ).clip(18, 99),
    "top-coded": lambda rng, shape: np.round(rng.lognormal(3.5, 1, shape)).clip(0, 99),
}


def plain(rng: Generator, kind: str, n: int = 200, p: int = 10, classes: int | None = None) -> Made:
    """Independent rows, whose target follows two columns."""
    X = _frame(COLUMNS[kind](rng, (n, p)))
    signal = X.iloc[:, :2].rank().sum(axis=1).to_numpy()
    y = signal / (signal.std() or 1) + 0.7 * rng.normal(size=n)
    X = X.astype(str) if kind == "categories" else X
    return X, _cut(y, rng.choice([0, 2, 3]) if classes is None else classes)


def in_order(rng: Generator, kind: str, by: list[str]) -> Made:
    X, y = plain(rng, kind, 500)
    table = X.assign(y=y).sort_values(by)
    return table.drop(columns="y"), table["y"]


def one_strong(rng: Generator) -> Made:
    X = rng.normal(size=(300, 8))
    return X, _cut(X[:, 0] + 0.3 * rng.normal(size=300), rng.choice([0, 2]))


def taking_turns(rng: Generator) -> Made:
    y = np.arange(300) // rng.choice([1, 50]) % 3
    return rng.normal(size=(300, 6)) + y[:, None], y


def dummies(rng: Generator) -> Made:
    X, y = plain(rng, "categories", 600, 4, classes=2)
    return pd.get_dummies(X), y


def often_empty(rng: Generator) -> Made:
    X, y = plain(rng, "sparse", 400, 200, classes=2)
    return X.mul(rng.random(400) < 0.6, axis=0), y


def formula(rng: Generator) -> Made:
    X = rng.integers(2, size=(600, rng.choice([6, 10, 14])))
    return X, (X * rng.uniform(1, 2, X.shape[1])).sum(axis=1)


def resampled(rng: Generator, kind: str, n: int, p: int, bootstrap: bool) -> Made:
    X, y = plain(rng, kind, n, p, classes=0)
    if kind == "normal":
        X = X.mask(rng.random(X.shape) < 0.1).assign(kind=rng.choice(["a", "b"], n))
    y = y > np.quantile(y, 0.8)
    more = rng.choice(np.flatnonzero(y), n // 2)
    rows = rng.integers(n, size=n) if bootstrap else np.r_[:n, more]
    return X.iloc[rows], y[rows]


def _frame(cells: Any) -> pd.DataFrame:
    return pd.DataFrame(cells).add_prefix("x")


def _cut(y: Any, classes: int) -> Any:
    return np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y


DOUBTFUL: dict[tuple[str, str], Maker] = {
    **{
        ("time", f"{name}, {classes} classes" if classes else name): partial(
            series, kind=kind, classes=classes
        )
        for name, kind in {
            "walk": 1.0,
            "AR 0.9": 0.9,
            "AR 0.5": 0.5,
            "trend": "trend",
            "season": "season",
        }.items()
        for classes in (0, 2)
    },
    ("time", "walk, 40 rows"): partial(series, kind=1.0, n=40),
    ("time", "AR 0.5, 5,000 rows, 3 classes"): partial(series, kind=0.5, n=5000, classes=3),
    ("time", "shuffled, with dates"): dated,
    ("group", "40 of 5, numbers"): partial(grouped, n_groups=40, size=5, text=False),
    ("group", "20 of 10, text"): partial(grouped, n_groups=20, size=10, text=True),
    ("group", "100 of 2, text"): partial(grouped, n_groups=100, size=2, text=True, noise=0.7),
    ("group", "2,000 of 3, numbers"): partial(grouped, n_groups=2000, size=3, text=False),
    **{("leak", k): partial(leaking, kind=k) for k in ("count", "gaps", "label", "amount")},
    **{
        ("marker", f"{value} in {kind}"): partial(marked, value=value, kind=kind)
        for value, kind in [(-999, "normal"), (9999, "counts"), (-1, "log-normal"), (-200, "ages")]
    },
}

CLEAN: dict[str, Maker] = {
    **{kind: partial(plain, kind=kind) for kind in COLUMNS},
    **{f"{kind}, 20 rows": partial(plain, kind=kind, n=20) for kind in ("normal", "counts")},
    "ages, 20,000 rows": partial(plain, kind="ages", n=20_000, p=5),
    "wide": partial(plain, kind="normal", n=30, p=2000),
    "wide counts": partial(plain, kind="counts", n=60, p=500),
    "sorted by target": partial(in_order, kind="correlated", by=["y"]),
    "sorted by a column": partial(in_order, kind="correlated", by=["x0"]),
    "sorted by two columns": partial(in_order, kind="ages", by=["x0", "x1"]),
    "sorted by target and column": partial(in_order, kind="correlated", by=["y", "x0"]),
    "one strong column": one_strong,
    "classes in turns or batches": taking_turns,
    "a formula of bits": formula,
    "many rows of zeros": often_empty,
    "dummy columns": dummies,
    **{
        f"600 rows of {p} {kind}": partial(plain, kind=kind, n=600, p=p, classes=2)
        for kind in ("bits", "dependent bits", "sparse")
        for p in (6, 12, 20, 40)
    },
}

COPIED: dict[str, Maker] = {
    f"{'bootstrapped' if bootstrap else 'oversampled'}, {n} rows of {p} {kind}": partial(
        resampled, kind=kind, n=n, p=p, bootstrap=bootstrap
    )
    for kind, n, p in [
        *(("normal", 120, 8), ("correlated", 200, 1), ("bits", 150, 12), ("bits", 400, 20)),
        *(("categories", 300, 8), ("sparse", 300, 60)),
    ]
    for bootstrap in (False, True)
}
