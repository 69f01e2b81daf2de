"""From cases and their splits to a pair scorer: encoding, priors and each row's weight."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option, check_choice
from deap_fs.models._distance import Space, fit_space
from deap_fs.models._pairs import Fold, PairScorer, Side
from deap_fs.tables import (
    SCALES,
    Cases,
    Encoder,
    Floats,
    Indices,
    LeaveOut,
    Splits,
    Table,
    Target,
)

Priors = str | Mapping[Any, float]

_MAX_REFITTED_VALUES = 2**25


@dataclass(frozen=True)
class PairModel:
    """A PNN or GRNN or, with `n_neighbors`, nearest neighbours."""

    n_neighbors: int = 0
    scale: str | None = "standard"
    metric: str = "euclidean"
    priors: Priors = "empirical"
    robust: bool = False  # Clip wild values, and keep only a column's commonest categories.

    def scorer(self, cases: Cases, splits: Splits, balance: str | None = None) -> PairScorer:
        """Errors are means over the splits, in the target's units; see `_row_weights`."""
        values, _, spread = standardised_target(cases.target)
        if isinstance(splits, LeaveOut) and self.metric != "euclidean":
            # Such a metric learns from the classes, so it must not see the held-out ones.
            _check_refits(cases, int(splits.units.max()) + 1)
            splits = splits.listed()
        folds = []
        if isinstance(splits, LeaveOut):
            space = self._space(cases, cases.table)
            side = Side(space.transform(cases.table), values, splits.units)
            weights = _row_weights(cases.target, splits.units, balance) * spread**2
            by_class = class_weights(cases.target, self.priors, splits.units)
            folds.append(Fold(side, side, weights, by_class))
            fewest = cases.n_rows - np.bincount(splits.units).max()
        else:
            for train_rows, test_rows in splits:
                train, test = cases.take(train_rows), cases.take(test_rows)
                space = self._space(train, cases.table)
                weights = _row_weights(test.target, np.zeros_like(test_rows), balance)
                folds.append(
                    Fold(
                        Side(space.transform(train.table), values[train_rows]),
                        Side(space.transform(test.table), values[test_rows]),
                        weights * spread**2 / len(splits),
                        class_weights(train.target, self.priors),
                    )
                )
            fewest = min(len(train_rows) for train_rows, _ in splits)
        if fewest < max(self.n_neighbors, 1):
            raise InputError(
                Option("n_neighbors"),
                f" is {self.n_neighbors}, but a split has only {fewest} training rows.",
            )
        return self._scorer(folds, space.starts, cases.target)

    def predictor(
        self, cases: Cases, genes: Floats, sigma: float | None = None, rung: int = 0
    ) -> "PairPredictor":
        space = self._space(cases, cases.table)
        return PairPredictor(
            self, cases.target, space, space.transform(cases.table), genes, sigma, rung
        )

    def _space(self, train: Cases, layout: Table) -> Space:
        check_choice("scale", self.scale, SCALES)
        if self.metric == "euclidean":
            return Encoder.fit(train.table, self.scale, layout, self.robust)
        return fit_space(train, self.metric, self.scale)

    def _scorer(self, folds: Sequence[Fold], starts: Indices, target: Target) -> PairScorer:
        scaled = self.scale is not None or self.metric != "euclidean"
        return PairScorer(folds, starts, target.n_classes, self.n_neighbors, scaled)


@dataclass(frozen=True)
class PairPredictor:
    """Maps new rows to `[row, class]` probabilities, or to `[row, 1]` predictions."""

    model: PairModel
    target: Target
    space: Space
    points: Floats
    genes: Floats
    sigma: float | None
    rung: int

    def __call__(self, table: Table) -> Floats:
        test = self.space.transform(table)
        return self._outputs(self.points, test, self.space.starts, self.genes[None])[0]

    def scrambled(self, table: Table, donors: Indices) -> Floats:
        """Predict the rows unchanged, and then with each column in turn replaced from `donors`.

        The replacement values are added as extra columns, so each prediction needs only one swap.
        """
        test, starts = self.space.transform(table), self.space.starts
        swapped = np.vstack([np.zeros_like(self.genes), np.diag(self.genes)])
        return self._outputs(
            np.hstack([self.points, self.points]),
            np.hstack([test, test[donors]]),
            np.append(starts, starts[1:] + starts[-1]),
            np.hstack([self.genes - swapped, swapped]),
        )

    def refits(self, table: Table) -> Callable[[Floats, int], Floats]:
        """Give a function from other genes and their rung to the outputs for these rows."""
        scorer = self._scorer(self.points, self.space.transform(table), self.space.starts)
        _, centre, spread = standardised_target(self.target)

        def outputs(genes: Floats, rung: int) -> Floats:
            (found,) = scorer.outputs_by_split(genes, scorer.rule(sigma=self.sigma, rung=rung))
            return found * spread + centre

        return outputs

    def _outputs(self, train: Floats, test: Floats, starts: Indices, genes: Floats) -> Floats:
        scorer = self._scorer(train, test, starts)
        _, centre, spread = standardised_target(self.target)
        outputs = scorer.outputs(genes, scorer.rule(sigma=self.sigma, rung=self.rung))
        return outputs * spread + centre

    def _scorer(self, train: Floats, test: Floats, starts: Indices) -> PairScorer:
        values, unknown = standardised_target(self.target)[0], np.zeros(len(test))
        weights = class_weights(self.target, self.model.priors)
        fold = Fold(Side(train, values), Side(test, unknown), unknown, weights)
        return self.model._scorer([fold], starts, self.target)


def class_weights(target: Target, priors: Priors, units: Indices | None = None) -> Floats:
    """Return each class's prior divided by its number of rows, up to a common factor.

    With `units`, give `[row, class]`, not counting the rows that are left out with that row.
    """
    if not isinstance(priors, Mapping):
        word = priors if isinstance(priors, str) else type(priors).__name__
        check_choice("priors", word, ("empirical", "equal"), "Unless it is a mapping, ")
    if target.classes is None or priors == "empirical":
        return np.ones(max(target.n_classes, 1))
    labels = target.classes.tolist()
    shares = [priors.get(label) if isinstance(priors, Mapping) else 1 for label in labels]
    for label, share in zip(labels, shares, strict=True):
        if not (isinstance(share, numbers.Real) and 0 < float(share) < np.inf):
            raise InputError(f"priors needs a positive number for the class {label!r}.")
    counts = np.bincount(target.values, minlength=len(labels))
    if units is not None:
        left_out = np.zeros((units.max() + 1, len(labels)), np.intp)
        np.add.at(left_out, (units, target.values), 1)
        counts = counts - left_out[units]
    return np.array(shares, dtype=float) / np.maximum(counts, 1)


def search_sigma(scorer: PairScorer, n_features: int, loss: int = 0) -> float:
    """The first paper's line search, on all columns: a coarse scan, then Brent's method."""
    from scipy.optimize import minimize_scalar

    genes = np.ones((1, n_features))
    spread = np.sqrt(scorer.total_variance()) or 1.0

    def error(octave: float) -> float:
        return float(scorer.errors(genes, scorer.rule(loss, sigma=spread * 2.0**octave))[0, 0])

    # Wide first: where errors tie, the smoother model wins.
    best = min(np.arange(2, -10.5, -0.5), key=error)
    refined = minimize_scalar(
        error, bounds=(best - 0.5, best + 0.5), method="bounded", options={"xatol": 0.01}
    )
    return float(spread * 2.0 ** (refined.x if refined.fun < error(best) else best))


def _check_refits(cases: Cases, n_splits: int) -> None:
    if n_splits * cases.table.values.size * cases.target.n_classes > _MAX_REFITTED_VALUES:
        raise InputError(
            f"A value difference metric is fitted on each training part, and {n_splits:,} of "
            "this size are too many; use folds, such as cv=10."
        )


def standardised_target(target: Target) -> tuple[Floats, float, float]:
    """Kernel sums are in single precision, so a continuous target is centred and scaled."""
    if target.n_classes:
        return target.values.astype(float), 0.0, 1.0
    centre, spread = float(target.values.mean()), float(target.values.std()) or 1.0
    return (target.values - centre) / spread, centre, spread


def _row_weights(target: Target, split: Indices, balance: str | None) -> Floats:
    """Weights that turn a sum over rows into a mean over splits.

    In each split, `balance="classes"` makes every class count alike, and `"variance"` divides by
    the variance of the target, as R² does.
    """
    own = np.ones(len(split)) if target.weights is None else np.maximum(target.weights, 1e-100)
    sizes = np.bincount(split, own)
    weights = own / (sizes[split] * len(sizes))
    if balance == "classes":
        cells, cell = np.unique(split * target.n_classes + target.values, return_inverse=True)
        n_present = np.bincount(cells // target.n_classes)[split]
        return own / (np.bincount(cell, own)[cell] * n_present * len(sizes))
    if balance == "variance":
        deviation = target.values - (np.bincount(split, own * target.values) / sizes)[split]
        variance = np.bincount(split, own * deviation**2) / sizes
        if (np.sqrt(variance) <= 1e-14 * np.abs(target.values).max()).any():
            raise InputError(
                Option("scoring"), " 'r2' needs a target that varies in every test part."
            )
        return weights / variance[split]
    return weights


def check_sigma(sigma: Any, words: tuple[str, ...]) -> None:
    positive = isinstance(sigma, numbers.Real) and 0 < float(sigma) < np.inf
    if not (positive or (isinstance(sigma, str) and sigma in words)):
        listed = " or ".join(map(repr, words))
        raise InputError(f"sigma must be a positive number or {listed}; got {sigma!r}.")
