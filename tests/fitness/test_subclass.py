"""A fitness that is written as docs/architecture.md says: `feature_names` and `_measure` alone."""

from dataclasses import dataclass

import numpy as np
import pytest

from deap_fs import ResampledSelector, algorithms, selection_toolbox
from deap_fs.fitness import Fitness
from deap_fs.learners import FITNESSES, Learner
from deap_fs.learners._learner import TablePredictor
from deap_fs.tables import Cases, as_cases
from tests.study.tables import kept, normal


class Misfit(Fitness):
    def __init__(self, cases):
        self.feature_names, self.cases = cases.table.schema.names, cases

    def _measure(self, genes):
        X, y = self.cases.table.values, self.cases.target.values
        return np.mean((genes @ X.T - y) ** 2, axis=1)[:, None]


@dataclass(frozen=True)
class Summing(Learner):
    cases: Cases

    def fitness(self, rows, columns, splits):
        return Misfit(self.cases.take(rows, columns))

    def predictor(self, rows, columns, weights=None):
        return TablePredictor(self.cases.table, columns, lambda t: t.values.sum(1, keepdims=True))

    def guess_error(self, rows):
        return self.cases.target.values[rows].var()

    def settings(self):
        return {"fitness": "summing"}


@pytest.mark.parametrize("preset", ["guided", "audited", "paper"])
def test_it_serves_every_preset(preset, monkeypatch):
    monkeypatch.setitem(FITNESSES, "summing", lambda cases, *_: Summing(cases))
    X, rng = normal(60, 4)
    study = ResampledSelector(fitness="summing", preset=preset, n_runs=2, random_state=0)
    assert kept(study.fit(X, X.x1 + X.x3 + 0.1 * rng.normal(size=60))) == ["x1", "x3"]


def test_it_serves_a_toolbox_and_the_guided_search():
    X, _ = normal(60, 4)
    toolbox = selection_toolbox(Misfit(as_cases(X, X.x1 + X.x3)), random_state=0)
    (best, *_), _ = algorithms.eaGuidedStepwise(toolbox.population(1), toolbox, verbose=False)
    assert toolbox.evaluate([0, 1, 0, 1]) == (pytest.approx(0),)
    assert "x1" in toolbox.features(best)
