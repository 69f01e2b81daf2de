"""Reading the target that a score is meant for."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.scoring._score import UnusableScorer
from deap_fs.scoring._scores import SCORES, find_score
from deap_fs.tables import as_target
from deap_fs.targets import Amounts, Classes, Counts, Quantity, Target


def read_target(y: Any, task: str | None, scoring: Any, positive: Any = None) -> Target:
    """Read any kind of target, survival too. A score may settle the kind or the positive class."""
    target = as_target(y, task, positive, survival=True)
    if isinstance(target, Classes) and target.n_classes == 2:
        own = getattr(scoring, "_kwargs", {}).get("pos_label")
        if own is None:
            return target
        named = target.with_positive(own)
        if target.named and named.positive != target.positive:
            raise InputError(f"The scorer's pos_label is {own!r}, but {positive!r} was named too.")
        return replace(named, named=target.named)
    if type(target) is not Quantity or scoring is None or (target.values < 0).any():
        return target
    return _kind_for(scoring, target)(target.values)


def _kind_for(scoring: Any, target: Quantity) -> type[Quantity]:
    """A score that has no value for a negative prediction needs models that make none."""
    if isinstance(scoring, str) and scoring in SCORES:
        return {kind.loss: kind for kind in (Counts, Amounts)}.get(scoring, Quantity)
    try:
        value = find_score(scoring, target).value(target, np.full((len(target.values), 1), -2.0))
    except (UnusableScorer, InputError):  # It is for a fitted estimator, or is refused later.
        return Quantity
    return Counts if np.isnan(value) else Quantity
