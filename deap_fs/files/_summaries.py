"""Rows of totals and means, which spreadsheets have below the data."""

import re

import numpy as np
from numpy.typing import NDArray

from deap_fs._text import shown
from deap_fs.files._grid import Grid
from deap_fs.files._job import Job
from deap_fs.files._numbers import written_number

_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.I)
_MEAN = re.compile(r"(?:mean|average|avg):?", re.I)
_SUMMARY = re.compile(
    rf"{_TOTAL.pattern}|{_MEAN.pattern}|(?:median|m(?:in|ax)(?:imum)?|count|n|s\.?d|sem?|%?cv"
    r"|std?\.? ?dev|std|standard deviation|variance)[.:]?",
    re.I,
)
_MIN_ROWS_WITHOUT_A_NAME = 6


def drop_summaries(grid: Grid, job: Job) -> None:
    """Drop a final total or mean and the rows after it, if the values above confirm it."""
    names = sorted(_summary_names(grid).items())
    claims = {row: name for row, name in names if _TOTAL.fullmatch(name) or _MEAN.fullmatch(name)}
    end = len(grid.lines)
    if claims:
        numbers = _written_numbers(grid)
        end = next((row for row, name in claims.items() if _is_confirmed(numbers, row, name)), end)
    if not names and _is_bare_total(grid.numbers):
        end -= 1
    for row, name in names:
        if row < end and (end < len(grid.lines) or row in claims):
            job.warn(
                "rows named like a summary",
                f"Line {grid.lines[row]} is called {shown(name)}, but is kept as data; delete it "
                "if it sums up other rows.",
            )
    for line in grid.lines[end:]:
        job.warn("lines of totals", f"Line {line} holds totals or statistics, and is skipped.")
    if end < len(grid.lines):
        grid.keep_rows(end)


def _summary_names(grid: Grid) -> dict[int, str]:
    """Find last rows with a summary's name that no other row has: 'Average' may be a rating."""
    columns = [place for place, cell in enumerate(grid.last_row()[:3]) if _SUMMARY.fullmatch(cell)]
    names = {}
    for words in grid.words(columns[:1]):
        counts = np.bincount(words.codes)
        for row in range(len(words.codes) - 1, 1, -1):
            name = words.distinct[words.codes[row]]
            is_unique = counts[words.codes[row]] == 1
            if not (_TOTAL.fullmatch(name) or (is_unique and _SUMMARY.fullmatch(name))):
                break
            names[row] = name
            if not is_unique:
                break
    return names


def _is_confirmed(numbers: NDArray[np.float64], row: int, name: str) -> bool:
    """Is this row the total or the mean of those above, as its name says?"""
    numbers = numbers[:, np.isfinite(numbers[row]) & np.isfinite(numbers[:row]).any(axis=0)]
    above, stated = numbers[:row], numbers[row]
    with np.errstate(all="ignore"):
        if _TOTAL.fullmatch(name):
            return bool(np.isclose(np.nansum(above, axis=0), stated, rtol=1e-3).any())
        # A mean is often shown rounded.
        near = np.abs(np.nanmean(above, axis=0) - stated) < 0.05 * np.nanstd(above, axis=0)
    return bool(2 * near.sum() > len(near))


def _written_numbers(grid: Grid) -> NDArray[np.float64]:
    """The grid's numbers, with those that have a currency or grouped thousands."""
    numbers = grid.numbers.copy()
    columns = np.flatnonzero(grid.worded).tolist()
    for column, words in zip(columns, grid.words(columns), strict=True):
        written = map(written_number, words.distinct)
        values = [one.values.get(grid.decimal, np.nan) if one else np.nan for one in written]
        numbers[:, column] = np.array(values)[words.codes]
    return numbers


def _is_bare_total(numbers: NDArray[np.float64]) -> bool:
    """Detect an unnamed total: every number must be its column's sum, and two clearly so."""
    known = np.isfinite(numbers[-1])
    if len(numbers) < _MIN_ROWS_WITHOUT_A_NAME:
        return False
    with np.errstate(all="ignore"):
        stands_out = numbers[-1] > 2 * np.abs(np.fmax.reduce(numbers[:-1]))
        return bool(
            stands_out.sum() > 1
            and np.allclose(np.nansum(numbers[:-1, known], axis=0), numbers[-1, known], rtol=1e-3)
        )
