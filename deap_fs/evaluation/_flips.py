"""The fast path of bitwise descent: scoring several flips in one call to compiled code.

Most flips do not improve the error, and on a small table scoring one takes less time than the
Python calls around it. The same chromosomes are scored, cached and counted as on the slow path.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_fs.evaluation._evaluator import Evaluator
from deap_fs.fitness import WORST, PairFitness

_MIN_AHEAD, _MAX_AHEAD = 4, 64
_MAX_BATCH_GENES = 2**20


def can_try_flips(evaluator: Evaluator) -> bool:
    return (
        isinstance(evaluator.fitness, PairFitness)
        and evaluator.fitness.chosen_score is None
        and evaluator.constraints.unconstrained
        and len(evaluator.objectives.names) == 1
        and not evaluator.pooled
    )


def try_flips(
    evaluator: Evaluator, mask: Any, error: float, genes: list[int], prefer_smaller: bool
) -> Iterator[tuple[int, int | None, float]]:
    """Flip each gene in turn, and keep the flip if it gives less than the error so far.

    With `prefer_smaller`, a flip that drops a column is also kept if it gives the same error.
    Yields the number of flips just tried, the gene of the last if it was kept, and the error.
    The batches are short, so plain Python is quicker here than NumPy.
    """
    fitness: Any = evaluator.fitness
    cache, per_gene, row = evaluator.cache, evaluator.objectives.penalty, evaluator.mask(mask)
    bits, packed, size = row.tolist(), bytearray(np.packbits(row).tobytes()), int(row.sum())
    most = max(1, min(_MAX_AHEAD, _MAX_BATCH_GENES // len(row)))
    masks = np.tile(row.astype(float), (most, 1))
    done, ahead = 0, _MIN_AHEAD

    def improves(gene: int, measured: float, penalty: float) -> bool:
        ties = prefer_smaller and bits[gene] and measured + penalty == error
        return (measured + penalty < error or ties) and measured < WORST

    while done < len(genes):
        known, count = cache.entries, 0
        missing: list[tuple[int, int, bytes, float]] = []  # Count, gene, key and penalty.
        for gene in genes[done : done + min(ahead, most)]:
            if size == 1 and bits[gene]:  # The last column is never dropped.
                break
            packed[gene >> 3] ^= 128 >> (gene & 7)
            key, penalty = bytes(packed), per_gene * (size + 1 - 2 * bits[gene])
            packed[gene >> 3] ^= 128 >> (gene & 7)
            count += 1
            if key not in known:
                masks[len(missing), gene] = 1 - bits[gene]
                missing.append((count, gene, key, penalty))
            elif improves(gene, last := known[key][0], penalty):
                break  # A cached flip is better, so later flips must not be scored.
        if not count:
            done += 1
            continue

        measured = {}
        if missing:
            # The bar lies just above the error, so that the batch also ends at a tie with 0.
            found = fitness.measure_until(
                masks, error + sys.float_info.min, [one[3] for one in missing]
            )
            for place, (_, gene, key, _) in enumerate(missing):
                masks[place, gene] = bits[gene]
                if place < len(found):
                    measured[key] = [found[place]]
            evaluator.remember(measured)
            number, gene, _, cost = missing[len(found) - 1]
            if number == count or len(found) < len(missing) or improves(gene, found[-1], cost):
                count, last, penalty = number, found[-1], cost
        cache.hits += count - len(measured)

        # Look further ahead while flips fail.
        done, ahead, kept = done + count, max(_MIN_AHEAD, 2 * count), None
        if improves(genes[done - 1], last, penalty):
            kept, error = genes[done - 1], last + penalty
            size += 1 - 2 * bits[kept]
            masks[:, kept] = bits[kept] = not bits[kept]
            packed[kept >> 3] ^= 128 >> (kept & 7)
        yield count, kept, error
