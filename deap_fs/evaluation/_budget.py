"""Limits on the number of evaluations and on time."""

import math
import time
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from deap_fs._errors import check_count, check_range

MAX_REVISITS = 10_000
"""After this many candidates in a row that it has tried before, a search is stopped."""

_SECONDS_A_SLICE = 0.05


def signature(individual: Any) -> Any:
    """Return a hashable key that is equal for individuals with equal genes."""
    return bytes(individual) if isinstance(individual, bytearray | array) else tuple(individual)


class Budget:
    """Limits one run by the number of different chromosomes tried, and by time.

    `stopped` says why a candidate was refused: "max_evaluations", "max_seconds" or "revisits".
    With a limit on evaluations, `numbers` counts the different chromosomes from 1, by their `key`.
    """

    def __init__(
        self,
        max_evaluations: int | None,
        max_seconds: float | None,
        key: Callable[[Any], Any] = signature,
    ) -> None:
        if max_evaluations is not None:
            check_count("max_evaluations", max_evaluations)
        if max_seconds is not None:
            check_range("max_seconds", max_seconds, 0)
        self.limited = max_evaluations is not None or max_seconds is not None
        self.max_evaluations = max_evaluations
        self.max_revisits: float = MAX_REVISITS
        self.numbers: dict[Any, int] = {}
        self.stopped: str | None = None
        self._max_seconds, self._key = max_seconds, key
        self._revisits = 0
        self._slice = 1
        self._started = False
        self.start_clock()

    @property
    def evaluations_left(self) -> float:
        most = self.max_evaluations
        return math.inf if most is None else most - len(self.numbers)

    def start_clock(self) -> None:
        seconds = self._max_seconds
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def forget_revisits(self) -> None:
        """Let a search that was stopped for its revisits start again."""
        self._revisits = 0
        if self.stopped == "revisits":
            self.stopped = None

    def slices(self, candidates: list[Any], reserve: int = 0) -> Iterable[list[Any]]:
        """Give the candidates that fit the budget, in batches, and check the time between them."""
        if self.max_evaluations is not None:
            candidates = self._affordable(candidates, self.max_evaluations - reserve)
        return [candidates] if self._deadline is None else self._until(self._deadline, candidates)

    def _until(self, deadline: float, candidates: list[Any]) -> Iterator[list[Any]]:
        while (now := time.monotonic()) < deadline or not self._started:
            if not candidates:
                return
            self._started = True
            part, candidates = candidates[: self._slice], candidates[self._slice :]
            yield part
            if not candidates:
                return
            spent = time.monotonic() - now
            # Batches grow while there is time, to keep all workers busy.
            if spent < max(_SECONDS_A_SLICE, (deadline - now) / 20):
                self._slice = max(self._slice, 2 * len(part))
            else:
                self._slice = max(1, self._slice // 2)
        self.stopped = "max_seconds"

    def _affordable(self, candidates: list[Any], most: int) -> list[Any]:
        numbers = self.numbers
        # A loop whose children are all unchanged asks for nothing, and must end too.
        self._revisits += not candidates
        for count, candidate in enumerate(candidates):
            if (key := self._key(candidate)) in numbers:
                self._revisits += 1
                if self._revisits > self.max_revisits:
                    candidates = candidates[:count]
                    break
            elif len(numbers) < most:
                numbers[key], self._revisits = len(numbers) + 1, 0
            else:
                self.stopped = "max_evaluations"
                return candidates[:count]
        if self._revisits > self.max_revisits:
            self.stopped = "max_evaluations" if len(numbers) >= most else "revisits"
        return candidates
