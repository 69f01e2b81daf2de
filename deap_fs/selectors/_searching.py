"""What the selectors that search share: turning their parameters into a study's inputs."""

import copy
import warnings
from dataclasses import fields
from typing import Any, ClassVar, Self

from sklearn import get_config
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRouter

from deap_fs._errors import InputError, check_settings_dict, suggestion
from deap_fs.fitness import PassedOn, add_routes, check_weights, task_of, with_scorer
from deap_fs.learners import EstimatorLearner
from deap_fs.models import TableEstimator
from deap_fs.scoring import read_target
from deap_fs.selectors._base import TableSelector
from deap_fs.study import (
    Problem,
    Result,
    SelectSettings,
    began_with_older_class,
    make_problem,
)
from deap_fs.tables import Cases, Indices, Table, take, untouched
from deap_fs.targets import Target
from deap_fs.tasks import Resources

_RULES = ("min_features", "max_features", "fixed_features", "linked_features", "costs", "max_cost")


class _UnknownArgument(InputError, TypeError):
    """Python raises a TypeError for an argument that a function does not take."""


class Searching(TableEstimator):
    # Request groups by default, so that they are never silently ignored.
    __metadata_request__fit: ClassVar[dict[str, bool]] = dict.fromkeys(
        ("groups", "sample_weight", "time"), True
    )

    def __getstate__(self) -> dict[str, Any]:
        """A pool cannot leave its process, and a fitted estimator has no need of one."""
        return {**super().__getstate__(), "pool": None}

    def __sklearn_clone__(self) -> Self:
        """Clones share the pool, which cannot be copied."""
        twin = TableEstimator.__sklearn_clone__(copy.copy(self))
        return twin.set_params(pool=self.get_params(deep=False)["pool"])

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which metadata `fit` takes, for itself and for the estimator.

        Returns
        -------
        routing : MetadataRequest or MetadataRouter
            It requests `groups`, `sample_weight` and `time`, and whatever the estimator and the
            scorer request.
        """
        own, given = super().get_metadata_routing(), self.get_params(deep=False)
        if given["estimator"] is None:
            return own
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        return add_routes(router, *with_scorer(given["estimator"], given["scoring"]))

    def _passed_on(self, cases: Cases, fit_params: dict[str, Any], **own: Any) -> PassedOn:
        given = self.get_params(deep=False)
        if given["estimator"] is None:
            for name in fit_params:
                hint = suggestion(name, ("groups", "sample_weight", "time"))
                raise _UnknownArgument(
                    f"fit got {name!r}, but there is no estimator to pass it on to.{hint}"
                )
            return PassedOn()
        estimator, scorer = with_scorer(given["estimator"], given["scoring"])
        if cases.target.weights is not None:
            check_weights(estimator, scorer)
        return PassedOn.of(estimator, scorer, cases.n_rows, fit_params, **own)


class SearchingSelector(TableSelector, Searching):
    # A selector that an earlier release pickled lacks this.
    pos_label: Any = None

    def _target(self, y: Any, task: str | None) -> Target:
        return read_target(y, task, self.get_params(deep=False)["scoring"], self.pos_label)

    def _problem(
        self,
        cases: Cases,
        adjust: Any = None,
        older_class: bool = False,
        whole: Table | None = None,
    ) -> Problem:
        given, doubts = self.get_params(deep=False), list(self._doubts)
        if given["costs"] is not None and given["max_cost"] is None:
            doubts.append("costs has no effect without max_cost.")
        rules = {name: given[name] for name in _RULES}
        # What looks like an identifier to us may be text that the user's pipeline can read.
        return make_problem(
            cases,
            rules,
            given["estimator"] is None,
            adjust=adjust,
            doubts=doubts,
            scoring=given["scoring"],
            older_class=older_class or began_with_older_class(given["checkpoint"]),
            whole=whole,
        )

    def _settings(
        self, X: Any, problem: Problem, passed: PassedOn, rows: Indices | None = None
    ) -> SelectSettings:
        """The problem was made from these `rows` of `X`."""
        given = self.get_params(deep=False)
        check_settings_dict("fitness_params", given["fitness_params"])
        estimator, options = given["estimator"], dict(given["fitness_params"] or {})
        if given["n_neighbors"] is not None:
            options["n_neighbors"] = given["n_neighbors"]
        settings = {one.name: given.get(one.name) for one in fields(SelectSettings)}
        if estimator is not None:
            if options or given["fitness"] not in (None, "pnn"):
                raise InputError(
                    "fitness, fitness_params and n_neighbors do not go with an estimator."
                )
            X, passed = (
                take(take(untouched(X), rows), problem.rows),
                passed.take(rows).take(problem.rows),
            )
            settings["estimator"] = EstimatorLearner(
                problem.cases, estimator, given["scoring"], X, passed
            )
        return SelectSettings(**{**settings, "fitness_params": options})


def task_for(estimator: Any, task: str | None) -> str | None:
    if estimator is None:
        return task
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"The first argument is an estimator, such as SVC(), or None; got {estimator!r}."
        )
    return task or task_of(estimator)


def resources_of(selector: Any, passed: PassedOn, **data: Any) -> Resources:
    """`data` is whatever else shapes the answer, and is not in the problem."""
    objects = {name: getattr(selector, name) for name in ("scoring", "search", "search_params")}
    if selector.estimator is not None:
        objects |= {
            "estimator": clone(selector.estimator),
            "transform_output": get_config()["transform_output"],
            "fit parameters": [
                {**to.whole, **to.by_row} for to in (passed.to_fit, passed.to_score)
            ],
            "y": passed.own_target,
            **data,
        }
    return Resources(selector.n_jobs, selector.pool, selector.checkpoint, own_objects=objects)


def warn_of(result: Result) -> list[str]:
    """Issue a result's warnings, and return them together with its notes."""
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=3)
    return result.warnings + result.notes
