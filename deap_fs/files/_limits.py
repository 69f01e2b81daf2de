"""The largest input that is read. Anything past a limit is refused before it fills the memory."""

from deap_fs._errors import InputError

MAX_FILE_ROWS = 10_000_000
MAX_FILE_COLUMNS = 1_000_000
MAX_FILE_CELLS = 250_000_000
"""Rows times columns: 2 GB of floats."""


LONGEST_LINE = 32_000_000
"""In bytes: room for the most columns, each with a float in full."""

MAX_FILE_BYTES = 2_000_000_000
"""Of a file, once unpacked."""


def check_shape(rows: int, columns: int, source: str) -> None:
    for count, most, unit, advice in (
        (rows, MAX_FILE_ROWS, "rows", "take a sample of the rows"),
        (columns, MAX_FILE_COLUMNS, "columns", "leave some columns out"),
        (rows * columns, MAX_FILE_CELLS, "cells", "take a sample of the rows"),
    ):
        if count > most:
            raise InputError(f"{source} has more than the limit of {most:,} {unit}; {advice}.")


def check_size(size: int, source: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source} holds more than the limit of {MAX_FILE_BYTES:,} bytes once unpacked; "
            "take a sample of the rows."
        )


def max_rows(columns: int) -> int:
    return min(MAX_FILE_ROWS, MAX_FILE_CELLS // max(columns, 1))
