"""Tables whose samples are named along an edge: in the header, or in a column without a name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deap_fs._text import folded, shown
from deap_fs.files._grid import JOINT, Record
from deap_fs.files._job import Job

SAMPLE = "sample"
"""The column of sample names, unless the user calls it otherwise."""


def is_transposed(head: list[Record], job: Job) -> bool:
    """After a transposed file, a later one is transposed too, unless its header shows otherwise."""
    if job.options.transpose or not job.options.usual.transposed:
        return job.options.transpose
    names = set(map(folded, job.options.expect or ()))
    return any(folded(text.partition(JOINT)[0]) in names for _, text in head[1:]) or not any(
        folded(cell) in names for _, text in head for cell in text.split(JOINT)
    )


def transposed(
    samples: list[str], rows: Iterable[Record], job: Job
) -> tuple[list[str], Iterator[Record]]:
    """Give the names of the variables, and a record for each sample. `samples[0]` is the corner."""
    texts = pa.array((text for _, text in rows), pa.large_string())
    cells = pc.split_pattern(texts, JOINT).flatten()

    def column(place: int) -> list[str]:
        return cells.take(np.arange(place, len(cells), len(samples))).to_pylist()

    def records() -> Iterator[Record]:
        for place, sample in enumerate(samples[1:], 1):
            if (text := JOINT.join([sample, *column(place)])).strip():
                yield place + 1, text

    job.source += " (transposed)"
    job.form.append("samples in columns")
    job.dialect = replace(job.dialect, transposed=True, row_names=True)
    variables, wanted = column(0), job.options.row_names or SAMPLE
    is_taken = wanted.isdecimal() or folded(wanted) in map(folded, variables)
    return [SAMPLE if is_taken else wanted, *variables], records()


def with_row_names(names: list[str], job: Job) -> list[str]:
    """Name a first column that has no name, as R and pandas write it, if it is asked for."""
    wanted = job.options.row_names
    if not wanted or wanted.isdecimal() or names[0] or folded(wanted) in map(folded, names):
        return names
    job.warn("index columns", f"The first column has no name, and is taken for {shown(wanted)}.")
    job.dialect = replace(job.dialect, row_names=True)
    return [wanted, *names[1:]]
