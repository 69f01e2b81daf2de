"""How strongly each column, taken alone, goes with the target.

A number is replaced by its rank and a category by its one-of-N block, and both are averaged in
each group. With n groups, (n - 1) times the sum of the squared canonical correlations between a
column and the target is roughly chi-square. Its tail puts columns of all widths on one scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.stats import chi_square_strength, ranks
from deap_fs.tables import Cases, Floats, Indices, units

_MAX_TESTED_CATEGORIES = 256
"""Categories beyond this many, the rarest, are merged into one to limit memory use."""

_CELLS = 2**21
"""About the size of the largest temporary array."""

_TIE = 1e-9
"""Scores this close differ by rounding alone."""


def association(cases: Cases) -> Floats:
    """Return -log of each column's chi-square p-value: 0 for a constant; larger is stronger."""
    target, scores = _target_basis(cases), np.zeros(cases.n_features)
    for block in _blocks(cases) if len(target) else ():
        scores[block.columns] = block.scores(target)
    # Rounding lets equally strong columns tie, however their sums were ordered.
    return scores.round(9)


def max_t_p_values(cases: Cases, rng: np.random.Generator, n_shuffles: int = 999) -> Floats:
    """Return each column's p-value, corrected for the number of columns.

    It is the share of shuffles of the groups' targets, the true order being one of them, in which
    the strongest of all columns is at least as strong as this one really is.
    """
    target, scores = _target_basis(cases), np.zeros(cases.n_features)
    sizes, seed = np.bincount(units(cases)), rng.integers(2**63)
    strongest = np.zeros(n_shuffles)
    for block in _blocks(cases) if len(target) else ():
        scores[block.columns] = block.scores(target)
        # Every block must meet the same shuffles. Drawing them again saves keeping them.
        step = max(1, _CELLS // (len(target) * max(block.basis.shape)))
        shuffles = _shuffles(sizes, n_shuffles, step, np.random.default_rng(seed))
        found = [block.strongest(target.take(orders, axis=1)) for orders in shuffles]
        strongest = np.maximum(strongest, np.concatenate(found))
    weaker = np.searchsorted(np.sort(strongest), scores - _TIE * (1 + scores))
    return (1 + n_shuffles - weaker) / (1 + n_shuffles)


@dataclass(frozen=True)
class _Block:
    """Some columns, each spanned by `widths` centred, orthonormal rows of `basis[row, group]`."""

    columns: Indices
    widths: Indices
    basis: Floats

    def scores(self, target: Floats) -> Floats:
        return chi_square_strength(self._chi_squares(target[:, None])[0], self.widths * len(target))

    def strongest(self, targets: Floats) -> Floats:
        """Return the best score against each shuffle in `targets[row, shuffle, group]`."""
        # Among columns of one width, only the largest statistic needs its tail.
        runs = np.flatnonzero(np.diff(self.widths, prepend=0))
        largest = np.maximum.reduceat(self._chi_squares(targets), runs, axis=1)
        return chi_square_strength(largest, self.widths[runs] * len(targets)).max(axis=1)

    def _chi_squares(self, targets: Floats) -> Floats:
        n_groups = self.basis.shape[1]
        products = (targets.reshape(-1, n_groups) @ self.basis.T).reshape(*targets.shape[:2], -1)
        squares = np.einsum("tsb,tsb->sb", products, products)
        if len(self.basis) > len(self.columns):
            squares = np.add.reduceat(squares, self.widths.cumsum() - self.widths, axis=1)
        squares *= n_groups - 1
        return squares


def _shuffles(
    sizes: Indices, n_shuffles: int, step: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Yield permutations as `orders[shuffle, group]`, at most `step` at a time.

    A group is swapped only with groups of similar size: 1, 2 to 3, 4 to 7 and so on. The means of
    small groups vary more, in both the column and the target, and unrestricted permutations would
    mistake that for an association.
    """
    octave = np.frexp(sizes)[1]
    strata = [np.flatnonzero(octave == size) for size in np.unique(octave)]
    places = np.argsort(np.concatenate(strata))
    for start in range(0, n_shuffles, step):
        count = min(step, n_shuffles - start)
        drawn = [rng.permutation(stratum) for _ in range(count) for stratum in strata]
        yield np.concatenate(drawn).reshape(count, -1).take(places, axis=1)


def _target_basis(cases: Cases) -> Floats:
    values = cases.target.values.astype(float)[None]
    width = min(cases.target.n_classes, _MAX_TESTED_CATEGORIES)
    return _orthonormal(_embed(values, width), _membership(cases))[1]


def _blocks(cases: Cases) -> Iterator[_Block]:
    """Yield the columns that vary between groups, in blocks that share each shuffle's cost."""
    membership = _membership(cases)
    declared = np.minimum(cases.table.schema.n_categories, _MAX_TESTED_CATEGORIES)
    cells = np.maximum(declared, 1) * cases.n_rows
    for batch in np.split(np.arange(len(cells)), _cuts(cells)):
        parts = []
        for width in np.unique(declared[batch]):
            columns = batch[declared[batch] == width]
            points = _embed(np.ascontiguousarray(cases.table.values[:, columns].T), width)
            widths, basis = _orthonormal(points, membership)
            parts.append((columns[widths > 0], widths[widths > 0], basis))
        block = _Block(*map(np.concatenate, zip(*parts, strict=True)))
        if len(block.columns):
            yield block


def _cuts(cells: Indices) -> Indices:
    return np.flatnonzero(np.diff(cells.cumsum() // _CELLS)) + 1


def _membership(cases: Cases) -> Any:
    """Return a sparse `[group, row]` of ones, or None without groups."""
    if cases.groups is None:
        return None
    from scipy.sparse import csr_array

    return csr_array((np.ones(cases.n_rows), (units(cases), np.arange(cases.n_rows))))


def _embed(values: Floats, n_categories: int) -> Floats:
    """Map `values[column, row]` to `[column, coordinate, row]`. Missing values get the mean."""
    known = ~np.isnan(values)
    n_known = known.sum(axis=1, keepdims=True)
    if not n_categories:
        places = ranks(np.where(known, values, np.inf))
        return np.where(known, places, (n_known + 1) / 2)[:, None]
    if n_categories == _MAX_TESTED_CATEGORIES:
        values = np.array([_by_frequency(codes) for codes in values])
    marks = values[:, None] == np.arange(n_categories)[:, None]
    shares = marks.sum(axis=2) / np.maximum(n_known, 1)
    return np.where(known[:, None], marks, shares[:, :, None])


def _by_frequency(codes: Floats) -> Floats:
    """Renumber categories from the commonest, giving all the rarest the last number."""
    seen, _ = pd.factorize(codes)
    place = np.argsort(np.argsort(-np.bincount(seen[seen >= 0]), kind="stable"))
    return np.append(np.minimum(place, _MAX_TESTED_CATEGORIES - 1), np.nan)[seen]


def _orthonormal(points: Floats, membership: Any) -> tuple[Indices, Floats]:
    """Average `points[column, coordinate, row]` in groups; give a `_Block`'s widths and basis."""
    if membership is not None:
        sums = (membership @ points.reshape(-1, points.shape[2]).T).T
        points = np.ascontiguousarray(sums / membership.sum(axis=1)).reshape(*points.shape[:2], -1)
    points -= points.mean(axis=2, keepdims=True)
    squares, axes = np.linalg.eigh(points @ points.mT)
    real = squares > 1e-11 * np.maximum(squares[:, -1:], 1)
    basis = (axes.mT @ points)[real]
    basis /= np.sqrt(squares[real])[:, None]
    return real.sum(axis=1), basis
