"""From individuals to objective values: constraints, the cache, the pool and the penalty."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from deap_fs._errors import InputError, check_choice, check_range
from deap_fs.evaluation._cache import Cache, CacheInfo
from deap_fs.evaluation._constraints import Bits, Constraints, columns_used
from deap_fs.evaluation._ledger import WAYPOINT, Ledger, Values
from deap_fs.fitness import WORST, Fitness
from deap_fs.parallel import Dispatcher
from deap_fs.tables import Floats

_MAX_GENES_A_CALL = 2**20
_MAX_CHROMOSOMES_A_CALL = 64
_SHARES_A_WORKER = 3


@dataclass(frozen=True)
class Objectives:
    names: tuple[str, ...] = ("error",)
    penalty: float = 0.0

    def check(self, fitness: Fitness) -> None:
        check_range("penalty", self.penalty, 0, 1e20)
        if len(self.names) not in (1, 2, 3) or self.names[0] != "error":
            raise InputError(
                "objectives must be 'error' and at most two more, such as ('error', 'size'); "
                f"got {self.names!r}."
            )
        known = ["size", "cost", *fitness.measure_names[1:]]
        for place, name in zip(("second", "third"), self.names[1:], strict=False):
            check_choice(f"The {place} objective", name, known)
            known.remove(name)


@dataclass(frozen=True)
class _Measure:
    """The job that is sent to workers. It maps serialized chromosomes to their measures."""

    fitness: Fitness
    weights: bool

    def __call__(self, genes: bytes) -> Floats:
        shape = (-1, self.fitness.n_genes)
        if self.weights:
            return self.fitness.measure_genes(np.frombuffer(genes).reshape(shape).copy())
        return self.fitness.measure_masks(np.frombuffer(genes, np.bool_).reshape(shape))


class Evaluator:
    """Scores individuals with one fitness, which is called only for those not in the cache."""

    ledger: Ledger | None = None

    def __init__(
        self,
        fitness: Fitness,
        weights: bool,
        constraints: Constraints,
        objectives: Objectives,
        pool: Any = None,
    ) -> None:
        self.fitness, self.weights = fitness, weights
        self.constraints, self.objectives = constraints, objectives
        self.cache = Cache()
        self.on_measured: Callable[[dict[bytes, list[float]]], None] | None = None
        self.n_genes = fitness.n_genes
        self._measure = _Measure(fitness, weights)
        self.pooled = pool is not None
        self._dispatcher = None if pool is None else Dispatcher(pool, self._measure)
        self._chunk = max(1, min(_MAX_CHROMOSOMES_A_CALL, _MAX_GENES_A_CALL // self.n_genes))
        self._worst = (WORST,) * len(objectives.names)
        self._accepted: set[type] = {type(None)}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy for another process gets neither the cache nor the pool."""
        if self.ledger is not None:
            raise InputError(
                "A toolbox with a budget cannot be pickled, because the copy's evaluations would "
                "not be counted. To evaluate in other processes, give the toolbox a pool."
            )
        return Evaluator, (self.fitness, self.weights, self.constraints, self.objectives)

    def open_ledger(self, max_evaluations: int | None, max_seconds: float | None) -> Ledger:
        """From now on, count every evaluation against this budget, and record the best."""
        # A proxy, because a cycle would keep the fitness in memory until the collector ran.
        read = partial(Evaluator._read, weakref.proxy(self))
        self.ledger = Ledger(max_evaluations, max_seconds, read)
        return self.ledger

    def evaluate(self, individual: Sequence[float]) -> Values:
        return self.evaluate_all([individual])[0]

    def evaluate_all(self, individuals: Iterable[Any]) -> list[Values]:
        if self.ledger is None:
            return self._score(individuals)
        return self.ledger.evaluate(list(individuals), self._score)

    def _score(self, individuals: Iterable[Any]) -> list[Values]:
        cache, known = self.cache, self.cache.entries
        wanted: list[tuple[bytes, bytes] | None] = []
        found: dict[bytes, list[float]] = {}
        missing: dict[bytes, bytes] = {}
        for individual in individuals:
            genes, mask = self._read(individual)
            if not self._admits(individual, mask):
                wanted.append(None)
                continue
            key = genes if self.weights else np.packbits(np.frombuffer(genes, np.uint8)).tobytes()
            wanted.append((key, mask))
            if key in known:
                found[key] = known[key]
                cache.hits += 1
            elif key in missing:
                cache.hits += 1
            else:
                missing[key] = genes
        if missing:
            for keys, measures in self._measure_all(missing):
                measured = dict(zip(keys, measures.tolist(), strict=True))
                found.update(measured)
                self.remember(measured)
        return [self._values(found[one[0]], one[1]) if one else self._worst for one in wanted]

    def remember(self, measured: dict[bytes, list[float]]) -> None:
        self.cache.misses += len(measured)
        self.cache.add(measured)
        if self.on_measured:
            self.on_measured(measured)

    def mask(self, individual: Sequence[float]) -> Bits:
        """Which columns does this individual use?"""
        return np.frombuffer(self._read(individual)[1], np.bool_)

    def features(self, individual: Sequence[float]) -> list[str]:
        return list(compress(self.fitness.feature_names, self.mask(individual)))

    def cache_info(self) -> CacheInfo:
        return self.cache.info()

    def _read(self, individual: Any) -> tuple[bytes, bytes]:
        """Return the bytes of the genes, and one byte of 0 or 1 for each column."""
        kind = type(getattr(individual, "fitness", None))
        if kind not in self._accepted:
            self._accept(kind)
        if not self.weights and isinstance(individual, bytearray):
            genes = bytes(individual)
            if len(genes) == self.n_genes and not genes.translate(None, b"\0\1"):
                return genes, genes
        row = self.fitness.checked_genes(individual, self.weights)
        mask = columns_used(row, self.fitness.n_features).tobytes()
        return (row.tobytes() if self.weights else mask), mask

    def _accept(self, kind: Any) -> None:
        # Do not check the number of weights: a decorated `evaluate` may add objectives.
        if kind.weights[0] >= 0:
            raise InputError(
                f"This individual's fitness has the weights {kind.weights}, which would maximise "
                f"the error: use weights={(-1.0,) * len(self._worst)}."
            )
        self._accepted.add(kind)

    def _admits(self, individual: Any, mask: bytes) -> bool:
        if self.constraints.unconstrained or getattr(individual, WAYPOINT, False):
            return 1 in mask
        return self.constraints.allows(np.frombuffer(mask, np.bool_))

    def _measure_all(self, missing: dict[bytes, bytes]) -> Iterator[tuple[list[bytes], Floats]]:
        """Work in chunks, to limit memory use and to respond to Ctrl-C between them."""
        keys, size = list(missing), self._chunk
        if self._dispatcher is None and len(keys) <= size:
            return iter([(keys, self._measure(b"".join(missing.values())))])
        # For a pool the chunks shrink, down to one chromosome, so that its workers end together.
        shares = 1 if self._dispatcher is None else _SHARES_A_WORKER * self._dispatcher.width
        chunks, start = [], 0
        while left := len(keys) - start:
            chunks.append(keys[start : start + min(size, -(-left // shares))])
            start += len(chunks[-1])
        genes = [b"".join(missing[key] for key in chunk) for chunk in chunks]
        if self._dispatcher is None:
            return zip(chunks, map(self._measure, genes), strict=True)
        return ((chunks[index], measures) for index, measures in self._dispatcher.run(genes))

    def _values(self, measures: list[float], mask: bytes) -> Values:
        error, names, penalty = measures[0], self.objectives.names, self.objectives.penalty
        if not error < WORST:
            return self._worst
        if penalty:
            error += penalty * mask.count(1)
        if len(names) == 1:
            return (error,)
        return error, *(self._objective(name, measures, mask) for name in names[1:])

    def _objective(self, name: str, measures: list[float], mask: bytes) -> float:
        if name == "size":
            return float(mask.count(1))
        if name == "cost":
            return self.constraints.cost(np.frombuffer(mask, np.bool_))
        return measures[self.fitness.measure_names.index(name)]
