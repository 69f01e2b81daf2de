"""The test of single columns by ranks, which `paper` and `audited` use.

A number is replaced by its rank and a category by its one-of-N block, and both are averaged in
each group. With n groups, (n - 1) times the sum of the squared canonical correlations between a
column and the target is roughly chi-square. Its tail puts columns of all widths on one scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.screening._shuffles import shuffles
from deap_fs.stats import chi_square_strength, ranks
from deap_fs.tables import Cases, Floats, Indices, units

_MAX_TESTED_CATEGORIES = 256
"""Categories beyond this many, the rarest, are merged into one to limit memory use."""

_CELLS = 2**21
"""About the size of the largest temporary array."""

N_SHUFFLES = 999


class RankTest:
    """What all columns share: the target's side, and the seed of its shuffles."""

    tie = 1e-9
    """Strengths this close differ by rounding alone."""

    search = None

    def __init__(self, cases: Cases) -> None:
        self.cases, self.target, self._seed = cases, _target_basis(cases), 0

    def draw_shuffles(self, rng: np.random.Generator) -> int:
        self._seed = int(rng.integers(2**63))
        return N_SHUFFLES

    def shuffled(self, n_views: int) -> Iterator[Floats]:
        """Yield `[target view, shuffle, group]`. Drawing them again saves keeping them."""
        step = max(1, _CELLS // (len(self.target) * max(n_views, self.target.shape[1])))
        sizes, rng = np.bincount(units(self.cases)), np.random.default_rng(self._seed)
        for orders in shuffles(sizes, N_SHUFFLES, step, rng):
            yield self.target.take(orders, axis=1)

    def blocks(self) -> Iterator["_Block"]:
        """Yield the columns that vary between groups, in blocks that share each shuffle's cost."""
        cases, membership = self.cases, _membership(self.cases)
        declared = np.minimum(cases.table.schema.n_categories, _MAX_TESTED_CATEGORIES)
        cells = np.maximum(declared, 1) * cases.n_rows
        for batch in np.split(np.arange(len(cells)), _cuts(cells)) if len(self.target) else ():
            parts = []
            for width in np.unique(declared[batch]):
                columns = batch[declared[batch] == width]
                points = _embed(np.ascontiguousarray(cases.table.values[:, columns].T), width)
                widths, basis = _orthonormal(points, membership)
                parts.append((columns[widths > 0], widths[widths > 0], basis))
            block = _Block(self, *map(np.concatenate, zip(*parts, strict=True)))
            if len(block.columns):
                yield block


@dataclass(frozen=True)
class _Block:
    """Some columns, each spanned by `widths` centred, orthonormal rows of `basis[row, group]`."""

    test: RankTest
    columns: Indices
    widths: Indices
    basis: Floats

    def strength(self) -> Floats:
        target = self.test.target
        return chi_square_strength(self._chi_squares(target[:, None])[0], self.widths * len(target))

    def raise_maxima(self, strongest: Floats) -> None:
        """Update the best strength of each shuffle."""
        found = [self._strongest(targets) for targets in self.test.shuffled(len(self.basis))]
        np.maximum(strongest, np.concatenate(found), out=strongest)

    def _strongest(self, targets: Floats) -> Floats:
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


def _target_basis(cases: Cases) -> Floats:
    values = cases.target.values.astype(float)[None]
    width = min(cases.target.n_classes, _MAX_TESTED_CATEGORIES)
    return _orthonormal(_embed(values, width), _membership(cases))[1]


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
