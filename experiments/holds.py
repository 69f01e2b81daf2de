"""Does the answer hold on new data? Unless it says otherwise, a study has the defaults."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import FeatureWeighter, ResampledSelector, WeightedNeighborsClassifier
from experiments import synthetic
from experiments.harness import FIRST_SEED, GROUPED, Row, Settings, load_grouped, main


def noise(settings: Settings) -> Iterator[Row]:
    """Pure noise: 100 tables of each kind."""
    for kind, make in synthetic.NOISE.items():
        studies = [
            _study(*make(np.random.default_rng(seed)), seed) for seed in _seeds(settings, 100)
        ]
        estimates = [study.estimate_ for study in studies]
        yield {
            "noise": kind,
            "tables with a useful column": sum(_useful(study).any() for study in studies),
            "tables said to beat guessing": sum(
                e["interval"][0] > e["baseline"] for e in estimates
            ),
            "metric": estimates[0]["metric"],
            "mean estimate": float(np.mean([e["selected"] for e in estimates])),
            "constant guess": float(np.mean([e["baseline"] for e in estimates])),
        }


def paper_on_noise(settings: Settings) -> Iterator[Row]:
    """The first paper's recipe on the same 100 tables of normal noise."""
    counts = []
    for seed in _seeds(settings, 100):
        X, y, _ = synthetic.NOISE["normal"](np.random.default_rng(seed))
        study = ResampledSelector(preset="paper", random_state=seed).fit(X, y)
        counts.append(_useful(study).sum())
    yield {
        "tables with a useful column": np.count_nonzero(counts),
        "useful columns of 20, mean": float(np.mean(counts)),
    }


def subjects(settings: Settings) -> Iterator[Row]:
    """Parkinsons by subject, with 20 noise columns that are constant within a subject."""
    X, y, groups = load_grouped(settings, "Parkinsons")
    subject = groups.factorize()[0]
    found = []
    for seed in _seeds(settings, 20):
        extra = np.random.default_rng(seed).normal(size=(subject.max() + 1, 20))[subject]
        useful = _useful(_study(np.hstack([X, extra]), y, groups, seed))
        found.append((useful[:-20].sum(), useful[-20:].sum()))
    real, false = np.transpose(found)
    yield {
        "tables": len(found),
        "real columns useful, mean": float(real.mean()),
        "noise columns useful, mean": float(false.mean()),
        "most": false.max(),
    }


def parity(settings: Settings) -> Iterator[Row]:
    """Three-way parity among 40 columns, 600 rows: 30 tables of each kind."""
    for kind, make in (("bits", synthetic.parity), ("signs", synthetic.sign_parity)):
        studies = [_study(*make(np.random.default_rng(s)), s) for s in _seeds(settings, 30)]
        useful = np.array([_useful(study) for study in studies])
        yield {
            "parity of": kind,
            "share of the three useful": float(useful[:, :3].mean()),
            "tables with a false column": useful[:, 3:].any(axis=1).sum(),
            "tables with all three selected": sum(study.support_[:3].all() for study in studies),
            "mean estimate": _mean_estimate(studies),
        }


def madelon(settings: Settings) -> Iterator[Row]:
    """Madelon: 20 relevant columns among 500, and 5-NN on the validation file."""
    X, y = settings.load("wide/madelon_train.csv.gz")
    X_valid, y_valid = settings.load("wide/madelon_valid.csv.gz")
    rows = slice(settings.size(len(X), 100))
    for seed in _seeds(settings, 5):
        study = _study(X[rows], y[rows], None, seed)
        useful = _useful(study)
        relevant = useful[synthetic.MADELON_RELEVANT].sum()

        def score(columns: Any, *steps: Any) -> float:
            model = make_pipeline(*steps, KNeighborsClassifier(5)).fit(X.loc[:, columns], y)
            return model.score(X_valid.loc[:, columns], y_valid)

        columns = useful if useful.any() else study.support_
        yield {
            "seed": seed,
            "relevant useful": relevant,
            "others useful": useful.sum() - relevant,
            "5-NN on the useful": score(columns),
            "standardised": score(columns, StandardScaler()),
            "selected": study.support_.sum(),
            "5-NN on the selected": score(study.support_),
            "estimate": study.estimate_["selected"],
        }


def leukemia(settings: Settings) -> Iterator[Row]:
    """Leukemia: 72 rows of 7,129 columns, 10 seeds."""
    X, y = settings.load("wide/leukemia.csv.gz")
    studies = [_study(X, y, None, seed) for seed in _seeds(settings, 10)]
    scores = [study.estimate_["selected"] for study in studies]
    yield {
        "useful columns, mean": float(np.mean([_useful(study).sum() for study in studies])),
        "selected, mean": float(np.mean([study.support_.sum() for study in studies])),
        "held-out accuracy, mean": _mean_estimate(studies),
        "lowest": min(scores),
        "highest": max(scores),
        "all columns": float(np.mean([study.estimate_["all_features"] for study in studies])),
    }


def weights(settings: Settings) -> Iterator[Row]:
    """Weights: held-out accuracy of 1-NN, with as many noise columns added; 5 folds, 2 seeds."""
    names = ["ionosphere", "glass", "diabetes", "vehicle"][1 if settings.quick else 0 :]
    tables = {}
    for name in names[: settings.size(4, 1)]:
        X, y = settings.load(f"arff/{name}.arff")
        tables[name] = (synthetic.with_noise(X, np.random.default_rng(FIRST_SEED)), y, None)
    return _weight_rows(settings, tables, n_seeds=2)


def grouped_weights(settings: Settings) -> Iterator[Row]:
    """Weights: accuracy of 1-NN on unseen groups; 5 folds, 5 seeds."""
    names = list(GROUPED)[: settings.size(3, 1)]
    return _weight_rows(settings, {name: load_grouped(settings, name) for name in names}, n_seeds=5)


def _weight_rows(settings: Settings, tables: dict[str, Any], n_seeds: int) -> Iterator[Row]:
    means = []
    for name, (X, y, groups) in tables.items():
        scores = []
        for seed, train, test in _outer_folds(settings, n_seeds, X, y, groups):
            # The folds here are the audit, and the weights do not depend on the weighter's own.
            weighter = FeatureWeighter(audit=False, random_state=seed)
            weighter.fit(
                X.iloc[train], y.iloc[train], None if groups is None else groups.iloc[train]
            )
            models = (WeightedNeighborsClassifier(weights=w) for w in (None, weighter.weights_))
            scores.append([_score(model, X, y, train, test) for model in models])
        means.append(100 * np.mean(scores, axis=0))
        yield _weight_row(name, means[-1])
    yield _weight_row("**mean**", np.mean(means, axis=0))


def _weight_row(name: str, means: Any) -> Row:
    equal, weighted = means.tolist()
    return {
        "table": name,
        "equal, %": equal,
        "weighted, %": weighted,
        "gain": f"{weighted - equal:+.1f}",
    }


def _seeds(settings: Settings, count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + settings.size(count, 1))


def _outer_folds(settings: Settings, n_seeds: int, X: Any, y: Any, groups: Any = None) -> Any:
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    for seed in _seeds(settings, n_seeds):
        folds = list(splitter(5, shuffle=True, random_state=seed).split(X, y, groups))
        yield from ((seed, *fold) for fold in folds[: settings.size(5, 1)])


def _study(X: Any, y: Any, groups: Any, seed: int) -> ResampledSelector:
    return ResampledSelector(random_state=seed).fit(X, y, groups)


def _useful(study: ResampledSelector) -> Any:
    return (study.results_["verdict"] == "useful").to_numpy()


def _mean_estimate(studies: list[ResampledSelector]) -> float:
    return float(np.mean([study.estimate_["selected"] for study in studies]))


def _score(model: Any, X: Any, y: Any, train: Any, test: Any) -> float:
    return model.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])


if __name__ == "__main__":
    selection = [noise, paper_on_noise, subjects, parity, madelon, leukemia]
    main(__doc__, [*selection, weights, grouped_weights])
