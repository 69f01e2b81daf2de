"""Individuals that are quick to clone, safe to cross over, and need no `creator` to unpickle."""

import copy
from array import array
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from deap import base

from deap_fs.evaluation import Bits


class Error(base.Fitness):
    weights = (-1.0,)


class ErrorPair(base.Fitness):
    weights = (-1.0, -1.0)


class ErrorTriple(base.Fitness):
    weights = (-1.0, -1.0, -1.0)


_BY_OBJECTIVES = {1: Error, 2: ErrorPair, 3: ErrorTriple}


class Mask(bytearray):
    """One gene of 0 or 1 for each column."""

    def __init__(self, genes: Iterable[int] = (), n_objectives: int = 1) -> None:
        # `bytearray` would take a NumPy array's raw memory, eight bytes a gene.
        super().__init__(genes if isinstance(genes, bytes) else map(int, genes))
        self.fitness = _BY_OBJECTIVES[n_objectives]()

    def __deepcopy__(self, memo: Any) -> Self:
        twin = bytearray.__new__(type(self))
        bytearray.extend(twin, self)
        _copy_attributes(self, twin)
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (bytes(self),), vars(self)

    def __repr__(self) -> str:
        return f"Mask({list(self)})"

    __str__ = __repr__


class Weights(array):
    """One real-valued gene for each column."""

    fitness: base.Fitness

    def __new__(cls, genes: Iterable[float] = (), n_objectives: int = 1) -> Self:
        weights: Any = super().__new__(cls, "d", genes)
        weights.fitness = _BY_OBJECTIVES[n_objectives]()
        return weights

    def __init__(self, genes: Iterable[float] = (), n_objectives: int = 1) -> None:
        pass

    def __deepcopy__(self, memo: Any) -> Self:
        twin: Any = array.__new__(type(self), "d", self)
        _copy_attributes(self, twin)
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.tolist(),), vars(self)

    def __repr__(self) -> str:
        return f"Weights({[round(gene, 3) for gene in self]})"


def scored_mask(genes: bytes, values: tuple[float, ...]) -> Mask:
    mask: Any = Mask(genes, len(values))
    mask.fitness.values = values
    return mask


def clone(individual: Any) -> Any:
    if type(individual) in (Mask, Weights):
        return individual.__deepcopy__(None)
    return copy.deepcopy(individual)


def in_use(individual: Any) -> Bits:
    """Which genes are not zero?"""
    return np.asarray(individual) != 0


def n_in_use(individual: Any) -> int:
    if isinstance(individual, bytearray):
        return len(individual) - individual.count(0)
    return int(np.count_nonzero(individual))


def _copy_attributes(source: Any, twin: Any) -> None:
    if len(source.__dict__) > 1:
        vars(twin).update(copy.deepcopy(vars(source)))
    else:
        twin.fitness = object.__new__(type(source.fitness))
        twin.fitness.wvalues = source.fitness.wvalues
