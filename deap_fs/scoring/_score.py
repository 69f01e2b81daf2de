"""What a score is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deap_fs.tables import TASKS, Floats, Target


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
        False for our own names of errors, for which an estimate gives accuracy or R².
    """

    name: str
    value: Callable[[Target, Floats], float]
    tasks: tuple[str, ...] = TASKS
    perfect: float = 1.0
    pair_loss: int | None = None
    balance: str | None = None
    in_estimate: bool = True

    def baseline(self, target: Target) -> float:
        """Give the score of the best constant guess for these rows."""
        truth = target.as_outputs()
        return self.value(target, np.broadcast_to(truth.mean(axis=0), truth.shape))

    def guess_error(self, target: Target) -> float:
        """Give the distance from the best constant guess to a perfect score."""
        return self.perfect - self.baseline(target)
