"""From individuals to objective values: constraints, the cache, the pool and the penalty."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.evaluation._cache import Cache, CacheInfo
from deap_fs.evaluation._constraints import Bits, Constraints, columns_used
from deap_fs.evaluation._ledger import WAYPOINT, Candidate, Ledger, Values
from deap_fs.evaluation._objectives import Objectives
from deap_fs.fitness import WORST, Fitness
from deap_fs.parallel import Dispatcher
from deap_fs.tables import Floats

_MAX_GENES_A_CALL = 2**20
_MAX_CHROMOSOMES_A_CALL = 64
_SHARES_A_WORKER = 3
_DIGITS = bytes.maketrans(b"\0\1", b"01")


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
        self._others = objectives.beside_error(fitness, constraints)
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
        self.ledger = Ledger(max_evaluations, max_seconds)
        return self.ledger

    def evaluate(self, individual: Sequence[float]) -> Values:
        return self.evaluate_all([individual])[0]

    def evaluate_all(self, individuals: Iterable[Any]) -> list[Values]:
        candidates = list(map(self._read, individuals))
        if self.ledger is None:
            return self.score(candidates)
        return self.ledger.evaluate(candidates, self.score)

    def score(self, candidates: list[Candidate]) -> list[Values]:
        """Give each one's objective values, without counting it against a budget."""
        known, loose = self.cache.entries, self.constraints.unconstrained
        width, padding = (self.n_genes + 7) // 8, -self.n_genes % 8
        keys: list[bytes] = []
        found: dict[bytes, list[float]] = {}
        missing: dict[bytes, bytes] = {}
        for genes, mask, waypoint in candidates:
            key = genes
            if not (1 in mask if loose or waypoint else self._allows(mask)):
                keys.append(b"")
                continue
            if not self.weights:  # As `np.packbits`, whose call would cost more than this.
                key = (int(genes.translate(_DIGITS), 2) << padding).to_bytes(width)
            keys.append(key)
            if key in known:
                found[key] = known[key]
            else:
                missing[key] = genes
        self.cache.hits += len(keys) - keys.count(b"") - len(missing)
        for part, measures in self._measure_all(missing) if missing else ():
            measured = dict(zip(part, measures.tolist(), strict=True))
            found.update(measured)
            self.remember(measured)
        return [
            self._values(found[key], one[1]) if key else self._worst
            for key, one in zip(keys, candidates, strict=True)
        ]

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

    def _read(self, individual: Any) -> Candidate:
        kind = type(getattr(individual, "fitness", None))
        if kind not in self._accepted:
            self._accept(kind)
        waypoint = hasattr(individual, WAYPOINT)
        if isinstance(individual, bytearray) and not self.weights:
            genes = bytes(individual)
            if len(genes) == self.n_genes and not genes.translate(None, b"\0\1"):
                return genes, genes, waypoint
        row = self.fitness.checked_genes(individual, self.weights)
        mask = columns_used(row, self.fitness.n_features).tobytes()
        return (row.tobytes() if self.weights else mask), mask, waypoint

    def _accept(self, kind: Any) -> None:
        # Do not check the number of weights: a decorated `evaluate` may add objectives.
        if kind.weights[0] >= 0:
            raise InputError(
                f"This individual's fitness has the weights {kind.weights}, which would maximise "
                f"the error: use weights={(-1.0,) * len(self._worst)}."
            )
        self._accepted.add(kind)

    def _allows(self, mask: bytes) -> bool:
        return self.constraints.allows(np.frombuffer(mask, np.bool_))

    def _measure_all(self, missing: dict[bytes, bytes]) -> Iterable[tuple[list[bytes], Floats]]:
        """Work in chunks, to limit memory use and to respond to Ctrl-C between them."""
        keys, size = list(missing), self._chunk
        if self._dispatcher is None and len(keys) <= size:
            return [(keys, self._measure(b"".join(missing.values())))]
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
        if not (error := measures[0]) < WORST:
            return self._worst
        if penalty := self.objectives.penalty:
            error += penalty * mask.count(1)
        values: Values = (error,)
        for objective in self._others:
            values += (objective(measures, mask),)
        return values
