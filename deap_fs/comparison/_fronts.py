"""The quality of a front: its hypervolume, and its distance from the best that is known."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.tables import Floats

REFERENCE = 1.1
"""In each scaled objective. It lies beyond 1, so that a subset of all the columns still counts."""

_STEPS_A_DOUBLING = 4


@dataclass(frozen=True)
class Box:
    """Where fronts are measured. Points are `[subset, objective]`, with the error first.

    Each objective is divided by its `unit`, and a volume by `whole`. A subset whose error is NaN
    is left out.
    """

    unit: Floats
    corner: Floats
    whole: float

    @classmethod
    def scaled(cls, limits: Sequence[float]) -> "Box":
        """Divide by the guess's error and the values of all columns. A volume is a share."""
        corner = np.full(len(limits), REFERENCE)
        return cls(np.abs(limits), corner, float(corner.prod()))

    @classmethod
    def plain(cls, names: Sequence[str], n_columns: int, corner: Sequence[float]) -> "Box":
        """Leave the objectives as they are, but for the size: that is a share of the columns."""
        unit = [n_columns if name == "size" else 1 for name in names]
        return cls(np.array(unit, float), np.array(corner, float), 1.0)

    def hypervolume(self, points: Floats) -> float:
        import moocore

        placed = points / self.unit
        inside = placed[(placed < self.corner).all(axis=1)]
        return (
            float(moocore.hypervolume(inside, ref=self.corner) / self.whole) if len(inside) else 0.0
        )

    def chosen_hypervolume(self, train: Floats, test: Floats) -> float:
        """Give the volume above the test errors of the subsets that the training errors choose.

        Within each limit on the other objectives, the plain hypervolume takes the lowest test
        error, so the test rows choose. This takes the subset with the lowest training error.
        """
        placed = test / self.unit
        inside = np.flatnonzero((placed[:, 1:] < self.corner[1:]).all(axis=1))
        edges = [np.unique(values) for values in placed[inside, 1:].T]
        heights = np.zeros([len(edge) for edge in edges])
        # The best comes last. Of equals, that is the one with less of the other objectives.
        for error, *others in placed[inside[np.lexsort(train[inside].T[::-1])[::-1]]]:
            allowed = tuple(
                slice(edge.searchsorted(value), None)
                for edge, value in zip(edges, others, strict=True)
            )
            heights[allowed] = np.fmax(self.corner[0] - error, 0)
        for edge, end in zip(edges[::-1], self.corner[:0:-1], strict=True):
            heights = heights @ np.diff(edge, append=end)
        return float(heights / self.whole)

    def igd(self, points: Floats, pool: Floats) -> float:
        """Give the mean distance from each point of the pool's front to the nearest of `points`."""
        import moocore

        points, pool = (one[~np.isnan(one[:, 0])] / self.unit for one in (points, pool))
        if not len(points) or not len(pool):
            return math.nan
        return float(moocore.igd(points, ref=moocore.filter_dominated(pool)))

    def progress(self, arrivals: Floats, last: int) -> Iterator[tuple[int, float]]:
        """Give the training hypervolume after 1, 2, 3, ... evaluations, in growing steps.

        `arrivals` is as in `RunOutcome`.
        """
        import moocore

        counts = 2 ** np.arange(0, math.log2(max(last, 1)), 1 / _STEPS_A_DOUBLING)
        volume, n_seen = 0.0, 0
        for count in np.unique([*counts.round().astype(int), last]).tolist():
            if len(seen := arrivals[arrivals[:, 0] <= count]) > n_seen:
                on_front = moocore.is_nondominated(np.delete(seen, [0, 2], axis=1))
                volume, n_seen = self.hypervolume(seen[on_front, 2:]), len(seen)
            yield count, volume
