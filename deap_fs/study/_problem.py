"""What a study is asked: the usable columns of some cases, and the rules for a subset."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.evaluation import Constraints, check_possible, column_positions, make_constraints
from deap_fs.evidence import MAX_TESTED_ROWS
from deap_fs.filters import association
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    Split,
    check_categories,
    check_learnable,
    subsample,
    units,
    useless_columns,
)

MIN_STUDY_ROWS = 8
MAX_CLASSES = 1000

# The variance of squared errors holds the target's fourth power.
_WIDEST_TARGET = 1e60


@dataclass(frozen=True)
class Problem:
    """`cases` holds the usable columns alone; `columns` gives their positions among `names`.

    Groups of one row each are no groups at all, so they are only in `given_groups`.
    `covariates` are in every model and are taken out of every test. `splits` are the user's own.
    `doubts` are warnings about the input.
    """

    cases: Cases
    names: tuple[str, ...]
    columns: Indices
    skipped: dict[str, str]
    constraints: Constraints
    given_groups: Indices | None = None
    covariates: tuple[int, ...] = ()
    splits: Sequence[Split] = ()
    doubts: Sequence[str] = ()

    @property
    def n_screened(self) -> int | None:
        """How many columns a search is given, if the table is too wide to give it all."""
        n_rows, n_features = self.cases.n_rows, self.cases.n_features
        if n_features <= max(100, min(n_rows, 1000)):
            return None
        return max(100, min(n_rows // 2, 500), 2 * self.constraints.min_features)

    def strength(self, rows: Indices, rng: np.random.Generator) -> Floats:
        """Score each column alone, on these rows."""
        cases = self.cases.take(subsample(self.cases, rows, MAX_TESTED_ROWS, rng))
        # Where the target varies within groups, as in pairs, their means would hide the effect.
        first_of_unit = np.unique(unit := units(cases), return_index=True)[1]
        if (cases.target.values != cases.target.values[first_of_unit[unit]]).any():
            cases = replace(cases, groups=None)
        return association(cases)

    def screen(self, strength: Floats) -> Indices:
        """Keep the strongest columns, and whatever the constraints need."""
        rules = self.constraints
        if self.n_screened is None:
            return np.arange(self.cases.n_features)
        kept = rules.fixed.copy()
        kept[np.argsort(-strength, kind="stable")[: self.n_screened]] = True
        kept = rules.whole_blocks(kept)
        if not rules.reachable(rules.fixed, kept):
            kept |= np.asarray(rules.cheapest(rules.fixed, np.ones_like(kept)))
        return np.flatnonzero(kept)

    def over_all_columns(self, values: Any, filler: Any) -> Any:
        """Lay out one value for each usable column over all columns."""
        full = np.full(len(self.names), filler, dtype=np.asarray(values).dtype)
        full[self.columns] = values
        return full

    def identity(self) -> dict[str, Any]:
        """Tell this problem from any other, for a checkpoint."""
        cases, rules = self.cases, self.constraints
        schema = cases.table.schema
        return {
            "data": digest(
                cases.table.values,
                cases.target.values.astype(float),
                units(cases).astype(float),
                repr((schema.names, schema.categories, cases.target.declared)).encode(),
            ),
            "task": cases.target.task,
            "min_features": rules.min_features,
            "max_features": rules.max_features,
            "max_cost": None if rules.max_cost == np.inf else rules.max_cost,
            "fixed, linked and costs": digest(rules.fixed, rules.block.astype(float), rules.costs),
            "sample weights": None
            if cases.target.weights is None
            else digest(cases.target.weights),
            "times": None if cases.time is None else digest(cases.time.astype(float)),
            "covariates": [schema.names[column] for column in self.covariates] or None,
            "splits": digest(*(np.append(side, -1.0) for split in self.splits for side in split))
            if self.splits
            else None,
        }


def make_problem(
    cases: Cases,
    rules: Mapping[str, Any],
    skip: bool = True,
    adjust: Any = None,
    doubts: Sequence[str] = (),
) -> Problem:
    """Leave out the useless columns that no constraint needs, and check that the rest will do."""
    if cases.n_rows < MIN_STUDY_ROWS:
        raise InputError(
            f"Too few rows: {cases.n_rows} sample(s) with a target, where {MIN_STUDY_ROWS} are "
            "needed."
        )
    check_learnable(cases.target)
    _check_classes(cases)
    _check_range(cases)
    if units(cases).max() == 0:
        raise InputError("All rows are in one group, so none can be held out; two are needed.")
    names = cases.table.schema.names
    covariates = find_columns("adjust", adjust, names)
    fixed = find_columns("fixed_features", rules.get("fixed_features"), names)
    constraints = make_constraints(names, **{**rules, "fixed_features": fixed + covariates})
    reasons = useless_columns(cases.table) if skip else {}
    useless = np.isin(np.arange(len(names)), list(reasons))
    kept = constraints.whole_blocks(constraints.fixed | ~useless)
    reasons = {column: why for column, why in reasons.items() if not kept[column]}
    columns = np.flatnonzero(kept)
    if not len(columns):
        raise InputError(
            f"No usable column: each is constant, empty or an identifier "
            f"({names[0]!r} has {reasons[0]})."
        )
    if reasons:
        cases, constraints = cases.take(columns=columns), constraints.take(columns)
        check_possible(constraints)
    if skip:
        check_categories(cases.table)
    groups = cases.groups
    if groups is not None and units(cases).max() + 1 == cases.n_rows:
        cases = replace(cases, groups=None)
    skipped = {names[column]: why for column, why in reasons.items()}
    adjusted = tuple(np.searchsorted(columns, sorted(set(covariates))).tolist())
    return Problem(cases, names, columns, skipped, constraints, groups, adjusted, (), doubts)


def _check_classes(cases: Cases) -> None:
    n_classes = cases.target.n_classes
    if n_classes > MAX_CLASSES or n_classes > max(2, 0.9 * cases.n_rows):
        limit = f" (the limit is {MAX_CLASSES:,})" if n_classes > MAX_CLASSES else ""
        raise InputError(
            f"The target has {n_classes:,} classes in {cases.n_rows:,} rows, too many to learn"
            f"{limit}; choose another target or, for a quantity, set ",
            Option("task"),
            " to regression.",
        )


def _check_range(cases: Cases) -> None:
    span = np.ptp(cases.target.values)
    if not 1 / _WIDEST_TARGET <= span <= _WIDEST_TARGET:
        raise InputError(
            f"The target spans {span:.3g}, too {'much' if span > 1 else 'little'} to compute its "
            "errors; rescale it."
        )


def digest(*parts: Any) -> str:
    state = hashlib.sha256()
    for part in parts:
        state.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return state.hexdigest()[:24]


def find_columns(option: str, columns: Any, names: Sequence[str]) -> list[int]:
    """Give the positions of the columns that an option names."""
    position = {name: column for column, name in enumerate(names)}
    return [] if columns is None else column_positions(option, columns, position)
