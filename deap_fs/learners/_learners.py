"""The table of the built-in learners."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from deap_fs._errors import InputError, Option, check_choice
from deap_fs.learners._boosting import boosting_learner
from deap_fs.learners._c45 import tree_learner
from deap_fs.learners._learner import Learner, ModelDefaults
from deap_fs.learners._linear import linear_learner
from deap_fs.learners._pairs import neighbors_learner, pnn_learner
from deap_fs.tables import Cases

FITNESSES: dict[str, Callable[[Cases, ModelDefaults, Any, dict[str, Any]], Learner]] = {
    "pnn": pnn_learner,
    "knn": neighbors_learner,
    "c45": tree_learner,
    "linear": linear_learner,
    "additive": partial(linear_learner, knots="auto"),
    "boosting": boosting_learner,
}


def usual_fitness(cases: Cases) -> str:
    return next(iter(cases.target.fitnesses or FITNESSES))


def make_learner(
    cases: Cases, fitness: str, defaults: ModelDefaults, scoring: Any, options: Mapping[str, Any]
) -> Learner:
    """Build a learner by name. Each maker takes the options that it knows out of the dict."""
    check_choice("fitness", fitness, FITNESSES)
    target = cases.target
    if target.fitnesses and fitness not in target.fitnesses:
        able = ", ".join(map(repr, target.fitnesses))
        raise InputError(f"The model {fitness!r} has no form for {target.task}; use one of {able}.")
    unused = dict(options)
    learner = FITNESSES[fitness](cases, defaults, scoring, unused)
    for name in unused:
        raise InputError(f"The fitness {fitness!r} has no setting ", Option(name), ".")
    return learner
