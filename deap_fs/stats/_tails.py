"""Tail probabilities of a sum of products, as strengths: -log p."""

import numpy as np
from scipy import special

from deap_fs.tables import Floats, Indices


def normal_equivalent(z: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """Give the normal deviate that has the same tail as a standardised sum `z`.

    When a rare flag meets a rare class, the sum is a count of coincidences and far from normal. So
    it is taken for a difference of two Poisson counts with its skewness and excess kurtosis. With
    jumps of size h and lean r = skewness / h, the cumulant generating function at s / h is
    (cosh s - 1 + r (sinh s - s)) / h², and Barndorff-Nielsen's r* gives the tail.
    """
    size = np.maximum(np.abs(z), 0.1)
    jump = np.sqrt(np.maximum(np.maximum(kurtosis, skewness**2), 1e-4))
    # The short tail of a skewed sum ends abruptly; a symmetric one is the safe stand-in.
    lean = np.maximum(skewness * np.sign(z), 0) / jump
    shifted = size * jump + lean
    grown = (shifted + np.sqrt(shifted**2 + 1 - lean**2)) / (1 + lean)
    s, cosh, sinh = np.log(grown), (grown + 1 / grown) / 2, (grown - 1 / grown) / 2
    root = np.sqrt(2 * (s * size * jump - (cosh - 1) - lean * (sinh - s))) / jump
    # Large jumps put the sum on a lattice, which needs a continuity correction.
    lattice = np.minimum(1, 2 * jump)
    wald = -np.expm1(-s * lattice) / lattice * np.sqrt(cosh + lean * sinh) / jump
    return np.maximum(root + np.log(wald / root) / root, 0) * (np.abs(z) / size)


def correlation_strength(z: Floats, freedom: float) -> Floats:
    """Give -log of the two-sided p of a correlation r, where z = r √freedom."""
    squared = np.minimum(z**2 / freedom, 1 - 1 / (freedom + 1))
    # Wallace's normal approximation to Student's t on freedom - 1 degrees.
    degrees = max(freedom - 1, 1)
    deviate = np.sqrt(-degrees * np.log1p(-squared)) * (8 * degrees + 1) / (8 * degrees + 3)
    return np.maximum(-np.log(2) - special.log_ndtr(-deviate), 0)


def with_share(strength: Floats, share: Floats | float) -> Floats:
    """Correct a test that has only `share` of the level: p becomes 1 - (1 - p)^(1 / share)."""
    p = np.exp(-np.clip(strength, 1e-12, 40))
    return np.abs(np.log(-np.expm1(np.log1p(-p) / share))) + np.maximum(strength - 40, 0)


def chi_square_strength(chi_squares: Floats, freedom: Indices) -> Floats:
    """Return -log P(chi-square > value), also where that probability underflows."""
    a, x = np.broadcast_arrays(freedom / 2, chi_squares / 2)
    tail = special.gammaincc(a, x)
    far = tail < 1e-300
    scores = np.abs(np.log(np.where(far, 1, tail)))
    a, x = a[far], x[far]
    # Legendre's continued fraction for the incomplete gamma function; this far out, two terms do.
    fraction = x + 1 - a + (a - 1) / (x + 3 - a)
    scores[far] = x - a * np.log(x) + special.gammaln(a) + np.log(fraction)
    return scores
