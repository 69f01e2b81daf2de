"""Does a value such as -999 recur far outside the rest of its column?"""

import re

import numpy as np

from deap_fs.tables import Cases, Floats

MIN_REPEATS = 3
FAR = 5
"""A gap of this many times the range of the other values is enough for any value but 0."""

_CUSTOMARY = re.compile(r"-?(9+(\.9+)?|9{2,}[0-8]|7{3,}|8{3,}|3276[78]|65535)|-[1-9]0*|-77|-88")
_MAX_ROWS, _MAX_NAMED, _MIN_VALUES = 50_000, 3, 8


def marker_doubts(cases: Cases) -> list[str]:
    schema, values = cases.table.schema, cases.table.values
    sample = values
    if cases.n_rows > _MAX_ROWS:
        sample = values[np.random.default_rng(0).choice(cases.n_rows, _MAX_ROWS, replace=False)]
    numeric = schema.n_categories == 0
    if schema.dates:
        numeric &= [name not in schema.dates for name in schema.names]
    found: dict[float, set[int]] = {}
    columns = np.flatnonzero(numeric)
    cells = sample[:, columns]
    for _ in range(2):  # The second pass finds a marker that another one hid.
        markers = _markers(cells)
        if not markers:
            break
        for place, value in markers:
            found.setdefault(value, set()).add(int(columns[place]))
            cells[cells[:, place] == value, place] = np.nan
        places = sorted({place for place, _ in markers})
        cells, columns = cells[:, places], columns[places]
    in_target = []
    if not cases.target.n_classes:
        in_target = [value for _, value in _markers(cases.target.values[:, None])]
    return [
        _warning(cases, value, sorted(found.get(value, ())), value in in_target)
        for value in sorted({*found, *in_target})
    ]


def _markers(cells: Floats) -> list[tuple[int, float]]:
    """List the columns whose lowest or highest value is a marker, each with that value."""
    low, high = np.fmin.reduce(cells, axis=0), np.fmax.reduce(cells, axis=0)
    markers = []
    for end, other_end, nearest in ((low, high, np.fmin), (high, low, np.fmax)):
        at_end = cells == end
        columns = np.flatnonzero((at_end.sum(axis=0) >= MIN_REPEATS) & (end != 0) & (low < high))
        rest = np.where(at_end[:, columns], np.nan, cells[:, columns])
        value, following = end[columns], nearest.reduce(rest, axis=0)
        gap, span = np.abs(following - value), np.abs(other_end[columns] - following)
        customary = np.isin(value, [each for each in np.unique(value) if _is_customary(each)])
        apart = (gap > span / 2) | ((value < 0) & (following >= 0))
        # Of -1, 0 and 1, none stands apart.
        possible = (span > 0) & (gap != span) & ((customary & apart) | (gap > FAR * span))
        markers += [
            (int(columns[place]), float(value[place]))
            for place in np.flatnonzero(possible)
            if _is_marker(value[place], cells[:, columns[place]])
        ]
    return markers


def _is_marker(value: float, cells: Floats) -> bool:
    rest = cells[(cells != value) & ~np.isnan(cells)]
    levels, counts = np.unique(rest, return_counts=True)
    gap, span, many = np.abs(levels - value).min(), np.ptp(levels), len(levels) >= _MIN_VALUES
    if not _is_customary(value):
        return bool(many and gap > FAR * span)
    if value < 0 <= levels[0]:
        # The only negative value: off the scale of the lowest others, or piled up just below them.
        piled = many and np.count_nonzero(cells == value) > 2 * counts[:2].max()
        skips_zero = levels[0] >= 1 and len(levels) > 2
        return bool(piled or skips_zero or gap > 3 * np.median(np.diff(levels[:10])))
    if not many:
        return bool(gap > span and gap > 3 * np.diff(levels).max())
    # A long tail has wide gaps of its own, and may be cut off at a round number.
    long_tail = span > 8 * rest.std()
    return bool(gap > span * (1.5 if long_tail else 0.5))


def _is_customary(value: float) -> bool:
    return bool(_CUSTOMARY.fullmatch(f"{value:.12g}"))


def _warning(cases: Cases, value: float, columns: list[int], in_target: bool) -> str:
    names = [cases.table.schema.names[column] for column in columns]
    listed = ", ".join(map(repr, names[:_MAX_NAMED]))
    if names[_MAX_NAMED:]:
        listed += f" and {len(names) - _MAX_NAMED:,} more"
    places = [f"{'columns' if names[1:] else 'column'} {listed}"] if names else []
    n_cells = np.count_nonzero(cases.table.values == value, axis=0)[columns].sum()
    if in_target:
        places.insert(0, "the target")
        n_cells += np.count_nonzero(cases.target.values == value)
    return (
        f"The value {value:.12g} occurs {n_cells:,} times, far outside the other values, in "
        f"{' and in '.join(places)}. It was used as a number. If it means "
        f"missing, say so with --na {value:.12g} (replace it with NaN in Python)."
    )
