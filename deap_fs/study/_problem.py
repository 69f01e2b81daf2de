"""What a study is asked: the usable columns of some cases, and the rules for a subset."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deap_fs.evaluation import Constraints, Panels
from deap_fs.evidence import MAX_RELATED_ROWS, MAX_TESTED_ROWS, is_plain
from deap_fs.screening import ColumnScan, scan_columns
from deap_fs.study._positive import recorded_class
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    LeaveOut,
    Split,
    Splits,
    subsample,
    units,
)


@dataclass(frozen=True)
class Problem:
    """`cases` holds the usable columns alone; `columns` gives their positions among `names`.

    Groups of one row each are no groups at all, so they are only in `given_groups`.
    `covariates` are in every model and are taken out of every test. `splits` are the user's own.
    `doubts` and `notes` are about the input, and `rules` are the constraints as the user gave them.
    If copies or rows of weight 0 were left out, `cases` are the `rows` of the `whole`, and
    `counts` says how often each was given.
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
    notes: Sequence[str] = ()
    rules: Mapping[str, Any] = field(default_factory=dict)
    whole: Cases | None = None
    rows: Indices | None = None
    counts: Indices | None = None
    panels: Panels | None = None

    @property
    def n_copies(self) -> int:
        return 0 if self.counts is None else int(self.counts.sum()) - len(self.counts)

    @property
    def n_screened(self) -> int | None:
        """How many columns a search is given, if the table is too wide to give it all."""
        n_rows, n_features = self.cases.n_rows, self.cases.n_features
        if n_features <= max(100, min(n_rows, 1000)):
            return None
        return max(100, min(n_rows // 2, 500), 2 * self.constraints.min_features)

    def scan(self, rows: Indices, rng: np.random.Generator) -> ColumnScan:
        """Score each column on these rows, alone and in its best pair."""
        cases = self.cases.take(subsample(self.cases, rows, MAX_RELATED_ROWS, rng))
        return scan_columns(cases, self.covariates)

    def strength(self, rows: Indices, rng: np.random.Generator) -> Floats:
        """Score each column alone, on these rows: by its ranks, if the rows are plain."""
        if not is_plain(self.cases, self.covariates):
            cases = self.cases.take(subsample(self.cases, rows, MAX_RELATED_ROWS, rng))
            return scan_columns(cases, self.covariates, "shapes").strength
        cases = self.cases.take(subsample(self.cases, rows, MAX_TESTED_ROWS, rng))
        # Where the target varies within groups, as in pairs, their means would hide the effect.
        first_of_unit = np.unique(unit := units(cases), return_index=True)[1]
        if (cases.target.values != cases.target.values[first_of_unit[unit]]).any():
            cases = replace(cases, groups=None)
        return scan_columns(cases, depth="ranks").strength

    @property
    def why_no_scrambling(self) -> str | None:
        """Scrambling a column among held-out rows is a valid test only for independent rows."""
        tested = np.concatenate([test for _, test in self.splits]) if self.splits else np.arange(0)
        if self.cases.time is not None:
            return "the rows are in time order"
        if len(np.unique(tested)) < len(tested):
            return "the splits test some rows more than once"
        return "there are covariates" if self.covariates else None

    def screen(self, strength: Floats, n_columns: int | None = None) -> Indices:
        """Keep the strongest columns, by default `n_screened`, and those that the rules need."""
        rules = self.constraints
        if (n_columns := n_columns or self.n_screened) is None:
            return np.arange(self.cases.n_features)
        kept, ranking = rules.fixed.copy(), np.argsort(-strength, kind="stable")
        # One dear panel of strong columns must not crowd out the cheap ones.
        kept[(self.panels.taking_turns(ranking) if self.panels else ranking)[:n_columns]] = True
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
        cases, rules, panels = self.cases, self.constraints, self.panels
        schema = cases.table.schema
        return {
            "data": digest(
                cases.table.values,
                cases.target.numbers,
                units(cases).astype(float),
                repr((schema.names, schema.categories, cases.target.declared)).encode(),
            ),
            "task": cases.target.task,
            "positive": recorded_class(cases.target),
            "min_features": rules.min_features,
            "max_features": rules.max_features,
            "max_cost": None if rules.max_cost == np.inf else rules.max_cost,
            "fixed, linked and costs": digest(rules.fixed, rules.block.astype(float), rules.costs),
            "sample weights": None
            if cases.target.weights is None
            else digest(cases.target.weights),
            "times": None if cases.time is None else digest(cases.time.astype(float)),
            "covariates": [schema.names[column] for column in self.covariates] or None,
            "panels": panels and digest(panels.prices, panels.holds),
            "splits": digest(*(np.append(side, -1.0) for split in self.splits for side in split))
            if self.splits
            else None,
        }


def digest(*parts: Any) -> str:
    state = hashlib.sha256()
    for part in parts:
        state.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return state.hexdigest()[:24]


def looks_ahead(cases: Cases, splits: Splits) -> bool:
    """Does any split train on a time that is later than one it tests on?"""
    if (time := cases.time) is None:
        return False
    return isinstance(splits, LeaveOut) or any(time[a].max() > time[b].min() for a, b in splits)
