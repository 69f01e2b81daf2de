"""Single columns and pairs, without the rest of a study: what they find, and their error rates."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, ndtr

from deap_fs import ResampledSelector
from deap_fs.effects import find_effects
from deap_fs.screening import relatedness, scan_columns
from deap_fs.tables import Cases, as_cases
from deap_fs.targets import Survival, as_survival
from experiments.dependent_tables import NOISE, autoregression
from experiments.harness import FIRST_SEED, Row, Settings, main


def pairs(settings: Settings) -> Iterator[Row]:
    """The problems of Passemiers et al.: percent of the k true columns among the k strongest."""
    widths = (8, 16, 32, 64, 128, 256, 512, 1024, 2048)[: settings.size(9, 1)]
    for problem in ("ring", "xor", "ring + xor", "ring + xor + sum"):
        found, screened = [], []
        for width in widths:
            places = []
            for rng in _generators(settings, 10):
                cases, k = _passemiers(problem, width, rng)
                places.append(np.argsort(np.argsort(-scan_columns(cases).strength))[:k])
            found.append(100 * float(np.mean(np.less(places, k))))
            screened.append(100 * float(np.mean(np.less(places, 500))))
        yield {
            "problem": problem,
            "mean over widths": float(np.mean(found)),
            "at the widest": found[-1],
            "there, among the first 500": screened[-1],
        }


def pairs_in_a_study(settings: Settings) -> Iterator[Row]:
    """The same by the whole study: percent of the true columns in the path's subset of size k."""
    widths = (8, 16, 32, 64, 128, 256, 512, 1024, 2048)[: settings.size(9, 1)]
    for problem in ("ring", "xor", "ring + xor", "ring + xor + sum")[: settings.size(4, 1)]:
        found = []
        for width, rng in product(widths, list(_generators(settings, 2))):
            cases, k = _passemiers(problem, width, rng)
            order = rng.permutation(width)  # The first columns must not win ties.
            fitted = ResampledSelector(random_state=FIRST_SEED)
            fitted.fit(cases.table.values[:, order], cases.target.values)
            chosen = fitted.path_.set_index("size").loc[k, "features"]
            found.append(100 * np.mean([order[int(name[1:])] < k for name in chosen]))
        yield {
            "problem": problem,
            "mean over widths": np.mean(found),
            "at the widest": np.mean(found[-2:]),
        }


def noise(settings: Settings) -> Iterator[Row]:
    """Tables, of 100, in which an unrelated column has a corrected p-value of 0.05 or less."""
    kinds = list(_UNRELATED.items())
    for kind, (make, n_real, covariates) in kinds[: settings.size(len(kinds), 9)]:
        wrong = dict.fromkeys(("shapes", "full"), 0)
        for rng in _generators(settings, 100):
            cases = make(rng)
            for depth in ("shapes", "full"):
                found = relatedness(cases, rng, covariates, depth)
                wrong[depth] += int(found.p_values[n_real:].min() <= 0.05)
        yield {"table": kind, "without pairs and steps": wrong["shapes"], "with": wrong["full"]}


def effects(settings: Settings) -> Iterator[Row]:
    """Intervals, of 200, that hold the true effect of 0.5 for each unit of a normal column."""
    for rows in ("independent", "weighted", "20 groups", "AR 0.5", "AR 0.9"):
        held: dict[str, int] = {}
        for kind in ("change", "uneven spread", "odds ratio", "hazard ratio"):
            held[kind] = 0
            for rng in _generators(settings, 200):
                cases = _with_effect(kind, rows, rng)
                related = relatedness(cases, rng, [1], "shapes")
                found = find_effects(cases, [1], np.array([1]), related)
                x = cases.table.values[:, 0]
                truth = 0.5 * np.sqrt(np.cov(x, aweights=cases.target.weights))
                truth = np.exp(truth) if cases.target.effect_is_ratio else truth
                held[kind] += int(found.low[0] <= truth <= found.high[0])
        yield {"rows": rows, **held}


def cost(settings: Settings) -> Iterator[Row]:
    """Milliseconds of CPU time, for normal columns and two classes."""
    shapes = [(200, 60), (50, 4000), (5600, 14), (1000, 2048), (200, 5000), (200, 50_000)]
    for shape in shapes[: settings.size(len(shapes), 1)]:
        rng = np.random.default_rng(FIRST_SEED)
        X = rng.normal(size=shape)
        cases, marks = as_cases(X, X[:, 0] + rng.normal(size=len(X)) > 0), [time.process_time()]
        scan_columns(cases)
        marks.append(time.process_time())
        related = relatedness(cases, rng)
        marks.append(time.process_time())
        find_effects(cases, (), np.arange(10), related)
        spent = 1000 * np.diff([*marks, time.process_time()])
        steps = ("one scan", "the tests", "effects")
        yield {"rows": shape[0], "columns": shape[1], **dict(zip(steps, spent, strict=True))}


def _generators(settings: Settings, count: int) -> Iterator[Generator]:
    return map(np.random.default_rng, range(FIRST_SEED, FIRST_SEED + settings.size(count, 1)))


def _passemiers(problem: str, width: int, rng: Generator) -> tuple[Cases, int]:
    """Give the cases, and how many of the first columns are true."""
    X = rng.random((1000, width)) - 0.5
    a, b, c, e, f, g = X.T[:6]
    off, total = np.abs(np.hypot(a, b) - 0.35), f + g + rng.normal(0, 0.2, len(X))
    y, k = {
        "ring": (off <= 0.1151, 2),
        "xor": (a * b <= 0, 2),
        "ring + xor": ((off <= 0.0704) | (c * e <= -0.0337), 4),
        "ring + xor + sum": ((off <= 0.0479) | (c * e <= -0.0598) | (total >= 0.4074), 6),
    }[problem]
    return as_cases(X, y), k


def _censored(hazards: Any, ends: Any, rng: Generator) -> Survival:
    durations = rng.exponential(1 / hazards)
    return as_survival(pd.Series(np.minimum(durations, ends)), pd.Series(durations <= ends))


def _normal(target: Callable[[Any, Generator], Any]) -> Callable[[Generator], Cases]:
    def make(rng: Generator) -> Cases:
        X = rng.normal(size=(200, 30))
        return as_cases(X, target(X, rng))

    return make


def _step(rng: Generator) -> Cases:
    X = rng.normal(size=(800, 10))
    X[:, 1] = (X[:, 0] > 0.7) + 0.15 * X[:, 1]
    return as_cases(X, 2 * (X[:, 0] > 0.7) + 0.5 * rng.normal(size=800))


def _confounded_cohort(rng: Generator) -> Cases:
    X = rng.normal(size=(1000, 10))
    X[:, 1:] += X[:, :1]
    return as_cases(X, _censored(np.exp(X[:, 0]), np.exp(X[:, 1]), rng))


def _grouped(rng: Generator) -> Cases:
    groups = np.arange(200) // 5
    X = rng.normal(size=(40, 31))[groups] + 0.5 * rng.normal(size=(200, 31))
    return as_cases(X[:, 1:], X[:, 0] + X[:, 1], groups)


def _dependent(kind: str) -> Callable[[Generator], Cases]:
    def make(rng: Generator) -> Cases:
        X, y, groups, times = NOISE[kind](rng, 200)
        return replace(as_cases(X, y, groups), time=times)

    return make


_UNRELATED: dict[str, tuple[Callable[[Generator], Cases], int, list[int]]] = {
    "noise, a class of 10%": (_normal(lambda X, rng: rng.random(200) < 0.1), 0, []),
    "beside a column that is the target": (_normal(lambda X, rng: X[:, 0]), 1, []),
    "beside one that sets the spread": (
        _normal(lambda X, rng: np.exp(X[:, 0]) * rng.normal(size=200)),
        1,
        [],
    ),
    "beside a real pair": (_normal(lambda X, rng: X[:, 0] * X[:, 1] > 0), 2, []),
    "groups, beside a real column": (_grouped, 1, []),
    "censoring that depends on a column": (
        _normal(lambda X, rng: _censored(np.exp(X[:, 0]), np.exp(1.5 * X[:, 1]), rng)),
        1,
        [],
    ),
    "the same, given a covariate that they share": (_confounded_cohort, 1, [0]),
    "a step in a covariate": (_step, 1, [0]),
    **{kind: (_dependent(kind), 0, []) for kind in NOISE},
}
"""The maker of each kind of table, its number of real columns, and its covariates."""


def _with_effect(kind: str, rows: str, rng: Generator) -> Cases:
    """Column 0 has the effect and column 1 is a covariate. Errors depend as the columns do."""
    draws, more = rng.normal(size=(300, 3)), {}
    if rows == "weighted":
        more = {"sample_weight": rng.lognormal(0, 0.7, 300)}
    elif rows == "20 groups":
        more = {"groups": np.arange(300) // 15}
        draws = (draws + rng.normal(size=(20, 3))[more["groups"]]) / np.sqrt(2)
    elif rows.startswith("AR"):
        more, memory = {"time": np.arange(300)}, float(rows[3:])
        draws = autoregression(rng, (300, 3), memory) * np.sqrt(1 - memory**2)
    x, covariate, error = draws.T
    X = np.c_[0.8 * x + 0.6 * covariate, covariate]
    signal, durations = X @ [0.5, 0.5], -np.log(ndtr(error)) * np.exp(-X @ [0.5, 0.5])
    y = {
        "change": signal + error,
        "uneven spread": signal + error * np.abs(x),
        "odds ratio": ndtr(error) < expit(signal),
        "hazard ratio": as_survival(
            pd.Series(np.minimum(durations, 1.5)), pd.Series(durations <= 1.5)
        ),
    }[kind]
    return as_cases(X, y, **more)


if __name__ == "__main__":
    main(__doc__, [pairs, pairs_in_a_study, noise, effects, cost])
