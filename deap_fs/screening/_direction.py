"""Which way the target moves as a column rises."""

from collections.abc import Sequence

import numpy as np

from deap_fs.screening._terms import covariate_terms
from deap_fs.stats import Span, normal_scores
from deap_fs.tables import Cases, Floats, Indices

_THIRD = 0.43
"""The normal score that cuts off the top third."""

_CLEAR, _CLEAR_TURN = 2.0, 3.0
"""The standard errors of a slope that counts, and of each of two slopes that disagree."""

_BLOCK_CELLS = 2**18


def directions(cases: Cases, columns: Indices, given: Sequence[int]) -> list[str | None]:
    """Give "up", "down" or "mixed" for each number, with the columns `given` held still.

    It is None where no slope is clear. Of two classes, "up" is towards the second.
    """
    if cases.time is not None:
        keys = (cases.time,) if cases.groups is None else (cases.time, cases.groups)
        cases = cases.take(np.lexsort(keys))

    def changes(values: Floats) -> Floats:  # A shared trend says nothing, so steps are compared.
        return values if cases.time is None else np.diff(values)

    weights = cases.target.weights
    weights = None if weights is None else weights[cases.time is not None :] / weights.mean()
    span = Span.of(changes(covariate_terms(cases, given, 0 if len(given) > 3 else 16)), weights)

    def residuals(values: Floats) -> Floats:
        return span.residuals(changes(values)) * (1 if weights is None else np.sqrt(weights))

    (target,) = residuals(normal_scores(cases.target.values[None].astype(float)))
    found, step = [], max(1, _BLOCK_CELLS // cases.n_rows)
    for start in range(0, len(columns), step):
        scores = normal_scores(cases.table.values[:, columns[start : start + step]].T.copy())
        thirds = np.minimum(scores, -_THIRD), scores.clip(-_THIRD, _THIRD), scores.clip(_THIRD)
        whole = _slopes([residuals(scores)], target)[:, 0]
        parts = _slopes(list(map(residuals, thirds)), target)
        turns = np.minimum(parts.max(axis=1), -parts.min(axis=1))
        is_flat = np.abs(whole) < _CLEAR
        found += np.select(
            [turns > np.where(is_flat, _CLEAR, _CLEAR_TURN), is_flat, whole > 0],
            np.array(["mixed", None, "up"]),
            "down",
        ).tolist()
    return found


def _slopes(terms: list[Floats], target: Floats) -> Floats:
    """Give `[column, term]` slopes of least squares, in standard errors."""
    design = np.stack(terms, axis=1)
    inverse = np.linalg.inv(design @ design.transpose(0, 2, 1) + 1e-6 * np.eye(len(terms)))
    slopes = np.vecdot(inverse, (cross := design @ target)[:, None])
    noise = np.maximum(target @ target - np.vecdot(slopes, cross), 1e-9) / len(target)
    return slopes / np.sqrt(noise[:, None] * inverse.diagonal(axis1=1, axis2=2))
