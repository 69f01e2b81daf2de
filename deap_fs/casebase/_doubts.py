"""Which queries a case base cannot answer with confidence."""

import numpy as np

from deap_fs._text import counted
from deap_fs.casebase._store import CaseStore, Found
from deap_fs.tables import Table

BLANK = "mostly blank"
FAR = "far from every case"

_MAX_NAMED = 5


def find_doubts(store: CaseStore, queries: Table, found: Found) -> list[tuple[str, ...]]:
    """Give the reasons to doubt each answer."""
    values = queries.values[:, store.needed]
    # An unseen category tells no more than an empty cell.
    unknown = np.isnan(values) | ((values < 0) & (queries.schema.n_categories[store.needed] > 0))
    blank = (unknown.mean(axis=1) > 0.5) | (unknown @ store.shares[store.needed] > 0.5 + 1e-9)
    far = store.distances(found.points, found.rows[:, 0]) > store.reach
    # The index may have hidden a nearer case, so these queries are compared with every case.
    points = found.points[far]
    far[far] = store.distances(points, store.scan(points, 1)[:, 0]) > store.reach
    reasons = ((), (BLANK,), (FAR,), (BLANK, FAR))
    return [reasons[code] for code in (blank + 2 * far).tolist()]


def doubts_in_words(doubts: list[tuple[str, ...]], names: list[str] | None = None) -> str | None:
    """Sum the doubts up. Without `names`, the queries are numbered from 1."""
    parts = []
    for reason in (BLANK, FAR):
        if places := [place for place, reasons in enumerate(doubts) if reason in reasons]:
            first = [names[place] if names else str(place + 1) for place in places[:_MAX_NAMED]]
            more = f" and {len(places) - _MAX_NAMED:,} more" if places[_MAX_NAMED:] else ""
            start = "query {} is" if len(places) == 1 else "queries {} are"
            parts.append(f"{start.format(', '.join(first) + more)} {reason}")
    if not parts:
        return None
    return f"{counted(sum(map(bool, doubts)), 'doubtful answer')}: {'; '.join(parts)}."
