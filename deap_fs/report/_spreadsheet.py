"""Tables that a spreadsheet will open."""

import pandas as pd

from deap_fs._text import inert


def as_csv(frame: pd.DataFrame) -> bytes:
    """Write UTF-8 CSV in which no name or label can run as a formula."""
    return cells_as_csv(frame)[0]


def cells_as_csv(frame: pd.DataFrame) -> tuple[bytes, int]:
    """Give that CSV, and the number of names and cells that got an apostrophe."""
    safe, header = frame.copy(deep=False), [inert(name) for name in frame.columns]
    n_marked = sum(new != old for new, old in zip(header, frame.columns, strict=True))
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            cells = frame.iloc[:, position].astype(object)
            if formulas := [cell for cell in cells.dropna().unique() if inert(cell) != cell]:
                runs = cells.isin(formulas)
                safe.isetitem(position, cells.mask(runs, cells[runs].map(inert)))
                n_marked += int(runs.sum())
    # With this line end, a cell that holds either half of it is quoted.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode(errors="backslashreplace"), n_marked
