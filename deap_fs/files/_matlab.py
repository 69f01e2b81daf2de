"""MATLAB files up to version 7, read by SciPy."""

import math
from typing import IO, Any

import numpy as np
import pyarrow as pa

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._job import Job
from deap_fs.files._libraries import library_errors
from deap_fs.files._limits import check_shape, check_size
from deap_fs.files._reading import Reading
from deap_fs.files._roles import target_last
from deap_fs.files._typed import read_typed

_ADVICE = (
    "in MATLAB, save a matrix X and a vector Y with save('table.mat', 'X', 'Y', '-v7'), "
    "or write a CSV file with writetable"
)
_NUMERIC = ("double", "single", "int", "uint", "logical", "sparse")
_TARGET_NAMES = ("y", "gnd", "label", "labels", "class", "target")

_Variable = tuple[str, tuple[int, ...], str]
"""A name, a shape and a type."""


def read_matlab(stream: IO[bytes], job: Job) -> Reading:
    from scipy.io import loadmat

    with library_errors("MATLAB file", job, _ADVICE):
        variables = _variables(stream, job)
        shapes = {name: shape for name, shape, _ in variables}
        matrix, target = _choose(variables, job)
        rows, width = shapes[matrix]
        is_turned = target is not None and rows not in shapes[target]
        if is_turned:
            rows, width = width, rows
            job.warn(
                "turned matrices",
                f"{shown(matrix)} is transposed, to have a row for each target value.",
            )
        check_shape(rows, width + (math.prod(shapes[target]) // rows if target else 0), job.source)
        check_size(8 * rows * width, job.source)
        stream.seek(0)
        chosen = [matrix, target] if target else [matrix]
        loaded = loadmat(stream, variable_names=chosen)
        values = _dense(loaded[matrix])
        columns = [pa.array(column) for column in (values if is_turned else values.T)]
        names = [str(place) for place in range(1, width + 1)]
        if target:
            targets = _target_columns(_dense(loaded[target]), rows)
            numbered = [f"{target}{place}" for place in range(1, len(targets) + 1)]
            columns += targets
            names += numbered if len(targets) > 1 else [target]
            target_last(names, range(width, len(names)), (), job)
    job.form.append(f"{' and '.join(map(shown, chosen))} of a MATLAB file")
    for name in shapes:
        if name not in chosen and not name.startswith("__"):
            job.warn("variables that are not read", f"The variable {shown(name)} is not read.")
    return read_typed(columns, names, job)


def _variables(stream: IO[bytes], job: Job) -> list[_Variable]:
    """List the variables one by one, since `whosmat` fails on an object, such as a string."""
    from scipy.io.matlab import matfile_version, varmats_from_mat, whosmat

    if matfile_version(stream)[0] == 0:  # Version 4 has no objects.
        return whosmat(stream, chars_as_strings=False)
    variables: list[_Variable] = []
    for _, alone in varmats_from_mat(stream):
        try:
            variables += whosmat(alone, chars_as_strings=False)
        except TypeError:
            job.warn(
                "objects that are not read",
                "A string, a table or another object in the file is not read; if it is the "
                "target, convert it in MATLAB with cellstr or double.",
            )
    return variables


def _choose(variables: list[_Variable], job: Job) -> tuple[str, str | None]:
    """Return the names of the matrix and of the target, if there is one."""
    shapes = {name: shape for name, shape, _ in variables if len(shape) == 2 and min(shape) > 0}
    numeric = [name for name, _, kind in variables if name in shapes and kind.startswith(_NUMERIC)]
    matrices = [name for name in numeric if name.lower() == "x"] or [
        name for name in numeric if min(shapes[name]) > 1 and name.lower() not in _TARGET_NAMES
    ]
    if len(matrices) == 1:
        matrix = matrices[0]
        named = [name for name, _, _ in variables if name.lower() in _TARGET_NAMES]
        vectors = [name for name in numeric if sorted(shapes[name]) == [1, shapes[matrix][0]]]
        targets = [name for name in named if name.lower() == "y"] or named or vectors
        targets = [name for name in targets if name != matrix]
        if not targets:
            return matrix, None
        shape = shapes.get(targets[0], ())
        length = {max(shape)} if 1 in shape else set(shape)
        if len(targets) == 1 and length & set(shapes[matrix]):
            return matrix, targets[0]
    listed = ", ".join(
        f"{shown(name)} ({' x '.join(map(str, shape))} {kind})"
        for name, shape, kind in variables[:8]
    )
    raise InputError(
        f"{job.source} holds {listed or 'no matrix'}, not one matrix and a target of its length; "
        f"{_ADVICE}."
    )


def _dense(values: Any) -> np.ndarray:
    values = values.toarray() if hasattr(values, "toarray") else values
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _target_columns(values: np.ndarray, rows: int) -> list[pa.Array]:
    if values.dtype == object:
        # Each entry of a cell array is an array of its own.
        cells = [cell.item() if cell.size else None for cell in values.ravel()]
        values = np.array(cells, dtype=object).reshape(values.shape)
    table = values if len(values) == rows else values.T
    if len(table) != rows:
        raise ValueError("the target's length is not that of the matrix")
    return [pa.array(column) for column in table.reshape(rows, -1).T]
