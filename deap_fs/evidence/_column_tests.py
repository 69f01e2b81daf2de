"""The table of the tests of columns, and how their p-values combine."""

from collections.abc import Sequence

import numpy as np

from deap_fs.evidence._observed import MAX_TESTED_ROWS, ColumnTest, Observed
from deap_fs.evidence._scramble import scramble_test
from deap_fs.screening import relatedness
from deap_fs.tables import Cases, Floats, subsample


def relatedness_test(observed: Observed, _: np.random.Generator) -> Floats:
    return observed.related.p_values


def rank_test(observed: Observed, rng: np.random.Generator) -> Floats:
    """Rank correlation against shuffles. Where shuffles are not valid, the general test."""
    cases = observed.cases
    if not is_plain(cases, observed.covariates):
        return relatedness_test(observed, rng)
    if cases.n_rows > MAX_TESTED_ROWS:
        cases = cases.take(subsample(cases, np.arange(cases.n_rows), MAX_TESTED_ROWS, rng))
    return relatedness(cases, rng, depth="ranks").p_values


COLUMN_TESTS: dict[str, ColumnTest] = {
    "scramble": scramble_test,
    "single_columns": rank_test,
    "relatedness": relatedness_test,
}


def is_plain(cases: Cases, covariates: Sequence[int]) -> bool:
    """Are the rows without times, weights, covariates and censoring?"""
    target = cases.target
    return cases.time is None and target.weights is None and target.exchangeable and not covariates


def combine_p_values(p_values: Sequence[Floats]) -> Floats:
    """Give each test an equal share of the level (Bonferroni)."""
    return np.minimum(1, len(p_values) * np.min(p_values, axis=0))
