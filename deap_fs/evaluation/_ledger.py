"""Holding any loop to a budget, and keeping the best of what it evaluates."""

import math
import operator
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from deap_fs.evaluation._budget import Budget
from deap_fs.fitness import is_scored

Values = tuple[float, ...]

Candidate = tuple[bytes, bytes, bool]
"""The bytes of the genes, one byte of 0 or 1 for each column, and whether it is a waypoint."""

WAYPOINT = "_waypoint"
"""The attribute that marks a *waypoint*: a subset of a forbidden size, which a stepwise search
scores on its way but may not return.
"""

_REASONS = {
    "max_evaluations": "The toolbox's max_evaluations are used up",
    "max_seconds": "The toolbox's max_seconds are over",
    "revisits": "The search only revisits chromosomes that it has tried before",
}


class BudgetSpent(BaseException):
    """Raised by a toolbox's `evaluate` and `map` when its budget is used up.

    This ends any loop, even an endless one. Catch it around the loop, and read `toolbox.result()`.
    Like `KeyboardInterrupt`, it is not an `Exception`, so `except Exception` inside a search does
    not hide it. The searches of `deap_fs.algorithms` catch it themselves, unless the budget runs
    out before they have any result.

    Parameters
    ----------
    message : str
        Says which limit was reached.

    Examples
    --------
    >>> from contextlib import suppress
    >>> from deap_fs import BudgetSpent, FunctionFitness, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(sum, 20), max_evaluations=50)
    >>> with suppress(BudgetSpent):
    ...     while True:
    ...         _ = toolbox.evaluate(toolbox.individual())
    >>> toolbox.result().evaluations
    50
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.values_so_far: list[Any] = []  # Of the batch's first candidates, which still fitted.


class Entry(NamedTuple):
    """A chromosome that was scored. `size` is the number of columns that it uses."""

    values: Values
    size: int
    genes: bytes


class Ledger:
    """Counts a toolbox's evaluations against a budget, and records the best allowed chromosomes.

    `history` has the evaluation's number and the error, for each fall of the lowest error.
    `front` has the entry of each chromosome that no other dominates, in the objectives or, with
    only one, in the error and the size. `arrivals` has the evaluation's number and the entry of
    each that was ever on it.
    """

    def __init__(self, max_evaluations: int | None, max_seconds: float | None) -> None:
        most = sys.maxsize if max_evaluations is None else max_evaluations
        self.budget = Budget(most, max_seconds, operator.itemgetter(0))
        if max_evaluations is None and max_seconds is None:
            self.budget.max_revisits = math.inf
        self.evaluations = 0
        self.best: Entry | None = None
        self.history: list[tuple[int, float]] = []
        self.arrivals: list[tuple[int, Entry]] = []
        self._front: list[tuple[float, float, float, Entry]] = []
        # A thread pool's `map` may be registered in place of the toolbox's own.
        self._lock = threading.RLock()
        self._started = self._owes_answer = False

    @property
    def front(self) -> list[Entry]:
        """By rising error."""
        return sorted(entry for *_, entry in self._front)

    def start(self) -> None:
        """Start the clock now, if no evaluation has started it yet."""
        if not self._started:
            self._started = True
            self.budget.start_clock()

    def evaluate(
        self, asked: list[Candidate], score: Callable[[list[Candidate]], list[Values]]
    ) -> list[Values]:
        """Score and record as many as the budget allows. If that is not all, raise."""
        budget = self.budget
        values: list[Values] = []
        with self._lock:
            self.start()
            # Until an allowed subset is found, one evaluation is kept back for a search's answer.
            reserve = self.best is None and any(waypoint for *_, waypoint in asked)
            if budget.stopped is None:
                for part in budget.slices(asked, reserve):
                    values += self._recorded(part, score(part))
                if budget.stopped is None:
                    return values
                self._owes_answer = reserve and self.best is None
            elif self._owes_answer and [waypoint for *_, waypoint in asked] == [False]:
                self._owes_answer = False
                budget.numbers[asked[0][0]] = self.evaluations + 1
                return self._recorded(asked, score(asked))
        spent = BudgetSpent(f"{_REASONS[budget.stopped]}; toolbox.result() has the best so far.")
        spent.values_so_far = values
        raise spent

    def _recorded(self, candidates: list[Candidate], values: list[Values]) -> list[Values]:
        numbers = self.budget.numbers
        for (genes, mask, waypoint), value in zip(candidates, values, strict=True):
            if (number := numbers[genes]) > self.evaluations:
                self.evaluations = number
                if is_scored(value[0]) and not waypoint:
                    self._keep(value, mask.count(1), genes)
        return values

    def _keep(self, values: Values, size: int, genes: bytes) -> None:
        error, best = values[0], self.best
        if best is None or error <= best.values[0]:
            if best is None or error < best.values[0]:
                self.history.append((self.evaluations, error))
            if best is None or (values, size) < (best.values, best.size):
                self.best = Entry(values, size, genes)
        # This runs at every evaluation, so the three objectives are spelled out.
        second, third = values[1] if len(values) > 1 else size, values[2] if len(values) > 2 else 0
        for a, b, c, _ in self._front:
            if a <= error and b <= second and c <= third:
                return
        entry = Entry(values, size, genes)
        kept = [one for one in self._front if one[0] < error or one[1] < second or one[2] < third]
        self._front = [(error, second, third, entry), *kept]
        self.arrivals.append((self.evaluations, entry))
