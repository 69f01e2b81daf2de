"""Survival: beside statsmodels, scikit-survival and the Cox lasso, and where the truth is known."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold, train_test_split
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.multitest import multipletests

from deap_fs import LinearFitness, ResampledSelector, algorithms, selection_toolbox
from deap_fs.evidence._intervals import score_interval
from deap_fs.models import fit_logs
from deap_fs.scoring import SCORES, read_target
from experiments.harness import FIRST_SEED, Row, Settings, best_times, main

COHORTS = ("rotterdam", "support2", "gse7390", "dlbcl")
CONCORDANCE = SCORES["concordance"]


def agreement(settings: Settings) -> Iterator[Row]:
    """The largest difference from a peer, on Rotterdam with durations rounded up to months."""
    X, y = _cohort(settings, "rotterdam")
    y["time"] = np.ceil(y["time"] / 30)
    X = X.select_dtypes("number")
    Z, target = ((X - X.mean()) / X.std()).to_numpy(), read_target(y, None, None)
    for alpha in (0, 100):
        peer = CoxPHSurvivalAnalysis(alpha=alpha, tol=1e-12).fit(Z, y)
        ours = fit_logs(Z.T.copy(), target.risk_sets, alpha)[0]
        yield _differs(f"coefficients, alpha {alpha}", "scikit-survival", ours, peer.coef_)
    risks = (Z @ peer.coef_).round(1)
    theirs = concordance_index_censored(y["event"], y["time"], risks)[0]
    yield _differs(
        "concordance", "scikit-survival", CONCORDANCE.value(target, risks[:, None]), theirs
    )
    found = ResampledSelector(n_runs=5, judge="linear", random_state=0).fit(X, y).results_
    fits = [PHReg(y["time"], column[:, None], y["event"]).fit() for column in Z.T]
    errors = np.log(found.effect_high / found.effect_low) / (2 * 1.959964)
    yield _differs(
        "log hazard ratios", "statsmodels", np.log(found.effect), [f.params[0] for f in fits]
    )
    yield _differs("their standard errors", "statsmodels", errors, [f.bse[0] for f in fits])


def subsets(settings: Settings) -> Iterator[Row]:
    """Each subset under a ridge Cox model on a fresh 30% of the rows: means over five splits."""
    for name in COHORTS[2:3] if settings.quick else COHORTS:
        X, y = _cohort(settings, name)
        methods, figures = {"ours": _ours, "lasso": _lasso, "all": lambda X, y, seed: X.columns}, []
        _ours(X.iloc[:60, :8], _invented(0, 60, np.zeros(1))[1], 0)  # This loads the kernels.
        for seed in range(FIRST_SEED, FIRST_SEED + settings.size(5, 1)):
            train, test = train_test_split(
                np.arange(len(y)), test_size=0.3, stratify=y["event"], random_state=seed
            )
            figures.append({})
            for method, choose in methods.items():
                start = time.process_time()
                columns = list(choose(X.iloc[train], y[train], seed))
                figures[-1] |= {
                    f"{method}, CPU s": time.process_time() - start,
                    f"{method}, columns": len(columns),
                    f"{method}, concordance": _under_ridge(X[columns], y, train, test),
                }
        yield {"cohort": name, **pd.DataFrame(figures).drop(columns="all, CPU s").mean()}


def forward(settings: Settings) -> Iterator[Row]:
    """Forward selection of 5 of 20 columns beside SequentialFeatureSelector, on 1,000 rows."""
    effects = np.r_[0.7, 0.6, 0.5, 0.4, 0.3, np.zeros(settings.size(15, 0))]
    (X, y), size = _invented(FIRST_SEED, settings.size(1000, 100), effects), settings.size(5, 1)
    splits = list(StratifiedKFold(5).split(X, y["event"]))
    peer = SequentialFeatureSelector(CoxPHSurvivalAnalysis(), n_features_to_select=size, cv=splits)

    def ours() -> Any:
        fitness = LinearFitness(X, y, scoring="concordance", cv=splits)
        toolbox = selection_toolbox(fitness, max_features=size)
        return algorithms.eaForwardStepwise(toolbox.population(n=1), toolbox)[0][0]

    chosen = np.array(ours(), bool)
    other, *own = best_times(1, lambda: peer.fit(X, y), ours, ours, ours)
    yield {
        "ours, with set-up, s": min(own),
        "peer, s": other,
        "times faster": other / min(own),
        "same columns": np.array_equal(chosen, peer.support_),
    }


_SOME = np.r_[0.5, 0, 0, -0.4, 0, 0, 0.3, 0, 0, 0.25, 0, 0, -0.2, np.zeros(7)]
KINDS: dict[str, tuple[Any, dict[str, Any]]] = {
    "noise": (0 * _SOME, {}),
    "noise; a column sets the censoring": (0 * _SOME, {"censors": 1.0}),
    "noise; 10 distinct times": (0 * _SOME, {"ticks": 10}),
    "noise; 40 events": (0 * _SOME, {"follow_up": 0.11}),
    "five real columns": (_SOME, {}),
    "five real; another sets the censoring": (_SOME, {"censors": 1.0}),
    "five strong; another sets the censoring": (3 * _SOME, {"censors": 1.0}),
    "five real, one U-shaped; another sets the censoring": (_SOME, {"censors": 1.0, "bend": 0.7}),
}


def known(settings: Settings) -> Iterator[Row]:
    """Confirmed columns where hazards are proportional: 400 rows of 20 correlated columns."""
    n_tables = settings.size(100, 1)
    for kind, (effects, options) in KINDS.items():
        real, figures = effects != 0, []
        for seed in range(FIRST_SEED, FIRST_SEED + n_tables):
            X, y = _invented(seed, 400, effects, **options)
            study = ResampledSelector(n_runs=5, judge="linear", random_state=seed).fit(X, y)
            ours = (study.results_.p_needed <= 0.05).to_numpy()
            wrong_sets = [
                not real[X.columns.get_indexer(one)].any() for one in study.sets_.features
            ]
            wald = multipletests(
                PHReg(y["time"], X.to_numpy(), y["event"]).fit().pvalues, method="holm"
            )[0]
            figures.append(
                {
                    "tables with a wrong column or set": ours[~real].any() or any(wrong_sets),
                    "the same by Wald and Holm": wald[~real].any(),
                    "real columns confirmed": ours[real].sum(),
                    "those by Wald and Holm": wald[real].sum(),
                    "tables said to beat guessing": study.estimate_["interval"][0] > 0.5,
                }
            )
        yield {"kind": kind, "tables": n_tables, **pd.DataFrame(figures).sum()}


def intervals(settings: Settings) -> Iterator[Row]:
    """How often the 95% interval of a fixed risk's concordance holds its value on 200,000 rows."""
    for effect, n_rows, follow_up in ((0, 200, 2), (0.5, 60, 2), (1, 300, 0.1), (3, 100, 2)):

        def sample(seed: int, n_rows: int, effect: float = effect, end: float = follow_up) -> Any:
            X, y = _invented(seed, n_rows, np.array([effect]), follow_up=end)
            return read_target(y, None, None), X.to_numpy()

        truth = CONCORDANCE.value(*sample(0, settings.size(200_000, 1000)))
        limits = np.array(
            [
                score_interval(CONCORDANCE, *sample(FIRST_SEED + seed, n_rows), np.arange(n_rows))
                for seed in range(settings.size(1000, 5))
            ]
        )
        covered = (limits[:, 0] <= truth) & (truth <= limits[:, 1])
        yield {"rows": n_rows, "concordance": truth, "covered, %": 100 * covered.mean()}


def _cohort(settings: Settings, name: str) -> tuple[pd.DataFrame, Any]:
    X, event = settings.load(f"survival/{name}.csv.gz")
    return X.drop(columns="time"), Surv.from_arrays(event == 1, X["time"])


def _invented(
    seed: int,
    n_rows: int,
    effects: Any,
    censors: float = 0,
    follow_up: float = 2,
    ticks: int = 0,
    bend: float = 0,
) -> tuple[pd.DataFrame, Any]:
    """Neighbouring columns correlate at 0.5. The second has the effect `censors` on censoring."""
    rng, size = np.random.default_rng(seed), len(effects)
    X = rng.multivariate_normal(
        np.zeros(size), 0.5 ** abs(np.subtract.outer(*[range(size)] * 2)), n_rows
    )
    failure = (rng.exponential(size=n_rows) * np.exp(-X @ effects - bend * X[:, 0] ** 2)) ** 0.7
    end = (rng.exponential(follow_up, n_rows) * np.exp(-censors * X[:, 1 % size])) ** 0.7
    if ticks:
        failure, end = (np.ceil(one * ticks / 2).clip(max=ticks) for one in (failure, end))
    return pd.DataFrame(X).add_prefix("x"), Surv.from_arrays(
        failure <= end, np.minimum(failure, end)
    )


def _differs(what: str, peer: str, ours: Any, theirs: Any) -> Row:
    return {"what": what, "peer": peer, "difference": float(np.max(abs(ours - np.array(theirs))))}


def _ours(X: pd.DataFrame, y: Any, seed: int) -> Any:
    return ResampledSelector(random_state=seed).fit(X, y).get_feature_names_out()


def _encoded(X: pd.DataFrame, train: Any) -> tuple[Any, Any]:
    """Give standardised numbers, with a flag for gaps, and the column that each comes from."""
    numbers = X.select_dtypes("number")
    flags = numbers.loc[:, numbers.isna().any()].isna()
    parts = [(numbers, numbers.columns), (flags, flags.columns)]
    for name in X.columns.difference(numbers.columns):
        levels = pd.get_dummies(X[name])
        parts.append((levels, [name] * levels.shape[1]))
    Z = np.hstack([part.to_numpy(float) for part, _ in parts])
    Z = np.nan_to_num((Z - np.nanmean(Z[train], axis=0)) / np.nanstd(Z[train], axis=0).clip(1e-9))
    return Z.clip(-10, 10), np.concatenate([np.array(names, object) for _, names in parts])


def _best(models: Callable[[Any], Any], y: Any, seed: int) -> int:
    """Give the model with the best mean concordance over five folds. `models` gives their risks."""
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y["event"]):
        target = read_target(y[test], None, None)
        scores.append([CONCORDANCE.value(target, risks[test, None]) for risks in models(train).T])
    return int(np.argmax(np.mean(scores, axis=0)))


def _lasso(X: pd.DataFrame, y: Any, seed: int) -> Any:
    """Fit one path of 100 penalties in each fold, as glmnet does, and score it with our own kernel.

    That is far quicker than the grid search of scikit-survival's guide.
    """
    Z, owners = _encoded(X, slice(None))
    ratio = 0.05 if Z.shape[1] > len(Z) / 2 else 0.001  # A longer path fails on few rows.
    whole = CoxnetSurvivalAnalysis(l1_ratio=1, alpha_min_ratio=ratio).fit(Z, y)

    def path(train: Any) -> Any:
        fitted = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=whole.alphas_).fit(Z[train], y[train])
        return Z @ fitted.coef_[:, np.minimum(range(len(whole.alphas_)), len(fitted.alphas_) - 1)]

    return pd.unique(owners[whole.coef_[:, _best(path, y, seed)] != 0])


def _under_ridge(X: pd.DataFrame, y: Any, train: Any, test: Any) -> float:
    """The penalty is chosen by cross-validation on the training rows."""
    if not X.shape[1]:
        return 0.5
    Z, alphas = _encoded(X, train)[0].T, (1, 10, 100, 1000, 10_000)

    def risks(rows: Any, alphas: Any = alphas) -> Any:
        sets = read_target(y[rows], None, None).risk_sets
        return np.array([fit_logs(Z.take(rows, 1), sets, alpha)[0] @ Z for alpha in alphas]).T

    best = _best(lambda rows: risks(train[rows])[train], y[train], 0)
    return CONCORDANCE.value(read_target(y[test], None, None), risks(train, [alphas[best]])[test])


if __name__ == "__main__":
    main(__doc__, [agreement, subsets, forward, known, intervals])
