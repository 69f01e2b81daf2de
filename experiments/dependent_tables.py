"""Tables whose rows depend on each other. Each maker gives `X`, `y`, the groups and the times.

`NOISE` and `PLANTED` have the same kinds. In a planted table the target follows column 0.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Made = tuple[Any, Any, Any, Any]
Maker = Callable[[np.random.Generator, int], Made]

N_COLUMNS = 20


def autoregression(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> Any:
    """Give series along the first axis, with steps of deviation 1."""
    series = rng.normal(size=shape)
    series[0] /= np.sqrt(1 - memory**2) if memory < 1 else 1
    for step in range(1, len(series)):
        series[step] += memory * series[step - 1]
    return series


def _series(rng: np.random.Generator, n_rows: int, memory: float = 0, noise: float = 0) -> Made:
    shape = (n_rows, N_COLUMNS + 1)
    values = autoregression(rng, shape, memory) + noise * rng.normal(size=shape)
    return values[:, 1:], values[:, 0], None, np.arange(n_rows)


def _plus(shared: Callable[..., Any], rng: np.random.Generator, n_rows: int) -> Made:
    """Add one pattern over time to the target and, at different sizes, to every column."""
    X, y, _, time = _series(rng, n_rows, 0.3)
    pattern = shared(rng, time)[:, None]
    return X + pattern * rng.normal(size=N_COLUMNS), y + pattern[:, 0], None, time


def _trend(rng: np.random.Generator, time: Any) -> Any:
    return 6 * (time / len(time)) ** rng.choice([0.5, 1, 2])


def _season(rng: np.random.Generator, time: Any) -> Any:
    return 2 * np.sin(2 * np.pi * (time / rng.choice([7, 12, 24, 52]) + rng.random()))


def _calendar(rng: np.random.Generator, time: Any) -> Any:
    period = rng.choice([7, 12, 24])
    return 1.5 * rng.normal(size=period)[time % period]


def _level_shift(rng: np.random.Generator, time: Any) -> Any:
    return 3.0 * (time > rng.uniform(0.2, 0.8) * len(time))


def _volatility(rng: np.random.Generator, n_rows: int) -> Made:
    X, y, _, time = _series(rng, n_rows)
    spread = np.exp(0.2 * autoregression(rng, (n_rows,), 0.95))
    return X * spread[:, None], y * spread, None, time


def _panel(rng: np.random.Generator, n_rows: int, n_units: int, memory: float) -> Made:
    """Units with levels of their own, and shocks that hit all units and columns at once."""
    n_times, width = n_rows // n_units, N_COLUMNS + 1
    values = autoregression(rng, (n_times, n_units, width), memory)
    values += 2 * rng.normal(size=(n_units, width))
    values += autoregression(rng, (n_times, 1, width), 0.8)
    values = values.reshape(-1, width)
    time, groups = np.divmod(np.arange(len(values)), n_units)
    return values[:, 1:], values[:, 0], groups, time


def _equal_times(rng: np.random.Generator, n_rows: int) -> Made:
    time = np.sort(rng.integers(n_rows // 4, size=n_rows))
    values = autoregression(rng, (n_rows // 4, N_COLUMNS + 1), 0.9)[time]
    values += rng.normal(size=values.shape)
    return values[:, 1:], values[:, 0], None, time


def _finish(kind: Maker, effect: float, classes: bool, rng: Any, n_rows: int) -> Made:
    """Plant the effect, cut the target at its median, and put the rows in any order."""
    X, y, groups, time = kind(rng, n_rows)
    y = y + effect * X[:, 0]
    y = (y > np.median(y)).astype(int) if classes else y
    order = rng.permutation(len(y))
    return X[order], y[order], None if groups is None else groups[order], time[order]


_KINDS: dict[str, Maker] = {
    "white noise": _series,
    "AR 0.5": partial(_series, memory=0.5),
    "AR 0.9": partial(_series, memory=0.9),
    "random walks": partial(_series, memory=1),
    "noisy random walks": partial(_series, memory=1, noise=1),
    "trends": partial(_plus, _trend),
    "seasons": partial(_plus, _season),
    "calendar effects": partial(_plus, _calendar),
    "a level shift": partial(_plus, _level_shift),
    "shared volatility": _volatility,
    "equal times": _equal_times,
    "panel of 5": partial(_panel, n_units=5, memory=0.7),
    "panel of 20": partial(_panel, n_units=20, memory=0.7),
    "panel of 40 walks": partial(_panel, n_units=40, memory=1),
}


def _makers(effect: float) -> dict[str, Maker]:
    return {
        f"{name}, {'classes' if classes else 'numbers'}": partial(_finish, kind, effect, classes)
        for name, kind in _KINDS.items()
        for classes in (False, True)
    }


NOISE, PLANTED = _makers(0), _makers(1)
