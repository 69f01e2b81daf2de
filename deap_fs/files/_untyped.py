"""A file's cells as they were written, from which some columns can be copied or typed later."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.files._cells import LITERAL, NOMINAL, NUMERIC, Kind
from deap_fs.files._reading import Job, Reading


@dataclass(frozen=True)
class Untyped:
    """`columns` maps each name to its place in the grid and to the kind that the file declares."""

    grid: Any
    columns: Mapping[str, tuple[int, Kind]]
    job: Job
    convert: Callable[..., Reading]

    def text(self, names: Sequence[str]) -> pd.DataFrame:
        """Give the cells without the quotes and the padding around them. None is missing."""
        found = self.grid.words([self.columns[name][0] for name in names])
        cells = np.empty((len(self.grid.numbers), len(names)), dtype=object)
        for place, words in enumerate(found):
            distinct = [word.removeprefix(LITERAL) for word in words.distinct]
            cells[:, place] = np.array(distinct, dtype=object)[words.codes]
        return pd.DataFrame(cells, columns=list(names), dtype=object)

    def typed(self, nominal: Mapping[str, bool]) -> Reading:
        """Read these columns as labels (True) or as numbers or dates. The notes are warnings."""
        job, places, kinds = Job(self.job.source, self.job.options), [], []
        for name, is_nominal in nominal.items():
            place, kind = self.columns[name]
            places.append(place)
            kinds.append(NOMINAL if is_nominal else kind if kind.nominal is False else NUMERIC)
        reading = self.convert(self.grid, places, list(nominal), kinds, job)
        return replace(reading, notes=job.all_warnings())
