"""What each column is for."""

from dataclasses import dataclass

from deap_fs.tables import Floats

ROLES = ("needed", "replaceable", "unproven", "redundant", "no evidence")


@dataclass(frozen=True)
class ColumnSet:
    """Columns of which one is needed. `loss` is what the held-out score loses without them all."""

    features: tuple[str, ...]
    p_value: float
    loss: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Swap:
    """What the held-out score loses if the dropped `stand_in` takes the kept `column`'s place."""

    column: str
    stand_in: str
    loss: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Roles:
    """For each column: one of `ROLES`, or "covariate", and what goes with it.

    Attributes
    ----------
    losses, intervals : array
        What the held-out score loses without the column or its set, with `[column, 2]` limits at
        95%. NaN where it was not measured.
    covered_by : tuple
        For a dropped column, the kept columns that make it unnecessary.
    p_needed : array, optional
        The conditional test's p-values, corrected over the columns. NaN for a covariate.
    """

    roles: tuple[str, ...]
    losses: Floats
    intervals: Floats
    covered_by: tuple[tuple[str, ...], ...]
    sets: tuple[ColumnSet, ...]
    p_needed: Floats | None = None
    swaps: tuple[Swap, ...] = ()
