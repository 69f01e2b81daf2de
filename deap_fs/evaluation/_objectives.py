"""What a search minimises: the error, with its penalty, and up to two more objectives."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs._errors import InputError, check_choice, check_range
from deap_fs.evaluation._constraints import Bits, Constraints
from deap_fs.fitness import WORST, Fitness

MAX_PENALTY = WORST / 1000
"""A penalty is in the unit of the error, and a subset must stay better than one that failed."""

# These name an objective of ours, or another column of the fronts of a comparison.
_TAKEN = (
    *("error", "size", "cost", "nodes", "train_error", "test_error", "features"),
    *("table", "search", "seed", "fold"),
)

Objective = Callable[[list[float], bytes], float]
"""From a chromosome's measures, and one byte of 0 or 1 for each column, to a value."""


@dataclass(frozen=True)
class Objectives:
    """`functions` pairs each of the user's functions of a mask with its name among `names`."""

    names: tuple[str, ...] = ("error",)
    penalty: float = 0.0
    functions: tuple[tuple[str, Callable[[Bits], Any]], ...] = ()

    @classmethod
    def of(cls, objectives: Any, penalty: float, costs: Any) -> "Objectives":
        """Take what the user listed: names, and functions of a mask."""
        names: list[str] = []
        functions = []
        for given in objectives if isinstance(objectives, list | tuple) else [objectives]:
            name = str(given)
            if callable(given):
                name = getattr(given, "__name__", "")
                if not name.isidentifier() or name in (*_TAKEN, *names):
                    name = f"objective_{len(names) + 1}"
                functions.append((name, given))
            names.append(name)
        if "cost" in names and costs is None:
            raise InputError("The objective 'cost' needs costs, one for each column.")
        return cls(tuple(names), penalty, tuple(functions))

    def check(self, fitness: Fitness) -> None:
        check_range("penalty", self.penalty, 0, MAX_PENALTY)
        if len(self.names) not in (1, 2, 3) or self.names[0] != "error":
            raise InputError(
                "objectives must be 'error' and at most two more, such as ('error', 'size'); "
                f"got {self.names!r}."
            )
        known = ["size", "cost", *fitness.measure_names[1:], *dict(self.functions)]
        for place, name in zip(("second", "third"), self.names[1:], strict=False):
            check_choice(f"The {place} objective", name, known)
            known.remove(name)

    def beside_error(self, fitness: Fitness, constraints: Constraints) -> list[Objective]:
        """Give the way to compute each objective after the first."""

        def objective(name: str) -> Objective:
            if name == "size":
                return lambda _, mask: float(mask.count(1))
            if name == "cost":
                return lambda _, mask: constraints.cost(np.frombuffer(mask, np.bool_))
            if function := dict(self.functions).get(name):
                return lambda _, mask: _finite(name, function(np.frombuffer(mask, np.bool_).copy()))
            place = fitness.measure_names.index(name)
            return lambda measures, _: measures[place]

        return [objective(name) for name in self.names[1:]]


def _finite(name: str, result: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if math.isfinite(value := np.asarray(result).item()):
            return float(value)
    raise InputError(f"The objective {name!r} must return one finite number; got {result!r}.")
