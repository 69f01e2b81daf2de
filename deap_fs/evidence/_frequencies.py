"""Reading the frequencies with which columns were chosen."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs.evaluation import Bits, Constraints
from deap_fs.tables import Floats

ALPHA = 0.05
OFTEN, SELDOM = 0.7, 0.3


def disparity(first: Any, second: Any) -> float:
    """Measure how much two sets of selection frequencies differ.

    Parameters
    ----------
    first : array-like or Series of shape (n_features,)
        How often each column was selected, such as `ResampledSelector.frequencies_`.
    second : array-like or Series of shape (n_features,)
        The frequencies to compare with. Two pandas Series are matched by their labels.

    Returns
    -------
    disparity : float
        The mean absolute difference, in the same unit as the input.

    Examples
    --------
    >>> from deap_fs import disparity
    >>> disparity([1.0, 0.5, 0.0, 0.0], [0.5, 0.5, 0.0, 0.5])
    0.25
    """
    if isinstance(first, pd.Series) and isinstance(second, pd.Series):
        if set(first.index) != set(second.index):
            raise InputError("The two sets of frequencies are of different columns.")
        second = second.reindex(first.index)
    try:
        a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"disparity needs two lists or Series of numbers: {error}.") from None
    if a.ndim != 1 or a.shape != b.shape or not a.size:
        raise InputError(
            f"disparity needs two lists of one length; got shapes {a.shape} and {b.shape}."
        )
    return float(np.abs(a - b).mean())


def stability(masks: Bits) -> float | None:
    """Nogueira's index: 1 if every run agrees, near 0 for random subsets of the same sizes."""
    if len(masks) < 2:
        return None
    share = masks.mean()
    return (
        1.0 if share == 1 else float(1 - masks.var(axis=0, ddof=1).mean() / (share * (1 - share)))
    )


def verdicts_of(frequencies: Floats, p_values: Floats | None) -> tuple[str, ...]:
    """With tests, only a p-value makes a column useful: similar columns share the runs."""
    useful = frequencies > OFTEN if p_values is None else p_values <= ALPHA
    words = np.select([useful, frequencies < SELDOM], ["useful", "useless"], "ambiguous")
    return tuple(words.tolist())


def majority(frequencies: Floats, strength: Floats, rules: Constraints) -> Bits:
    """Give the columns that at least half of the runs chose, as far as the constraints allow."""
    ranked = prefixes(frequencies, strength, rules)
    return [next(ranked), *itertools.takewhile(lambda prefix: prefix[1] >= 0.5, ranked)][-1][0]


def prefixes(
    frequencies: Floats, strength: Floats, rules: Constraints
) -> Iterator[tuple[Bits, float]]:
    """Take columns by frequency, then by strength alone, passing over those that break a rule.

    Yields each allowed subset on the way, with the frequency of its last addition.
    """
    mask, everything = rules.fixed, np.ones_like(rules.fixed)
    if rules.allows(mask):
        yield mask, 1.0
    for block in sorted(rules.moves, key=lambda b: (-frequencies[b[0]], -strength[b].max())):
        longer = mask.copy()
        longer[block] = True
        if rules.reachable(longer, everything):
            mask = longer
            if rules.allows(mask):
                yield mask, float(frequencies[block[0]])
