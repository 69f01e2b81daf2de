"""Open a file of any supported format as a typed table."""

import io
import os
import sys
from collections.abc import Sequence

import pandas as pd

from deap_fs.tables._errors import InputError
from deap_fs.tables._reading import Reading, ReadOptions, find_column

__all__ = ["ReadOptions", "Reading", "find_column", "read_file", "read_table"]


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | int | None = None,
    na: Sequence[str] = (),
    sheet: str | int | None = None,
    nominal: Sequence[str | int] = (),
) -> pd.DataFrame:
    """Read a table, with nominal columns as ``category``."""
    return read_file(path, ReadOptions(sep, decimal, encoding, header, na, sheet, nominal)).frame


def read_file(path: str | os.PathLike[str], options: ReadOptions) -> Reading:
    source = os.fspath(path)
    if source != "-" and not os.path.isfile(source):
        raise InputError(f"There is no file {source}.")
    file = io.StringIO(sys.stdin.read()) if source == "-" else source
    cells = pd.read_csv(file, sep=options.sep, engine="python", header=None, dtype=str)
    cells = cells.dropna(axis=1, how="all").replace("?", None)
    numeric = cells.head(20).apply(pd.to_numeric, errors="coerce").notna()
    names = [str(column + 1) for column in range(cells.shape[1])]
    if not numeric.iloc[0].any():
        names, cells = list(cells.iloc[0]), cells.iloc[1:].reset_index(drop=True)
    labels = {find_column(names, word, "Nominal column", source) for word in options.nominal}
    columns = {}
    for name, (_, column) in zip(names, cells.items(), strict=True):
        try:
            columns[name] = column.astype("category" if name in labels else "float64")
        except ValueError:
            columns[name] = column.astype("category")
    return Reading(pd.DataFrame(columns), [], None)
