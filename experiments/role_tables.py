"""Tables of 20 columns, of which it is known which ones the target is made from.

A kind gets a source of standard normal columns, and gives columns by name and the signal. The real
columns' names begin with "real". The noise has deviation 1, and each real column adds as much.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.dependent_tables import autoregression

Draw = Callable[[int], Any]
Made = tuple[dict[str, Any], Any]

N_COLUMNS, GROUP_SIZE = 20, 5
LAYOUTS = ("plain", "groups", "time")


@dataclass(frozen=True)
class Known:
    """`twins` are real columns with an exact stand-in, so that it is wrong to call them needed."""

    X: pd.DataFrame
    y: Any
    given: dict[str, Any]
    real: frozenset[str]
    twins: frozenset[str]


def _real(*columns: Any) -> dict[str, Any]:
    return {f"real {k}": column for k, column in enumerate(columns)}


def noise(draw: Draw) -> Made:
    return {}, 0


def chains(draw: Draw) -> Made:
    """Each column has a correlation of 0.85 with the next."""
    links = autoregression_across(draw(N_COLUMNS), 0.85)
    names = [f"real {k}" if k in (3, 9, 16) else f"link {k}" for k in range(N_COLUMNS)]
    return dict(zip(names, links, strict=True)), links[3] - links[9] + links[16]


def autoregression_across(columns: Any, memory: float) -> Any:
    for k in range(1, len(columns)):
        columns[k] = memory * columns[k - 1] + np.sqrt(1 - memory**2) * columns[k]
    return columns


def near_copies(draw: Draw) -> Made:
    (a, b, c), errors = draw(3), draw(4)
    copies = [a + 0.1 * errors[0], a + 0.2 * errors[1], b + 0.05 * errors[2], c + 0.4 * errors[3]]
    return _real(a, b, c) | {f"copy {k}": one for k, one in enumerate(copies)}, a + b - c


def exact_copies(draw: Draw) -> Made:
    a, b, c = draw(3)
    return _real(a, b, c) | {"twin 0": a, "twin 0 again": 3 - 2 * a, "twin 1": -b}, a + b - c


def monotone(draw: Draw) -> Made:
    a, b, c, error = draw(4)
    forms = {"twin 0": np.exp(a), "twin 1": b**3, "noisy": np.tanh(2 * c) + 0.2 * error}
    return _real(a, b, c) | forms, 0.6 * np.exp(a) + b + 1.3 * np.tanh(2 * c)


def squares(draw: Draw) -> Made:
    a, b, c, first, second = draw(5)
    forms = {"square": a**2 + 0.5 * first, "size": np.abs(b) + 0.2 * second}
    return _real(a, b, c) | forms, 0.7 * a**2 + b + c


def products(draw: Draw) -> Made:
    a, b, c, error = draw(4)
    return _real(a, b, c) | {"product": a * b + 0.4 * error}, a + b + a * b + c


def pure_products(draw: Draw) -> Made:
    """The factors do nothing alone."""
    a, b, c, error = draw(4)
    return _real(a, b, c) | {"product": a * b + 0.4 * error}, 1.4 * a * b + c


def heavy_tails(draw: Draw) -> Made:
    """The columns and half of the noise are Student's t on 3 degrees of freedom."""
    *columns, error = stats.t.ppf(stats.norm.cdf(draw(12)), 3)
    a, b, c, near = columns[:4]
    others = {f"wild {k}": one for k, one in enumerate(columns[4:])} | {"copy": a + 0.3 * near}
    return _real(a, b, c) | others, a + b - c + 0.6 * error


def _levels(column: Any, n_levels: int) -> Any:
    return (stats.norm.cdf(column) * n_levels).astype(int)


def _category(codes: Any) -> Any:
    return pd.Categorical([f"level {code}" for code in codes])


def categories(draw: Draw) -> Made:
    a, b, c, error, *others = draw(8)
    first, second = _levels(a, 6), _levels(b, 4)
    forms = {
        "twin 0": 1.0 * first,
        "coarse": _category(second // 2),
        "blurred": _category(_levels(b + 0.3 * error, 4)),
        "binned": _category(_levels(c, 3)),
    } | {f"label {k}": _category(_levels(one, 3 + 5 * k)) for k, one in enumerate(others)}
    signal = np.array([0, 2, -1, 1, -0.5, 1.5])[first] + np.array([-1.5, 0, 1.5, 0.3])[second] + c
    return _real(_category(first), _category(second), c) | forms, signal


def totals(draw: Draw) -> Made:
    """A noisy sum of two real columns, and a noisy ratio of two."""
    a, b, c, d, first, second = draw(6)
    top, bottom = np.exp(0.3 * c), np.exp(0.3 * d)
    forms = {"total": a + b + 0.7 * first, "ratio": top / bottom + 0.25 * second}
    return _real(a, b, top, bottom) | forms, a + b + 2.8 * top / bottom


def factors(draw: Draw) -> Made:
    """Three blocks of five columns share a factor each. Some cells of the unreal are missing."""
    shared, own, gaps = np.repeat(draw(3), 5, axis=0), draw(15), draw(15) > 1.5
    columns = np.sqrt(0.7) * shared + np.sqrt(0.3) * own
    others = {f"like {k}": np.where(gaps[k], np.nan, columns[k]) for k in range(15) if k % 5}
    a, b, c = columns[::5]
    return _real(a, b, c) | others, a + 2 * (b > 0) + 1.5 * np.sin(1.5 * c)


def exponentials(draw: Draw) -> Made:
    """The target curves with a sum of two columns. An unreal column is that curve with noise."""
    a, b, c, error = draw(4)
    curve = np.exp(0.5 * (a + b))
    return _real(a, b, c) | {"curve": curve + 0.5 * error}, 1.5 * curve + c


def uneven_spread(draw: Draw) -> Made:
    """Most of the noise grows with a real column, and with one that has no effect on the mean."""
    a, b, c, near, wide, error = draw(6)
    spread = np.exp(0.4 * (a + wide))
    return _real(a, b, c) | {"near": a + 0.7 * near, "wide": wide}, a + b - c + spread * error


def steps(draw: Draw) -> Made:
    """The target jumps at thresholds, and unreal columns mark the same thresholds with noise."""
    a, b, c, first, second = draw(5)
    over, band = a > 0.6, np.abs(b - 0.2) < 0.7
    forms = {"over": over + 0.15 * first, "band": band + 0.3 * second}
    return _real(a, b, c) | forms, 2 * over + 2 * band + c


def rare_flags(draw: Draw) -> Made:
    """Ten unreal flags are set in 1 to 5% of the rows, and the target is skewed."""
    a, b, c, error, *others = draw(14)
    flags = {f"flag {k}": 1.0 * (one > 1.65 + 0.07 * k) for k, one in enumerate(others)}
    return _real(a, b, c) | flags, a + b - c + np.exp(error)


def skewed(draw: Draw) -> Made:
    """Lognormal columns share a factor, and the target is linear in three of them."""
    shared, *own = draw(11)
    a, b, c, *others = np.exp(0.55 * shared + 0.55 * np.array(own))
    return _real(a, b, c) | {f"like {k}": one for k, one in enumerate(others)}, a + b - c


def many_levels(draw: Draw) -> Made:
    """A real category has 50 levels, and an unreal number holds their effects with noise."""
    a, b, c, error = draw(4)
    level = _levels(a, 50)
    effect = 1.4 * np.sin(level**2)
    return _real(_category(level), b, c) | {"index": effect + 0.5 * error}, effect + b + c


TUNED = [noise, chains, near_copies, exact_copies, monotone, squares, products, pure_products]
TUNED += [heavy_tails, categories]
TUNED += [exponentials, uneven_spread, steps]
HELD_OUT = [totals, factors, rare_flags, skewed, many_levels]
"""These played no part in setting any rule."""

KINDS = {kind.__name__.replace("_", " "): kind for kind in (*TUNED, *HELD_OUT)}


def make(kind: str, layout: str, n_rows: int, n_classes: int, seed: int) -> Known:
    """In groups, 30% of each variance is the group's. In time order, each series has memory 0.6."""
    rng = np.random.default_rng([seed, n_rows, n_classes, *f"{kind} {layout}".encode()])
    groups = np.arange(n_rows) // GROUP_SIZE

    def draw(n_columns: int) -> Any:
        if layout == "time":
            return 0.8 * autoregression(rng, (n_rows, n_columns), 0.6).T
        own = rng.normal(size=(n_columns, n_rows))
        shared = rng.normal(size=(n_columns, groups.max() + 1))[:, groups]
        return own if layout == "plain" else np.sqrt(0.7) * own + np.sqrt(0.3) * shared

    columns, signal = KINDS[kind](draw)
    columns |= {f"noise {k}": one for k, one in enumerate(draw(N_COLUMNS - len(columns)))}
    y = signal + draw(1)[0]
    if n_classes:
        y = stats.rankdata(y, "ordinal") * n_classes // (n_rows + 1)
    return Known(
        pd.DataFrame(columns).iloc[:, rng.permutation(N_COLUMNS)],
        y,
        {"plain": {}, "groups": {"groups": groups}, "time": {"time": np.arange(n_rows)}}[layout],
        frozenset(name for name in columns if name.startswith("real")),
        frozenset(f"real {name.split()[1]}" for name in columns if name.startswith("twin")),
    )


def linear(seed: int, classes: bool, effect: float, n_columns: int = N_COLUMNS) -> Known:
    """400 rows. Neighbours have a correlation of 0.5, and five columns have 1 to 2 `effect`s."""
    rng = np.random.default_rng([seed, n_columns])
    values = autoregression_across(rng.normal(size=(n_columns, 400)), 0.5)
    real = rng.choice(n_columns, 5, replace=False)
    signal = effect * np.linspace(1, 2, 5) * rng.choice([-1, 1], 5) @ values[real]
    # Logistic regression needs slopes about 2.5 times as steep for the same power.
    y = (
        1 * (2.5 * signal + rng.logistic(size=400) > 0)
        if classes
        else signal + rng.normal(size=400)
    )
    X = pd.DataFrame(values.T).add_prefix("x")
    return Known(X, y, {}, frozenset(X.columns[real]), frozenset())


def planted(X: pd.DataFrame, seed: int) -> Known:
    """A new target from four of a real table's columns, each adding as much as the noise.

    With an even seed it is linear in their values, and with an odd one in their normal scores.
    """
    rng = np.random.default_rng(seed)
    X = X.iloc[np.sort(rng.permutation(len(X))[:2000])].reset_index(drop=True)
    numbers = X.select_dtypes("number")
    real = numbers[rng.choice(numbers.columns[numbers.nunique() > 10], 4, replace=False)]
    if seed % 2:
        real = real.rank().div(real.count() + 1).apply(stats.norm.ppf)
    signal = ((real - real.mean()) / real.std()).fillna(0) @ rng.choice([-1, 1], 4)
    return Known(X, signal + rng.normal(size=len(X)), {}, frozenset(real.columns), frozenset())


def genes(seed: int, n_rows: int = 150, n_genes: int = 2000, n_real: int = 30) -> Known:
    """The batch goes with the class, and shifts a tenth of the genes. The class shifts `n_real`."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    batch = np.where(rng.random(n_rows) < 0.75, y, 1 - y)
    values = rng.normal(size=(n_rows, n_genes))
    values[:, :n_real] += y[:, None] * rng.uniform(0.5, 1.2, n_real) * rng.choice([-1, 1], n_real)
    values += batch[:, None] * rng.normal(0, 1.5, n_genes) * (rng.random(n_genes) < 0.1)
    names = [f"{'real' if k < n_real else 'gene'} {k}" for k in range(n_genes)]
    X = pd.DataFrame(values, columns=names).assign(batch=_category(batch))
    return Known(X, y, {}, frozenset(names[:n_real]), frozenset())
