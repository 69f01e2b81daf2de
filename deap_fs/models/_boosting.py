"""Histogram gradient boosting on any subset of columns that were binned once."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError, check_count
from deap_fs.kernels import (
    COX,
    MOVE,
    POISSON,
    STRIDE,
    BoostedRows,
    Rules,
    Trees,
    add_trees,
    boost,
    gather_bins,
    new_scratch,
)
from deap_fs.models._binning import MAX_BINS, Binning, fit_binning
from deap_fs.scoring import SCORES
from deap_fs.tables import TALL_ROWS, Cases, Floats, Indices, Table, inner_folds
from deap_fs.targets import Counts, Survival, Target

MAX_DEPTH = 8
"""A row's leaf is held in a byte."""

MAX_STEP = 8.0
"""The largest Newton step in log odds. In a leaf of a rare class it would overshoot by far."""

ABSENT_CLASS_ROWS = 0.5
"""A class with no training rows starts as if it had this many, so that its loss is finite."""

MAX_STANDARD_SCORE = 1e15
"""A test row's standardised target is cut off here, so that its square fits single precision."""

ENOUGH_STOPPING_ROWS = 2000
"""`fit_booster` tries further folds until it has held out this many rows."""


@dataclass(frozen=True)
class Boosting:
    """The settings of a booster; `BoostingFitness` explains most of them.

    Boosting stops after `patience` rounds without a lower held-out loss. `l2` is added to the
    hessian of every leaf, where the mean training row has a weight of 1.
    """

    max_rounds: int = 60
    learning_rate: float = 0.25
    max_depth: int = 6
    n_bins: int = 32
    min_leaf: int | None = None
    patience: int = 5
    l2: float = 1.0

    def __post_init__(self) -> None:
        check_count("max_rounds", self.max_rounds, least=1)
        check_count("patience", self.patience, least=1)
        if self.min_leaf is not None:
            check_count("min_leaf", self.min_leaf, least=1)
        for name, least, most in (("max_depth", 1, MAX_DEPTH), ("n_bins", 2, MAX_BINS)):
            check_count(name, value := getattr(self, name), least=least)
            if value > most:
                raise InputError(f"{name} must be at most {most}; got {value}.")
        if not (isinstance(self.learning_rate, numbers.Real) and 0 < self.learning_rate <= 1):
            raise InputError(
                f"learning_rate must be above 0 and at most 1; got {self.learning_rate!r}."
            )
        if not (isinstance(self.l2, numbers.Real) and 0 <= self.l2 <= 1e6):
            raise InputError(f"l2 must be from 0 to a million; got {self.l2!r}.")

    @classmethod
    def usual(cls, n_rows: int) -> "Boosting":
        """Give settings that score like LightGBM's usual ones, if every round is taken.

        Stopping early at the lowest log loss costs a rare class about a point of AUC. Long steps
        make too little of many columns, and so understate a subset's loss by about half a point.
        On few rows that is lost in the noise, and short steps would double a wide table's cost.
        """
        n_bins, min_leaf = min(max(math.isqrt(n_rows), 8), 64), min(max(n_rows // 30, 2), 20)
        n_rounds, rate = (64, 0.15) if n_rows >= TALL_ROWS else (32, 0.3)
        return cls(n_rounds, rate, n_bins=n_bins, min_leaf=min_leaf)

    def leaf_rows(self, n_rows: int) -> int:
        """The fewest rows in a leaf, given the number of training rows."""
        return int(self.min_leaf or min(max(n_rows // 12, 2), 8))


class Validation(NamedTuple):
    """The state at the round with the lowest loss on the test rows, which may be round 0.

    `outputs` is `[test row, class]` probabilities or `[test row, 1]` predictions. `loss` is their
    weighted mean log loss or squared error. `gains[given column]` adds up, over the column's
    splits, the rise in G² / (H + l2); for regression it is in the target's units squared.
    """

    outputs: Floats
    loss: float
    n_rounds: int
    gains: Floats


@dataclass(frozen=True)
class _Link:
    """Maps scores to outputs. `prior[output]` is the score before the first tree.

    `n_classes` is as in the kernels: 0 for a quantity, and below 0 for counts and survival.
    """

    n_classes: int
    prior: Floats
    mean: float = 0.0
    scale: float = 1.0

    def start(self, n_rows: int) -> NDArray[np.float32]:
        return self.prior.astype(np.float32)[:, None].repeat(n_rows, axis=1)

    def outputs(self, scores: NDArray[np.float32]) -> Floats:
        if self.n_classes == POISSON:
            return np.exp(scores.T.astype(float)) * self.scale
        if self.n_classes <= 0:
            return scores.T.astype(float) * self.scale + self.mean
        odds = np.zeros((self.n_classes, scores.shape[1]))
        odds[-len(scores) :] = scores
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        return np.ascontiguousarray(odds.T)


@dataclass(frozen=True)
class Booster:
    """Fitted trees, with the bins of their columns."""

    binning: Binning
    trees: Trees
    link: _Link

    @property
    def n_rounds(self) -> int:
        return len(self.trees.ends)

    def predict(self, table: Table) -> Floats:
        """Give `[row, class]` probabilities or `[row, 1]` predictions from the fitted columns."""
        n_rows, n_columns = table.values.shape
        if n_columns != len(self.binning.sizes):
            raise InputError(f"The model needs {len(self.binning.sizes)} columns; got {n_columns}.")
        # Arrays that were unpickled as read-only would make Numba compile again.
        trees = Trees._make(np.require(array, requirements="W") for array in self.trees)
        return _outputs(trees, self.link, _filled_bins(self.binning, table), n_rows)


def _filled_bins(binning: Binning, table: Table) -> NDArray[np.uint8]:
    n_rows, n_columns = table.values.shape
    bins = np.zeros((n_columns, _filled(n_rows)), np.uint8)
    bins[:, :n_rows] = binning.apply(table)
    return bins


def _outputs(trees: Trees, link: _Link, bins: NDArray[np.uint8], n_rows: int) -> Floats:
    scores = link.start(bins.shape[1])
    add_trees(trees, bins, np.empty(bins.shape[1], np.uint8), scores)
    return link.outputs(scores[:, :n_rows])


class BinnedSplit(NamedTuple):
    """What a fit needs to know of its rows, whatever the columns.

    `rows` lists the training and then the test rows, each filled up to a multiple of 64 with rows
    of no weight. `truth` and `weights` go with it. The first `n_train` are for training.
    """

    link: _Link
    rows: Indices
    truth: NDArray[np.float32]
    weights: NDArray[np.float32]
    n_train: int
    min_leaf: int
    test_truth: NDArray[Any]
    test_shares: Floats
    test_target: Target | None = None  # Only for counts and survival.


class BinnedCases:
    """Cases at a byte a cell. Nothing changes after binning, so threads may share them.

    Only the ratios of the weights matter. They play no part in the bins or in `min_leaf`, except
    that a row of weight 0 does not count towards a leaf. Rows whose weights are all 0 count alike.
    """

    def __init__(
        self,
        cases: Cases,
        sample_weight: Floats | None = None,
        settings: Boosting = Boosting(),
    ) -> None:
        self.settings = settings
        self._binning = fit_binning(cases.table, settings.n_bins)
        self._bins = self._binning.apply(cases.table)
        self._unordered = self._binning.unordered
        self._target = cases.target
        self._weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)

    def validate(self, columns: Indices, train_rows: Indices, test_rows: Indices) -> Validation:
        """Boost on the training rows until the loss on the test rows stops falling."""
        return self.validate_on(columns, self.split(train_rows, test_rows))

    def validate_on(self, columns: Indices, split: BinnedSplit) -> Validation:
        """`validate` on rows that were prepared once for many subsets."""
        n_rounds, scores, gains, _ = self._boost(columns, split, self.settings.max_rounds)
        link, truth = split.link, split.test_truth
        outputs = link.outputs(scores[:, : len(truth)])
        if (tested := split.test_target) is not None:
            loss = -SCORES[tested.own_score].value(tested, outputs)
            return Validation(outputs, loss, n_rounds, gains)
        if link.n_classes:
            own = outputs.take(np.arange(0, outputs.size, link.n_classes) + truth)
            losses = -np.log(np.maximum(own, 1e-300))
        else:
            losses = (outputs[:, 0] - truth) ** 2
        loss = float((losses * split.test_shares).sum())
        return Validation(outputs, loss, n_rounds, gains * link.scale**2)

    def fit(self, columns: Indices, rows: Indices, n_rounds: int) -> Booster:
        """Boost for `n_rounds`, or until no split gains."""
        split = self.split(rows, np.empty(0, np.intp))
        trees = self._trees(columns, split, n_rounds)
        return Booster(self._binning.take(columns), trees, split.link)

    def refits(self, new: Table) -> Callable[[Indices], Floats]:
        """Give a function from columns to the outputs for `new`, after every round on all rows."""
        split = self.split(np.arange(self._bins.shape[1]), np.empty(0, np.intp))
        bins = _filled_bins(self._binning, new)

        def outputs(columns: Indices) -> Floats:
            trees = self._trees(columns, split, self.settings.max_rounds)
            return _outputs(trees, split.link, bins[columns], len(new.values))

        return outputs

    def gains(self, samples: list[Indices]) -> Callable[[Indices], Floats]:
        """Give a function from columns to their gains, summed over samples of the rows."""
        splits, rounds = [self.split(rows, rows[:0]) for rows in samples], self.settings.max_rounds
        return lambda columns: np.sum([self._boost(columns, one, rounds)[2] for one in splits], 0)

    def _trees(self, columns: Indices, split: BinnedSplit, n_rounds: int) -> Trees:
        n_rounds, _, _, (moves, ends, steps) = self._boost(columns, split, n_rounds)
        moves = moves[: ends[:n_rounds].max(initial=0)].copy()
        moves[:, 0] = self._order(columns)[moves[:, 0]]
        return Trees(moves, ends[:n_rounds], steps[:n_rounds])

    def split(self, train: Indices, test: Indices) -> BinnedSplit:
        shares, test_shares = self._shares(train), self._shares(test)
        link, n_counted = self._link(train, shares), int(np.count_nonzero(shares))
        n_train = _filled(len(train))
        rows = np.full(n_train + _filled(len(test)), train[0], np.intp)
        weights, tested = np.zeros(len(rows), np.float32), slice(n_train, n_train + len(test))
        rows[: len(train)], weights[: len(train)] = train, shares * n_counted
        rows[tested], weights[tested] = test, test_shares
        truth = self._target.values[rows]  # This also checks the rows, which the kernels do not.
        test_truth, min_leaf = truth[tested], self.settings.leaf_rows(n_counted)
        rows[rows < 0] += len(self._target.values)
        target = self._target
        if isinstance(target, Survival):
            steps = np.zeros(len(rows))
            for first, side in ((0, train), (n_train, test)):
                steps[first : first + len(side)] = target.take(side).risk_sets.steps
            truth = np.concatenate([target.events[rows], steps])
        elif link.n_classes <= 0:
            truth = ((truth - link.mean) / link.scale).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)
        truth = truth.astype(np.float32)
        test_target = target.take(test).weighted(test_shares) if link.n_classes < 0 else None
        return BinnedSplit(
            link, rows, truth, weights, n_train, min_leaf, test_truth, test_shares, test_target
        )

    def _order(self, columns: Indices) -> Indices:
        """The kernels want the ordered columns first."""
        return self._unordered.take(columns).argsort(kind="stable")

    def _shares(self, rows: Indices) -> Floats:
        if self._weights is not None and (total := (weights := self._weights[rows]).sum()) > 0:
            return weights / total
        return np.full(len(rows), 1 / max(len(rows), 1))

    def _link(self, rows: Indices, shares: Floats) -> _Link:
        n_classes, truth = self._target.n_classes, self._target.values[rows]
        if isinstance(self._target, Survival):
            return _Link(COX, np.zeros(1))
        if not n_classes:
            mean = float((truth * shares).sum())
            if isinstance(self._target, Counts):
                return _Link(POISSON, np.zeros(1), 0.0, mean or 1.0)
            scale = float((np.abs(truth - mean) * shares).sum())
            return _Link(0, np.zeros(1), mean, scale or 1.0)
        priors = np.bincount(truth, shares, n_classes)
        priors[priors == 0] = ABSENT_CLASS_ROWS / np.count_nonzero(shares)
        logs = np.log(priors)
        return _Link(n_classes, logs[1:] - logs[0] if n_classes == 2 else logs)

    def _boost(
        self, columns: Indices, split: BinnedSplit, max_rounds: int
    ) -> tuple[int, NDArray[np.float32], Floats, Trees]:
        """Give the rounds that count, the test rows' scores, the gains and the trees."""
        settings, link, order = self.settings, split.link, self._order(columns)
        columns = np.asarray(columns, np.intp)[order] % len(self._bins)
        n_columns, n_outputs, n_rows = len(columns), len(link.prior), len(split.rows)
        bins = np.empty((n_columns, n_rows), np.uint8)
        gather_bins(self._bins, columns, split.rows, bins)
        rows = BoostedRows(bins, split.truth, split.weights, link.start(n_rows))

        sizes, starts = self._binning.sizes[columns], np.zeros(n_columns + 1, np.intp)
        np.add.accumulate(sizes, out=starts[1:])
        n_ordered = n_columns - int(np.count_nonzero(self._unordered[columns]))
        n_places = 1 if n_ordered == n_columns else int(sizes[n_ordered:].max()) + 1
        rules = Rules(
            link.n_classes,
            n_ordered,
            int(settings.max_depth),
            split.min_leaf,
            int(settings.patience),
            float(settings.learning_rate),
            float(settings.l2),
            MAX_STEP if link.n_classes else math.inf,
        )
        n_test, n_leaves = n_rows - split.n_train, 2**rules.max_depth
        n_trees = 1 if n_test else max_rounds
        trees = Trees(
            np.empty((n_trees * n_leaves * n_places, MOVE), np.int32),
            np.empty(n_trees, np.intp),
            np.zeros((n_trees, n_outputs, n_leaves), np.float32),
        )
        scratch = new_scratch(rows, split.n_train, int(starts[-1]), n_places, rules.max_depth)
        scores, gains = np.empty((n_outputs, n_test), np.float32), np.zeros((2, n_columns))
        max_rounds = int(max_rounds) if n_columns else 0
        room = np.empty((len(rows.weights) + 2, 3)) if rules.n_classes < 0 else None
        n_rounds = boost(rows, starts, rules, scratch, trees, max_rounds, scores, gains, room)
        return n_rounds, scores, gains[0].take(order.argsort()), trees


def fit_booster(
    cases: Cases,
    sample_weight: Floats | None = None,
    settings: Boosting = Boosting(),
) -> Booster:
    """Fit all the rows and columns, for the mean number of rounds that inner folds stop at."""
    binned, columns = BinnedCases(cases, sample_weight, settings), np.arange(cases.n_features)
    folds = (
        inner_folds(cases, np.random.default_rng(0), ENOUGH_STOPPING_ROWS)
        if cases.n_rows > 1
        else []
    )
    stops = [binned.validate(columns, train, test).n_rounds for train, test in folds]
    return binned.fit(columns, np.arange(cases.n_rows), math.ceil(np.mean(stops or 0)))


def _filled(n_rows: int) -> int:
    return -(-n_rows // STRIDE) * STRIDE
