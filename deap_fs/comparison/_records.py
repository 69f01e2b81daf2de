"""What a run records of its generations, whatever the search does with its own logbook."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from deap import tools

from deap_fs.evaluation import Bits, Evaluator
from deap_fs.tools import genes_of, mean_difference, scored_mask

Records = dict[str, list[Any]]
"""Each field's value in every generation: a checkpoint then spells a field's name only once."""


class Recorder:
    """Stands in for `stats`. It keeps each record, so that a search that is stopped loses none."""

    def __init__(self, evaluator: Evaluator, stats: Any) -> None:
        assert evaluator.ledger is not None
        self._evaluator, self._ledger = evaluator, evaluator.ledger
        self._stats = tools.Statistics() if stats is None else stats
        self._rows: list[dict[str, Any]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_stats"), name)

    def compile(self, population: Sequence[Any]) -> dict[str, Any]:
        own = self._stats.compile(population)
        if len(population):
            self._rows.append(_row(len(self._rows), self._ledger.evaluations, population, own))
        return own

    def records(self, population_size: int) -> Records:
        """If the search showed no population, take its subsets in turn, that many at a time."""
        tried = [] if self._rows else list(self._ledger.budget.numbers)[: self._ledger.evaluations]
        for gen, first in enumerate(range(0, len(tried), population_size)):
            batch = tried[first : first + population_size]
            values = self._evaluator.score([(genes, genes, False) for genes in batch])
            members = list(map(scored_mask, batch, values))
            self._rows.append(_row(gen, first + len(batch), members, self._stats.compile(members)))
        fields = dict.fromkeys(field for row in self._rows for field in row)
        return {field: [row.get(field) for row in self._rows] for field in fields}


def records_of_answer(mask: Bits, values: tuple[float, ...], stats: Any) -> Records:
    """Give the one record of an entrant that is no search."""
    members = [scored_mask(mask.tobytes(), values)]
    row = _row(0, 0, members, {} if stats is None else stats.compile(members))
    return {field: [value] for field, value in row.items()}


def as_logbook(records: Records) -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.header = list(records)
    for values in zip(*records.values(), strict=True):
        logbook.record(**dict(zip(records, values, strict=True)))
    return logbook


def _row(gen: int, evaluations: int, members: Sequence[Any], own: Any) -> dict[str, Any]:
    genes = genes_of(list(members))
    return {
        "gen": gen,
        "evaluations": evaluations,
        "size": int(np.count_nonzero(genes)) / len(genes),
        "diversity": mean_difference(genes),
        **(_plain(own) if own else {}),
    }


def _plain(value: Any) -> Any:
    """Give what a checkpoint can hold, so that a run that is read back equals a new one."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple | bytearray):
        return [_plain(one) for one in value]
    return value if isinstance(value, int | float | str | None) else repr(value)
