"""Seeding DEAP's operators, which draw from the global `random`, without disturbing it."""

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_LOCK = threading.RLock()


class Stream:
    """A private random state that replaces the global one inside a `with` block.

    Without a seed it does nothing, so `random.seed` applies, as it does elsewhere in DEAP.
    """

    def __init__(self, seed: int | None) -> None:
        self._state = None if seed is None else random.Random(seed).getstate()
        self._depth = 0

    def __enter__(self) -> None:
        _LOCK.acquire()
        self._depth += 1
        if self._depth == 1:
            self._swap()

    def __exit__(self, *_: object) -> None:
        if self._depth == 1:
            self._swap()
        self._depth -= 1
        _LOCK.release()

    def _swap(self) -> None:
        if self._state is not None:
            other = random.getstate()
            random.setstate(self._state)
            self._state = other


@dataclass(frozen=True, slots=True)
class Seeded:
    """An operator that draws from a stream.

    A `partial` would not do: `toolbox.decorate` would show its bound arguments to the decorator.
    """

    stream: Stream
    operator: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with self.stream:
            return self.operator(*args, **kwargs)
