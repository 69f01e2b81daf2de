"""The experiments of "Feature Selection using Genetic Algorithms and Probabilistic Neural
Networks", on the four tables that it used.
"""

import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from deap.tools import selBest
from matplotlib.figure import Figure
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from deap_fs import (
    FunctionFitness,
    PNNClassifier,
    PNNFitness,
    ResampledSelector,
    algorithms,
    disparity,
    selection_toolbox,
)
from experiments.harness import Row, Settings, main

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
TABLES = {
    "Ionosphere": ("arff/ionosphere.arff", None),
    "Horse Colic": ("arff/colic.ORIG.arff", "outcome"),
    "Sonar": ("arff/sonar.arff", None),
    "Anneal": ("arff/anneal.arff", None),  # `?` is a category: the paper has no missing values.
}
ANNEAL_ROWS = 798  # The paper used the training file, with which the ARFF files begin.

SEARCHES = {
    "forward": algorithms.eaForwardStepwise,
    "backward": algorithms.eaBackwardStepwise,
    "bitwise": partial(algorithms.eaBitwiseDescent, prefer_smaller=False),
}
RUNS = {"forward": 5, "backward": 5, "bitwise": 20}
PAIRS = list(itertools.combinations(SEARCHES, 2))
PNN = {"scale": "minmax", "priors": "equal"}

PUBLISHED = {
    "Ionosphere": (25.3, 22.9, 17.9),
    "Horse Colic": (23.0, 27.6, 23.1),
    "Sonar": (25.7, 37.3, 20.9),
    "Anneal": (2.6, 12.1, 11.1),
}
PUBLISHED_SIZES = {
    ("Ionosphere", "forward"): "13–32",
    ("Ionosphere", "backward"): "25–33",
    ("Sonar", "forward"): "48–56",
    ("Sonar", "backward"): "31–54",
}

TIE = 1e-7
"""Errors closer than this differ by rounding alone."""


def table_1(settings: Settings) -> Iterator[Row]:
    """Table 1: disparities in points, mean ± deviation (range) over seeds"""
    for name in TABLES:
        studies = _studies(settings, name)
        for (a, b), published in zip(PAIRS, PUBLISHED[name], strict=True):
            found = [disparity(study[a], study[b]) for study in studies]
            # Pairing every column with every column is the mean over all shuffles.
            shuffled = [np.abs(np.subtract.outer(*s[[a, b]].to_numpy().T)).mean() for s in studies]
            yield {
                "table": name,
                "searches": f"{a}, {b}",
                "paper": published,
                "here": f"{_spread(found)} ({min(found):.0f}–{max(found):.0f})",
                "columns shuffled": f"{np.mean(shuffled):.1f}",
                "coin tosses": f"{_tossed_disparity(RUNS[a], RUNS[b]):.1f}",
            }


def agreement(settings: Settings) -> Iterator[Row]:
    """Percent of columns, over all seeds"""
    for name in TABLES:
        found = pd.concat(_studies(settings, name), ignore_index=True)
        stepwise, descents = found[["forward", "backward"]], found["bitwise"]
        chosen, rejected = stepwise.min(axis=1) >= 80, stepwise.max(axis=1) <= 20
        only_backward = (found["backward"] >= 80) & (found["forward"] <= 20) & (descents <= 20)
        shares = {
            "ambiguous (descents 30–70%)": descents.between(30, 70),
            "both stepwise ≥ 80%: descents above half": descents[chosen] > 50,
            "both ≤ 20%: descents below half": descents[rejected] < 50,
            "backward ≥ 80%, the others ≤ 20%": only_backward,
        }
        yield {"table": name, **{key: f"{100 * hits.mean():.1f}" for key, hits in shares.items()}}


def sizes(settings: Settings) -> Iterator[Row]:
    """Smallest and largest subset among a study's runs, medians over seeds"""
    for name in TABLES:
        X, y = _searched(settings, name)
        studies = [Recipe().masks(settings, X, y, seed) for seed in range(settings.size(5, 1))]
        row = {"table": name, "columns searched": X.shape[1]}
        for search in SEARCHES:
            counts = np.array([study[search].sum(axis=1) for study in studies])
            row[search] = f"{np.median(counts.min(axis=1)):g}–{np.median(counts.max(axis=1)):g}"
            if published := PUBLISHED_SIZES.get((name, search)):
                row[search] += f" (paper {published})"
        yield row


def genetic(settings: Settings) -> Iterator[Row]:
    """Disparity between two repeats, mean ± deviation over seeds"""
    for name in ("Ionosphere", "Horse Colic"):
        X, y = _searched(settings, name)
        found = []
        for seed in range(settings.size(5, 1)):
            first, second = (_last_population(settings, name, seed, run, run) for run in (0, 1))
            twin = _last_population(settings, name, seed, split=0, run=1)
            sigma = _sigma(X, y, seed)
            descents = [_select(settings, X, y, "bitwise", sigma, 2 * seed + k) for k in (0, 1)]
            found.append(
                {
                    "last populations": disparity(first, second),
                    "last populations, same halves": disparity(first, twin),
                    "20 descents": 100 * disparity(*(one.frequencies_ for one in descents)),
                }
            )
        yield {"table": name, **pd.DataFrame(found).apply(_spread)}


def accuracy(settings: Settings) -> Iterator[Row]:
    """Held-out PNN accuracy in percent (columns used), 5 folds twice"""
    for name in TABLES:
        X, y = _searched(settings, name)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0).split(X, y)
        scores, counts = [], []
        for seed, (train, test) in enumerate(itertools.islice(folds, settings.size(10, 1))):
            seen = X.iloc[train], y.iloc[train]
            sigma = _sigma(*seen, seed)
            masks = {"all columns": np.ones(X.shape[1], bool)}
            for search in SEARCHES:
                masks[search] = _select(settings, *seen, search, sigma, seed).support_
            fitness = PNNFitness(*seen, sigma=sigma, random_state=seed, **PNN)
            population = _evolve(settings, selection_toolbox(fitness, random_state=seed))
            masks["best of one GA"] = np.array(selBest(population, 1)[0], bool)
            scores.append({})
            for key, mask in masks.items():
                model = PNNClassifier(sigma=sigma, **PNN).fit(X.iloc[train, mask], seen[1])
                scores[-1][key] = 100 * model.score(X.iloc[test, mask], y.iloc[test])
            counts.append({key: mask.sum() for key, mask in masks.items()})
        score, count = pd.DataFrame(scores).mean(), pd.DataFrame(counts).mean()
        yield {"table": name, **{key: f"{score[key]:.1f} ({count[key]:.0f})" for key in masks}}


def cost(settings: Settings) -> Iterator[Row]:
    """One run: subsets evaluated (CPU time as a multiple of a descent's)"""
    jobs: dict[str, Callable[[Any], Any]] = {
        name: lambda toolbox, search=search: search(toolbox.population(n=1), toolbox)
        for name, search in SEARCHES.items()
    }
    jobs["GA"] = lambda toolbox: _evolve(settings, toolbox)
    for name in TABLES:
        X, y = _searched(settings, name)
        sigma, runs = _sigma(X, y, 0), []
        for seed, (search, job) in itertools.product(range(settings.size(5, 1)), jobs.items()):
            fitness = PNNFitness(X, y, sigma=sigma, random_state=seed, **PNN)
            fitness(np.ones(X.shape[1]))  # Loads the kernel and claims its memory.
            toolbox = selection_toolbox(fitness, random_state=seed)
            start = time.process_time()
            job(toolbox)
            runs.append((search, time.process_time() - start, toolbox.cache_info().misses))
        by_search = pd.DataFrame(runs, columns=["search", "time", "subsets"]).groupby("search")
        # One pause of the garbage collector outlasts a whole descent, so times are medians.
        subsets, times = by_search["subsets"].mean(), by_search["time"].median()
        ratio = times / times["bitwise"]
        yield {"table": name, **{s: f"{subsets[s]:,.0f} (×{ratio[s]:.0f})" for s in jobs}}


def anneal(settings: Settings) -> Iterator[Row]:
    """Anneal, read in other ways: means over seeds, disparities ± deviation"""
    whole, y = _load(settings, "Anneal")
    X, _ = _searched(settings, "Anneal")
    gapped = settings.load("arff/anneal.ORIG.arff")[0][: len(y)]
    gapped = gapped.loc[:, gapped.nunique() > 1]
    encoded = pd.get_dummies(X, dtype=float)
    # Two categories are one bit, as in the paper.
    spare = [f"{column}_{X[column].iloc[0]}" for column in X if X[column].nunique() == 2]
    encoded = encoded.loc[:, encoded.nunique() > 1].drop(columns=spare)
    usual = Recipe()
    wide = replace(usual, sigma=1.0)
    readings = {
        "as in Table 1": (X, usual),
        "constant columns are genes": (whole, usual),
        "a tie drops the column": (X, replace(usual, charge=TIE)),
        "a tie keeps the column": (X, replace(usual, charge=-TIE)),
        "stepwise threshold 0.001": (X, replace(usual, threshold=0.001)),
        "descents go on until nothing changes": (X, replace(usual, passes=None)),
        "a gene for each encoded column": (encoded, usual),
        "`?` is missing": (gapped, usual),
        "empirical priors": (X, replace(usual, priors="empirical")),
        "sigma 0.3": (X, replace(usual, sigma=0.3)),
        "sigma 1": (X, wide),
        "sigma 3": (X, replace(usual, sigma=3.0)),
        "sigma 1, constant columns are genes": (whole, wide),
    }
    for reading, (table, recipe) in readings.items():
        # As in Table 1, a column that is not searched counts as never chosen.
        width = max(table.shape[1], whole.shape[1])
        found, notes = [], []
        for seed in range(settings.size(8, 1)):
            masks = recipe.masks(settings, table, y, seed)
            shares = pd.DataFrame({search: 100 * masks[search].mean(axis=0) for search in masks})
            shares = shares.reindex(range(width), fill_value=0)
            found.append({f"{a}, {b}": disparity(shares[a], shares[b]) for a, b in PAIRS})
            fitness, answer = recipe.fitness(table, y, recipe.sigma, seed), masks["bitwise"][0]
            flipped = [fitness(answer ^ flip) for flip in np.eye(len(answer), dtype=bool)]
            notes.append(
                {
                    "sigma": fitness.sigma_,
                    "error": fitness(np.ones(len(answer))),
                    "tied flips, %": 100
                    * np.mean(np.abs(np.array(flipped) - fitness(answer)) < TIE),
                    "descents at 20–80%, %": 100 * shares["bitwise"].between(20, 80).mean(),
                }
            )
        means = pd.DataFrame(notes).mean().map("{:.2g}".format)
        yield {"reading": reading, **pd.DataFrame(found).apply(_spread), **means}


def figures(settings: Settings) -> Iterator[Row]:
    """The three figures, from seed 0"""
    ionosphere, colic, sonar = (_studies(settings, name)[0] for name in list(TABLES)[:3])
    evolved = ionosphere[["forward"]].assign(
        **{f"GA {k + 1}": _last_population(settings, "Ionosphere", 0, k, k) for k in (0, 1)}
    )
    panels = {
        "pnn-ionosphere.png": {"Ionosphere": ionosphere},
        "pnn-ambiguous.png": {"Horse Colic": colic, "Sonar": sonar},
        "pnn-genetic.png": {"Ionosphere: last populations of two GAs": evolved},
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if settings.quick else FIGURES
        folder.mkdir(exist_ok=True)
        for file, tables in panels.items():
            _draw(tables).savefig(folder / file, dpi=100)
            yield {"file": file, "shows": ", ".join(tables)}


@dataclass(frozen=True)
class Recipe:
    """The paper's recipe on toolboxes, which give each run's subset and let any step be varied."""

    sigma: float | str = "once"
    priors: str = PNN["priors"]
    charge: float = 0.0
    threshold: float = 0.0
    passes: int | None = 1

    def fitness(self, X: pd.DataFrame, y: pd.Series, sigma: Any, seed: int) -> PNNFitness:
        return PNNFitness(X, y, sigma=sigma, random_state=seed, **{**PNN, "priors": self.priors})

    def masks(
        self, settings: Settings, X: pd.DataFrame, y: pd.Series, seed: int
    ) -> dict[str, np.ndarray]:
        """Give `mask[run, column]` for each search. Every run has its own halves."""
        sigma, seeds = self.fitness(X, y, self.sigma, seed).sigma_, itertools.count(1000 * seed + 1)
        masks = {}
        for search in SEARCHES:
            runs = itertools.islice(seeds, settings.size(RUNS[search], 1))
            found = [self._run(search, self.fitness(X, y, sigma, run), run) for run in runs]
            masks[search] = np.array(found, dtype=bool)
        return masks

    def _run(self, search: str, pnn: PNNFitness, seed: int) -> Any:
        charged = FunctionFitness(lambda mask: pnn(mask) + self.charge * mask.sum(), pnn.n_features)
        toolbox = selection_toolbox(charged if self.charge else pnn, random_state=seed)
        rule = {"max_passes": self.passes} if search == "bitwise" else {"threshold": self.threshold}
        (best,), _ = SEARCHES[search](toolbox.population(n=1), toolbox, **rule)
        return best


@cache
def _load(settings: Settings, name: str) -> tuple[pd.DataFrame, pd.Series]:
    X, y = settings.load(*TABLES[name])
    rows = settings.size(ANNEAL_ROWS, 200) if name == "Anneal" else len(y)
    return X[:rows], y[:rows]


@cache
def _searched(settings: Settings, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The table without the constant columns and identifiers that a selector skips."""
    X, y = _load(settings, name)
    selector = ResampledSelector(preset="paper", n_runs=1, random_state=0).fit(X, y)
    return X.drop(columns=list(selector.skipped_)), y


@cache
def _studies(settings: Settings, name: str) -> list[pd.DataFrame]:
    """For each seed, the percent of each search's runs that chose each column."""
    X, y = _load(settings, name)
    studies = []
    for seed in range(settings.size(20, 1)):
        # The searches share sigma but not their seed, which would give them the same halves.
        sigma = _sigma(*_searched(settings, name), seed)
        shares = {
            search: _select(settings, X, y, search, sigma, len(SEARCHES) * seed + k).frequencies_
            for k, search in enumerate(SEARCHES)
        }
        studies.append((100 * pd.DataFrame(shares, index=X.columns)).round(6))
    return studies


def _sigma(X: pd.DataFrame, y: pd.Series, seed: int) -> float:
    return PNNFitness(X, y, sigma="once", random_state=seed, **PNN).sigma_


def _select(
    settings: Settings, X: pd.DataFrame, y: pd.Series, search: str, sigma: float, seed: int
) -> ResampledSelector:
    return ResampledSelector(
        preset="paper",
        search=search,
        n_runs=settings.size(RUNS[search], 2),
        fitness_params={"sigma": sigma},
        n_jobs=1,
        random_state=seed,
    ).fit(X, y)


def _evolve(settings: Settings, toolbox: Any) -> list[Any]:
    size = settings.size(100, 6)
    return algorithms.eaSugal(toolbox.population(n=size), toolbox, ngen=size)[0]


def _last_population(settings: Settings, name: str, seed: int, split: int, run: int) -> pd.Series:
    """The percent of a GA's last population that holds each column."""
    X, y = _searched(settings, name)
    fitness = PNNFitness(X, y, sigma=_sigma(X, y, seed), random_state=2 * seed + split, **PNN)
    population = _evolve(settings, selection_toolbox(fitness, random_state=2 * seed + run))
    return pd.Series(100 * np.mean(population, axis=0), index=X.columns)


def _tossed_disparity(first_runs: int, second_runs: int) -> float:
    """The disparity of two searches that choose each column by tossing a coin."""
    rng = np.random.default_rng(0)
    return 100 * disparity(*(rng.binomial(n, 0.5, 10**6) / n for n in (first_runs, second_runs)))


def _spread(values: Any) -> str:
    return f"{np.mean(values):.1f} ± {pd.Series(values).std():.1f}"


def _draw(tables: dict[str, pd.DataFrame]) -> Figure:
    colours = {"forward": "#0072b2", "backward": "#e69f00", "bitwise": "#009e73"}
    colours |= {"GA 1": "#cc79a7", "GA 2": "#555555"}
    figure = Figure(figsize=(7, 0.3 + 2.1 * len(tables)), layout="constrained")
    for place, (title, table) in enumerate(tables.items(), 1):
        ax = figure.add_subplot(len(tables), 1, place)
        table[:10].set_axis(range(1, 11)).plot.bar(ax=ax, color=colours, rot=0, legend=False)
        ax.set(title=title, xlabel="column", ylabel="frequency, %", ylim=(0, 100))
        ax.spines[["top", "right"]].set_visible(False)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


if __name__ == "__main__":
    with threadpool_limits(1):
        main(__doc__, [table_1, agreement, sizes, genetic, accuracy, cost, anneal, figures])
