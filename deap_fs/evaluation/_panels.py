"""Panels: sets of columns that are paid for together."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from deap_fs._errors import InputError, suggestion
from deap_fs.evaluation._constraints import Bits, column_positions
from deap_fs.tables import Floats, Indices


@dataclass(frozen=True, eq=False)
class Panels:
    """`holds[panel, column]` says what a panel measures. A column in no panel is free."""

    names: tuple[str, ...]
    prices: Floats
    holds: Bits
    _covers: dict[bytes, Bits] = field(default_factory=dict, init=False, repr=False)

    def take(self, columns: Indices) -> "Panels":
        return Panels(self.names, self.prices, self.holds[:, columns])

    def paid_for(self, bought: Bits) -> Bits:
        """Mark the columns that are free, or that one of these panels holds."""
        return (bought @ self.holds) | ~self.holds.any(axis=0)

    def needed_for(self, columns: Indices) -> Bits:
        """Mark the cheapest panels that hold all these columns."""
        holds = self.holds[:, columns]
        bought = holds @ (holds.sum(axis=0) == 1)
        shared = holds[:, holds.any(axis=0) & ~holds[bought].any(axis=0)]
        return bought | self._cheapest_cover(np.unique(shared, axis=1)) if shared.size else bought

    def price(self, columns: Indices) -> float:
        # The rounding makes 0.1 + 0.2 the same price as 0.3.
        return float(f"{self.prices[self.needed_for(columns)].sum():.12g}")

    def named(self, columns: Indices) -> tuple[str, ...]:
        return tuple(self.names[panel] for panel in np.flatnonzero(self.needed_for(columns)))

    def taking_turns(self, ranking: Indices) -> Indices:
        """Move each panel's best columns up a ranking of all, and the best free ones."""
        holds = np.vstack([self.holds, ~self.holds.any(axis=0)])[:, ranking]
        turns = np.where(holds, holds.cumsum(axis=1) * len(holds), len(ranking)).min(axis=0)
        return ranking[np.argsort(np.minimum(turns, np.arange(len(ranking))), kind="stable")]

    def _cheapest_cover(self, holds: Bits) -> Bits:
        if (key := holds.tobytes()) not in self._covers:
            from scipy.optimize import milp

            # The small extra leaves out a panel that is free but adds nothing.
            prices = self.prices / (self.prices.max() or 1) + 1e-5
            found = milp(prices, integrality=1, bounds=(0, 1), constraints=(holds.T, 1, np.inf))
            self._covers[key] = found.x > 0.5
        return self._covers[key]


def make_panels(names: Sequence[str], panels: Any, prices: Any) -> Panels:
    """Check the user's `panels` and `panel_costs`, for a table with these columns."""
    if not (hasattr(panels, "items") and hasattr(prices, "items") and len(panels)):
        raise InputError(
            "panels and panel_costs go together, as in panels={'lipids': ['hdl', 'ldl']} and "
            "panel_costs={'lipids': 25}."
        )
    panels, prices = ({str(key): one for key, one in given.items()} for given in (panels, prices))
    for name in [name for name in prices if name not in panels][:1]:
        hint = suggestion(name, panels)
        raise InputError(f"panel_costs names {name!r}, which is not a panel.{hint}")
    position = {name: column for column, name in enumerate(names)}
    holds = np.zeros((len(panels), len(names)), bool)
    for own, (name, columns) in zip(holds, panels.items(), strict=True):
        price = prices.get(name)
        if not isinstance(price, numbers.Real | Decimal) or not 0 <= float(price) < np.inf:
            raise InputError(f"The panel {name!r} needs a price of at least 0; got {price!r}.")
        own[column_positions(f"The panel {name!r}", columns, position)] = True
    return Panels(tuple(panels), np.array([prices[name] for name in panels], float), holds)
