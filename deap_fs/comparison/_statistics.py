"""Means, paired tests and ranks, from the runs of a comparison."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import check_choice
from deap_fs.stats import holm
from deap_fs.tables import Floats

LEVEL = 0.05
MEASURES = (
    *("test_error", "train_error", "size", "test_hypervolume", "train_hypervolume"),
    *("evaluations", "seconds", "chosen_hypervolume", "train_igd", "test_igd"),
)

_MAX_EXACT_SEEDS = 200
_DIGITS = 10


def by_seed(runs: pd.DataFrame) -> pd.DataFrame:
    """Give each seed's mean over its outer folds, if it has a result in all of them.

    Folds share their training rows, so taking each for a sample of its own would overstate.
    """
    measures = [measure for measure in MEASURES if measure in runs]
    runs = runs.astype(dict.fromkeys(measures, float))
    if "fold" not in runs or runs.empty:
        return runs
    n_folds = runs.groupby(["table", "seed"])["fold"].transform("nunique")
    groups = runs.assign(n_folds=n_folds).groupby(["table", "search", "seed"], sort=False)
    whole = groups[measures].count().eq(groups["n_folds"].first(), axis=0)
    return groups[measures].mean().where(whole).reset_index()


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    groups = by_seed(runs).groupby(["table", "search"], sort=False)
    columns = {"runs": runs.groupby(["table", "search"], sort=False).size()}
    for measure in MEASURES:
        columns[f"{measure}_mean"] = groups[measure].mean()
        columns[f"{measure}_std"] = groups[measure].std()
    return pd.DataFrame(columns).reset_index()


def paired_tests(runs: pd.DataFrame, measure: str, control: str | None = None) -> pd.DataFrame:
    """Test each pair of searches, or each against the control, over the seeds that both have."""
    sign, rows = _sign(measure), []
    for table, part in by_seed(runs).groupby("table", sort=False):
        values = part.pivot(index="seed", columns="search", values=measure)
        scale, searches, tests = values.abs().max().max(), list(part["search"].unique()), []
        pairs = list(itertools.combinations(searches, 2))
        if control is not None:
            pairs = [(one, control) for one in searches if one != control and control in searches]
        for search, other in pairs:
            if len(gaps := (values[search] - values[other]).dropna().to_numpy()):
                p_value, lead = _signed_rank(_rounded(gaps, scale))
                tests.append((search, other, len(gaps), gaps.mean(), p_value, sign * lead))
        for (*test, lead), adjusted in zip(tests, holm([test[4] for test in tests]), strict=True):
            outcome = "tie" if adjusted >= LEVEL else "win" if lead < 0 else "loss"
            rows.append((table, *test, adjusted, outcome))
    fields = ["table", "search", "against", "seeds", "difference", "p_value", "p_holm", "outcome"]
    return pd.DataFrame(rows, columns=fields)


def count_wins(
    tests: pd.DataFrame, searches: Iterable[str], control: str | None = None
) -> pd.DataFrame:
    """Count the tables on which each search beats, ties with and loses to each other one."""
    counts = Counter(zip(tests["search"], tests["against"], tests["outcome"], strict=True))
    opposites = (("win", "loss"), ("tie", "tie"), ("loss", "win"))
    rows = [
        (one, other, *(counts[one, other, own] + counts[other, one, its] for own, its in opposites))
        for one, other in itertools.permutations(searches, 2)
        if control in (None, one, other)
    ]
    return pd.DataFrame(rows, columns=["search", "against", "wins", "ties", "losses"])


def rank_by_table(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Give `[table, search]` ranks of the means, from 1, on the tables that every search has."""
    sign, groups = _sign(measure), by_seed(runs).groupby(["table", "search"], sort=False)
    means = groups[measure].mean().unstack()
    means = means.reindex(index=runs["table"].unique(), columns=runs["search"].unique()).dropna()
    values = sign * means.to_numpy(float)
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
    return {
        "statistic": float(statistic),
        "p_value": float(stats.chi2.sf(statistic, k - 1)),
        "critical_difference": _critical_difference(k) / math.sqrt(n),
    }


def seeds_needed(n_searches: int, control: str | None) -> int:
    """Count the seeds it takes for one paired test to find a difference."""
    n_pairs = math.comb(n_searches, 2) if control is None else n_searches - 1
    # The smallest two-sided p-value of n seeds is 2 / 2**n, and Holm multiplies it.
    return math.floor(math.log2(2 * n_pairs / LEVEL)) + 1 if n_pairs else 0


def tables_needed(n_searches: int) -> int:
    """Count the tables it takes to tell the first rank from the last, if all of them agree."""
    from scipy import stats

    # The statistic is then n (k - 1), and the ranks are k - 1 apart.
    by_friedman = stats.chi2.isf(LEVEL, n_searches - 1) / (n_searches - 1)
    by_nemenyi = (_critical_difference(n_searches) / (n_searches - 1)) ** 2
    return math.floor(max(by_friedman, by_nemenyi)) + 1


@functools.cache
def _critical_difference(k: int) -> float:
    """Nemenyi's, for one table."""
    from scipy import stats

    return float(stats.studentized_range.ppf(1 - LEVEL, k, np.inf)) * math.sqrt(k * (k + 1) / 12)


def higher_is_better(measure: str) -> bool:
    check_choice("measure", measure, MEASURES)
    return measure.endswith("hypervolume")


def _sign(measure: str) -> int:
    return -1 if higher_is_better(measure) else 1


def _rounded(values: Floats, scale: Any) -> Floats:
    """Errors that count the same number of rows must tie, whatever the order of their sums."""
    return np.round(values / np.where(scale > 0, scale, 1), _DIGITS)


def _signed_rank(gaps: Floats) -> tuple[float, float]:
    """Give Wilcoxon's two-sided p-value and the sum of the signed ranks. Zeros are dropped.

    With ties or zeros, SciPy changes to a normal approximation at some number of pairs. Its p is
    then too large far out in the tail, so one more win could raise it.
    """
    moved = gaps[gaps != 0]
    ranks = pd.Series(np.abs(moved)).rank().to_numpy()
    lead = float(ranks @ np.sign(moved))
    if len(gaps) > _MAX_EXACT_SEEDS:
        return math.erfc(abs(lead) / math.sqrt(2 * (ranks @ ranks or 1))), lead
    # The chance of each sum of the doubled ranks of one sign, up to the smaller of the two seen.
    chances = np.zeros(round(ranks.sum() - abs(lead)) + 1)
    chances[0] = 1
    for step in (2 * ranks).astype(int).tolist():
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return min(2 * float(chances.sum()), 1.0), lead
