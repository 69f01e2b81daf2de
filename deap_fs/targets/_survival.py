"""A target of durations, some of which were cut short before their event."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs.kernels import RiskSets, count_pairs, fit_cox
from deap_fs.targets._classes import Classes
from deap_fs.targets._quantity import Quantity
from deap_fs.targets._risk_sets import risk_sets
from deap_fs.targets._target import Floats, Indices, Target

FEW_EVENTS = 30
"""With fewer, a 95% interval of the concordance is wider than about 0.1 on each side."""


@dataclass(frozen=True, kw_only=True)
class Survival(Target):
    """The one output is a risk: the log of the row's hazard, relative to the usual one.

    `values` are martingale residuals: the event, less the Nelson-Aalen hazard that the row has
    lived through. They follow from these rows alone, and let a method for numbers see the target.

    Attributes
    ----------
    durations : ndarray of shape (n_rows,)
        The time to the event, or to the end of the row's follow-up.
    events : ndarray of bool, of shape (n_rows,)
        False if the row was censored.
    event_label : object
        The user's label for an event, such as 1 or "dead".
    ranks : ndarray of shape (n_rows,)
        Whole numbers in the order of the durations, so that no part of the rows is sorted again.
    """

    values: Floats = field(init=False)
    durations: Floats
    events: NDArray[np.bool_]
    ranks: Indices
    event_label: Any = True

    task = "survival"
    usual_scores = ("concordance",)
    own_score = "partial_likelihood"
    loss = "scaled_partial_likelihood"
    effect = "hazard ratio"
    effect_is_ratio = True
    exchangeable = False
    fitnesses = ("linear", "additive", "boosting")

    def __post_init__(self) -> None:
        expected = self._expected(np.zeros(len(self.events)))[0]
        object.__setattr__(self, "values", self.events - expected)

    @cached_property
    def risk_sets(self) -> RiskSets:
        steps = (np.bincount(self.ranks, self.events) > 0).cumsum()[self.ranks]
        return risk_sets(steps, self.events.astype(float), self.row_weights)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.events)) if self.weights is None else self.weights

    @property
    def labels(self) -> NDArray[Any]:
        """Records, as scikit-survival takes them."""
        records = np.empty(len(self.events), [("event", bool), ("time", float)])
        records["event"], records["time"] = self.events, self.durations
        return records

    def as_recorded(self) -> list[Target]:
        events = Classes(self.events.astype(np.intp), np.arange(2), (0, 1))
        return [Quantity(self.durations), events]

    @property
    def description(self) -> str:
        n_events = int(self.events.sum())
        return (
            f"{self.task}, {counted(n_events, 'event')} (marked {self.event_label!r}) and "
            f"{len(self.events) - n_events:,} censored"
        )

    @property
    def rises(self) -> str:
        return "the hazard"

    @property
    def strata(self) -> Indices:
        return self.events.astype(np.intp)

    @property
    def numbers(self) -> Floats:
        return np.column_stack([self.durations, self.events])

    def guess(self) -> Floats:
        return np.zeros(1)

    def losses(self, outputs: Floats) -> Floats:
        """Share out minus the log partial likelihood. A row's share depends on all the rows.

        Risks have no unit, so they are first scaled to fit best. Otherwise a model that orders the
        rows well would lose by being too sure. Each row also bears its part of the sums at risk,
        which adds up to nothing, and makes the losses as good as independent.
        """
        logs = self._scaled(outputs)
        expected, jumps = self._expected(logs)
        own = np.log(jumps, out=np.zeros(len(jumps)), where=jumps > 0) + logs
        return expected - self.events * (1 + own)

    def residuals(self, outputs: Floats | None = None) -> Floats:
        if outputs is None:
            return self.values[:, None]
        return (self.events - self._expected(self._scaled(outputs))[0])[:, None]

    def log_hazards(self, logs: Floats) -> Floats:
        """Give a noisy reading of each row's log hazard: a fitted model's, plus what it misses."""
        expected = self._expected(logs)[0]
        return logs + (self.events - expected) / (self.mean(expected) or 1)

    def pairs(self, outputs: Floats) -> Floats:
        """Give `[(concordant, comparable), row]`, the weight of each row's pairs, as Harrell did.

        A pair is comparable if one row is known to have lasted longer than the other.
        """
        ranks = np.unique(outputs[:, 0], return_inverse=True)[1] + 1
        weights = self.risk_sets.weights
        return count_pairs(*self._places, ranks, weights) * weights

    def concordance(self, outputs: Floats) -> tuple[float, Floats]:
        """Give the share of concordant pairs, or NaN, and each row's influence on it."""
        concordant, comparable = self.pairs(outputs)
        if not (total := comparable.sum()) or not np.isfinite(outputs).all():
            return np.nan, comparable * np.nan
        value = float(concordant.sum() / total)
        return value, (concordant - value * comparable) / (total / 2)

    def kaplan_meier(self) -> tuple[Floats, Floats]:
        """Give the times of the events, and the share that is left after each."""
        steps, weights, _, totals = self.risk_sets
        at_risk = np.bincount(steps, weights)[::-1].cumsum()[::-1]
        shares = np.divide(totals, at_risk, out=np.zeros(len(totals)), where=at_risk > 0)
        return np.unique(self.durations[self.events]), np.cumprod(1 - shares)[1:]

    def take(self, rows: Indices) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        durations, events, ranks = self.durations[rows], self.events[rows], self.ranks[rows]
        return replace(self, durations=durations, events=events, ranks=ranks, weights=weights)

    def check_varies(self) -> None:
        if not self.risk_sets.totals.any():
            raise InputError(
                f"There are no events: no row is marked {self.event_label!r}, so there is nothing "
                "to predict."
            )
        if not self.pairs(np.zeros((len(self.events), 1)))[1].any():
            raise InputError("No row lasts longer than any event, so there is nothing to predict.")

    def doubts(self) -> list[str]:
        if (n_events := int(self.events.sum())) >= FEW_EVENTS:
            return []
        return [
            f"There {'is' if n_events == 1 else 'are'} only {counted(n_events, 'event')}. It is "
            f"the events that count, not the rows: with fewer than {FEW_EVENTS}, only very strong "
            "columns can be found, and the concordance is rough."
        ]

    @cached_property
    def _places(self) -> tuple[Indices, Indices]:
        """Give the order of the rows' places, and those. A tie with an event outlasts it."""
        places = 2 * self.risk_sets.steps - self.events
        return np.argsort(places), places

    def _information(self) -> float:
        return float(self.mean(self.events))

    def _scaled(self, outputs: Floats) -> Floats:
        """Give the risks times the factor, of at least 0, that fits these rows best."""
        risks, rows = np.broadcast_to(outputs, (len(self.events), 1))[:, 0], self.risk_sets
        if not np.isfinite(risks).all():
            return risks * np.nan
        risks = risks - risks.mean()
        if not np.ptp(risks) or (rows.weights * self.values) @ risks <= 0:
            return np.zeros(len(risks))
        # The penalty of 1 keeps the factor finite where the risks order the rows perfectly.
        inverse = np.full((1, 1), 1 / (rows.totals.sum() + 1))
        return fit_cox(risks[None] / risks.std(), rows, 1.0, inverse, np.zeros(1))

    def _expected(self, logs: Floats) -> tuple[Floats, Floats]:
        """Give each row's expected events, and the jump of Breslow's hazard at its last step."""
        steps, weights, _, totals = self.risk_sets
        hazards = np.exp(logs.clip(-300, 300))
        at_risk = np.bincount(steps, weights * hazards)[::-1].cumsum()[::-1]
        jumps = np.divide(totals, at_risk, out=np.zeros(len(totals)), where=totals > 0)
        return hazards * jumps.cumsum()[steps], jumps[steps]
