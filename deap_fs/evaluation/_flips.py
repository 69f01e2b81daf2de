"""The fast path of bitwise descent: scoring several flips in one call to compiled code.

Most flips do not improve the error, and on a small table scoring one takes less time than the
Python calls around it. The same chromosomes are scored, cached and counted as on the slow path.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_fs.evaluation._evaluator import Evaluator
from deap_fs.fitness import WORST, LinearFitness, PairFitness

_MIN_AHEAD, _MAX_AHEAD = 8, 64
_MAX_BATCH_GENES = 2**20


def can_try_flips(evaluator: Evaluator) -> bool:
    fitness = evaluator.fitness
    return (
        isinstance(fitness, PairFitness | LinearFitness)
        and (isinstance(fitness, PairFitness) or fitness.stops_early)
        and fitness.chosen_score is None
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
    bits, packed = row.tolist(), np.packbits(row).tobytes()
    # The mask as one number: with a bit flipped, its bytes are a key of the cache.
    size, width, code, top = sum(bits), len(packed), int.from_bytes(packed), 8 * len(packed) - 1
    most = max(1, min(_MAX_AHEAD, _MAX_BATCH_GENES // len(row)))
    masks = np.empty((most, len(row)))
    masks[:], cells = row, masks.reshape(-1).data
    done, ahead = 0, _MIN_AHEAD

    def improves(gene: int, measured: float) -> bool:
        total = measured + penalties[bits[gene]]
        return measured < WORST and (
            total < error or (prefer_smaller and bits[gene] and total == error)
        )

    while done < len(genes):
        penalties = per_gene * (size + 1), per_gene * (size - 1)  # After adding, and dropping.
        known, count, last = cache.entries, 0, WORST
        missing: dict[bytes, tuple[int, int]] = {}  # The count of flips so far, and the gene.
        for gene in genes[done : done + min(ahead, most)]:
            if size == 1 and bits[gene]:  # The last column is never dropped.
                break
            key, count = (code ^ 1 << top - gene).to_bytes(width), count + 1
            if key not in known:
                cells[len(missing) * len(bits) + gene] = 1.0 - bits[gene]
                missing[key] = count, gene
            elif improves(gene, last := known[key][0]):
                break  # A cached flip is better, so later flips must not be scored.
        if not count:
            done += 1
            continue

        found = []
        if missing:
            flips = list(missing.values())
            # The bar lies just above the error, so that the batch also ends at a tie with 0.
            found = fitness.measure_until(
                masks, error + sys.float_info.min, [penalties[bits[gene]] for _, gene in flips]
            )
            evaluator.remember({key: [value] for key, value in zip(missing, found, strict=False)})
            masks[: len(flips)] = masks[-1] if len(flips) < most else bits
            number, gene = flips[len(found) - 1]
            if number == count or len(found) < len(flips) or improves(gene, found[-1]):
                count, last = number, found[-1]
        cache.hits += count - len(found)

        # Look further ahead while flips fail.
        done, ahead, kept = done + count, max(_MIN_AHEAD, 3 * count), None
        if improves(gene := genes[done - 1], last):
            kept, error = gene, last + penalties[bits[gene]]
            size, code = size + 1 - 2 * bits[gene], code ^ 1 << top - gene
            masks[:, gene] = bits[gene] = not bits[gene]
        yield count, kept, error
