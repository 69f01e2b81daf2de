"""Whole studies of rows that are not independent: copies, series and panels."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any
from unittest import mock

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, r2_score

from deap_fs import ResampledSelector
from deap_fs.selectors import _resampled
from experiments import dependent_tables
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.own_model import SMALL, TALL, divide, lightgbm

N_ROWS = 200
SERIES = ("white noise", "AR 0.5", "AR 0.9", "random walks", "trends", "seasons", "panel of 20")
KINDS = ("oversampled", "bootstrapped", *SERIES)


def noise(settings: Settings) -> Iterator[Row]:
    """Noise: 100 tables of each kind, half with classes and half with numbers."""
    for kind in KINDS[: settings.size(len(KINDS), 3)]:
        studies = [_study(kind, seed, planted=False) for seed in _seeds(settings)]
        yield {
            "noise": kind,
            "tables with a useful column": sum(_useful(study).any() for study in studies),
            "with a needed one": sum(_needed(study).any() for study in studies),
            "said to beat guessing": sum(
                study.estimate_["interval"][0] > study.estimate_["baseline"] for study in studies
            ),
        }


def planted(settings: Settings) -> Iterator[Row]:
    """The same with a planted column. The verdicts do not depend on the judge, so it is linear."""
    for kind in KINDS[: settings.size(len(KINDS), 3)]:
        found = [
            _useful(_study(kind, seed, planted=True, judge="linear", n_runs=5))[0]
            for seed in _seeds(settings)
        ]
        yield {"table": kind, "classes, of 50": sum(found[::2]), "numbers, of 50": sum(found[1::2])}


def appliances(settings: Settings) -> Iterator[Row]:
    """Energy use in time order, beside plain fits on the past that are scored on the future."""
    X, y = settings.load("real/appliances.csv.gz")
    X, y = X[: settings.size(len(X), 200)], y[: settings.size(len(X), 200)].to_numpy(float)
    dates, X = X["date"], X.drop(columns="date")
    study = ResampledSelector(task="regression", random_state=FIRST_SEED).fit(X, y, time=dates)
    chosen, cuts = study.transform(X), (len(X) * np.linspace(0.4, 1, 4)).astype(int)

    def plain(model: Any) -> float:
        predicted = [
            model.fit(chosen[:start], y[:start]).predict(chosen[start:end])
            for start, end in pairwise(cuts)
        ]
        return r2_score(y[cuts[0] :], np.concatenate(predicted))

    yield {
        "rv1, rv2": ", ".join(study.results_.loc[["rv1", "rv2"], "verdict"]),
        "judge": study.judge_,
        "estimate, R²": study.estimate_["selected"],
        "interval": "{:.2f} to {:.2f}".format(*study.estimate_["interval"]),
        "least squares": plain(LinearRegression()),
        "LightGBM": plain(lightgbm("regression")),
    }


def intervals(settings: Settings) -> Iterator[Row]:
    """Intervals that hold the score, on 50,000 new rows, of the model on the selected columns."""
    for kind, (model, target) in _TARGETS.items():
        held: dict[str, int] = {}
        for seed in _seeds(settings):
            rng = np.random.default_rng(seed)
            X, X_new = rng.normal(size=(300, 5)), rng.normal(size=(50_000, 5))
            y, y_new = target(X, rng), target(X_new, rng)
            study = ResampledSelector(model, n_runs=5, random_state=seed).fit(X, y)
            model.fit(study.transform(X), y)
            for name, found in study.estimate_["scores"].items():
                # Balanced accuracy is the study's at its own threshold, which this model lacks.
                if name != "balanced_accuracy":
                    scorer = get_scorer("roc_auc_ovr" if name == "roc_auc" else name)
                    truth = scorer(model, study.transform(X_new), y_new)
                    low, high = found["interval"]
                    held[name] = held.get(name, 0) + int(low <= truth <= high)
        yield {"target": kind, "of 100": ", ".join(f"{k} {n}" for k, n in held.items())}


def cost(settings: Settings) -> Iterator[Row]:
    """The share of a study's CPU time that goes to the doubts and the search for copies."""
    check, spent = _resampled.check_for_study, []

    def clocked(*arguments: Any) -> Any:
        start = time.process_time()
        problem = check(*arguments)
        spent.append(time.process_time() - start)
        return problem

    for name in ("sonar", "sonar", "spambase", "adult", "leukemia")[: settings.size(5, 2)]:
        data, start = divide(settings, (SMALL | TALL)[name], FIRST_SEED), time.process_time()
        with mock.patch.object(_resampled, "check_for_study", clocked):
            ResampledSelector(random_state=FIRST_SEED).fit(data.X, data.y)
        if len(spent) > 1:  # The first study loads the kernels.
            yield {"table": name, "share": f"{spent[-1] / (time.process_time() - start):.1%}"}


def _classes(offset: float, X: Any, rng: np.random.Generator) -> Any:
    return (rng.random(len(X)) < expit(1.5 * X[:, 0] + X[:, 1] + offset)).astype(int)


def _log_normal(X: Any, rng: np.random.Generator) -> Any:
    return np.exp(0.8 * X[:, 0] + 0.6 * rng.normal(size=len(X)))


def _three_classes(X: Any, rng: np.random.Generator) -> Any:
    return (X[:, :3] + rng.gumbel(size=(len(X), 3))).argmax(axis=1)


_TARGETS = {
    "log-normal": (LinearRegression(), _log_normal),
    "a class of 10%": (LogisticRegression(), partial(_classes, -3.2)),
    "three classes": (LogisticRegression(), _three_classes),
}


def _copied(kind: str, classes: bool, effect: float, rng: np.random.Generator) -> Any:
    X = rng.normal(size=(N_ROWS, dependent_tables.N_COLUMNS))
    y = effect * X[:, 0] + rng.normal(size=N_ROWS)
    high = y > np.quantile(y, 0.8)
    if kind == "oversampled":
        rows = np.r_[:N_ROWS, rng.choice(np.flatnonzero(high), N_ROWS * 3 // 5)]
    else:
        rows = rng.integers(N_ROWS, size=N_ROWS)
    return X[rows], (high.astype(int) if classes else y)[rows], None, None


def _study(kind: str, seed: int, planted: bool, **options: Any) -> ResampledSelector:
    rng, classes = np.random.default_rng(seed), seed % 2 == 0
    if kind in SERIES:
        makers = dependent_tables.PLANTED if planted else dependent_tables.NOISE
        X, y, groups, times = makers[f"{kind}, {'classes' if classes else 'numbers'}"](rng, N_ROWS)
    else:
        X, y, groups, times = _copied(kind, classes, float(planted), rng)
    return ResampledSelector(random_state=seed, **options).fit(X, y, groups, time=times)


def _seeds(settings: Settings) -> range:
    return range(FIRST_SEED, FIRST_SEED + settings.size(100, 1))


def _useful(study: ResampledSelector) -> Any:
    return (study.results_["verdict"] == "useful").to_numpy()


def _needed(study: ResampledSelector) -> Any:
    return study.results_["role"].isin(["needed", "replaceable"])


if __name__ == "__main__":
    main(__doc__, [noise, planted, appliances, intervals, cost])
