"""What a study finds. Arrays run over the usable columns, in the table's order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_fs.tables._table import Floats, Indices


@dataclass(frozen=True)
class Estimate:
    """Scores on held-out rows; higher is better. The interval is `score`'s, at 95%."""

    metric: str
    score: float
    interval: tuple[float, float]
    all_features: float
    baseline: float

    @property
    def beats_guessing(self) -> bool:
        return self.interval[0] > self.baseline

    def as_dict(self, name: str) -> dict[str, Any]:
        return {
            "metric": self.metric,
            name: self.score,
            "interval": list(self.interval),
            "all_features": self.all_features,
            "baseline": self.baseline,
        }


@dataclass(frozen=True)
class StandIn:
    """Two columns that say much the same, with the shares of runs that chose both and either."""

    features: tuple[str, str]
    correlation: float
    together: float
    either: float


@dataclass(frozen=True)
class FrontPoint:
    error: float
    features: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Result:
    """`warnings` put the answer in doubt; `notes` say what was done differently, and why."""

    names: tuple[str, ...]
    kinds: tuple[str, ...]
    skipped: dict[str, str]
    rows: int
    groups: int | None
    task: str
    method: dict[str, Any]
    estimate: Estimate | None
    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Selection(Result):
    """`masks[run, column]` are the runs' answers.

    `errors[i]` is the search's own error, without the charge, of the best `sizes[i]` columns.
    """

    masks: NDArray[np.bool_]
    p_values: Floats | None
    verdicts: tuple[str, ...]
    selected: NDArray[np.bool_]
    sizes: Indices
    errors: Floats
    stability: float | None
    stand_ins: list[StandIn]
    front: list[FrontPoint] = field(default_factory=list)

    @property
    def frequencies(self) -> Floats:
        return self.masks.mean(axis=0)


@dataclass(frozen=True, kw_only=True)
class Weighting(Result):
    """`estimate.all_features` is the score of equal weights.

    `comparison` holds the estimate of each method that was tried, on the same folds.
    """

    weights: Floats
    comparison: dict[str, Estimate]
