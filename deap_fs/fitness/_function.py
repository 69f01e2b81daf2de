"""The user's own function as a fitness."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError, check_count
from deap_fs.fitness._base import Fitness
from deap_fs.tables import Floats


class FunctionFitness(Fitness):
    """Score masks or weights with a function of your own.

    Parameters
    ----------
    function : callable
        It takes a NumPy array with one gene for each column: booleans with `selection_toolbox`,
        floats with `weighting_toolbox`. It returns the error, as a number or a tuple of one number.
        Lower is better, and NaN is worst. The same genes must always give the same error, because
        errors are cached.
    n_features : int
        The number of columns, which is the number of genes.
    feature_names : sequence of str, default=None
        The names of the columns. If None, they are "x0", "x1" and so on.

    Examples
    --------
    >>> from deap_fs import FunctionFitness, selection_toolbox
    >>> toolbox = selection_toolbox(FunctionFitness(lambda mask: abs(mask.sum() - 2), 4))
    >>> toolbox.evaluate([1, 1, 1, 0])
    (1.0,)
    """

    takes_weights = True

    def __init__(
        self,
        function: Callable[[NDArray[Any]], Any],
        n_features: int,
        *,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        check_count("n_features", n_features)
        if not callable(function):
            raise InputError(f"function must be callable; got {function!r}.")
        names = (
            [f"x{gene}" for gene in range(n_features)] if feature_names is None else feature_names
        )
        self.feature_names = tuple(map(str, names))
        if not len(set(self.feature_names)) == len(self.feature_names) == n_features:
            raise InputError(f"feature_names must hold {n_features} different names.")
        self._function = function

    def _measure(self, genes: Floats) -> Floats:
        return self._apply(genes)

    def measure_masks(self, masks: NDArray[np.bool_]) -> Floats:
        return self._apply(masks)

    def _apply(self, chromosomes: NDArray[Any]) -> Floats:
        return np.array([[_number(self._function(genes.copy()))] for genes in chromosomes])


def _number(result: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        value = np.asarray(result).item()
        if not isinstance(value, str | bytes):
            return float(value)
    raise InputError(f"The function must return one number; got {result!r}.")
