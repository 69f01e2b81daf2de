"""Holding any loop to a budget, and keeping the best of what it evaluates."""

import math
import operator
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from deap_fs.evaluation._budget import Budget
from deap_fs.fitness import is_scored

Values = tuple[float, ...]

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

    `read` gives the bytes of an individual's genes, and one byte of 0 or 1 for each column.
    `history` has the evaluation's number and the error, for each fall of the lowest error.
    `front` maps the objectives (with only one, the error and the size) of each chromosome that no
    other dominates to its entry.
    """

    def __init__(
        self,
        max_evaluations: int | None,
        max_seconds: float | None,
        read: Callable[[Any], tuple[bytes, bytes]],
    ) -> None:
        most = sys.maxsize if max_evaluations is None else max_evaluations
        self.budget = Budget(most, max_seconds, partial(_genes, read))
        if max_evaluations is None and max_seconds is None:
            self.budget.max_revisits = math.inf
        self.evaluations = 0
        self.best: Entry | None = None
        self.front: dict[Values, Entry] = {}
        self.history: list[tuple[int, float]] = []
        self._read = read
        # A thread pool's `map` may be registered in place of the toolbox's own.
        self._lock = threading.RLock()
        self._started = self._owes_answer = False

    def start(self) -> None:
        """Start the clock now, if no evaluation has started it yet."""
        if not self._started:
            self._started = True
            self.budget.start_clock()

    def evaluate(
        self, asked: list[Any], score: Callable[[list[Any]], list[Values]]
    ) -> list[Values]:
        """Score and record as many as the budget allows. If that is not all, raise."""
        with self._lock:
            return self._evaluate(asked, score)

    def _evaluate(
        self, asked: list[Any], score: Callable[[list[Any]], list[Values]]
    ) -> list[Values]:
        self.start()
        budget, values = self.budget, list[Values]()
        # Until an allowed subset is found, one evaluation is kept back for a search's answer.
        reserve = self.best is None and any(hasattr(one, WAYPOINT) for one in asked)
        if budget.stopped is None:
            for part in budget.slices(asked, reserve):
                values += self._recorded(part, score(part))
            if budget.stopped is None:
                return values
            self._owes_answer = reserve and self.best is None
        elif self._owes_answer and len(asked) == 1 and not hasattr(asked[0], WAYPOINT):
            self._owes_answer = False
            budget.numbers[self._read(asked[0])[0]] = self.evaluations + 1
            return self._recorded(asked, score(asked))
        spent = BudgetSpent(f"{_REASONS[budget.stopped]}; toolbox.result() has the best so far.")
        spent.values_so_far = values
        raise spent

    def _recorded(self, individuals: list[Any], values: list[Values]) -> list[Values]:
        for individual, value in zip(individuals, values, strict=True):
            genes, mask = self._read(individual)
            if (number := self.budget.numbers[genes]) <= self.evaluations:
                continue
            self.evaluations = number
            if is_scored(value[0]) and not hasattr(individual, WAYPOINT):
                self._keep(Entry(value, mask.count(1), genes))
        return values

    def _keep(self, entry: Entry) -> None:
        error = entry.values[0]
        if self.best is None or error < self.best.values[0]:
            self.history.append((self.evaluations, error))
        if self.best is None or (entry.values, entry.size) < (self.best.values, self.best.size):
            self.best = entry
        point = entry.values if len(entry.values) > 1 else (error, entry.size)
        if not any(_covers(other, point) for other in self.front):
            self.front = {other: e for other, e in self.front.items() if not _covers(point, other)}
            self.front[point] = entry


def _genes(read: Callable[[Any], tuple[bytes, bytes]], individual: Any) -> bytes:
    return read(individual)[0]


def _covers(first: Values, second: Values) -> bool:
    """Is the first as good as the second in every objective?"""
    return all(map(operator.le, first, second))
