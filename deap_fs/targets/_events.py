"""Reading durations and events, as people record them."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option
from deap_fs.targets._labels import as_flag, find_label
from deap_fs.targets._survival import Survival


def is_survival_records(y: Any) -> bool:
    """Are these records of a flag and a number, as scikit-survival makes them?"""
    dtype: Any = getattr(y, "dtype", None)
    kinds = sorted(dtype[name].kind for name in getattr(dtype, "names", None) or ())
    return len(kinds) == 2 and kinds[0] == "b" and kinds[1] in "fium"


def survival_columns(y: Any) -> tuple[pd.Series, pd.Series]:
    """Tell the durations from the events: by their names, or else by which has two values."""
    try:
        frame = pd.DataFrame(y)
    except (TypeError, ValueError):
        frame = pd.DataFrame()
    if frame.shape[1] != 2:
        raise InputError(
            "For survival, y must be a frame with the two columns 'duration' and 'event', or "
            "records of them."
        )
    columns = [frame.iloc[:, 0], frame.iloc[:, 1]]
    for is_event in (
        [one.name == "event" for one in columns],
        [one.name == "duration" for one in columns[::-1]],
        [one.dtype.kind == "b" for one in columns],
        [one.nunique() <= 2 for one in columns],
    ):
        if sum(is_event) == 1:
            return columns[is_event.index(False)], columns[is_event.index(True)]
    raise InputError("Cannot tell which column of y is which; name them 'duration' and 'event'.")


def as_survival(durations: pd.Series, events: pd.Series, positive: Any = None) -> Survival:
    """`positive` is the label of an event. Flags need none, nor do R's 1 (censored) and 2."""
    for kind, cells in (("duration", durations), ("event", events)):
        if (missing := cells.isna().to_numpy()).any():
            raise InputError(
                f"{_called(kind, cells)} is missing in row {_row(cells, missing)}; drop such rows "
                "first."
            )
    label = _event_label(events, positive)
    happened = (events.astype(object) == label).to_numpy(dtype=bool)
    numbers = _as_durations(durations)
    ranks = np.unique(numbers, return_inverse=True)[1]
    return Survival(durations=numbers, events=happened, ranks=ranks, event_label=label)


def turns_events_round(events: pd.Series, positive: Any) -> bool:
    """Would these events be read the other way round without `positive`?"""
    try:
        return bool(_event_label(events, None) != _event_label(events, positive))
    except InputError:
        return False


def _as_durations(cells: pd.Series) -> Any:
    if cells.dtype.kind == "M":
        raise InputError(
            f"{_called('duration', cells)} holds dates; give the time from each row's start to "
            "its event or censoring."
        )
    plain = cells / pd.Timedelta(days=1) if cells.dtype.kind == "m" else cells.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(dtype=float)
    for bad, fault in ((~np.isfinite(numbers), "a number"), (numbers < 0, "at least 0")):
        if bad.any():
            raise InputError(
                f"{_called('duration', cells)} is {cells[bad].tolist()[0]!r} in row "
                f"{_row(cells, bad)}; each duration must be {fault}."
            )
    return numbers


def _event_label(cells: pd.Series, positive: Any) -> Any:
    called = _called("event", cells)
    labels = [
        int(label) if isinstance(label, float) and label.is_integer() else label
        for label in cells.astype(object).value_counts().index.tolist()
    ]
    if len(labels) > 2:
        third = (cells.astype(object) == labels[2]).to_numpy(dtype=bool)
        raise InputError(
            f"{called} has a third value, {labels[2]!r}, in row {_row(cells, third)}, beside "
            f"{labels[0]!r} and {labels[1]!r}. It must say only whether the event happened; to "
            "study one of several causes, mark the others as censored."
        )
    if positive is not None:
        return labels[find_label(positive, labels)]
    flags = list(map(as_flag, labels))
    if None not in flags:
        return labels[flags.index(1)] if 1 in flags else type(labels[0] if labels else 1)(1)
    if sorted(spelled := list(map(str, labels))) == ["1", "2"]:
        return labels[spelled.index("2")]
    raise InputError(
        f"{called} holds {' and '.join(map(repr, labels))}; name the label of an event with ",
        Option("pos_label"),
        ".",
    )


def _called(kind: str, cells: pd.Series) -> str:
    named = isinstance(cells.name, str) and cells.name != kind
    return f"The {kind} {cells.name!r}" if named else f"The {kind}"


def _row(cells: pd.Series, marked: Any) -> int:
    """Count from 1. The shell's index has the rows' numbers in the file, where some may be gone."""
    place = int(np.argmax(marked))
    return int(cells.index[place]) if cells.index.name == "row" else place + 1
