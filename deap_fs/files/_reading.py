"""What every file reader returns: a table, and its cells as they were written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.files._cells import LITERAL, Kind, as_told
from deap_fs.files._job import Dialect, Job
from deap_fs.files._numbers import BARE_NA


@dataclass(frozen=True)
class Reading:
    """A table, notes on how it was read, and the line of the file on which each row starts."""

    frame: pd.DataFrame
    notes: list[str]
    lines: NDArray[np.int64] | None
    dialect: Dialect = field(default_factory=Dialect)
    untyped: "Untyped | None" = None

    @property
    def cells(self) -> "Untyped":
        """The cells as written. They are kept with `untyped`, `row_names` or `transpose`."""
        return cast("Untyped", self.untyped)


@dataclass(frozen=True)
class Untyped:
    """Cells from which some columns can be copied or typed later.

    `columns` maps each name to its place in the grid and to the kind that the file declares.
    """

    grid: Any
    columns: Mapping[str, tuple[int, Kind]]
    job: Job
    convert: Callable[..., Reading]

    def text(self, names: Sequence[str]) -> pd.DataFrame:
        """Give the cells without the quotes and the padding around them."""
        found = self.grid.words([self.columns[name][0] for name in names])
        cells = np.empty((len(self.grid.numbers), len(names)), dtype=object)
        for place, words in enumerate(found):
            distinct = ["NA" if w == BARE_NA else w.removeprefix(LITERAL) for w in words.distinct]
            cells[:, place] = np.array(distinct, dtype=object)[words.codes]
        return pd.DataFrame(cells, columns=list(names), dtype=object)

    def typed(self, nominal: Mapping[str, bool | None]) -> Reading:
        """Read columns as labels (True), as numbers or dates (False), or as they seem (None).

        All the notes are warnings.
        """
        job = Job(self.job.source, self.job.options)
        places = [self.columns[name][0] for name in nominal]
        # A new row may have a category that its file does not declare.
        kinds = [
            as_told(replace(self.columns[name][1], categories=None), told)
            for name, told in nominal.items()
        ]
        reading = self.convert(self.grid, places, list(nominal), kinds, job)
        return replace(reading, notes=job.all_warnings())
