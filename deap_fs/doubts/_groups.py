"""Does a column look like a repeated identifier whose rows resemble each other?

Rows of one age resemble each other too, but just as much the rows of the next age. So each value
of a column is compared with the next, and only what sets it apart from that one counts.
"""

import re

import numpy as np
from scipy.special import ndtri

from deap_fs.doubts._scores import evenly, target_scores
from deap_fs.stats import standard_ranks
from deap_fs.tables import Cases, Floats, Indices, time_columns

MIN_GROUPS, MIN_NAMED_GROUPS = 10, 6
"""With fewer values a column is an ordinary category. A name such as `patient` lowers the bar."""

MANY_GROUPS = 15
"""With fewer, and no such name, rows must be alike both in the target and in most columns."""

MIN_RESEMBLANCE = 0.12
"""The share of a column's variance that must lie between the groups."""

MOST_COLUMNS, SOME_COLUMNS = 0.5, 0.2
"""The share of the columns in which rows must be alike: alone, or with another sign."""

GROUP_ALPHA = 0.002

_NAMES_A_UNIT = re.compile(
    r"(?i:(^|[\W_])(id|key|no|patient|subject|participant|person|user|customer|client|speaker"
    r"|household|animal|donor|device|batch|site|session|group|cluster)([\W_]?(number|name|code))?$)"
    r"|(?i:(^|[\W_])name$)|[a-z](Id|ID)$"
)
_MAX_CANDIDATES, _MAX_COMPARED = 60, 30
_LARGEST_GROUP = 0.3


def group_doubts(cases: Cases) -> list[str]:
    if cases.groups is not None:
        return []
    # A sample of c * sqrt(n) rows holds about c² / 2 pairs, even from groups of two.
    size = min(cases.n_rows, max(1500, int(25 * np.sqrt(cases.n_rows))))
    rows = np.sort(np.random.default_rng(0).choice(cases.n_rows, size, replace=False))
    values, names = cases.table.values[rows], cases.table.schema.names
    candidates = _candidates(cases, values)
    if not candidates:
        return []
    varying = np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0)
    compared = evenly(np.flatnonzero(varying), _MAX_COMPARED)
    ranks = standard_ranks(values[:, compared].T).T
    scores = np.hstack([ranks, target_scores(cases.target, rows)])
    found = []
    for column, named in candidates.items():
        if not (named or cases.table.schema.n_categories[column]) and _is_measured(
            values[:, column]
        ):
            continue
        share, z = _resemblance(values[:, column], scores, len(compared))
        enough = -ndtri(GROUP_ALPHA / (1 if named else len(candidates)))
        alike, others = (share > MIN_RESEMBLANCE) & (z > enough), compared != column
        n_others = max(others.sum(), 1)
        columns, target = alike[:-1][others].sum() / n_others, alike[-1]
        n_signs = int(named) + int(target) + int(columns >= SOME_COLUMNS)
        if named or _n_values(values[:, column]) >= MANY_GROUPS:
            is_group = columns >= MOST_COLUMNS or n_signs >= 2
        else:
            is_group = columns >= MOST_COLUMNS and target
        if is_group:
            found.append((named, share[:-1][others].sum() / n_others + share[-1], column))
    if not found:
        return []
    column = max(found)[-1]
    return [
        f"Column {names[column]!r} looks like a repeated identifier: it has "
        f"{_n_values(cases.table.values[:, column]):,} values, and rows that share one resemble "
        "each other. If they are the same subject or source, unrelated columns will look useful "
        "and the score will be too high; name it with --group (groups= in Python)."
    ]


def _candidates(cases: Cases, values: Floats) -> dict[int, bool]:
    """Find the columns of many recurring labels or whole numbers, and say if each is so named."""
    schema = cases.table.schema
    columns = np.flatnonzero(~(values != np.floor(values)).any(axis=0, where=~np.isnan(values)))
    columns = columns[~time_columns(schema.take(columns))]
    ordered = np.sort(values[:, columns], axis=0)
    steps, reach = np.diff(ordered, axis=0), max(int(_LARGEST_GROUP * len(values)), 1)
    n_values, n_repeats = (steps > 0).sum(axis=0) + 1, (steps == 0).sum(axis=0)
    possible = (n_values >= MIN_NAMED_GROUPS) & (n_repeats >= 8)
    possible &= ~(ordered[reach:] == ordered[:-reach]).any(axis=0)
    ranked = []
    for column, count in zip(columns[possible].tolist(), n_values[possible], strict=True):
        named = bool(_NAMES_A_UNIT.search(schema.names[column]))
        if named or count >= MIN_GROUPS:
            # Among too many, identifiers are those that are named so, are text, or are at an edge.
            from_edge = min(column, cases.n_features - 1 - column)
            ranked.append((not named, schema.categories[column] is None, from_edge, column))
    return {column: not unnamed for unnamed, *_, column in sorted(ranked)[:_MAX_CANDIDATES]}


def _n_values(cells: Floats) -> int:
    return len(np.unique(cells[~np.isnan(cells)]))


def _is_measured(cells: Floats) -> bool:
    """A measurement has a smooth histogram, while a group's size says nothing of the next one's."""
    sizes = np.log(np.unique(cells[~np.isnan(cells)], return_counts=True)[1])
    sizes -= sizes.mean()
    return bool(sizes.std() > 0.5 and sizes[1:] @ sizes[:-1] > 0.5 * sizes @ sizes)


def _resemblance(cells: Floats, scores: Floats, n_columns: int) -> tuple[Floats, Floats]:
    """Give the share of variance between neighbouring values, and its z score.

    Each has an entry for the first `n_columns` scores, and one for the rest: the target's.
    """
    order: Indices = np.argsort(cells, kind="stable")[: np.count_nonzero(~np.isnan(cells))]
    starts = np.flatnonzero(np.diff(cells[order], prepend=-np.inf))
    sizes, scores = np.diff(starts, append=len(order)), scores[order]
    means = np.add.reduceat(scores, starts) / sizes[:, None]
    n_free = len(order) - len(sizes)
    within = (np.einsum("rs,rs->s", scores, scores) - sizes @ means**2) / n_free
    # The squared step between two means has the expectation 2 * between + noise * within.
    noise, steps = 1 / sizes[1:] + 1 / sizes[:-1], np.diff(means, axis=0) ** 2
    within, plain, weighted = (
        np.add.reduceat(part, np.arange(n_columns + 1))
        for part in (within, steps.mean(axis=0), (1 / noise) @ steps / len(noise))
    )
    # The cube root of an F ratio is nearly normal. Steps overlap, hence 3 for the usual 2.
    ratio = weighted / np.maximum(within, 1e-9)
    z = 3 * (np.cbrt(ratio) - 1) / np.sqrt(3 / len(noise) + 2 / n_free)
    return (plain - noise.mean() * within) / 2, z
