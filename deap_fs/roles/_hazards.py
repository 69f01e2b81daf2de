"""Survival as a quantity, which least squares can test nearly as well as Cox's model would."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deap_fs.models import CoxModel, Scan
from deap_fs.tables import Cases
from deap_fs.targets import Quantity, Survival

_MAX_COLUMNS = 30


def uncensored(cases: Cases, covariates: Sequence[int]) -> Cases:
    """Put each row's log hazard in place of survival. Any other target stays as it is.

    The residuals of a model without columns would do, but they hide a fifth of what Wald's tests
    find. So the hazards are read around a Cox model of the columns that clearly matter, with the
    test's own bar for a gain: 2 ln(columns) / rows, of which `Scan.order` adds half.
    """
    if not isinstance(target := cases.target, Survival):
        return cases
    least = target.mean(target.values**2) * np.log(cases.n_features) / cases.n_rows
    columns = Scan(cases, "auto", True, target.weights).order(_MAX_COLUMNS, least, covariates)
    logs = CoxModel.fit(cases.take(columns=columns), "auto", "auto", True).fitted
    return replace(cases, target=Quantity(target.log_hazards(logs), weights=target.weights))
