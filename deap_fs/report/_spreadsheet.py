"""Tables that a spreadsheet will open."""

import pandas as pd

from deap_fs._text import inert


def as_csv(frame: pd.DataFrame) -> bytes:
    """Write UTF-8 CSV in which no name or label can run as a formula."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(position, frame.iloc[:, position].map(inert, na_action="ignore"))
    header = [inert(name) for name in frame.columns]
    # With this line end, a cell that holds either half of it is quoted.
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode(
        errors="backslashreplace"
    )
