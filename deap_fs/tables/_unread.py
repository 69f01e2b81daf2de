"""Stand-ins for a table or a target that only the user's estimator reads."""

from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.tables._foreign import as_pandas
from deap_fs.tables._table import Floats, Schema, Table


def splits_of(cv: Any, X: Any, y: Any, groups: Any) -> Any:
    """List a splitter's splits from the user's own data, since it may look at their values."""
    if isinstance(cv, str) or not hasattr(cv, "split"):
        return cv
    from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut

    if type(cv) in (LeaveOneOut, LeaveOneGroupOut):  # They have a fast path, and read no values.
        return cv
    try:
        return list(cv.split(X, y, as_pandas(groups)))
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from error


def unread_target(n_rows: int) -> Floats:
    """Give a quantity, so that the rows are split without regard to classes."""
    return np.linspace(0, 1, n_rows)


def unread_table(shape: tuple[int, int]) -> Table:
    """Give a table of this shape whose cells are all missing, and take no memory."""
    names = tuple(f"x{column}" for column in range(shape[1]))
    return Table(Schema(names, (None,) * len(names)), np.broadcast_to(np.nan, shape))
