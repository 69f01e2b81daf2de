"""Input checks that all estimators share, for tables with nominal columns and missing values."""

from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._errors import InputError
from deap_fs.tables import Cases, Table, as_cases, as_frame, index_doubt


class TableEstimator(BaseEstimator):
    def _read_cases(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        task: str | None = None,
        sample_weight: Any = None,
        time: Any = None,
    ) -> Cases:
        """Check the input of `fit`, and remember its columns."""
        if is_classifier(self):
            task = "classification"
        elif is_regressor(self):
            task = "regression"
        if isinstance(time, str):
            raise InputError(
                f"time takes the times themselves, one for each row: write time=X[{time!r}]."
            )
        cases = as_cases(X, y, groups, task, sample_weight, time)
        if is_classifier(self):
            check_classification_targets(cases.target.labels)
        validate_data(self, X, skip_check_array=True)
        self._doubts = list(filter(None, [index_doubt(X, y, groups, sample_weight, time)]))
        self._schema = cases.table.schema
        return cases

    def _read_table(self, X: Any) -> Table:
        """Check new rows against the columns that `fit` saw."""
        check_is_fitted(self)
        frame = as_frame(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return self._schema.read(frame)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
