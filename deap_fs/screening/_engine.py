"""The evidence that each column goes with the target, alone or in a pair.

A test cuts the columns into blocks. Each block gives its columns' strength, which is -log p, and
its best strength against each shuffle of the target. `Depth` chooses the test.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from deap_fs.screening._pairs import N_KINDS, PAIR_SHARE
from deap_fs.screening._rank_test import RankTest
from deap_fs.screening._shape_test import ShapeTest
from deap_fs.stats import benjamini_hochberg, holm, with_share
from deap_fs.tables import Cases, Floats, Indices

Depth = Literal["ranks", "shapes", "full"]
"""What is looked for. The first two are the tests of `paper` and `audited`.

- "ranks": a monotone trend, in rows without times, weights or covariates.
- "shapes": also a U shape and missing values, in any rows.
- "full": also products of two columns, waves, and steps in the covariates.
"""

_FALSE_PAIRS = 0.2
"""At most about this many pairs of a table stand out by chance."""


@dataclass(frozen=True)
class ColumnScan:
    """Strengths are -log p, finite also where p underflows. A covariate's is 0.

    Attributes
    ----------
    strength : ndarray of shape (n_columns,)
        The better of the column's own evidence and its best pair's, corrected for that choice.
    alone : ndarray of shape (n_columns,)
        The column's own evidence.
    pairs : ndarray of shape (n_pairs, 2)
        The pairs of columns that stand out among all pairs, the strongest first.
    """

    strength: Floats
    alone: Floats
    pairs: Indices


@dataclass(frozen=True)
class Relatedness:
    """The evidence on each column. A covariate has p-values of 1 and strength 0.

    Attributes
    ----------
    p_values : array
        Corrected for the number of columns.
    raw_p_values : array
        Of the column alone, uncorrected.
    q_values : array
        Benjamini and Hochberg's false discovery rate; NaN for a covariate.
    strength : array
        As in `ColumnScan`.
    """

    p_values: Floats
    raw_p_values: Floats
    q_values: Floats
    strength: Floats


def scan_columns(cases: Cases, covariates: Sequence[int] = (), depth: Depth = "full") -> ColumnScan:
    """Score each column, given the columns at the positions `covariates`. Nothing is shuffled."""
    test = _make_test(cases, covariates, depth)
    alone, _ = _alone(test, None)
    paired, pairs = _in_pairs(test, alone)
    return ColumnScan(_either(alone, paired), alone, pairs)


def relatedness(
    cases: Cases, rng: np.random.Generator, covariates: Sequence[int] = (), depth: Depth = "full"
) -> Relatedness:
    """Test each column against the target, given the columns at the positions `covariates`.

    Where the rows may be shuffled, a p-value is the share of shuffles, the true order being one of
    them, in which the strongest column is at least as strong as this one really is (max-T).
    Elsewhere it is Holm's.
    """
    test = _make_test(cases, covariates, depth)
    alone, strongest = _alone(test, rng)
    # A column that decides the censoring scales every real column's residuals, as a partner would.
    paired = _in_pairs(test, alone)[0] if cases.target.exchangeable else None
    strength, raw = _either(alone, paired), np.exp(-alone)
    tested = np.setdiff1d(np.arange(len(raw)), covariates)
    p_values, q_values = np.ones(len(raw)), np.full(len(raw), np.nan)
    p_values[tested] = holm(raw[tested])
    q_values[tested] = benjamini_hochberg(np.exp(-strength[tested]))
    if strongest is not None:
        weaker = np.searchsorted(np.sort(strongest), alone - test.tie * (1 + alone))
        max_t = (1 + len(strongest) - weaker) / (1 + len(strongest))
        # Beyond the strongest shuffle, only the tail can say how far.
        by_tail = np.where(weaker < len(strongest), max_t, np.minimum(max_t, p_values))
        p_values = max_t if depth == "ranks" else np.maximum(by_tail, raw)
    if paired is not None:
        by_pair = np.exp(-paired) * len(tested) / PAIR_SHARE
        p_values = np.minimum(p_values / (1 - PAIR_SHARE), by_pair).clip(max=1)
    return Relatedness(p_values, raw, q_values, strength)


def _make_test(cases: Cases, covariates: Sequence[int], depth: Depth) -> RankTest | ShapeTest:
    return RankTest(cases) if depth == "ranks" else ShapeTest(cases, covariates, depth == "full")


def _alone(
    test: RankTest | ShapeTest, rng: np.random.Generator | None
) -> tuple[Floats, Floats | None]:
    """Give each column's strength and, if shuffles are wanted and valid, the best of each."""
    strength = np.zeros(test.cases.n_features)
    n_shuffles = 0 if rng is None else test.draw_shuffles(rng)
    strongest = np.zeros(n_shuffles)
    for block in test.blocks():
        np.maximum.at(strength, block.columns, block.strength())
        if n_shuffles:
            block.raise_maxima(strongest)
    # Rounding lets equally strong columns tie, however their sums were ordered.
    return strength.round(9), strongest if n_shuffles else None


def _in_pairs(test: RankTest | ShapeTest, alone: Floats) -> tuple[Floats | None, Indices]:
    """Give the strength of each column's best pair or wave, corrected for their number."""
    if test.search is None or not test.search.has_pairs:
        return None, np.empty((0, 2), np.intp)
    assert isinstance(test, ShapeTest)
    paired, pairs, surprise = np.zeros(len(alone)), [], []
    for block in test.blocks(test.search.waves):
        np.maximum.at(paired, block.columns, with_share(block.strength(), 1 / N_KINDS))
    so_far = _either(alone, paired)
    for search in (test.search.best_products, test.search.best_curves):
        found = search(so_far)
        strength = np.zeros(len(found.columns))
        for block in test.blocks(found.products()):
            np.maximum.at(strength, block.columns, block.strength())
        corrected = with_share(strength[:, None], 1 / N_KINDS / found.n_tried)
        np.maximum.at(paired, found.columns, corrected)
        pairs.append(np.sort(found.columns))
        surprise.append(strength.round(9) - np.log(2 * found.n_pairs / _FALSE_PAIRS))
    best = np.argsort(-(surprises := np.concatenate(surprise)), kind="stable")
    standing_out = np.vstack(pairs)[best[surprises[best] > 0]]
    # Two columns may pair in several ways.
    first = np.unique(standing_out, axis=0, return_index=True)[1]
    return paired, standing_out[np.sort(first)]


def _either(alone: Floats, paired: Floats | None) -> Floats:
    if paired is None:
        return alone
    return np.maximum(with_share(alone, 1 - PAIR_SHARE), with_share(paired, PAIR_SHARE)).round(9)
