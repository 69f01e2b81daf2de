"""What a preset is: a record of the choices that the workflows leave open."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from deap_fs.learners import ModelDefaults
from deap_fs.tables import N_FOLDS


@dataclass(frozen=True)
class WeightPreset:
    """The choices of `weigh`."""

    fitness: str
    n_runs: int
    search_params: Mapping[str, Any]
    max_rows: int
    starts_from_descents: bool  # Otherwise each GA is the second paper's, from a random start.


@dataclass(frozen=True)
class Preset:
    """A recipe for `select` and `weigh`. The user's own settings overrule it."""

    name: str
    models: ModelDefaults
    search_params: Mapping[str, Mapping[str, Any]]  # By the name of the search.
    n_descents: int
    n_other_runs: int  # Of any search but the bitwise descent.
    penalty_share: float  # The penalty for a column, as a share of the constant guess's error.
    max_rows: int  # In one run.
    screens: bool  # A wide table is first cut down to the columns that score best alone.
    audits: bool
    column_tests: tuple[str, ...]  # Names in `COLUMN_TESTS`.
    chooser: str  # A name in `CHOOSERS`: how the runs become one subset.
    weights: WeightPreset
    older_class: bool = True  # The positive class is 1 or else the later label, not the rarer.
    judges: tuple[str, ...] = ()  # The models of the curve, if the user names none.
    scans_pairs: bool = False  # The screen sees any shape of one column, and products of two.
    max_model_rows: int | None = None  # For the judge and the estimate.
    n_tall_folds: int = N_FOLDS  # The number of audit folds on a tall table.
    prefer_smaller: bool = True  # Of subsets with equal errors, a search keeps the smaller.
