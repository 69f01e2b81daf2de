"""Step 3: the choice of the ranking, the model and the size, from held-out losses."""

from statistics import fmean

import numpy as np
from scipy.special import ndtri

from deap_fs.tables import Floats


def best_ranking(losses: Floats, lead: float = 0.0) -> int:
    """Take the lowest mean of `losses[outcome, ranking, step]`, each by its best model.

    The first ranking stands unless another beats it by the `lead`.
    """
    failed = ~np.isfinite(losses)
    means = np.where(failed, 0, losses).mean(axis=(0, 2))
    means[0] -= lead
    return int(np.lexsort((means, failed.sum(axis=(0, 2))))[0])


def best_model(losses: Floats) -> int:
    """Take the model that reaches the lowest of `losses[model, ranking, step]`."""
    return int(losses.min(axis=(1, 2)).argmin())


def chance_shortfall(blocks: Floats, n_outcomes: int) -> Floats:
    """Give, for each step, how far the unluckiest of several curves falls short by chance alone.

    `blocks[step, block]` are one outcome's gains over guessing, in independent blocks of rows. The
    result is a share of the best gain, and is 0 for a single outcome.
    """
    best = blocks[blocks.mean(axis=1).argmax()]
    errors = (blocks - best).std(axis=1, ddof=1) / np.sqrt(len(best))
    # Blom's approximation to the mean of the largest of so many normal values.
    largest = ndtri((n_outcomes - 0.375) / (n_outcomes + 0.25))
    return largest * errors / max(best.mean(), 1e-9 * errors.max(), 1e-300)


def smallest_within(errors: Floats, guess: float, tolerance: float | Floats) -> int:
    """Give the first step that loses at most `tolerance` of the lowest error's gain over `guess`.

    The curve is first made monotone, so that a lucky dip is not taken for the level of its
    neighbours. That ends at the lowest error: where further columns do harm, they would lift it.
    """
    curve = falling_fit(errors[: errors.argmin() + 1])
    if curve[-1] >= guess:  # No step gains anything, so none loses anything.
        return 0
    allowed = np.broadcast_to(tolerance, errors.shape)[: len(curve)] * (guess - curve[-1])
    return int(np.argmax(curve <= curve[-1] + allowed))


def first_for_all(errors: Floats, guesses: Floats, tolerances: Floats) -> int:
    """Give the first step that will do for each of `errors[outcome, step]`, or else the closest.

    This is for subsets that are not nested, where a later one may lose what an earlier one had.
    """
    lowest = errors.min(axis=1, keepdims=True)
    gains = guesses[:, None] - lowest
    excess = (errors - lowest) / np.where(gains > 0, gains, np.inf) - tolerances
    return int(excess.max(axis=0).clip(min=0).argmin())


def falling_fit(values: Floats) -> Floats:
    """Give the isotonic regression that never rises. SciPy's takes too long to import."""
    blocks: list[list[float]] = []
    for value in values.tolist():
        blocks.append([value])
        while blocks[1:] and fmean(blocks[-2]) < fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    return np.repeat([fmean(block) for block in blocks], [len(block) for block in blocks])
