"""Laying out the splits of a table for the compiled pair kernel, and running it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.kernels import GROUP, LANES, ROW_STEP, VALUE, WEIGHT, Pairs, Rule, score
from deap_fs.tables import Floats, Indices

MAX_KEPT_PAIRS = 2**24
"""The most distances (128 MB a thread) that are kept. With more, they are recomputed each time."""

_FARTHEST = 1000.0
"""Test values are clipped to this many training ranges, so an outlier cannot coarsen the grid."""

_LEAST_STEPS = 2.0**16
"""An unscaled column must span this many steps of the grid, or nothing is rounded."""

_NO_OUTPUTS, _NO_BARS = np.empty((0, 0, 0)), np.empty(0)


@dataclass(frozen=True)
class Side:
    """The rows on one side of a split: their points, their targets and their groups if left out."""

    points: Floats
    values: Floats
    groups: Indices | None = None


@dataclass(frozen=True)
class Fold:
    train: Side
    test: Side
    row_weights: Floats
    class_weights: Floats  # [class] or [test row, class]


class PairScorer:
    """Scores chromosomes on fixed folds. Each thread keeps the distances of its latest mask."""

    def __init__(
        self, folds: Sequence[Fold], starts: Indices, n_classes: int, n_neighbors: int, scaled: bool
    ) -> None:
        self._pairs = _lay_out(folds, starts, n_classes, by_class=n_neighbors == 0)
        self._step, exact = _put_on_grid(self._pairs, scaled)
        if not self._pairs.in_norm.all():
            _bridge_gaps(self._pairs, 1 / self._step)
        leave_out = folds[0].train.groups is not None
        self._rule = Rule(n_classes, 1.0, False, 1, 0, exact, leave_out)
        self._n_neighbors = n_neighbors or None
        self._local = threading.local()

    def rule(
        self, loss: int = 0, sigma: float | None = None, rungs: int = 1, rung: int = 0
    ) -> Rule:
        """Use `sigma`. If it is None, use `rungs` widths, starting at k = `rung`.

        Width k has 1 / (2σ²) = 2**k / total variance. See `N_WIDTHS`.
        """
        if sigma is None:
            sharpness = 2.0**rung / np.log(2)
        else:
            sharpness = min(max(self._step / sigma, 1e-100), 1e100) ** 2 / (2 * np.log(2))
        return self._rule._replace(
            sharpness=float(sharpness), relative=sigma is None, rungs=rungs, loss=loss
        )

    def errors(self, genes: Floats, rule: Rule, bars: Floats = _NO_BARS) -> Floats:
        """Return `[chromosome, 2]`: the lowest error, and the index of the width that gave it.

        With `bars`, stop after the first chromosome whose error is at most its threshold there.
        """
        return self._score(genes, rule, *self._kept(), _NO_OUTPUTS, bars)

    def outputs(self, genes: Floats, rule: Rule) -> Floats:
        """Return `[chromosome, test row, class]` for the only fold; a prediction is one class."""
        outputs = np.empty((len(genes), max(rule.n_classes, 1), self._pairs.test.shape[2]))
        self._score(genes, rule, *self._scratch(keep=len(genes) > 1), outputs, _NO_BARS)
        return outputs[:, :, : self._pairs.sizes[0, 1]].transpose(0, 2, 1)

    def outputs_by_split(self, genes: Floats, rule: Rule) -> list[Floats]:
        """Give `[test row, class]` for each fold, for one chromosome."""
        sizes = self._pairs.sizes[:, 1]
        outputs = np.empty((len(sizes), max(rule.n_classes, 1), self._pairs.test.shape[2]))
        self._score(genes[None], rule, *self._kept(), outputs, _NO_BARS)
        return [part[:, :size].T for part, size in zip(outputs, sizes, strict=True)]

    def _score(self, genes: Floats, rule: Rule, *arrays: Floats) -> Floats:
        # Another order in memory would compile the kernel again.
        return score(np.ascontiguousarray(genes), self._pairs, rule, self._n_neighbors, *arrays)

    def _kept(self) -> tuple[Floats, Floats]:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = self._scratch(keep=True)
        return self._local.scratch

    def total_variance(self) -> float:
        return float(self._pairs.variance.sum(axis=1).mean()) * self._step**2

    def _scratch(self, keep: bool) -> tuple[Floats, Floats]:
        n_splits, _, height = self._pairs.train.shape
        size = n_splits * height * self._pairs.test.shape[2]
        if not keep or size > MAX_KEPT_PAIRS:
            n_splits, size = 0, height * LANES
        return np.zeros((n_splits, len(self._pairs.starts) - 1)), _aligned(size)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_local": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays that come from a cluster may be read-only, which would compile the kernel again.
        pairs = Pairs(*(np.require(array, requirements=["C", "W"]) for array in state["_pairs"]))
        vars(self).update(state, _pairs=pairs, _local=threading.local())


def _aligned(size: int) -> Floats:
    """Uninitialised memory that starts on a cache line."""
    memory = np.empty(size + 8)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + size]


def _lay_out(folds: Sequence[Fold], starts: Indices, n_classes: int, by_class: bool) -> Pairs:
    sizes = np.array([(len(fold.train.values), len(fold.test.values)) for fold in folds], np.intp)
    height, width = -(-sizes.max(axis=0) // (ROW_STEP, LANES)) * (ROW_STEP, LANES)
    gaps = any(np.isnan(side.points).any() for fold in folds for side in (fold.train, fold.test))
    n_splits, n_columns = len(folds), len(starts) - 1
    new_starts = starts + 2 * gaps * np.arange(n_columns + 1)
    pairs = Pairs(
        train=np.zeros((n_splits, new_starts[-1], height)),
        test=np.zeros((n_splits, new_starts[-1], width)),
        train_rows=np.zeros((n_splits, 2, height)),
        test_rows=np.zeros((n_splits, 3, width)),
        sizes=sizes,
        starts=new_starts,
        in_norm=np.ones(new_starts[-1]),
        variance=np.zeros((n_splits, n_columns)),
        class_starts=np.zeros((n_splits, max(n_classes, 1) + 1), np.intp),
        class_weights=np.ones((n_splits, max(n_classes, 1), width)),
    )
    if gaps:
        pairs.in_norm[new_starts[1:] - 1] = pairs.in_norm[new_starts[1:] - 2] = 0
    pairs.test_rows[:, GROUP] = -1
    for split, (fold, (n_train, n_test)) in enumerate(zip(folds, sizes, strict=True)):
        train, test = _centred(fold.train.points, fold.test.points, gaps)
        if gaps:
            train, test = _mark_gaps(train, starts, 0), _mark_gaps(test, starts, 1)
        classes = fold.train.values.astype(np.intp) if n_classes else np.zeros(n_train, np.intp)
        order = np.argsort(classes, kind="stable") if by_class else np.arange(n_train)
        pairs.train[split, :, :n_train] = train[order].T
        pairs.test[split, :, :n_test] = test.T
        pairs.train_rows[split, VALUE, :n_train] = fold.train.values[order]
        pairs.test_rows[split, VALUE, :n_test] = fold.test.values
        pairs.test_rows[split, WEIGHT, :n_test] = fold.row_weights
        pairs.class_weights[split, :, :n_test] = np.atleast_2d(fold.class_weights).T
        if fold.train.groups is not None:
            pairs.train_rows[split, GROUP, :n_train] = fold.train.groups[order]
            pairs.test_rows[split, GROUP, :n_test] = fold.test.groups
        pairs.variance[split] = np.add.reduceat(train.var(axis=0), new_starts[:-1])
        pairs.class_starts[split, 1:] = np.bincount(classes, minlength=max(n_classes, 1)).cumsum()
    return pairs


def _centred(train: Floats, test: Floats, gaps: bool) -> tuple[Floats, Floats]:
    low, high = np.nan_to_num(np.fmin.reduce(train)), np.nan_to_num(np.fmax.reduce(train))
    centre = (low + high) / 2
    # Where the training rows all agree, a test value adds the same to every distance but a gap's.
    reach = _FARTHEST * np.maximum(high - low, gaps)
    test = test - centre
    return train - centre, np.clip(test, -reach, reach, out=test)


def _mark_gaps(points: Floats, starts: Indices, side: int) -> Floats:
    """Set gaps to 0 and give each column two more coordinates, of which this side's marks them."""
    marks = np.zeros((len(points), len(starts) - 1, 2))
    marks[:, :, side] = np.isnan(points[:, starts[:-1]])
    places = np.repeat(starts[1:], 2)
    return np.insert(np.nan_to_num(points), places, marks.reshape(len(points), -1), axis=1)


def _bridge_gaps(pairs: Pairs, unit: float) -> None:
    """Write HVDM's "a missing value is at distance 1" as products with the other side's marks.

    With gaps set to 0, a missing t needs 1 - |x|² added, and a missing x needs |t|² taken away.
    A mark is `unit`, a power of two, and the points are on the grid, so the products are exact.
    """
    train_norm, test_norm = (
        np.add.reduceat(points**2 * pairs.in_norm[:, None], pairs.starts[:-1], axis=1)
        for points in (pairs.train, pairs.test)
    )
    train_mark, test_mark = pairs.starts[1:] - 2, pairs.starts[1:] - 1
    pairs.train[:, test_mark] = train_norm / unit / 2
    pairs.test[:, train_mark] = (test_norm / unit - unit) / 2 * (pairs.test[:, test_mark] == 0)


def _put_on_grid(pairs: Pairs, scaled: bool) -> tuple[float, bool]:
    """Round the values to multiples of a power of two, the smallest that keeps sums in 53 bits.

    Return that step, and whether the values were rounded.
    """
    train_reach = np.maximum(pairs.train.max(axis=2), -pairs.train.min(axis=2))
    reach = np.maximum(train_reach, np.maximum(pairs.test.max(axis=2), -pairs.test.min(axis=2)))
    largest = reach.max() or 1.0
    # A distance is within ±3 Σ reach * partner, and the kernel takes the difference of two.
    # A far test value meets only training values, unless bridging gaps squares it.
    partner = train_reach if pairs.in_norm.all() else reach
    bound = np.sqrt(8 * (reach / largest * (partner / largest)).sum(axis=1).max()) * largest or 1.0
    step = 2.0 ** np.ceil(np.log2(bound) - 26.5)
    exact = scaled or bool((train_reach[train_reach > 0] >= _LEAST_STEPS * step).all())
    for points in (pairs.train, pairs.test):
        points /= step
        if exact:
            np.rint(points, out=points)
    pairs.variance[:] = pairs.variance / step / step
    return float(step), exact
