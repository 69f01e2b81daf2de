"""Reading the frequencies with which columns were chosen."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs.evaluation import Bits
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
