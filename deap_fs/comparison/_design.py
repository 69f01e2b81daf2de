"""The settings that every run of a comparison shares."""

import math
from dataclasses import dataclass
from typing import Any

from deap_fs._errors import InputError, Option, check_count, check_range
from deap_fs.evaluation import Budget, Objectives

LEAVE_ONE_OUT = "loo"
MAX_SEEDS = 10_000


@dataclass(frozen=True)
class Design:
    n_seeds: int
    max_evaluations: int | None
    max_seconds: float | None
    test_size: float
    cv: int | str
    objectives: Objectives

    def __post_init__(self) -> None:
        check_count("n_seeds", self.n_seeds)
        check_range("n_seeds", self.n_seeds, 1, MAX_SEEDS)
        if not Budget(self.max_evaluations, self.max_seconds).limited or (
            self.max_evaluations is None and self.max_seconds == math.inf
        ):
            raise InputError(
                "A comparison needs a budget; give ",
                Option("max_evaluations"),
                " or ",
                Option("max_seconds"),
                ".",
            )
        check_range("test_size", self.test_size, 0.01, 0.99)
        if not (isinstance(self.cv, str) and self.cv == LEAVE_ONE_OUT):
            check_count("cv", self.cv, least=2)

    @property
    def front_objectives(self) -> tuple[str, ...]:
        """Every run has a front. With one objective, it is that of the error and the size."""
        names = self.objectives.names
        return names if len(names) > 1 else ("error", "size")

    def settings(self) -> dict[str, Any]:
        """Describe, in plain values, all that shapes one run."""
        seconds = None if self.max_seconds in (None, math.inf) else float(self.max_seconds or 0)
        return {
            "max_evaluations": self.max_evaluations and int(self.max_evaluations),
            "max_seconds": seconds,
            "test_size": float(self.test_size),
            "cv": self.cv if isinstance(self.cv, str) else int(self.cv),
            "objectives": list(self.objectives.names),
            "penalty": float(self.objectives.penalty),
        }
