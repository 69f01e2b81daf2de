"""Are the roles right, on tables whose truth is known?

The part `peers` needs the peers: pip install ".[peers,role-peers]".
"""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import KFold

from deap_fs import ResampledSelector
from deap_fs.study import _select
from experiments import role_tables
from experiments.harness import FIRST_SEED, Row, Settings, main
from experiments.own_model import SMALL, TALL, divide, lightgbm
from experiments.role_tables import KINDS, LAYOUTS, Known

LEVEL = 0.05

Named = list[set[str]]
"""What a method calls needed: single columns, and sets of which one is."""


def known(settings: Settings) -> Iterator[Row]:
    """Tables with a wrong column or set, and the share of real columns found."""
    sizes = {
        "300 rows, numbers": (300, 0, 5),
        "300 rows, classes": (300, 2, 2),
        "3,000 rows, numbers": (3000, 0, 1),
        "3,000 rows, classes": (3000, 3, 1),
    }
    total: dict[str, list[tuple[bool, float]]] = {size: [] for size in sizes}
    for kind in list(KINDS)[: settings.size(len(KINDS), 1)]:
        row = {"kind": kind}
        for size, (n_rows, n_classes, n_seeds) in sizes.items():
            tables = [
                (role_tables.make(kind, layout, settings.size(n_rows, 60), n_classes, seed), seed)
                for layout in LAYOUTS[: settings.size(len(LAYOUTS), 1)]
                for seed in _seeds(settings, n_seeds)
            ]
            marks = [mark(table, ours(table, seed)) for table, seed in tables]
            total[size] += marks
            row[size] = _summary(marks)
        yield row
    yield {"kind": "**all**", **{size: _summary(marks) for size, marks in total.items()}}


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
    """The CPU time of the roles, as a share of the rest of the study."""
    find_roles, spent = _select.find_roles, []

    def clocked(*arguments: Any) -> Any:
        start = time.process_time()
        roles = find_roles(*arguments)
        spent.append(time.process_time() - start)
        return roles

    names = ("sonar", "sonar", "credit-g", "tecator", "leukemia", "spambase", "adult", "ames")
    for name in names[: settings.size(len(names), 2)]:
        data, start = divide(settings, (SMALL | TALL)[name], FIRST_SEED), time.process_time()
        with mock.patch.object(_select, "find_roles", clocked):
            ResampledSelector(task=data.task, random_state=FIRST_SEED).fit(data.X, data.y)
        if len(spent) > 1:  # The first study loads the kernels.
            rest = time.process_time() - start - spent[-1]
            yield {"table": name, "share": f"{spent[-1] / rest:.0%}"}


def ours(table: Known, seed: int) -> Named:
    study = ResampledSelector(random_state=seed).fit(table.X, table.y, **table.given)
    needed = study.results_.index[study.results_["role"] == "needed"]
    return [{name} for name in needed] + [set(one) for one in study.sets_["features"]]


def mark(table: Known, named: Named) -> tuple[bool, float]:
    """Is anything named wrongly, and what share of the real columns is found?"""
    wrong = any(not one & table.real or one <= table.twins for one in named)
    found = len(table.real & set().union(*named)) / len(table.real) if table.real else np.nan
    return wrong, found


def _summary(marks: list[tuple[bool, float]]) -> str:
    wrong, found = np.array(marks).T
    share = "" if np.isnan(found).all() else f"; {np.nanmean(found):.0%}"
    return f"{wrong.sum():.0f} of {len(wrong)}{share}"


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
    main(__doc__, [known, peers, genes, adult, cost])
