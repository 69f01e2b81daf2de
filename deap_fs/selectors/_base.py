"""What all selectors share: cutting a table down to the chosen columns without converting it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.models import TableEstimator
from deap_fs.tables import as_array, as_pandas, foreign, in_kind, is_sparse, take


@shared_docs
class TableSelector(SelectorMixin, TableEstimator):
    """A subclass reads its input with `_read_cases` in `fit`, and sets the mask `support_`."""

    support_: NDArray[np.bool_]

    def transform(self, X: Any) -> Any:
        """Keep only the selected columns.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        X_selected : DataFrame, sparse matrix or ndarray of shape (n_rows, n_selected)
            The selected columns, in the kind of `X` unless `set_output` asks for another. A frame
            keeps its column names, types and index.
        """
        support = self.get_support()
        cells = _as_cells(X, min_columns=1)
        self._check_columns(X)
        if not support.any():
            warnings.warn("No features were selected, so the result has no columns.", stacklevel=2)
        kept = take(cells, columns=np.flatnonzero(support))
        if (view := foreign(kept)) is not None:
            if output_library(self) != "pandas":
                names = dict(zip(view.columns, self.get_feature_names_out(), strict=True))
                return view.rename(names).to_native()
            kept = as_pandas(kept)
        if not isinstance(kept, pd.DataFrame):
            return kept
        # If fit saw no column names, use those of get_feature_names_out.
        unknown = kept.columns.inferred_type == "string" and not hasattr(self, "feature_names_in_")
        return kept.set_axis(self.get_feature_names_out(), axis=1) if unknown else kept

    def inverse_transform(self, X: Any) -> Any:
        """Put the selected columns back in their original positions.

        Parameters
        ----------
        X : DataFrame, sparse matrix or array-like of shape (n_rows, n_selected)
            The output of `transform`.

        Returns
        -------
        X_original : DataFrame, sparse matrix or ndarray of shape (n_rows, n_features)
            `X`, with a column of zeros for each column that was not selected.
        """
        support = self.get_support()
        cells = _as_cells(X, min_columns=0)
        if cells.shape[1] != support.sum():
            raise InputError(
                f"X has {cells.shape[1]} columns, but {support.sum()} were selected; "
                "pass what transform gave."
            )
        names = getattr(self, "feature_names_in_", None)
        if (view := foreign(cells)) is not None:
            names = np.array(self._schema.names if names is None else names, dtype=object)
            kept = view.rename(dict(zip(view.columns, names[support], strict=True)))
            zeros = foreign(in_kind(pd.DataFrame(0, range(len(view)), names[~support]), view))
            return kept.with_columns(*zeros.iter_columns())[:, names.tolist()].to_native()
        if is_sparse(cells):
            places = np.flatnonzero(support)[cells.indices]
            return type(cells)(
                (cells.data, places, cells.indptr), (cells.shape[0], len(support)), copy=True
            )
        if isinstance(cells, pd.DataFrame):
            placed = cells.set_axis(np.flatnonzero(support), axis=1)
            frame = placed.reindex(columns=range(len(support)), fill_value=0)
            return frame.set_axis(frame.columns if names is None else names, axis=1)
        array = np.zeros((len(cells), len(support)), dtype=cells.dtype)
        array[:, support] = cells
        return array

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def output_library(transformer: Any) -> str:
    """Give what `set_output` asks for. Its own conversion to pandas would lose the types."""
    asked = getattr(transformer, "_sklearn_output_config", {})
    return asked.get("transform", get_config()["transform_output"])


def _as_cells(X: Any, min_columns: int) -> Any:
    if isinstance(X, pd.DataFrame):
        return X
    if (view := foreign(X)) is not None and len(view.shape) == 2:
        return view.to_native()
    if isinstance(X, list | tuple):
        X = as_array(X)
    return check_array(
        X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_features=min_columns
    )
