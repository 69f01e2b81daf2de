"""CSV whose cells stay as the user wrote them, unless a spreadsheet would run them."""

import re

import pandas as pd

from deap_fs._text import inert

# A signed amount in any country's spelling, or a lone sign. Neither can call or refer to anything.
_AMOUNT = re.compile(r"[+-][$€£¥₹]?[\d.,' \xa0\u202f]*(?:[eE][+-]?\d+)?[$€£¥₹%]?")


def cells_as_csv(frame: pd.DataFrame) -> tuple[bytes, int]:
    """Give UTF-8 CSV, and the number of cells that got an apostrophe."""
    safe, n_marked = frame.copy(deep=False), 0
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            cells = frame.iloc[:, position]
            formulas = [
                c for c in cells.dropna().unique() if inert(c) != c and not _AMOUNT.fullmatch(c)
            ]
            if formulas:
                runs = cells.isin(formulas)
                safe.isetitem(position, cells.mask(runs, cells[runs].map(inert)))
                n_marked += int(runs.sum())
    header = [inert(name) for name in frame.columns]
    # With this line end, a cell that holds either half of it is quoted.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode(errors="backslashreplace"), n_marked
