"""A check of Cox's assumption, that a column multiplies the hazard alike at all times."""

import numpy as np
from scipy.special import chdtrc

from deap_fs._text import quoted
from deap_fs.kernels import cox_factors
from deap_fs.models import CoxModel
from deap_fs.tables import Cases, Indices
from deap_fs.targets import Survival

_MIN_EVENTS_A_TERM = 5
_ALPHA = 0.01


def hazard_notes(cases: Cases, columns: Indices) -> list[str]:
    """Name those of these columns whose effect drifts, by the test of Grambsch and Therneau (1994).

    It asks whether a column's scaled Schoenfeld residuals have a trend over the events' order.
    """
    if not isinstance(target := cases.target, Survival):
        return []
    table, rows = cases.table.take(columns=columns), target.risk_sets
    model, n_events = CoxModel.fit(Cases(table, target), None, 1.0, True), rows.totals.sum()
    if (size := model.basis.n_coordinates) * _MIN_EVENTS_A_TERM > n_events:
        return []
    data = model.basis.transform(table).T.copy()
    _, by_row, by_step = cox_factors(data, model.fitted, rows)
    inverse = np.linalg.inv(by_row @ by_row.T - by_step @ by_step.T + np.eye(size))
    order = rows.totals.cumsum() - rows.totals / 2 - n_events / 2
    trend = data @ (rows.events * order[rows.steps]) - by_step @ (np.sqrt(rows.totals) * order)
    variances = inverse.diagonal() * (rows.totals @ order**2 or np.inf) / n_events
    drifts = chdtrc(1, (inverse @ trend) ** 2 / variances) * size < _ALPHA
    names = [table.schema.names[column] for column in np.unique(model.basis.sources[0, drifts])]
    if not names:
        return []
    return [
        f"The hazards are not proportional: the effect of {quoted(names)} changes over the "
        "follow-up. Read each hazard ratio as an average over it."
    ]
