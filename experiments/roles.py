"""Are the roles right, on tables whose truth is known?

`linear`, `known` and `planted_test` call the conditional test alone, with eight forward steps for
the kept columns. The other parts run whole studies. `planted` uses only what is public, so an
older release can run it too. The part `peers` needs the peers: pip install ".[peers,role-peers]".
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

from deap_fs import ResampledSelector
from experiments import role_tables
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.own_model import SMALL, TALL, Divided, divide, lightgbm
from experiments.role_tables import HELD_OUT, KINDS, LAYOUTS, Known

LEVEL = 0.05
LARGEST_SET = 16
TABLES = SMALL | TALL | {"cells": "real/cells.csv.gz", "riboflavin": "real/riboflavin.csv.gz"}

Named = list[set[str]]
"""What a method calls needed: single columns, and sets of which one is."""


def linear(settings: Settings) -> Iterator[Row]:
    """400 rows, 20 correlated columns, 5 real: the share confirmed, beside regression with Holm."""
    for classes, effect, width in [
        *((classes, effect, 20) for classes in (False, True) for effect in (0.22, 0.14)),
        (False, 0.29, 2000),
    ]:
        seeds, width = _seeds(settings, 200 if width == 20 else 40), settings.size(width, 20)
        tables = [role_tables.linear(seed, classes, effect, width) for seed in seeds]
        named = list(map(tested, tables))
        found = np.mean([mark(t, _alone(n))[1] for t, n in zip(tables, named, strict=True)])
        peer = [mark(table, _regression(table, classes)) for table in tables if width < 400]
        yield {
            "target": "two classes" if classes else "numbers",
            "columns": width,
            "least effect": effect,
            "confirmed": f"{found:.1%}",
            "tables wrong": f"{sum(mark(*one)[0] for one in zip(tables, named, strict=True))}"
            f" of {len(tables)}",
            "regression: wrong; confirmed": _summary(peer) if peer else "",
            "share of its": f"{found / np.mean(peer, axis=0)[1]:.1%}" if peer else "",
        }


def known(settings: Settings) -> Iterator[Row]:
    """Tables with a wrong column or set, and the share of real columns found."""
    sizes = ((300, 0, 10), (300, 2, 6), (3000, 0, 2), (3000, 3, 2))
    marks = pd.DataFrame(
        [
            {
                "layout": layout,
                "size": f"{n_rows:,} rows, {f'{n_classes} classes' if n_classes else 'numbers'}",
                "shaped": "did not shape it" if KINDS[kind] in HELD_OUT else "shaped the method",
                "kind": kind,
                "mark": mark(table, tested(table)),
            }
            for kind in list(KINDS)[: settings.size(len(KINDS), 2)]
            for n_rows, n_classes, n_seeds in sizes
            for layout in LAYOUTS
            for seed in _seeds(settings, n_seeds)
            for table in [
                role_tables.make(kind, layout, settings.size(n_rows, 60), n_classes, seed)
            ]
        ]
    ).assign(every="**all**")
    for key in ("kind", "size", "shaped", "every"):
        for name, part in marks.groupby(key, sort=False):
            by_layout = part.groupby("layout", sort=False)["mark"]
            yield {"tables": name, **{one: _summary(list(own)) for one, own in by_layout}}


def planted(settings: Settings) -> Iterator[Row]:
    """Four columns planted among real ones: found alone, or in a set of up to 16."""
    return _planted(settings, 6, ours)


def planted_test(settings: Settings) -> Iterator[Row]:
    """The same on more tables, by the conditional test alone."""
    return _planted(settings, 30, lambda table, _: tested(table))


def _planted(
    settings: Settings, n_tables: int, method: Callable[[Known, int], Named]
) -> Iterator[Row]:
    names = ("sonar", "cells", "alzheimer_csf", "tecator", "polish_bankruptcy", "prostate_ge")
    for name in names[: settings.size(len(names), 1)]:
        X, marks, alone, sizes = settings.load(TABLES[name])[0], [], [], []
        for seed in _seeds(settings, n_tables):
            named = method(table := role_tables.planted(X, seed), seed)
            small = [one for one in named if len(one) <= LARGEST_SET]
            marks.append((mark(table, named)[0], mark(table, small)[1]))
            alone.append(mark(table, _alone(named))[1])
            sizes += [len(one) for one in named if len(one) > 1]
        yield {
            "table": name,
            "wrong; found": _summary(marks),
            "found alone": f"{np.mean(alone):.0%}",
            "sets": len(sizes),
            "their median size; largest": f"{np.median(sizes):g}; {max(sizes)}" if sizes else "",
        }


def diabetes(settings: Settings) -> Iterator[Row]:
    """The diabetes table, where least squares confirms bmi, s5, bp and sex."""
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    for seed in _seeds(settings, 5):
        results = ResampledSelector(random_state=seed).fit(X, y).results_
        needed = results.loc[results["role"] == "needed", "p_needed"].sort_values()
        yield {
            "seed": seed,
            "kept": ", ".join(results.index[results["selected"]]),
            "kept and confirmed": ", ".join(f"{name} ({p:.0e})" for name, p in needed.items()),
        }


def seeds(settings: Settings) -> Iterator[Row]:
    """The columns that `p_needed` confirms in real tables, under five seeds."""
    names = [*SMALL, "adult", "spambase"]
    for name in names[: settings.size(len(names), 1)]:
        data, found = divide(settings, TABLES[name], FIRST_SEED), []
        for seed in _seeds(settings, 5):
            study = ResampledSelector(task=data.task, random_state=seed)
            p_values = study.fit(data.X[:3000], data.y[:3000]).results_["p_needed"]
            found.append(frozenset(p_values.index[p_values <= LEVEL]))
        yield {"table": name, "confirmed": [*map(len, found)], "answers": len(set(found))}


def swaps(settings: Settings) -> Iterator[Row]:
    """Offered swaps whose loss on fresh rows lies in the stated interval."""
    for name, tables in (("made", _made_tables(settings)), ("real", _real_tables(settings))):
        sides = [side for table in tables for side in _swap_sides(*table)]
        below, inside, above = (sides.count(side) for side in (-1, 0, 1))
        yield {
            "tables": name,
            "swaps": len(sides),
            "inside": f"{inside / max(len(sides), 1):.0%}",
            "lost less": below,
            "lost more": above,
        }


def peers(settings: Settings) -> Iterator[Row]:
    """Beside hidimstat and IPSS: a table of each kind, of independent rows and numbers."""
    methods = {"deap-fs": ours, "hidimstat": _hidimstat, "IPSS": _ipss}
    for n_rows in (300, 3000)[: settings.size(2, 1)]:
        tables = [
            (role_tables.make(kind, "plain", settings.size(n_rows, 60), 0, FIRST_SEED), FIRST_SEED)
            for kind in list(KINDS)[: settings.size(len(KINDS), 1)]
        ]
        for name, method in methods.items():
            start = time.process_time()
            marks = [mark(table, method(table, seed)) for table, seed in tables]
            seconds = (time.process_time() - start) / len(tables)
            yield {"rows": n_rows, "method": name, "wrong; found": _summary(marks), "s": seconds}


def genes(settings: Settings) -> Iterator[Row]:
    """150 rows of 2,000 genes and a confounded batch: the genes with a q-value of at most 0.05."""
    named: dict[str, list[tuple[int, int]]] = {"deap-fs": [], "least squares": []}
    for seed in _seeds(settings, 20):
        table = role_tables.genes(seed, n_genes=settings.size(2000, 40))
        # The q-values do not depend on the judge or the runs, so these are the quickest.
        study = ResampledSelector(adjust=["batch"], judge="linear", n_runs=5, random_state=seed)
        q_values = study.fit(table.X, table.y).results_["q_value"].drop("batch")
        for name, found in zip(named, (q_values, _least_squares(table)), strict=True):
            chosen = set(found.index[found <= LEVEL])
            named[name].append((len(chosen & table.real), len(chosen - table.real)))
    for name, counts in named.items():
        real, false = np.array(counts).T
        yield {
            "method": name,
            "real, of 30": real.mean(),
            "false": false.mean(),
            "false share": f"{np.mean(false / np.maximum(real + false, 1)):.1%}",
        }


def adult(settings: Settings) -> Iterator[Row]:
    """Adult has the same education twice: as a word and as a number."""
    X, y = settings.load(TALL["adult"])
    size = settings.size(len(X), 300)
    study = ResampledSelector(random_state=FIRST_SEED).fit(X[:size], y[:size])
    for name in ("education", "education_num"):
        yield {"column": name, **study.results_.loc[name, ["role", "selected", "loss"]]}


def cost(settings: Settings) -> Iterator[Row]:
    """The CPU time of the roles, as a share of the whole study's."""
    from deap_fs.study.select import _workflow

    find_roles, spent = _workflow.find_roles, []

    def clocked(*arguments: Any) -> Any:
        start = time.process_time()
        roles = find_roles(*arguments)
        spent.append(time.process_time() - start)
        return roles

    def share(data: Divided, preset: str) -> str:
        study, start = ResampledSelector(task=data.task, preset=preset), time.process_time()
        with mock.patch.object(_workflow, "find_roles", clocked):
            study.set_params(random_state=FIRST_SEED).fit(data.X[:5600], data.y[:5600])
        return f"{spent[-1] / (time.process_time() - start):.0%} ({spent[-1]:.2f} s)"

    names = ("sonar", "credit-g", "tecator", "leukemia", "riboflavin", "spambase", "adult", "ames")
    for place, name in enumerate(names[: settings.size(len(names), 1)]):
        data = divide(settings, TABLES[name], FIRST_SEED)
        for _ in range(1 if place else 2):  # The first studies load the kernels.
            row = {preset: share(data, preset) for preset in ("guided", "audited")}
        yield {"table": name, **row}


def ours(table: Known, seed: int) -> Named:
    study = ResampledSelector(random_state=seed).fit(table.X, table.y, **table.given)
    needed = study.results_.index[_is_confirmed(study.results_)]
    return [{name} for name in needed] + [set(one) for one in study.sets_["features"]]


def _is_confirmed(results: pd.DataFrame) -> Any:
    """Kept or not. An older release has only the role."""
    return results["p_needed"] <= LEVEL if "p_needed" in results else results["role"] == "needed"


def mark(table: Known, named: Named) -> tuple[bool, float]:
    """Is anything named wrongly, and what share of the real columns is found?"""
    wrong = any(not one & table.real or one <= table.twins for one in named)
    found = len(table.real & set().union(*named)) / len(table.real) if table.real else np.nan
    return wrong, found


def _summary(marks: list[tuple[bool, float]]) -> str:
    wrong, found = np.array(marks).T
    share = "" if np.isnan(found).all() else f"; {np.nanmean(found):.0%}"
    return f"{wrong.sum():.0f} of {len(wrong)}{share}"


def tested(table: Known) -> Named:
    from deap_fs.models import Scan
    from deap_fs.roles import confirm
    from deap_fs.screening import relatedness
    from deap_fs.tables import as_cases

    cases, names = as_cases(table.X, table.y, **table.given), table.X.columns
    alone = relatedness(cases, np.random.default_rng(0))
    related = np.minimum(alone.p_values, alone.q_values) <= LEVEL
    kept = np.array(Scan(cases, None, True, None).order(8, 0.0))
    found = confirm(cases, alone.strength, kept, eligible=None if cases.time is None else related)
    return [{name} for name in names[found.p_values <= LEVEL]] + [
        set(names[members]) for members in found.sets
    ]


def _alone(named: Named) -> Named:
    return [one for one in named if len(one) == 1]


def _regression(table: Known, classes: bool) -> Named:
    """Least squares or logistic regression, with Wald's tests and Holm's correction."""
    from deap_fs.stats import holm

    design, y = np.column_stack([np.ones(len(table.y)), table.X]), table.y
    slopes, freedom = np.zeros(design.shape[1]), len(y) - design.shape[1]
    for _ in range(12 if classes else 1):  # Newton's steps
        fitted = special.expit(design @ slopes) if classes else design @ slopes
        inverse = np.linalg.inv(design.T * (fitted * (1 - fitted) if classes else 1) @ design)
        slopes += inverse @ design.T @ (y - fitted)
    noise = 1 if classes else ((y - design @ slopes) ** 2).sum() / freedom
    sizes = np.abs(slopes / np.sqrt(noise * inverse.diagonal()))[1:]
    p_values = holm(2 * stats.t.sf(sizes, np.inf if classes else freedom))
    return _singles(table, lambda place: p_values[place] <= LEVEL)


def _made_tables(settings: Settings) -> Iterator[tuple[pd.DataFrame, Any, int, int]]:
    """300 rows for the study, and 10,000 fresh ones."""
    for kind in ("chains", "near copies", "monotone", "heavy tails", "factors", "totals"):
        for seed in _seeds(settings, 8):
            table = role_tables.make(kind, "plain", settings.size(10_300, 400), seed % 2 * 2, seed)
            yield table.X, table.y, 300, seed


def _real_tables(settings: Settings) -> Iterator[tuple[pd.DataFrame, Any, int, int]]:
    """400 rows for the study, and the rest of a tall table."""
    names = ("cells", "ames", "pol", "online_shoppers", "polish_bankruptcy")
    for name in names[: settings.size(len(names), 1)]:
        X, y = settings.load(TABLES[name])
        for seed in _seeds(settings, 6):
            rows = np.random.default_rng(seed).permutation(len(y))[:10_400]
            yield X.iloc[rows], y.to_numpy()[rows], 400, seed


def _swap_sides(X: pd.DataFrame, y: Any, n_rows: int, seed: int) -> Iterator[int]:
    """Fit the judge on the study's rows, with and without each swap, and score the other rows."""
    from deap_fs.study.select import _workflow
    from deap_fs.tables import as_cases

    with mock.patch.object(_workflow, "find_roles", wraps=_workflow.find_roles) as spy:
        study = ResampledSelector(random_state=seed).fit(X[:n_rows], y[:n_rows])
    recipe, cases = spy.call_args.args[0].recipe, as_cases(X, y)
    judge = replace(recipe.judging.learner(study.judge_), cases=cases)
    seen, fresh = np.split(np.arange(len(y)), [n_rows])

    def score(names: set[str]) -> float:
        columns = np.flatnonzero(X.columns.isin(names))
        outputs = judge.refitter(seen, columns, fresh)(columns)
        return recipe.score.value(cases.target.take(fresh), outputs)

    whole = score(kept := set(study.get_feature_names_out()))
    for swap in study.swaps_.itertuples():
        loss, (low, high) = whole - score(kept ^ {swap.column, swap.stand_in}), swap.loss_interval
        yield int(loss > high + 1e-9) - int(loss < low - 1e-9)


def _coded(table: Known) -> Any:
    """Neither peer takes categories or gaps."""
    codes = table.X.apply(lambda one: one.cat.codes if one.dtype == "category" else one)
    return codes.fillna(codes.mean()).to_numpy(float)


def _singles(table: Known, is_named: Callable[[int], bool]) -> Named:
    return [{name} for place, name in enumerate(table.X.columns) if is_named(place)]


def _hidimstat(table: Known, seed: int) -> Named:
    """Conditional importance under LightGBM in 5 folds, with Bonferroni's correction."""
    from hidimstat import CFICV

    folds = KFold(5, shuffle=True, random_state=seed)
    model = lightgbm("regression")
    test = CFICV(model, folds, n_permutations=20, feature_types="continuous", random_state=seed)
    with contextlib.redirect_stderr(io.StringIO()):  # It draws progress bars.
        test.fit_importance(_coded(table), table.y)
    return _singles(table, lambda place: test.pvalues_[place] <= LEVEL / table.X.shape[1])


def _ipss(table: Known, _: int) -> Named:
    """Its default boosting, with an expected 0.05 false columns."""
    from ipss import ipss

    scores = ipss(_coded(table), table.y)["efp_scores"]
    return _singles(table, lambda place: scores[place] <= LEVEL)


def _least_squares(table: Known) -> pd.Series:
    """Each gene on the class and the batch, then Benjamini and Hochberg."""
    values = table.X.drop(columns="batch")
    design = np.column_stack([table.y, table.X["batch"].cat.codes, np.ones(len(values))])
    slopes, errors = np.linalg.lstsq(design, values)[:2]
    freedom = len(values) - design.shape[1]
    t = slopes[0] / np.sqrt(errors / freedom * np.linalg.inv(design.T @ design)[0, 0])
    p_values = 2 * stats.t.sf(np.abs(t), freedom)
    return pd.Series(stats.false_discovery_control(p_values), values.columns)


def _seeds(settings: Settings, count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + settings.size(count, 1))


if __name__ == "__main__":
    main(
        __doc__,
        [linear, known, planted, planted_test, diabetes, seeds, swaps, peers, genes, adult, cost],
    )
