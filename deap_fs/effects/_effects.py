"""What a paper would print of each column: its effect, its direction and its classes' means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deap_fs.effects._direction import directions, directions_beside
from deap_fs.effects._gaps import Gaps, find_gaps
from deap_fs.effects._slopes import slopes
from deap_fs.screening import Relatedness, column_terms, counting_rows, trend_terms
from deap_fs.stats import Span
from deap_fs.tables import Cases, Floats, Indices
from deap_fs.targets import Target

MAX_AVERAGED_CLASSES = 20
"""With more classes, their means would swamp the table of results."""

_MAX_SHARED_TERMS = 50
"""Each column's model costs the square of the covariates' terms. Beyond this many, only the kept
columns get one."""

_LEVEL = 0.05
_OPPOSITE: dict[str | None, str] = {"up": "down", "down": "up"}


@dataclass(frozen=True)
class Effects:
    """Each column alone, given the covariates. NaN or None where a figure has no meaning.

    Attributes
    ----------
    p_alone : ndarray
        The uncorrected p-value of the test of single columns.
    effect, low, high : ndarray
        The target's kind of `effect`, with its 95% limits. Odds are those of the positive class.
    per : tuple
        The step that the effect is for: "standard deviation", or one level against the other.
    rising : tuple
        "up", "down" or "mixed", for the numbers that are kept or related. "Up" is towards the
        positive class, the top of a declared order, a larger number or a greater hazard.
    beside_kept : tuple
        The same for a kept number, with the other kept columns held still.
    directions : tuple
        As `rising`, but of two classes "up" is `towards` the class that the JSON documents.
    gaps : dict
        By position, the columns that work through their gaps.
    class_means : dict
        By label, each number's mean in that class.
    """

    p_alone: Floats
    effect: Floats
    low: Floats
    high: Floats
    per: tuple[str | None, ...]
    rising: tuple[str | None, ...]
    beside_kept: tuple[str | None, ...]
    directions: tuple[str | None, ...]
    towards: Any
    gaps: dict[int, Gaps]
    class_means: dict[Any, Floats]

    @cached_property
    def turns_round(self) -> list[bool]:
        """Does the column point the other way beside the other kept columns?"""
        both = zip(self.rising, self.beside_kept, strict=True)
        return [alone in _OPPOSITE and _OPPOSITE[alone] == beside for alone, beside in both]

    def only_directions(self) -> "Effects":
        """Leave out all that the answer of release 2 did not have."""
        unknown, nothing = np.full(len(self.per), np.nan), (None,) * len(self.per)
        empty = Effects(unknown, unknown, unknown, unknown, nothing, (), nothing, (), None, {}, {})
        return replace(empty, rising=self.rising, directions=self.directions, towards=self.towards)

    def fields(self) -> dict[str, list[Any]]:
        """Give the values of `EFFECT_FIELDS` for each column, as plain values."""
        gaps = [self.gaps.get(column) for column in range(len(self.per))]
        return {
            "direction": list(self.directions),
            "turns_round": self.turns_round,
            "p_alone": _plain(self.p_alone),
            "effect": _plain(self.effect),
            "effect_low": _plain(self.low),
            "effect_high": _plain(self.high),
            "effect_per": list(self.per),
            "through_gaps": [one is not None for one in gaps],
            "gap_rows": [one and one.rows for one in gaps],
            "mean_in_gaps": [one and one.inside for one in gaps],
            "mean_elsewhere": [one and one.outside for one in gaps],
        }

    def class_mean_fields(self) -> dict[str, list[Any]]:
        return {f"mean_{label}": _plain(means) for label, means in self.class_means.items()}


EFFECT_FIELDS = {
    "direction": object,
    "turns_round": bool,
    **dict.fromkeys(("p_alone", "effect", "effect_low", "effect_high"), float),
    "effect_per": object,
    "through_gaps": bool,
    **dict.fromkeys(("gap_rows", "mean_in_gaps", "mean_elsewhere"), float),
}
"""The type of each in a frame."""


def find_effects(
    cases: Cases, covariates: Sequence[int], kept: Indices, related: Relatedness
) -> Effects:
    """Describe every column. Only those that are `kept` or `related` get a direction."""
    cases = counting_rows(cases)
    target, is_tested = cases.target, ~np.isin(np.arange(cases.n_features), covariates)
    is_number = is_tested & (cases.table.schema.n_categories == 0)
    is_kept = np.isin(np.arange(cases.n_features), kept)
    is_sized = is_tested & (is_kept | fits_every_column(cases, covariates))
    rising, beside = np.full((2, cases.n_features), None)
    if (levels := target.levels) is not None:
        columns = np.flatnonzero(is_number & (is_kept | (related.q_values <= _LEVEL)))
        rising[columns] = directions(cases, levels, columns, covariates)
        if len(columns := np.flatnonzero(is_number & is_kept)):
            beside[columns] = directions_beside(cases, levels, columns, kept)
    towards = _documented_class(target)
    turned = rising if towards == target.positive else [_OPPOSITE.get(one, one) for one in rising]
    return Effects(
        np.where(is_tested, related.raw_p_values, np.nan),
        *_sizes(cases, covariates, is_sized),
        rising=tuple(rising),
        beside_kept=tuple(beside),
        directions=tuple(turned),
        towards=None if towards is None else np.asarray(target.classes).tolist()[towards],
        gaps=find_gaps(cases, covariates),
        class_means=_class_means(cases),
    )


def fits_every_column(cases: Cases, covariates: Sequence[int]) -> bool:
    """Are the covariates few enough for the dropped columns to get effects too?"""
    widths = cases.table.schema.n_categories[list(covariates)]
    return bool(np.maximum(widths, 1).sum() <= _MAX_SHARED_TERMS)


def _sizes(
    cases: Cases, covariates: Sequence[int], is_sized: np.ndarray
) -> tuple[Floats, Floats, Floats, tuple[str | None, ...]]:
    """Give the effects of the numbers and the two-valued categories, their limits and steps."""
    found, per = np.full((3, cases.n_features), np.nan), np.full(cases.n_features, None)
    if cases.target.n_classes <= 2:
        per[is_sized] = [_step(cases, column) for column in np.flatnonzero(is_sized).tolist()]
        columns = np.flatnonzero(per)
        terms = column_terms(cases, covariates)
        if cases.time is not None:  # A shared trend is no effect.
            terms = np.vstack([terms, trend_terms(cases.time.astype(float))])
        found[:, columns] = slopes(cases, columns, Span.of(terms, cases.target.weights))
    if cases.target.effect_is_ratio:
        with np.errstate(over="ignore"):
            found = np.exp(found)
    lacking = ~np.isfinite(found).all(axis=0)
    found[:, lacking], per[lacking] = np.nan, None
    return found[0], found[1], found[2], tuple(per)


def _step(cases: Cases, column: int) -> str | None:
    if (categories := cases.table.schema.categories[column]) is None:
        return "standard deviation"
    cells = cases.table.values[:, column]
    seen = np.unique(cells[~np.isnan(cells)]).astype(int)
    return f"{categories[seen[1]]} against {categories[seen[0]]}" if len(seen) == 2 else None


def _documented_class(target: Any) -> int | None:
    """Of two classes: the one that the user named, the top of their order, or the last to sort."""
    return None if target.positive is None else int(target.values[target.direction_levels.argmax()])


def _class_means(cases: Cases) -> dict[Any, Floats]:
    target: Target = cases.target
    if target.classes is None or target.n_classes > MAX_AVERAGED_CLASSES:
        return {}
    members, means = target.as_outputs().T * target.row_weights, []
    for values in np.array_split(cases.table.values, 1 + cases.table.values.size // 2**20, axis=1):
        known = ~np.isnan(values)
        totals = members @ known.astype(float)
        means.append(members @ np.where(known, values, 0) / np.where(totals > 0, totals, np.nan))
    numbers = np.where(cases.table.schema.n_categories == 0, np.hstack(means), np.nan)
    return dict(zip(target.classes.tolist(), numbers, strict=True))


def _plain(values: Floats) -> list[float | None]:
    return np.where(np.isnan(values), np.array(None), values).tolist()
