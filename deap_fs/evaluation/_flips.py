"""Trying one flip after another without a turn through Python for each.

Most flips of a descent fail, and on a small table each costs less than the calls around it. The
same chromosomes are scored, cached and counted as if each had been evaluated alone.
"""

from typing import Any

import numpy as np

from deap_fs.evaluation._evaluator import Evaluator, Values
from deap_fs.fitness._base import WORST
from deap_fs.fitness._pairs import PairFitness
from deap_fs.tables._table import Indices

_MOST_FLIPS = 32
_MOST_GENES = 2**20


def can_try_flips(evaluator: Evaluator) -> bool:
    return (
        isinstance(evaluator.fitness, PairFitness)
        and evaluator.constraints.loose
        and len(evaluator.objectives.names) == 1
        and not evaluator.pooled
    )


def try_flips(
    evaluator: Evaluator, mask: Any, error: float, genes: Indices
) -> tuple[int, Values | None]:
    """Flip some of these genes in turn, each from `mask`, until one gives less than `error`.

    Gives the number tried and, if the last of them was better, its values. No flip may empty the
    mask.
    """
    fitness: Any = evaluator.fitness
    cache, penalty = evaluator.cache, evaluator.objectives.penalty
    row = evaluator.mask(mask)
    genes = genes[: max(1, min(_MOST_FLIPS, _MOST_GENES // len(row)))]
    masks = row ^ (genes[:, None] == np.arange(len(row)))
    charges = penalty * (np.count_nonzero(row) + 1 - 2 * row[genes])
    packed = np.packbits(masks, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel().tolist()

    known = cache.entries
    errors = np.array([known[key][0] if key in known else np.nan for key in keys])
    # Nothing beyond a flip that the cache already shows to be better may be scored.
    better = errors + charges < error
    count = int(better.argmax()) + 1 if better.any() else len(keys)
    missing = [place for place in range(count) if keys[place] not in known]
    if missing:
        # The margin covers rounding: stopping early costs only another call.
        bars = error - charges[missing] + 1e-12 * (abs(error) + charges[missing])
        found = fitness._measure_until(masks[missing], bars)
        if len(found) < len(missing) or found[-1] + charges[missing[-1]] < error:
            del missing[len(found) :]
            count = missing[-1] + 1
        errors[missing] = found
        evaluator.remember({keys[i]: [e] for i, e in zip(missing, found.tolist(), strict=True)})
    cache.hits += count - len(missing)
    last = float(errors[count - 1] + charges[count - 1])
    return count, (last,) if last < error and errors[count - 1] < WORST else None
