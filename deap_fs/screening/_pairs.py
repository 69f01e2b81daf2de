"""The search for pairs of columns whose product goes with the target.

With the columns as scaled ranks `Z[factor, row]` and the target's residuals `r`, `(Z * r) @ Z.T`
scores every product at once. That only finds each column's best partner. The product is then
tested like any other view, so groups, times and rare flags are allowed for.

A pair that works through a curve, such as a ring, leaves no product but a wave in each of its
columns. So each column's best wave is sought too: the cosines of its ranks, as in Neyman's smooth
test. The strongest columns are then paired again, by the products of their U shapes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from deap_fs.screening._views import BLOCK_CELLS, Views
from deap_fs.stats import Span
from deap_fs.tables import Floats, Indices

PAIR_SHARE, N_KINDS = 0.1, 3
"""The share of a column's error rate that goes, in equal parts, to its waves, its products and the
products of its U shape. More would gain them little, and the column's own test would pay for it."""

MAX_PAIRED_COLUMNS = 5000
"""Up to this width all pairs are scanned. There the scan takes about as long as ranking the
values does, and its time grows with the square of the width."""

N_PARTNERS = 256
"""In a wider table, each column is paired with this many: those that are strongest alone."""

MAX_PAIRED_CLASSES = 10
"""Each class against the rest takes a scan of its own, so only the commonest get one."""

_WAVES = (3, 4, 5, 6)
"""Half periods over a column's range. One is its trend, and two are its U shape."""

_N_CURVED_PARTNERS = 8
"""A column of a curved pair shows alone too, so a few partners do, and they cost little."""

_TAIL = PAIR_SHARE / N_KINDS / 2
_STEP_CELLS = 2**19
_MIN_STEP = 64

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Pairs:
    """Pairs that are worth a test.

    Attributes
    ----------
    factors : ndarray of shape (n_factors, n_rows)
    chosen, columns : ndarray of shape (n_chosen, 2)
        Each pair's factors, and the columns that they come from.
    n_tried : ndarray of shape (n_chosen, 2)
        The number of products that were scanned with each of those columns.
    n_pairs : float
        The number of all the products that were scanned.
    """

    factors: Singles
    chosen: Indices
    columns: Indices
    n_tried: Floats
    n_pairs: float

    def products(self) -> Iterator[Views]:
        """Yield the products as views. In place of a column, each has its pair's position."""
        step = max(4, BLOCK_CELLS // self.factors.shape[1])
        for start in range(0, len(self.chosen), step):
            first, second = self.chosen[start : start + step].T
            values = self.factors[first].astype(float) * self.factors[second]
            yield Views(values, start + np.arange(len(first)), np.ones(len(first)), uneven=True)


class PairSearch:
    """Collects the columns' factors while they are tested alone, and then pairs them.

    A pair or a wave is put forward if its p-value, corrected among its column's, may be under
    its part of `PAIR_SHARE`.
    """

    def __init__(self, target: Floats, covariates: Span) -> None:
        self._covariates = covariates
        self.waves: list[Views] = []
        residuals = covariates.residuals(target[:MAX_PAIRED_CLASSES])
        residuals *= 1 if covariates.weights is None else covariates.weights
        self._residuals = _unit_spread(residuals)[0]
        self._factors: list[Singles] = []
        self._owners: list[Indices] = [np.empty(0, np.intp)]

    @property
    def has_pairs(self) -> bool:
        return len(np.unique(np.concatenate(self._owners))) > 1

    def add(self, views: Views) -> None:
        # This takes normal scores very nearly back to ranks, so that no row rules a product.
        ranks = np.tanh(0.85 * views.values[: views.n_factors].astype(np.float32))
        factors, varies = _unit_spread(self._covariates.residuals(ranks))
        self._factors.append(factors)
        self._owners.append(owners := views.columns[: views.n_factors][varies])
        if len(factors) and len(self._residuals):
            self._add_waves(ranks[varies], factors, owners)

    def _add_waves(self, ranks: Singles, factors: Singles, owners: Indices) -> None:
        angles, n_rows = (ranks + 1) * np.float32(np.pi / 2), ranks.shape[1]
        z = np.empty((len(_WAVES), len(ranks)))
        for place, half_periods in enumerate(_WAVES):
            wave = np.cos(half_periods * angles)
            squares = np.vecdot(wave, wave) - wave.sum(axis=1) ** 2 / n_rows
            spread = np.sqrt(np.maximum(squares / n_rows, 1e-3))
            z[place] = np.abs(wave @ self._residuals.T).max(axis=1) / spread
        # A wave that hardly beats the trend would add nothing to the column's evidence.
        trend = np.abs(factors @ self._residuals.T).max(axis=1)
        needed = -ndtri(_TAIL / len(_WAVES) / len(self._residuals)) * np.sqrt(n_rows)
        if (found := z.max(axis=0) > np.maximum(needed, 1.1 * trend)).any():
            best = np.take(_WAVES, z.argmax(axis=0)[found])
            shares = np.full(len(best), 1 / len(_WAVES))
            self.waves.append(Views(np.cos(best[:, None] * angles[found]), owners[found], shares))

    def best_products(self, strength: Floats) -> Pairs:
        """Give each factor's best pair."""
        self._factors = [np.vstack(self._factors)]
        n_leading = len(strength) if len(strength) <= MAX_PAIRED_COLUMNS else N_PARTNERS
        return self._best(self._factors[0], np.concatenate(self._owners), strength, n_leading)

    def best_curves(self, strength: Floats) -> Pairs:
        """Give the best pair of each factor's U shape, which is one period of a cosine."""
        curves = np.cos(np.vstack(self._factors) * np.float32(np.pi / np.sqrt(3)))
        curves, varies = _unit_spread(self._covariates.residuals(curves))
        owners = np.concatenate(self._owners)[varies]
        return self._best(curves, owners, strength, _N_CURVED_PARTNERS)

    def _best(self, factors: Singles, owners: Indices, strength: Floats, n_leading: int) -> Pairs:
        """Pair the factors of the `n_leading` strongest columns with those of all the others."""
        leads = np.isin(owners, np.argsort(-strength, kind="stable")[:n_leading])
        if not leads.all():
            order = np.argsort(~leads, kind="stable")
            factors, owners, leads = factors[order], owners[order], leads[order]
        n_leads, n_own = int(leads.sum()), np.bincount(owners)[owners]
        n_partners = np.maximum(np.where(leads, len(owners) - n_own, n_leads), 1)
        n_tests = n_partners * max(len(self._residuals), 1)
        best = -ndtri(_TAIL / n_tests).astype(np.float32)
        partner = np.full(len(owners), -1)
        for residuals in self._residuals:
            _raise_best(best, partner, _scaled(factors, residuals), residuals, owners, n_leads)
        found = np.flatnonzero(partner >= 0)
        chosen = np.unique(np.sort(np.column_stack([found, partner[found]])), axis=0)
        n_tried = (n_partners * n_own).astype(float)
        return Pairs(factors, chosen, owners[chosen], n_tried[chosen], max(n_partners.sum() / 2, 1))


def _unit_spread(centred: NDArray[np.floating]) -> tuple[Singles, NDArray[np.bool_]]:
    """Scale the rows that vary to a mean square of 1, and mark them."""
    spread = np.sqrt(np.vecdot(centred, centred) / centred.shape[1])
    varies = spread > 1e-5
    return (centred[varies] / spread[varies, None]).astype(np.float32), varies


def _scaled(factors: Singles, residuals: Singles) -> Singles:
    """Scale the factors so that a pair's sum is a z score, if its two factors are independent.

    A factor that is large where the residuals are would otherwise be every column's best partner.
    """
    variance = np.einsum("fr,fr,r->f", factors, factors, residuals**2) / len(residuals)
    return factors / np.sqrt(np.maximum(variance, 1e-6) * len(residuals) ** 0.5)[:, None]


def _raise_best(
    best: Singles,
    partner: Indices,
    factors: Singles,
    residuals: Singles,
    owners: Indices,
    n_leads: int,
) -> None:
    """Pair each of the first `n_leads` factors with every later one, and note each new best."""
    step = max(_MIN_STEP, _STEP_CELLS // max(len(factors), 1))
    for start in range(0, n_leads, step):
        stop = min(start + step, n_leads)
        z = (factors[start:stop] * residuals) @ factors[start:].T
        np.abs(z, out=z)
        # The factors of one column stand side by side, and are no pair.
        near = owners[start : stop + Views.MAX_FACTORS]
        z[:, : len(near)][owners[start:stop, None] == near] = 0
        for side in (z, z.T):
            largest = side.max(axis=1)
            better = np.flatnonzero(largest > best[start : start + len(side)])
            best[start + better] = largest[better]
            partner[start + better] = start + side[better].argmax(axis=1)
