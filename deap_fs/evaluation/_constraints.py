"""Which subsets are allowed."""

import numbers
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError, Option, check_count, check_range, suggestion
from deap_fs.tables import Floats, Indices, as_pandas

Bits = NDArray[np.bool_]


def columns_used(genes: NDArray[Any], n_features: int) -> Bits:
    """Mark the columns whose gene is not 0 or, for a mask plus weights, whose mask gene is set."""
    return genes != 0 if len(genes) == n_features else genes[:n_features] >= 0.5


@dataclass(frozen=True, eq=False)
class Constraints:
    """The rules that a subset must follow.

    A *block* is a set of linked columns, which are selected together, or one unlinked column.
    `block` gives each column's block number. `fixed` always covers whole blocks.
    """

    block: Indices
    fixed: Bits
    costs: Floats
    min_features: int
    max_features: int
    max_cost: float = np.inf

    @classmethod
    def none(cls, n_features: int) -> "Constraints":
        genes = np.arange(n_features)
        return cls(genes, np.zeros(n_features, bool), np.ones(n_features), 1, n_features)

    @cached_property
    def moves(self) -> list[list[int]]:
        """List the blocks that are not fixed, in the order of their first column."""
        blocks: dict[int, list[int]] = {}
        free = np.flatnonzero(~self.fixed)
        for gene, block in zip(free.tolist(), self.block[free].tolist(), strict=True):
            blocks.setdefault(block, []).append(gene)
        return list(blocks.values())

    @cached_property
    def capped(self) -> bool:
        return self.max_features < len(self.block) or self.max_cost < np.inf

    @cached_property
    def unconstrained(self) -> bool:
        """Return True if every subset except the empty one is allowed."""
        return not self.capped and self.min_features == 1 and len(self.moves) == len(self.block)

    @cached_property
    def _linked(self) -> bool:
        return self.block.max() + 1 < len(self.block)

    @cached_property
    def sizes_alone(self) -> bool:
        return not self._linked and self.max_cost == np.inf

    def cost(self, mask: Bits) -> float:
        return float(self.costs[mask].sum())

    def fits(self, size: int, cost: float) -> bool:
        # The margin lets 0.1 + 0.2 fit a budget of 0.3.
        return size <= self.max_features and cost <= self.max_cost * (1 + 1e-12)

    def allows(self, mask: Bits) -> bool:
        size = int(np.count_nonzero(mask))
        if size < self.min_features:
            return False
        return self.unconstrained or (
            self.fits(size, self.cost(mask) if self.max_cost < np.inf else 0.0)
            and (len(self.moves) == len(mask) or bool(mask[self.fixed].all()))
            and (not self._linked or np.array_equal(self.whole_blocks(mask), mask))
        )

    def whole_blocks(self, mask: Bits) -> Bits:
        """Add every column that is linked to one in the mask."""
        return (np.bincount(self.block, mask) > 0)[self.block]

    def reachable(self, least: Bits, most: Bits) -> bool:
        """Return True if an allowed subset contains the first mask and lies within the second."""
        if self.sizes_alone:
            smallest, largest = int(np.count_nonzero(least)), int(np.count_nonzero(most))
            return max(smallest, self.min_features) <= min(largest, self.max_features)
        return self.cheapest(least, most) is not None

    def cheapest(self, least: Bits, most: Bits) -> Bits | None:
        """Return the cheapest allowed subset between two masks of whole blocks, if there is one."""
        need = self.min_features - int(least.sum())
        if need <= 0:
            return least if self.allows(least) else None
        sizes, costs = np.bincount(self.block), np.bincount(self.block, self.costs)
        free = np.unique(self.block[most & ~least])
        free = free[np.argsort(costs[free], kind="stable")]
        # A knapsack over the number of columns added. No answer needs more blocks of one size
        # than it takes to reach the minimum with that size alone.
        best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, ())}
        for size in np.unique(sizes[free]).tolist():
            alike = tuple(free[sizes[free] == size][: -(-need // size)].tolist())
            spent = np.cumsum(costs[list(alike)])
            for added, (cost, blocks) in list(best.items()):
                for count in range(1, min(len(alike), -((added - need) // size)) + 1):
                    total = added + count * size
                    if cost + spent[count - 1] < best.get(total, (np.inf,))[0]:
                        best[total] = (cost + spent[count - 1], blocks + alike[:count])
        enough = sorted(choice for added, choice in best.items() if added >= need)
        masks = (least | np.isin(self.block, blocks) for _, blocks in enough)
        return next(filter(self.allows, masks), None)

    def take(self, columns: Indices) -> "Constraints":
        """Restrict the rules to these columns: whole blocks that include every fixed column."""
        block = np.unique(self.block[columns], return_inverse=True)[1]
        most = min(self.max_features, len(columns))
        return Constraints(
            block, self.fixed[columns], self.costs[columns], self.min_features, most, self.max_cost
        )


def make_constraints(
    names: Sequence[str],
    min_features: int = 1,
    max_features: int | None = None,
    fixed_features: Any = None,
    linked_features: Any = None,
    costs: Any = None,
    max_cost: float | None = None,
) -> Constraints:
    """Check what the user asked for, and that some subset can satisfy it."""
    n = len(names)
    check_count("min_features", min_features, least=0)
    if max_features is not None:
        check_count("max_features", max_features)
    if max_cost is not None:
        check_range("max_cost", max_cost, 0)
        if costs is None:
            raise InputError("max_cost needs costs, one for each column.")
    position = {name: column for column, name in enumerate(names)}
    block = _blocks(position, n, () if linked_features is None else linked_features)
    fixed = column_positions(
        "fixed_features", () if fixed_features is None else fixed_features, position
    )
    constraints = Constraints(
        block=block,
        fixed=np.isin(block, block[fixed]),
        costs=np.ones(n) if costs is None else _costs(costs, position),
        min_features=max(int(min_features), 1),
        max_features=n if max_features is None else min(int(max_features), n),
        max_cost=np.inf if max_cost is None else float(max_cost),
    )
    check_possible(constraints)
    return constraints


def check_possible(constraints: Constraints) -> None:
    least, most, n = constraints.min_features, constraints.max_features, len(constraints.block)
    smallest, largest = Option("min_features"), Option("max_features")
    if least > n:
        raise InputError(smallest, f" is {least}, but there are only {n} usable columns.")
    if least > most:
        raise InputError(smallest, f" ({least}) is above ", largest, f" ({most}).")
    if (fixed := constraints.fixed.sum()) > most:
        fault = f" come to {fixed} columns, above "
        raise InputError(Option("fixed_features"), fault, largest, f" ({most}).")
    if not constraints.reachable(constraints.fixed, np.ones(n, bool)):
        budget = " within ", Option("max_cost"), f" ({constraints.max_cost:g})"
        raise InputError(
            f"No subset of {least} to {most} columns holds the fixed columns and keeps "
            "linked ones together",
            *(budget if constraints.max_cost < np.inf else ()),
            ".",
        )


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def column_positions(parameter: str, columns: Any, position: Mapping[str, int]) -> list[int]:
    """Text is the name of a column, and a whole number is its position."""
    found, columns = [], list(as_pandas(columns)) if _is_list(columns) else [columns]
    for column in columns:
        if isinstance(column, str):
            if column not in position:
                hint = suggestion(column, position)
                raise InputError(f"{parameter} names {column!r}, which is not a column.{hint}")
            found.append(position[column])
        elif isinstance(column, numbers.Integral) and not isinstance(column, bool):
            if not 0 <= int(column) < len(position):
                is_name = str(column) in position
                hint = f" For the column of that name, write '{column}'." if is_name else ""
                raise InputError(
                    f"{parameter} has {column}, but columns go from 0 to {len(position) - 1}.{hint}"
                )
            found.append(int(column))
        else:
            raise InputError(f"{parameter} takes names or positions of columns; got {column!r}.")
    if (column := _two_readings(columns, position)) is not None:
        warnings.warn(
            f"{parameter} has {column}, which is taken for a position from 0: the column "
            f"{list(position)[column]!r}. For the column labelled {column}, write '{column}'.",
            stacklevel=2,
        )
    return found


def _two_readings(columns: Iterable[Any], position: Mapping[str, int]) -> int | None:
    """Find a number that is the position of one column and the label of another."""
    whole = (int(column) for column in columns if isinstance(column, numbers.Integral))
    return next((number for number in whole if position.get(str(number), number) != number), None)


def _blocks(position: Mapping[str, int], n: int, linked: Iterable[Any]) -> Indices:
    block = np.arange(n)
    for group in linked if _is_list(linked) else [linked]:
        if not _is_list(group):
            raise InputError("linked_features takes lists of columns, such as [['a', 'b']].")
        columns = column_positions("linked_features", group, position)
        block[np.isin(block, block[columns])] = block[columns].min(initial=n)
    return np.unique(block, return_inverse=True)[1]


def _costs(costs: Any, position: Mapping[str, int]) -> Floats:
    if not hasattr(costs, "items"):
        costs = as_pandas(costs)
    else:
        named = dict(costs.items())
        # Keys that are the table's own labels are names, even where those are numbers.
        if set(map(str, named)) == position.keys():
            if set(named) == set(range(len(named))) and _two_readings(named, position) is not None:
                warnings.warn(
                    "The keys of costs are taken for the labels of columns, and not for their "
                    "positions. To give the costs by position, pass a list.",
                    stacklevel=2,
                )
            named = {str(label): cost for label, cost in named.items()}
        by_column = dict(
            zip(column_positions("costs", named, position), named.values(), strict=True)
        )
        for name, column in position.items():
            if column not in by_column:
                raise InputError(f"costs has no entry for {name!r}; give it one, if only 0.")
        costs = [by_column[column] for column in position.values()]
    values = list(costs) if _is_list(costs) else []
    valid = all(isinstance(c, numbers.Real | Decimal) and 0 <= float(c) < np.inf for c in values)
    if len(values) != len(position) or not valid:
        raise InputError(f"costs must be {len(position)} finite numbers, none below 0.")
    return np.array(values, dtype=float)
