"""Seeding DEAP's operators, which draw from the global `random`, without disturbing it."""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

_LOCK = threading.RLock()


class Stream:
    """A private random state that replaces the global one inside a `with` block.

    Without a seed it does nothing, so `random.seed` applies, as it does elsewhere in DEAP.
    """

    holder: int | None = None  # The thread that is inside the block.
    _seed: int | None = None
    _numpy: Any = None
    _numpy_is_in = False

    def __init__(self, seed: int | None) -> None:
        self._state = None if seed is None else random.Random(seed).getstate()
        self._seed, self._depth = seed, 0

    def __enter__(self) -> None:
        _LOCK.acquire()
        self._depth += 1
        if self._depth == 1:
            self.holder = threading.get_ident()
            self._swap()

    def __exit__(self, *_: object) -> None:
        if self._depth == 1:
            self._swap()
            self.holder = None
        self._depth -= 1
        _LOCK.release()

    @contextlib.contextmanager
    def with_numpy(self) -> Iterator[None]:
        """Replace NumPy's global state too. That is for the user's code; ours never reads it."""
        with self:
            if self._seed is None or self._numpy_is_in:
                yield
                return
            if self._numpy is None:
                self.restart_numpy(0)
            outer, self._numpy_is_in = np.random.get_state(), True
            np.random.set_state(self._numpy)
            try:
                yield
            finally:
                self._numpy, self._numpy_is_in = np.random.get_state(), False
                np.random.set_state(outer)

    def restart_numpy(self, start: int) -> None:
        """Give NumPy the state that belongs to the seed and to this start of a search."""
        seed = np.random.SeedSequence([self._seed or 0, start]).generate_state(1)
        self._numpy = np.random.RandomState(seed).get_state()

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
        if self.stream.holder == threading.get_ident():
            return self.operator(*args, **kwargs)
        with self.stream:
            return self.operator(*args, **kwargs)
