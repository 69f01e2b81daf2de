"""Masks as NumPy arrays with one bit for each free block, for searches that work on arrays."""

import random
from typing import Any

import numpy as np
from deap import base

from deap_fs._toolboxes import stream_of
from deap_fs.algorithms._driver import Population, constraints_of, flipped
from deap_fs.evaluation import Bits
from deap_fs.tools import genes_of, in_use, repair


class Space:
    """Converts between individuals and their bits, and holds a search's random numbers.

    Fixed columns have no bit, and linked columns share one.
    """

    def __init__(self, toolbox: base.Toolbox, population: Population) -> None:
        self.constraints = constraints = constraints_of(toolbox, population)
        self.toolbox, self._template = toolbox, toolbox.clone(population[0])
        del self._template.fitness.values
        self._leaders = np.array([block[0] for block in constraints.moves], dtype=np.intp)
        self._free = np.flatnonzero(~constraints.fixed)
        bit_of_block = np.zeros(len(constraints.block), np.intp)
        bit_of_block[constraints.block[self._leaders]] = np.arange(len(self._leaders))
        self._bit_of_free = bit_of_block[constraints.block[self._free]]
        self.n_bits = len(self._leaders)
        # An individual is then its own bits, and needs no detour through NumPy.
        self._plain = constraints.unconstrained and isinstance(self._template, bytearray)
        with stream_of(toolbox):
            self.rng = np.random.default_rng(random.getrandbits(64))

    @property
    def max_density(self) -> float:
        """Roughly the largest share of the bits that the limits on size and cost allow."""
        rules = self.constraints
        affordable = rules.max_cost / (float(rules.costs.sum()) or 1.0)
        return min(rules.max_features / len(rules.block), affordable)

    def bits(self, individuals: Population) -> Bits:
        """Give `[individual, bit]`."""
        genes = genes_of(individuals)
        return genes != 0 if self.constraints.unconstrained else genes[:, self._leaders] != 0

    def mask(self, bits: Bits) -> Bits:
        """Give the columns that these bits stand for, with the fixed ones."""
        if self.constraints.unconstrained:
            return bits
        mask = self.constraints.fixed.copy()
        mask[self._free] = bits[self._bit_of_free]
        return mask

    def individual(self, bits: Bits) -> Any:
        """Make an individual of these bits, and repair it if it breaks a constraint."""
        return self._repaired(self._unrepaired(self.mask(bits)))

    def individuals(self, bits: Bits) -> Population:
        if not self._plain:
            return list(map(self.individual, bits))
        clone, n, made = self.toolbox.clone, self.n_bits, []
        genes = bits.tobytes()
        for first in range(0, len(genes), n):
            one = clone(self._template)
            one[:] = genes[first : first + n]
            made.append(one if 1 in one else self._repaired(one))
        return made

    def bit_string(self, individual: Any) -> bytes:
        """Give one byte of 0 or 1 for each bit."""
        return bytes(individual) if self._plain else self.bits([individual]).tobytes()

    def flipped(self, individual: Any, bits: list[int]) -> Any:
        """Copy an allowed individual with these bits flipped, and repair the copy if need be."""
        genes = [gene for bit in bits for gene in self.constraints.moves[bit]]
        return self._repaired(flipped(self.toolbox, individual, genes))

    def _repaired(self, made: Any) -> Any:
        if 1 in made if self.constraints.unconstrained else self.constraints.allows(in_use(made)):
            return made
        with stream_of(self.toolbox):
            return repair(made, self.constraints)

    def _unrepaired(self, mask: Bits) -> Any:
        if not isinstance(self._template, bytearray):
            changed = np.flatnonzero(in_use(self._template) != mask).tolist()
            return flipped(self.toolbox, self._template, changed)
        made = self.toolbox.clone(self._template)
        made[:] = mask.tobytes()
        return made
