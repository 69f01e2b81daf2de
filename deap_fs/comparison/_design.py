"""The settings that every run of a comparison shares."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deap_fs._errors import InputError, Option, check_count, check_range
from deap_fs.evaluation import Budget, Objectives

LEAVE_ONE_OUT = "loo"
MAX_SEEDS = 10_000
USUAL_TEST_SIZE = 0.3
GIVEN = "given"
"""The `outer_cv` of a comparison whose tables hold the user's own splits."""


@dataclass(frozen=True)
class Design:
    """`control` and `reference_point` shape the statistics alone, and no run."""

    n_seeds: int
    max_evaluations: int | None
    max_seconds: float | None
    test_size: float
    cv: int | str
    objectives: Objectives
    outer_cv: int | str | None = None
    control: str | None = None
    reference_point: Sequence[float] | None = None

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
        if self.outer_cv not in (None, GIVEN):
            check_count("outer_cv", self.outer_cv, least=2)
        if self.outer_cv is not None and self.test_size != USUAL_TEST_SIZE:
            raise InputError(
                Option("outer_cv"), " takes the place of ", Option("test_size"), "; give only one."
            )
        point, names = self.reference_point, self.front_objectives
        if point is not None and not (
            isinstance(point, tuple)
            and len(point) == len(names)
            and all(isinstance(one, numbers.Real) and math.isfinite(one) for one in point)
        ):
            raise InputError(
                Option("reference_point"),
                f" needs a finite number for each of {', '.join(names)}; got {point!r}.",
            )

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
            "test_size": float(self.test_size) if self.outer_cv is None else None,
            "outer_cv": self.outer_cv,
            "cv": self.cv if isinstance(self.cv, str) else int(self.cv),
            "objectives": list(self.objectives.names),
            "penalty": float(self.objectives.penalty),
        }
