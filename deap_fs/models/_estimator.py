"""Input checks that all estimators share, for tables with nominal columns and missing values."""

import warnings
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._errors import InputError
from deap_fs.tables import Cases, Table, as_cases, as_frame, column_labels, foreign, index_doubt
from deap_fs.targets import Target


class TableEstimator(BaseEstimator):
    def _read_cases(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        task: str | None = None,
        sample_weight: Any = None,
        time: Any = None,
        table: Table | None = None,
        target: Target | None = None,
    ) -> Cases:
        """Check the input of `fit`, and remember its columns.

        A `table` stands in for the cells of `X`, and a `target` for those of `y`.
        """
        if is_classifier(self):
            task = "classification"
        elif is_regressor(self):
            task = "regression"
        if isinstance(time, str):
            raise InputError(
                f"time takes the times themselves, one for each row: write time=X[{time!r}]."
            )
        cases = as_cases(table or X, target or y, groups, task, sample_weight, time)
        if is_classifier(self):
            check_classification_targets(cases.target.labels)
        validate_data(self, _header(X), skip_check_array=True)
        self._doubts = list(filter(None, [index_doubt(X, y, groups, sample_weight, time)]))
        self._schema = cases.table.schema
        return cases

    def _read_table(self, X: Any) -> Table:
        """Check new rows against the columns that `fit` saw."""
        check_is_fitted(self)
        frame = as_frame(X)
        self._check_columns(X)
        return self._schema.read(frame)

    def _check_columns(self, X: Any) -> None:
        validate_data(self, _header(X), skip_check_array=True, reset=False)
        # scikit-learn compares the labels only if they are text.
        names, known = tuple(map(str, column_labels(X) or ())), self._schema.names
        if names != known and sorted(names) == sorted(known):
            warnings.warn(
                "X has the column labels that fit saw, in another order. Columns are matched by "
                "position, so put them in the order of fit.",
                stacklevel=3,
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def _header(X: Any) -> Any:
    """Not every release of scikit-learn finds the names of every library's frame."""
    labels = None if foreign(X) is None else column_labels(X)
    return X if labels is None else pd.DataFrame(columns=labels)
