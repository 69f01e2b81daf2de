"""What a study finds. Arrays run over the usable columns, in the table's order."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_fs.casebase import CaseStore
from deap_fs.effects import EFFECT_FIELDS, Effects
from deap_fs.evaluation import Constraints, Panels
from deap_fs.evidence import Estimate, Outputs, Spectrum, StandIn
from deap_fs.roles import Roles
from deap_fs.study._vocabulary import covering, statuses
from deap_fs.tables import Floats, Indices, Target

_OF_EACH_OUTCOME = (
    "role",
    "p_needed",
    "p_alone",
    "q_value",
    "loss",
    "direction",
    "effect",
    "effect_low",
    "effect_high",
)


@dataclass(frozen=True)
class FrontPoint:
    error: float
    features: tuple[str, ...]


@dataclass(frozen=True)
class PathPoint:
    """The best subset of one size. All figures are in the estimate's score.

    `score` is that of the curve which was chosen, so the choice flatters it a little. `held_out` is
    the estimate at this size. `loss` is the held-out score of all columns less that, with its
    paired 95% interval. A study that release 2 finished has only the `score`. With panels, it
    is the best subset of one `cost`, which is the price of its `panels`.
    """

    features: tuple[str, ...]
    score: float
    held_out: float | None = None
    loss: float | None = None
    loss_low: float | None = None
    loss_high: float | None = None
    cost: float | None = None
    panels: tuple[str, ...] | None = None

    @property
    def place(self) -> float:
        """Where it lies along the path: at its size or, with panels, at its price."""
        return len(self.features) if self.cost is None else self.cost


@dataclass(frozen=True)
class HeldOut:
    """The audit's predictions from the selected columns, fold after fold.

    `rows` are positions among all the rows given. `outputs` are `[row, class]` probabilities or
    `[row, 1]` predictions, and `decided` are the same after the threshold of the user's score.
    `models` has the outputs behind every score, under "selected", "all_features" and "covariates".
    """

    rows: Indices
    folds: Indices
    target: Target
    outputs: Floats
    decided: Floats
    models: Mapping[str, Outputs] | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    """`warnings` put the answer in doubt; `notes` say what was done differently, and why.

    `description` is that of the target. Of two classes, `positive` is the one that scores speak of.
    """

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
    copies: int = 0
    in_time_order: bool = False
    rows_weighted: bool = False
    description: str = ""
    positive: Any = None


@dataclass(frozen=True, kw_only=True)
class Selection(Result):
    """`masks[run, column]` are the runs' answers.

    `errors[i]` is the search's own error, without the penalty, of the best `sizes[i]` columns.
    `loss` is the held-out score of all columns less the answer's, and its paired 95% limits.
    With several `outcomes`, each has a selection of its own, of the same columns.
    """

    masks: NDArray[np.bool_]
    p_values: Floats | None
    verdicts: tuple[str, ...]
    selected: NDArray[np.bool_]
    sizes: Indices
    errors: Floats
    stability: float | None
    stand_ins: list[StandIn]
    constraints: Constraints | None = None
    spectrum: Spectrum | None = None
    front: list[FrontPoint] = field(default_factory=list)
    path: Sequence[PathPoint] = ()
    class_factors: dict[str, float] | None = None
    q_values: Floats | None = None
    roles: Roles | None = None
    effects: Effects | None = None
    held_out: HeldOut | None = None
    loss: tuple[float, float, float] | None = None
    panels: Panels | None = None
    outcomes: "Mapping[str, Selection] | None" = None

    @property
    def cost(self) -> float | None:
        return self.panels.price(np.flatnonzero(self.selected)) if self.panels else None

    @property
    def bought(self) -> tuple[str, ...] | None:
        """The cheapest panels that hold the kept columns."""
        return self.panels.named(np.flatnonzero(self.selected)) if self.panels else None

    def having(self, status: str) -> list[str]:
        """Name the columns of this status."""
        return [name for name, own in zip(self.names, self.statuses, strict=True) if own == status]

    @property
    def frequencies(self) -> Floats:
        """NaN if there were no runs."""
        return self.masks.mean(axis=0) if len(self.masks) else np.full(len(self.names), np.nan)

    @property
    def fixed(self) -> NDArray[np.bool_]:
        """The columns that no run was free to drop: covariates, and those that the user fixed."""
        return np.zeros_like(self.selected) if self.constraints is None else self.constraints.fixed

    @property
    def covers(self) -> list[list[str]]:
        """For each dropped column, the kept columns that carry its information."""
        if self.roles is None:
            return [[] for _ in self.names]
        return covering(self.names, self.selected, self.roles)

    @property
    def statuses(self) -> Sequence[str | None]:
        """How sure a kept column is, or why a dropped one can go. None without the tests."""
        if self.roles is None:
            return [None] * len(self.names)
        return statuses(self.selected, self.roles, self.covers)

    def advice_fields(self) -> dict[str, list[Any]]:
        """Give each column's answer in the one vocabulary."""
        advice = ["keep" if kept else "drop" for kept in self.selected.tolist()]
        return {"advice": advice, "status": list(self.statuses)}

    def path_fields(self) -> list[dict[str, Any]]:
        """Give the best subset of each size, as plain values."""
        return [
            {"size": len(point.features), **asdict(point), "features": list(point.features)}
            | {"panels": None if point.panels is None else list(point.panels)}
            for point in self.path
        ]

    def estimate_fields(self) -> dict[str, Any] | None:
        """Give the estimate as plain values, with each of several outcomes under "targets"."""
        if self.estimate is None or self.outcomes is None:
            return self.estimate.as_dict("selected") if self.estimate else None
        targets = {
            name: {
                **(one.estimate_fields() or {}),
                "task": one.task,
                "rows": one.rows,
                "positive": one.positive,
                "judge": one.method.get("judge"),
                "loss": one.loss and one.loss[0],
                "loss_interval": one.loss and list(one.loss[1:]),
                "confirmed": one.having("confirmed"),
                "sets": one.set_fields(),
                "swaps": one.swap_fields(),
                "path": one.path_fields(),
                "class_factors": one.class_factors,
            }
            for name, one in self.outcomes.items()
        }
        return {**self.estimate.as_dict("selected"), "targets": targets}

    def outcome_fields(self) -> dict[str, list[Any]]:
        """Give each column's evidence for each of several outcomes, keyed as `role:<outcome>`."""
        each = {name: one.role_fields() for name, one in (self.outcomes or {}).items()}
        return {f"{key}:{name}": own[key] for name, own in each.items() for key in _OF_EACH_OUTCOME}

    def role_fields(self) -> dict[str, list[Any]]:
        """Give each column's role and what goes with it, as plain values. None is not measured."""
        roles, nothing = self.roles, [None] * len(self.names)
        effects = self.effects.fields() if self.effects else dict.fromkeys(EFFECT_FIELDS, nothing)
        if roles is None or self.q_values is None:
            names = ("role", "loss", "loss_interval", "direction", "q_value")
            empty: dict[str, list[Any]] = {"covered_by": [[] for _ in nothing], "p_needed": nothing}
            return {**dict.fromkeys(names, nothing), **empty, **effects}
        p_needed = np.full(len(nothing), np.nan) if roles.p_needed is None else roles.p_needed
        return {
            "role": list(roles.roles),
            "loss": [None if np.isnan(loss) else loss for loss in roles.losses.tolist()],
            "loss_interval": [None if np.isnan(e).any() else e for e in roles.intervals.tolist()],
            "direction": effects["direction"],
            "q_value": [None if np.isnan(q) else q for q in self.q_values.tolist()],
            "covered_by": [list(names) for names in roles.covered_by],
            "p_needed": [None if np.isnan(p) else p for p in p_needed.tolist()],
            **effects,
        }

    def class_mean_fields(self) -> dict[str, list[Any]]:
        """Give each number's mean in each class, keyed as `mean_<class>`."""
        return self.effects.class_mean_fields() if self.effects else {}

    def set_fields(self) -> list[dict[str, Any]]:
        """Give the sets of which one member is needed, as plain values."""
        return [
            {
                "features": list(one.features),
                "p_value": one.p_value,
                "loss": None if np.isnan(one.loss) else one.loss,
                "loss_interval": None if np.isnan(one.interval).any() else list(one.interval),
            }
            for one in (self.roles.sets if self.roles else ())
        ]

    def swap_fields(self) -> list[dict[str, Any]]:
        """Give the measured swaps of a kept column for a dropped one, as plain values."""
        return [
            {
                "column": one.column,
                "stand_in": one.stand_in,
                "loss": one.loss,
                "loss_interval": list(one.interval),
            }
            for one in (self.roles.swaps if self.roles else ())
        ]


@dataclass(frozen=True, kw_only=True)
class Weighting(Result):
    """`estimate.all_features` is the score of equal weights.

    `comparison` holds the estimate of each method that was tried, on the same folds.
    """

    weights: Floats
    comparison: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Indexing(Result):
    """`store` holds every row. `estimate.all_features` is the score of plain neighbours."""

    store: CaseStore

    @property
    def weights(self) -> Floats:
        """The voters' mean, for each of `names`. The store holds skipped columns too."""
        mean = dict(zip(self._stored, self.store.weights.mean(axis=0), strict=True))
        return np.array([mean[name] for name in self.names])

    @property
    def _stored(self) -> tuple[str, ...]:
        return self.store.cases.table.schema.names

    @property
    def selected(self) -> list[str]:
        return [self._stored[column] for column in self.store.index_columns]

    @property
    def tested(self) -> list[str]:
        return [self._stored[column] for column in self.store.index.tree.tested]
