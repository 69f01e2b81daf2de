"""How the rows' weights, groups and times enter the conditional test. Arrays are `[term, row]`."""

import numpy as np
from scipy.special import fdtrc

from deap_fs.roles._forward import whitener
from deap_fs.stats import Sample
from deap_fs.tables import Cases, Floats, units

_MAX_MEMORY = 0.98


class Rows:
    """The rows of some cases, which stand in order of time if they have one."""

    def __init__(self, cases: Cases, target: Floats) -> None:
        weights, unit = cases.target.row_weights, units(cases)
        time = None if cases.time is None else np.unique(cases.time, return_inverse=True)[1]
        self._sample = Sample(weights / weights.sum(), unit, time)
        self._is_plain = time is None and cases.target.weights is None
        self._sizes = np.bincount(unit)
        self._by_unit = np.argsort(unit, kind="stable") if len(self._sizes) < len(unit) else None
        self._n_units, self._memory = self._sample.n_units(), 0.0
        self.n_effective = float(1 / (self._sample.weights @ self._sample.weights))
        if time is not None and time.max():
            before = self._before(target)
            self._memory = np.clip(
                (target * before).sum() / ((before**2).sum() or 1), 0, _MAX_MEMORY
            )
        constant = self._filtered(np.ones((1, len(unit))))
        self._constant = constant / np.linalg.norm(constant)

    def whitened(self, values: Floats) -> Floats:
        """Give centred terms on which plain least squares is the right fit.

        They are weighted. In time order they are also quasi-differenced by the target's memory,
        as in the method of Prais and Winsten, since two series that drift are alike by chance.
        """
        if self._is_plain:
            return values
        values = self._filtered(values)
        values -= (values @ self._constant.T) * self._constant
        return values

    def n_independent(self, values: Floats) -> float:
        """Give the number of independent rows that would tell as much about these terms."""
        return max(self.n_effective / max(self.design_effect(values), 1), self._n_units)

    def design_effect(self, values: Floats) -> float:
        """Give the variance of the terms' sums by group, over what independent rows would have."""
        if self._by_unit is None:
            return 1.0
        return float((self._sums(values) ** 2).sum() / ((values**2).sum() or 1))

    def between(self, design: Floats, inverse: Floats) -> float:
        """Give how many of a model's degrees of freedom go to the differences between units."""
        if self._by_unit is None:
            return len(design)
        sums = self._sums(design) / np.sqrt(self._sizes * design.shape[1])
        return float(((inverse @ sums) * sums).sum())

    def p_value(self, tested: Floats, target: Floats, n_used: int, n_between: float) -> float:
        """Test that two sets of residuals are uncorrelated, after a model of `n_used` terms.

        The classical F is divided by the sandwich variance over the classical one, along the
        combination in which the two sides agree most. A sandwich alone is too small where a rare
        flag meets a rare class, so it counts for no less than with an even spread.
        """
        n_rows = target.shape[1]
        tested, target = (whitener(one @ one.T / n_rows) @ one for one in (tested, target))
        correlations = tested @ target.T / n_rows
        freedom, of_units = n_rows - 1 - n_used, len(self._sizes) - 1 - n_between
        ratio, tested_freedom, error_freedom = f_ratio(correlations, freedom)
        if not ratio or of_units < 2:
            return 1.0
        along = correlations.T @ tested / np.linalg.norm(correlations)
        influence = np.einsum("ij,ij->j", along, target)
        spread = self._sample.spread(influence - influence.sum() * self._sample.weights)
        inflation = max(spread.variance / n_rows, 1 + self._shared(along, target) / n_rows)
        # Residuals are smaller than errors: over the rows, which F allows for, and over the units.
        inflation *= (len(self._sizes) - 1) / of_units * freedom / (n_rows - 1)
        of_spread = min(spread.freedom, self._n_units - 1 - n_between) * min(correlations.shape)
        error_freedom = max(min(error_freedom, of_spread), 1)
        return float(fdtrc(tested_freedom, error_freedom, ratio / inflation))

    def _shared(self, along: Floats, target: Floats) -> float:
        """Give what pairs of rows in a group add to the variance, were all such pairs alike."""
        if self._by_unit is None:
            return 0.0
        first, second = (
            (sums := self._sums(one)) @ sums.T - one @ one.T for one in (along, target)
        )
        return float((first * second).sum() / (self._sizes @ (self._sizes - 1)))

    def _sums(self, values: Floats) -> Floats:
        starts = np.cumsum(self._sizes) - self._sizes
        return np.add.reduceat(values[:, self._by_unit], starts, axis=1)

    def _filtered(self, values: Floats) -> Floats:
        weights, time = self._sample.weights, self._sample.time
        if self._memory:
            first = np.where(time == 0, np.sqrt(1 - self._memory**2), 1)
            values = first * values - self._memory * self._before(values)
        return values * np.sqrt(weights * len(weights))

    def _before(self, values: Floats) -> Floats:
        """Give each row the mean of the rows at the time before its own."""
        time = self._sample.time
        assert time is not None
        counts = np.bincount(time)
        means = np.add.reduceat(values, np.cumsum(counts) - counts, axis=1) / counts
        means[:, -1] = 0
        return means[:, time - 1]


def f_ratio(correlations: Floats, freedom: float) -> tuple[float, int, float]:
    """Give Pillai's F between two orthonormal sets of terms, and its two degrees of freedom."""
    fewer, more = sorted(correlations.shape)
    trace, error_freedom = float((correlations**2).sum()), fewer * (freedom - more)
    if error_freedom < 1:
        return 0.0, 1, 1.0
    ratio = trace / max(fewer - trace, 1e-12) * error_freedom / correlations.size
    return ratio, correlations.size, error_freedom
