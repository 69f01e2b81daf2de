"""What a user hands to a case base in Python: frames, records and sets of weights."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, suggestion
from deap_fs.casebase._store import CaseStore
from deap_fs.casebase._values import date_columns
from deap_fs.models import as_weights
from deap_fs.tables import Floats, respelled, unseen_note


def as_records(X: Any, positions: Sequence[str] | None) -> Sequence[Mapping[Any, Any]] | None:
    """Give a dict, a Series or a list of dicts as records, and None for a table.

    `positions` are the names that the columns of an array got, if that is what was stored.
    """
    if isinstance(X, pd.Series):
        if positions and X.index.equals(pd.RangeIndex(len(positions))):
            X = X.set_axis(positions)
        if X.index.has_duplicates:
            name = X.index[X.index.duplicated()][0]
            raise InputError(f"Several columns are called {name!r}; give each its own name.")
        return [dict(X.items())]
    if isinstance(X, list | tuple):
        return X if all(isinstance(row, Mapping) for row in X) else None
    # SciPy has a sparse matrix that is a dict.
    return [X] if isinstance(X, Mapping) and not hasattr(X, "shape") else None


def with_stored_names(X: pd.DataFrame, store: CaseStore) -> pd.DataFrame:
    """Give new cases the stored columns. Only the tuned ones must be there."""
    names = store.cases.table.schema.names
    places = store.reader.places(X.columns, range(len(names)))
    for name in (names[column] for column in store.tuned if column not in places):
        hint = suggestion(name, set(map(str, X.columns)) - set(names))
        raise InputError(
            f"The new cases lack the column {name!r}, which the case base needs; "
            f"add it, with empty cells if its values are unknown.{hint}"
        )
    frame = X.iloc[:, list(places.values())].set_axis([names[c] for c in places], axis=1)
    return frame.reindex(columns=names)


def with_stored_labels(frame: pd.DataFrame, store: CaseStore) -> pd.DataFrame:
    """Spell the categories of new cases as they are stored, and warn of those that are new."""
    frame, schema = frame.reset_index(drop=True), store.cases.table.schema
    for column in np.flatnonzero(schema.n_categories):
        name, known = schema.names[column], schema.categories[column] or ()
        frame[name], unseen = respelled(frame[name], known)
        if unseen and column in store.tuned:
            note = unseen_note(name, unseen, int(frame[name].isin(unseen).sum()), known)
            warnings.warn(f"{note} It becomes a new category.", stacklevel=3)
    return frame


def labels_of(X: Any) -> tuple[str, list[Any] | None, list[str] | None, list[str]]:
    """Give the naming of X's columns, its rows' labels and identifiers, and its date columns."""
    if not isinstance(X, pd.DataFrame):
        return "positions", None, None, []
    naming = "text" if all(isinstance(label, str) for label in X.columns) else "labels"
    identifiers = identifiers_of(X) if X.index.is_unique else None
    return naming, X.index.tolist(), identifiers, date_columns(X)


def identifiers_of(X: pd.DataFrame) -> list[str] | None:
    """An index of numbers without a name only counts the rows."""
    is_named = X.index.name is not None or X.index.inferred_type == "string"
    return list(map(str, X.index)) if is_named else None


def weight_sets(weights: Any, names: tuple[str, ...]) -> Floats:
    """Return `weights[set, column]` for one set or several."""
    if isinstance(weights, pd.DataFrame):
        weights = [row for _, row in weights.iterrows()]
    first = next(iter(weights), None) if isinstance(weights, Sequence | np.ndarray) else None
    several = isinstance(first, Sequence | Mapping | np.ndarray | pd.Series)
    sets = weights if several and not isinstance(first, str) else [weights]
    return np.array([as_weights(one, names) for one in sets])
