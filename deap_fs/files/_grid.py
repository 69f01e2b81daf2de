"""The cells of a file, held in Arrow blocks, with the plain numbers among them parsed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.files._job import Job
from deap_fs.files._limits import check_shape, check_size
from deap_fs.files._numbers import MISSING, NO_NUMBER, PADDING, PLAIN

JOINT = "\x1f"
"""Joins the cells of a record. `str.strip` takes it for white space."""

Record = tuple[int, str]
"""A row's line number and its cells, joined: a string for each cell would cost too much."""

_BLOCK_CHARACTERS = 1 << 20
_BATCH_CELLS = 1 << 20
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))
_IS_START = np.isin(np.arange(256), list(b"0123456789+-."))


@dataclass(frozen=True)
class Words:
    """A column as text: `distinct[codes[row]]` is a cell."""

    distinct: list[str]
    codes: NDArray[np.intp]


class Grid:
    """Records that all have the same number of cells.

    `numbers[row, column]` is NaN unless the cell is a plain number. `worded[column]` is True if the
    column has text: a cell that is neither a plain number nor a missing value.
    """

    def __init__(self, records: Iterable[Record], width: int, job: Job, decimal: str = ".") -> None:
        self.width = width
        self.decimal = decimal
        self._blocks: list[pa.Array] = []
        lines, size = [], 0
        for numbered, texts in _blocks(records):
            cells = pc.split_pattern(pa.array(texts, pa.string()), JOINT).flatten()
            self._blocks.append(pc.utf8_trim(cells, PADDING))
            lines.append(np.array(numbered, dtype=np.int64))
            size += self._blocks[-1].buffers()[2].size
            check_size(size, job.source)
            check_shape(sum(map(len, lines)), width, job.source)
        if not lines:
            raise InputError(f"{job.source} has no rows of data; check that it was saved whole.")
        self.lines = np.concatenate(lines)
        self._absent = pa.array([*MISSING, *NO_NUMBER, *job.options.na], pa.string())
        self._parse()

    def _parse(self) -> None:
        width = self.width
        self.numbers = np.empty((len(self.lines), width), order="F")
        self.worded = np.zeros(width, dtype=bool)
        self.filled = np.zeros(width, dtype=bool)
        row = 0
        for cells in self._blocks:
            numbers = _plain_numbers(cells, self.decimal)
            rest = np.flatnonzero(np.isnan(numbers))
            others = cells.take(rest)
            self.worded[rest[~_mask(pc.is_in(others, self._absent))] % width] = True
            self.filled |= (_mask(pc.not_equal(cells, "")).reshape(-1, width)).any(axis=0)
            block = numbers.reshape(-1, width)
            self.numbers[row : row + len(block)] = block
            row += len(block)

    def last_row(self) -> list[str]:
        return self._blocks[-1][-self.width :].to_pylist()

    def keep_rows(self, count: int) -> None:
        """Drop all but the first rows."""
        surplus = (len(self.lines) - count) * self.width
        while surplus >= len(self._blocks[-1]):
            surplus -= len(self._blocks.pop())
        self._blocks[-1] = self._blocks[-1][: len(self._blocks[-1]) - surplus]
        self.lines = self.lines[:count]
        self._parse()

    def words(self, columns: Sequence[int]) -> Iterator[Words]:
        """Return the text of these columns, fetching many at a time."""
        step = max(1, _BATCH_CELLS // len(self.lines))
        for start in range(0, len(columns), step):
            batch = np.asarray(columns[start : start + step])
            parts = [
                cells.take((np.arange(0, len(cells), self.width)[:, None] + batch).ravel())
                for cells in self._blocks
            ]
            coded = pa.concat_arrays(parts).dictionary_encode()
            texts = coded.dictionary.to_pylist()
            for indices in coded.indices.to_numpy().reshape(-1, len(batch)).T:
                used, codes = np.unique(indices, return_inverse=True)
                yield Words([texts[index] for index in used.tolist()], codes)


def _blocks(records: Iterable[Record]) -> Iterator[tuple[list[int], list[str]]]:
    lines, texts, size = [], [], 0
    for line, text in records:
        lines.append(line)
        texts.append(text)
        size += len(text)
        if size > _BLOCK_CHARACTERS:
            yield lines, texts
            lines, texts, size = [], [], 0
    if lines:
        yield lines, texts


def _mask(booleans: pa.Array) -> NDArray[np.bool_]:
    return booleans.to_numpy(zero_copy_only=False)


def _plain_numbers(cells: pa.Array, decimal: str) -> NDArray[np.float64]:
    """Parse with correct rounding, as `float` does; NaN for any other cell."""
    _, offsets, data = cells.buffers()
    numbers = np.full(len(cells), np.nan)
    if not data.size:
        return numbers
    if decimal == ",":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
        cells = pa.Array.from_buffers(pa.string(), len(cells), [None, offsets, data])
    # A look at each cell's two ends is far cheaper than the pattern, and usually enough.
    edges = np.frombuffer(offsets, np.int32, len(cells) + 1)
    characters = np.frombuffer(data, np.uint8)
    plain = edges[1:] > edges[:-1]
    plain &= _IS_START[characters.take(edges[:-1], mode="clip")]
    plain &= _IS_DIGIT[characters.take(edges[1:] - 1, mode="clip")]
    try:
        numbers[plain] = cells.filter(plain).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        plain &= _mask(pc.match_substring_regex(cells, f"^{PLAIN}$"))
        numbers[plain] = cells.filter(plain).cast(pa.float64()).to_numpy()
    return numbers
