"""Which queries a case base cannot answer with confidence."""

import numpy as np

from deap_fs._text import counted
from deap_fs.casebase._store import CaseStore, Flags, Found
from deap_fs.tables import Floats, Indices, Table

BLANK = "mostly blank"
FAR = "far from every case"

_REASONS = ((), (BLANK,), (FAR,), (BLANK, FAR))
_MAX_NAMED = 5


def find_doubts(
    store: CaseStore, queries: Table, found: Found, distances: Floats | None = None
) -> list[tuple[str, ...]]:
    """Give the reasons to doubt each answer. `distances` are those to its first case, if known."""
    # An unseen category, whose code is negative, tells no more than an empty cell.
    known = queries.values >= store.lowest_known
    blank = (known @ store.knowledge < 0.5 - 1e-9).any(axis=1)
    if distances is None:
        distances = _distances(store, found.points, found.given, found.rows[:, :1])
    reach = store.reach(found.given)
    far = distances > reach
    # The index, or one voter's weights, may have hidden a nearer case, so every case is compared.
    if (unsure := far & ((found.nodes > 0) | (len(store.weights) > 1))).any():
        points, given = found.points[unsure], found.given[unsure]
        far[unsure] = _distances(store, points, given, store.scan(points, given, 1)) > reach[unsure]
    return [_REASONS[code] for code in (blank + 2 * far).tolist()]


def _distances(store: CaseStore, points: Floats, given: Flags, rows: Indices) -> Floats:
    return np.sqrt(store.terms(points, given, rows)[:, 0].sum(axis=1))


def doubts_in_words(doubts: list[tuple[str, ...]], names: list[str] | None = None) -> str | None:
    """Sum the doubts up. Without `names`, the queries are numbered from 1."""
    if not any(doubts):
        return None
    parts = []
    for reason in (BLANK, FAR):
        if places := [place for place, reasons in enumerate(doubts) if reason in reasons]:
            first = [names[place] if names else str(place + 1) for place in places[:_MAX_NAMED]]
            more = f" and {len(places) - _MAX_NAMED:,} more" if places[_MAX_NAMED:] else ""
            start = "query {} is" if len(places) == 1 else "queries {} are"
            parts.append(f"{start.format(', '.join(first) + more)} {reason}")
    return f"{counted(sum(map(bool, doubts)), 'doubtful answer')}: {'; '.join(parts)}."
