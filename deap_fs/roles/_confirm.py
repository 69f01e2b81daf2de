"""Which columns, and which sets of columns, the conditional test confirms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from deap_fs.roles._conditional import ConditionalTest
from deap_fs.roles._dictionary import Dictionary, target_terms
from deap_fs.roles._hazards import uncensored
from deap_fs.roles._neighbours import LEAST_EXPLAINED
from deap_fs.roles._terms import MAX_LEVELS, TERMS_OF_A_NUMBER
from deap_fs.stats import Span, holm, standardized
from deap_fs.tables import Cases, Floats, Indices, Schema, Table

ALPHA = 0.05

MAX_CONDITIONAL_ROWS = 20_000

_BANS = (31, 15, 7, 3, 1)
"""The numbers of neighbours that are banned with a column, in turn."""

_MAX_TERMS = 512
"""Columns get curves until they have this many terms. The next ones get as many main terms."""

_N_TOGETHER = 12
_N_LEADERS = 24
_BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class Confirmed:
    """`p_values` are corrected over the columns, and NaN for a covariate.

    At least one column of each of the `sets` is needed. They share no column, and hold none that
    is confirmed alone. `set_p_values` are corrected likewise.
    """

    p_values: Floats
    sets: list[Indices]
    set_p_values: list[float]


def confirm(
    cases: Cases,
    strength: Floats,
    kept: Indices,
    covariates: Sequence[int] = (),
    block: Indices | None = None,
    eligible: NDArray[np.bool_] | None = None,
) -> Confirmed:
    """Test every column, and then the sets around the `kept` ones.

    `strength` is each column's evidence alone, by which a wide table is screened. `block` numbers
    the linked columns, which no set parts. Only the `eligible` ones can pass, if that is given.
    """
    eligible = np.ones(cases.n_features, bool) if eligible is None else eligible
    cases = _in_order(cases, MAX_CONDITIONAL_ROWS)
    together = kept[np.argsort(-strength[kept], kind="stable")]
    pool = _Pool(cases, _ranking(cases, strength), together, covariates, block)
    raw = np.ones(cases.n_features)
    for place in pool.test.promising():
        if eligible[column := pool.columns[place]]:
            raw[column] = pool.test.test(place, pool.columns == column).p_value
    p_values = pool.corrected(raw)

    found = Confirmed(p_values, [], [])
    is_open = p_values[pool.columns] > ALPHA
    for place in np.argsort(raw[pool.columns], kind="stable").tolist():
        if is_open[place] and pool.columns[place] in kept[eligible[kept]]:
            members, p_value = pool.smallest_set(place, is_open)
            if members.any():
                is_open &= ~members
                found.sets.append(np.sort(pool.columns[members]))
                found.set_p_values.append(p_value)
    return found


def worth_keeping(
    cases: Cases,
    rows: Indices,
    candidates: Indices,
    tolerance: float,
    covariates: Sequence[int] = (),
    block: Indices | None = None,
    kept: Indices | tuple[()] = (),
    straight: bool = False,
) -> Indices:
    """Give the `candidates` that are confirmed on these rows, with an own gain over `tolerance`.

    They are tested given each other, and corrected for all the table's columns. The gain is a
    share of the gain over guessing. The largest comes first. Those `kept` already are not tested.
    For a `straight` model, a gain by a curve or a product is none.
    """
    columns = np.union1d(candidates, np.array(covariates, np.intp))
    pool = _Pool(
        _in_order(cases.take(rows, columns), MAX_CONDITIONAL_ROWS),
        np.searchsorted(columns, candidates),
        np.searchsorted(columns, candidates),
        np.searchsorted(columns, covariates).tolist(),
        None if block is None else block[columns],
        cases.n_features,
    )
    raw, gains = np.ones(len(columns)), np.zeros(len(columns))
    for place in pool.test.promising(tolerance):
        if columns[column := pool.columns[place]] not in kept:
            finding = pool.test.test(place, pool.linked([place]), tolerance, straight)
            raw[column], gains[column] = finding.p_value, finding.gain
    order = np.argsort(-gains, kind="stable")
    return columns[order[((pool.corrected(raw) <= ALPHA) & (gains > tolerance))[order]]]


class _Pool:
    """The test on the first `columns` of a ranking. A place is a position among those."""

    def __init__(
        self,
        cases: Cases,
        ranking: Indices,
        together: Indices,
        covariates: Sequence[int],
        block: Indices | None,
        n_features: int | None = None,
    ) -> None:
        cases = uncensored(cases, covariates)
        self._block = np.arange(cases.n_features) if block is None else block
        self._is_free = ~np.isin(self._block, self._block[list(covariates)])
        self._n_tests = (n_features or cases.n_features) - int((~self._is_free).sum())
        given, ranking = np.flatnonzero(~self._is_free), ranking[self._is_free[ranking]]
        together = together[self._is_free[together]][:_N_TOGETHER]

        n_levels = np.minimum(cases.table.schema.n_categories[ranking], MAX_LEVELS)
        n_curved = _n_fitting(np.where(n_levels, n_levels, TERMS_OF_A_NUMBER))
        n_pooled = n_curved + _n_fitting(np.maximum(n_levels[n_curved:], 1))
        rest = np.setdiff1d(together, ranking[:n_pooled])
        self.columns = np.concatenate([given, ranking[:n_pooled], rest])
        table, n_given = cases.table.take(columns=self.columns), len(given)
        if cases.time is not None:  # A trend is no evidence, so time is one more covariate.
            table, n_given = _with_time(table, cases.time), n_given + 1
            self.columns = np.concatenate([[-1], self.columns])
        self._given = np.arange(len(self.columns)) < n_given
        self._terms = Dictionary(
            replace(cases, table=table),
            n_given + n_curved,
            max(self._n_tests, 1),
            range(n_given),
            np.flatnonzero(np.isin(self.columns, together)),
        )
        self.test = ConditionalTest(self._terms)

    def linked(self, places: Sequence[int] | Indices) -> NDArray[np.bool_]:
        blocks = self._block[self.columns]
        return (blocks == blocks[places, None]).any(axis=0) & ~self._given

    def corrected(self, raw: Floats) -> Floats:
        """Correct by Holm's method."""
        found, n_free = np.full(len(raw), np.nan), int(self._is_free.sum())
        padded = np.concatenate([raw[self._is_free], np.ones(self._n_tests - n_free)])
        found[self._is_free] = holm(padded)[:n_free]
        return found

    def smallest_set(
        self, place: int, is_open: NDArray[np.bool_]
    ) -> tuple[NDArray[np.bool_], float]:
        """Ban fewer and fewer of a column's neighbours, and give the last ban that passed.

        The bans are nested and stop at the first failure, so they need no further correction.
        """
        explains = self._terms.explains
        closeness = np.maximum(explains[place], explains[:, place]).round(9)
        closeness *= is_open & ~self._given & ~self.linked([place])
        nearest = np.argsort(-closeness, kind="stable")[: (closeness >= LEAST_EXPLAINED).sum()]
        members, p_value = np.zeros(len(closeness), bool), 0.0
        for size in sorted({0, *(min(size, len(nearest)) for size in _BANS)}, reverse=True):
            if (banned := self.linked([place, *nearest[:size]]) & is_open).sum() < 2:
                break
            corrected = self.test.test(place, banned).p_value * self._n_tests
            if corrected > ALPHA:
                break
            members, p_value = banned, max(p_value, corrected)
        return members, p_value


def _in_order(cases: Cases, most: int) -> Cases:
    """Give at most so many rows, evenly spaced, and in order of time if they have one."""
    if cases.time is None and cases.n_rows <= most:
        return cases
    rows = np.arange(cases.n_rows) if cases.time is None else np.argsort(cases.time, kind="stable")
    if cases.n_rows > most:
        # A fixed draw, since every so-manieth row could fall in step with a pattern of the rows.
        rows = rows[np.sort(np.random.default_rng(0).permutation(cases.n_rows)[:most])]
    return cases.take(rows)


def _ranking(cases: Cases, strength: Floats) -> Indices:
    """Take in turn the next strongest column alone, and the next given the strongest few."""
    alone, values = np.argsort(-strength, kind="stable"), cases.table.values
    if cases.n_features * TERMS_OF_A_NUMBER <= _MAX_TERMS:
        return alone
    leaders = standardized(values[:, alone[: min(_N_LEADERS, cases.n_rows // 8)]].T).clip(-3, 3)
    residuals, gains = Span.of(leaders).residuals(target_terms(cases)), []
    step = max(1, _BLOCK_CELLS // cases.n_rows)
    for start in range(0, cases.n_features, step):
        lines = standardized(values[:, start : start + step].T).clip(-3, 3)
        both = (((one @ residuals.T) ** 2).sum(axis=1) for one in (lines, standardized(lines**2)))
        gains.append(np.maximum(*both))
    places = np.minimum(np.argsort(alone), np.argsort(np.argsort(-np.concatenate(gains))) + 0.5)
    return np.argsort(places, kind="stable")


def _n_fitting(n_terms: Indices) -> int:
    return int(np.searchsorted(np.cumsum(n_terms), _MAX_TERMS, side="right"))


def _with_time(table: Table, time: Indices) -> Table:
    schema = Schema(("", *table.schema.names), (None, *table.schema.categories))
    return Table(schema, np.column_stack([time, table.values]))
