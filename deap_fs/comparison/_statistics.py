"""Means, paired tests and ranks, from the runs of a comparison."""

import itertools
import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import check_choice
from deap_fs.stats import holm
from deap_fs.tables import Floats

LEVEL = 0.05
MEASURES = (
    *("test_error", "train_error", "size", "test_hypervolume", "train_hypervolume"),
    *("evaluations", "seconds"),
)

_MAX_ENUMERATED = 13
_DIGITS = 10


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    groups = runs.astype(dict.fromkeys(MEASURES, float)).groupby(["table", "search"], sort=False)
    columns = {"runs": groups.size()}
    for measure in MEASURES:
        columns[f"{measure}_mean"] = groups[measure].mean()
        columns[f"{measure}_std"] = groups[measure].std()
    return pd.DataFrame(columns).reset_index()


def paired_tests(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Test each pair of searches on each table, over the seeds that both have finished."""
    sign, rows = _sign(measure), []
    for table, part in runs.groupby("table", sort=False):
        by_seed = part.pivot(index="seed", columns="search", values=measure).astype(float)
        scale, tests = by_seed.abs().max().max(), []
        for search, other in itertools.combinations(part["search"].unique(), 2):
            if len(gaps := (by_seed[search] - by_seed[other]).dropna().to_numpy()):
                p_value, lead = _signed_rank(_rounded(gaps, scale))
                tests.append((search, other, len(gaps), gaps.mean(), p_value, sign * lead))
        for (*test, lead), adjusted in zip(tests, holm([test[4] for test in tests]), strict=True):
            outcome = "tie" if adjusted >= LEVEL else "win" if lead < 0 else "loss"
            rows.append((table, *test, adjusted, outcome))
    fields = ["table", "search", "against", "seeds", "difference", "p_value", "p_holm", "outcome"]
    return pd.DataFrame(rows, columns=fields)


def count_wins(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Count the tables on which each search beats, ties with and loses to each other one."""
    tests = paired_tests(runs, measure)
    counts = Counter(zip(tests["search"], tests["against"], tests["outcome"], strict=True))
    opposites = (("win", "loss"), ("tie", "tie"), ("loss", "win"))
    rows = [
        (one, other, *(counts[one, other, own] + counts[other, one, its] for own, its in opposites))
        for one, other in itertools.permutations(runs["search"].unique(), 2)
    ]
    return pd.DataFrame(rows, columns=["search", "against", "wins", "ties", "losses"])


def rank_by_table(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Give `[table, search]` ranks of the means, from 1, on the tables that every search has."""
    groups = runs.astype({measure: float}).groupby(["table", "search"], sort=False)
    means = groups[measure].mean().unstack()
    means = means.reindex(index=runs["table"].unique(), columns=runs["search"].unique()).dropna()
    values = _sign(measure) * means.to_numpy(float)
    scale = np.abs(values).max(axis=1, keepdims=True, initial=0)
    return pd.DataFrame(_rounded(values, scale), means.index, means.columns).rank(axis=1)


def mean_ranks(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    ranks = rank_by_table(runs, measure)
    means = ranks.mean().dropna().sort_values(kind="stable")
    return pd.DataFrame({"search": means.index, "rank": means.to_numpy(), "tables": len(ranks)})


def friedman_test(runs: pd.DataFrame, measure: str) -> dict[str, float]:
    """Give Friedman's statistic, corrected for ties, and Nemenyi's critical difference."""
    from scipy import stats

    ranks = rank_by_table(runs, measure).to_numpy()
    n, k = ranks.shape
    if n < 2 or k < 2:
        return dict.fromkeys(("statistic", "p_value", "critical_difference"), math.nan)
    # SciPy's own function refuses two searches.
    centred = ranks - (k + 1) / 2
    statistic = (k - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    widest = stats.studentized_range.ppf(1 - LEVEL, k, np.inf)
    return {
        "statistic": float(statistic),
        "p_value": float(stats.chi2.sf(statistic, k - 1)),
        "critical_difference": float(widest * math.sqrt(k * (k + 1) / (12 * n))),
    }


def higher_is_better(measure: str) -> bool:
    check_choice("measure", measure, MEASURES)
    return measure.endswith("hypervolume")


def _sign(measure: str) -> int:
    return -1 if higher_is_better(measure) else 1


def _rounded(values: Floats, scale: Any) -> Floats:
    """Errors that count the same number of rows must tie, whatever the order of their sums."""
    return np.round(values / np.where(scale > 0, scale, 1), _DIGITS)


def _signed_rank(gaps: Floats) -> tuple[float, float]:
    """Give Wilcoxon's two-sided p-value and the sum of the signed ranks. Zeros are dropped."""
    from scipy import stats

    moved = gaps[gaps != 0]
    if not len(moved):
        return 1.0, 0.0
    ranks = stats.rankdata(np.abs(moved))
    lead = float(ranks @ np.sign(moved))
    if len(moved) > _MAX_ENUMERATED:
        return float(stats.wilcoxon(gaps).pvalue), lead
    # Among few pairs with ties, the normal approximation is poor and SciPy's enumeration slow.
    sums = np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums - rank, sums + rank])
    return float((np.abs(sums) >= abs(lead)).mean()), lead
