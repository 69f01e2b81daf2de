"""Shuffles of the target among rows or groups."""

from collections.abc import Iterator

import numpy as np

from deap_fs.tables import Indices


def shuffles(
    sizes: Indices, n_shuffles: int, step: int, rng: np.random.Generator
) -> Iterator[Indices]:
    """Yield permutations as `orders[shuffle, group]`, at most `step` at a time.

    A group is swapped only with groups of similar size: 1, 2 to 3, 4 to 7 and so on. The means of
    small groups vary more, in both the column and the target, and unrestricted permutations would
    mistake that for an association.
    """
    octave = np.frexp(sizes)[1]
    strata = [np.flatnonzero(octave == size) for size in np.unique(octave)]
    places = np.argsort(np.concatenate(strata))
    for start in range(0, n_shuffles, step):
        count = min(step, n_shuffles - start)
        drawn = [rng.permutation(stratum) for _ in range(count) for stratum in strata]
        yield np.concatenate(drawn).reshape(count, -1).take(places, axis=1)
