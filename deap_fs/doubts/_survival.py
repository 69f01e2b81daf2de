"""Doubts that a table holds censored durations which nobody declared.

A duration and its event look like any other amount and flag, so their names must tell.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.tables import Cases, Floats
from deap_fs.targets import Survival

_FOLLOW_UP = re.compile(r"duration|tenure|surv\w*|(fu|os|s)time|follow(up)?|tte|os|[pdr]fs")
_SPAN = re.compile(r"\w*time|days?|weeks?|months?|years")
_EVENT = re.compile(
    r"\w*event|status|fustat|f?stat|delta|cens\w*|cnsr|dea(d|th)|died|deceased|alive|mortality|"
    r"relapsed?|recur\w*|progress(ed|ion)|fail(ed|ure)|churn(ed)?|attrition|arrest"
)
_MIN_DURATIONS = 5

_ADVICE = (
    " If some rows ended before their event, give --duration {} --event {} (in Python, "
    "task='survival' and a y of 'duration' and 'event')."
)


def survival_doubts(cases: Cases, target_name: Any, times: Any = None) -> list[str]:
    """`times` are the cells that were given as the rows' times."""
    time_name = getattr(times, "name", None)
    timed = isinstance(times, pd.Series) and times.dtype.kind in "fiu"
    timed = timed and _is_duration(time_name, times.to_numpy(dtype=float))
    if isinstance(cases.target, Survival):
        same = timed and np.array_equal(times.to_numpy(dtype=float), cases.target.durations)
        fault = "is the duration itself, so every split trains on the shortest durations"
        return [f"The time {time_name!r} {fault}. Leave it out."] if same else []
    labels, schema = cases.target.labels, cases.table.schema
    columns = list(zip(schema.names, cases.table.values.T, schema.n_categories, strict=True))
    events = [name for name, cells, _ in columns if _is_event(name, cells)]
    is_event = _is_event(target_name, cases.target.values)
    events = [target_name] if is_event else events
    if timed and (events or _named(_FOLLOW_UP, time_name)):
        return [
            f"The time {time_name!r} looks like a duration, but --time is for the date of each "
            "row, and made every split train on the shortest."
            + _ADVICE.format(time_name, events[0] if events else "COLUMN")
        ]
    if is_event:
        durations = [name for name, cells, n in columns if not n and _is_duration(name, cells)]
    else:
        is_duration = labels.dtype.kind in "fiu" and _is_duration(target_name, labels.astype(float))
        durations = [target_name] if is_duration else []
    if not (events and durations):
        return []
    return [
        f"{durations[0]!r} and {events[0]!r} look like a time to an event, but the study took one "
        "for the target and the other for a column, and ignored censoring."
        + _ADVICE.format(durations[0], events[0])
    ]


def outcome_doubts(outcomes: Mapping[str, pd.DataFrame]) -> list[str]:
    """Are two of several outcomes a duration and its event?"""
    cells = {name: one.iloc[:, 0].dropna() for name, one in outcomes.items() if one.shape[1] == 1}
    numbers = {name: one.to_numpy(float) for name, one in cells.items() if one.dtype.kind in "fiu"}
    durations = [name for name, one in numbers.items() if _is_duration(name, one)]
    events = [name for name, one in cells.items() if _is_event(name, pd.factorize(one)[0] * 1.0)]
    if not (events and durations):
        return []
    return [
        f"{durations[0]!r} and {events[0]!r} look like a time to an event, but the study took them "
        "for two outcomes, and ignored censoring." + _ADVICE.format(durations[0], events[0])
    ]


def _named(pattern: re.Pattern[str], name: Any) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name) if isinstance(name, str) else ()
    return any(pattern.fullmatch(word.lower()) for word in words)


def _is_event(name: Any, cells: Floats) -> bool:
    # Many tables call the flag of overall survival "OS", and its duration "OS.time".
    named = _named(_EVENT, name) or name in ("OS", "PFS", "DFS", "RFS")
    return named and len(np.unique(cells[~np.isnan(cells)])) == 2


def _is_duration(name: Any, cells: Floats) -> bool:
    if not (_named(_FOLLOW_UP, name) or _named(_SPAN, name)):
        return False
    known = np.unique(cells[~np.isnan(cells)])
    # Durations start near 0; calendar years and time stamps do not.
    return len(known) >= _MIN_DURATIONS and 0 <= known[0] <= known[-1] / 4
