"""What a score is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.scoring._responses import PROBABILITIES, response
from deap_fs.tables import TASKS, Floats
from deap_fs.targets import Quantity, Target

_MAX_GUESSED_CLASSES = 30
_GUESSED_QUANTILES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)


class UnusableScorer(InputError):
    """A scorer that needs more than a model's outputs, or that does not suit the target."""


@dataclass(frozen=True)
class Score:
    """A way to judge outputs: `[row, class]` probabilities, or `[row, 1]` predictions.

    Attributes
    ----------
    name : str
        What the user passes as `scoring`.
    value : callable
        Maps a target and the outputs for its rows to a number. Higher is better.
    tasks : tuple of str
        The kinds of target that it suits.
    perfect : float
        Its value when every output is right. A fitness minimises `-value`.
    pair_loss, balance : optional
        How the kernel of the PNN and the neighbours computes it: the loss of one row, and whether
        rows are weighted by "classes" or by "variance".
    in_estimate : bool
        False for our own names of errors, which guide a search but are no score to report.
    needs_threshold : bool
        It counts decisions, and the likeliest class need not be the best decision.
    compiled : bool
        False if it runs scikit-learn or the user's code, so that threads do not help.
    span : callable, optional
        Gives the `guess_error` of a target, where the distance to `perfect` would mislead.
    reads : int or None
        Which response of the user's classifier it takes. None is all of them.
    """

    name: str
    value: Callable[[Target, Floats], float]
    tasks: tuple[str, ...] = TASKS
    perfect: float = 1.0
    pair_loss: int | None = None
    balance: str | None = None
    in_estimate: bool = True
    needs_threshold: bool = False
    compiled: bool = True
    span: Callable[[Target], float] | None = None
    reads: int | None = PROBABILITIES

    def read(self, outputs: Floats) -> Floats:
        """Give what `value` takes, from a model's outputs or a classifier's three responses."""
        return outputs if self.reads is None else response(outputs, self.reads)

    def baseline(self, target: Target) -> float:
        """Give the score of the best constant guess for these rows."""
        truth = target.as_outputs()
        guesses = [target.guess()]
        if self.needs_threshold and target.n_classes <= _MAX_GUESSED_CLASSES:
            guesses += list(np.eye(target.n_classes))
        elif isinstance(target, Quantity) and self.pair_loss is None:
            quantiles = np.quantile(
                target.values, _GUESSED_QUANTILES, method="inverted_cdf", weights=target.weights
            )
            guesses += list(quantiles[:, None])
        return max(self.value(target, np.broadcast_to(guess, truth.shape)) for guess in guesses)

    def guess_error(self, target: Target) -> float:
        """Give the distance from the best constant guess to a perfect score."""
        return self.span(target) if self.span else self.perfect - self.baseline(target)


def refuse_numbers_as_classes(name: str, target: Target) -> None:
    """This score is for quantities, so classes that are numbers were probably meant as one."""
    if target.n_classes > 2 and np.asarray(target.classes).dtype.kind in "fiu":
        raise InputError(
            Option("scoring"),
            f" {name!r} is for quantities, but the target was taken for {target.n_classes:,} "
            "classes. If it is a quantity, give --task regression (task='regression' in Python).",
        )
