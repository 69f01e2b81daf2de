"""What the user's estimator and scorer are given beside X: a target, weights and fit parameters."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import has_fit_parameter

from deap_fs._errors import InputError, Option
from deap_fs.scoring import estimator_takes_weights, takes_weights, warn_of_unweighted
from deap_fs.tables import Indices, Target, indexable, take
from deap_fs.targets import Survival


@dataclass(frozen=True)
class Arguments:
    """Keyword arguments. Those in `by_row` have an entry for each row."""

    whole: Mapping[str, Any] = field(default_factory=dict)
    by_row: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any], n_rows: int) -> Self:
        by_row = {name: indexable(v) for name, v in given.items() if _n_rows(v) == n_rows}
        return cls({name: v for name, v in given.items() if name not in by_row}, by_row)

    def take(self, rows: Indices) -> Self:
        return replace(self, by_row={name: take(v, rows) for name, v in self.by_row.items()})


@dataclass(frozen=True)
class PassedOn:
    """`own_target` takes the place of the target's labels: it holds the user's `y`, or nothing."""

    to_fit: Arguments = Arguments()
    to_score: Arguments = Arguments()
    own_target: tuple[Any, ...] | None = None

    @classmethod
    def of(
        cls, estimator: Any, scorer: Any, n_rows: int, fit_params: Mapping[str, Any], **own: Any
    ) -> Self:
        """Under metadata routing, each gets what it requests, of our `own` arguments too."""
        if not get_config()["enable_metadata_routing"]:
            return cls(Arguments.of(fit_params, n_rows))
        router = add_routes(MetadataRouter(owner="the search"), estimator, scorer)
        own = {name: own[name] for name in router.consumes("fit", own) if own[name] is not None}
        try:
            router.validate_metadata(method="fit", params=fit_params)
        except TypeError as error:
            raise InputError(f"{error} Request it with set_fit_request.") from None
        routed = router.route_params(caller="fit", params={**own, **fit_params})
        to_fit, to_score = routed.estimator.fit, routed.scorer.score
        return cls(Arguments.of(to_fit, n_rows), Arguments.of(to_score, n_rows))

    def with_target(self, y: Any, n_rows: int) -> Self:
        if y is not None and (found := _n_rows(y := indexable(y))) != n_rows:
            raise InputError(
                f"Found inconsistent numbers of samples: X has {n_rows} rows, but y has {found}."
            )
        return replace(self, own_target=() if y is None else (y,))

    def take(self, rows: Indices | None) -> "PassedOn":
        if rows is None:
            return self
        own = self.own_target and tuple(take(y, rows) for y in self.own_target)
        return PassedOn(self.to_fit.take(rows), self.to_score.take(rows), own)

    def fit(self, estimator: Any, X: Any, target: Target, rows: Indices) -> Any:
        """Fit a clone on `X`, which holds these rows of `target` and of what is passed on."""
        given, model = self.to_fit.take(rows), clone(estimator)
        weights = {}
        if target.weights is not None and estimator_takes_weights(estimator):
            weights[_weight_parameter(estimator)] = target.weights[rows]
        model.fit(X, *self._y(target, rows), **weights, **given.whole, **given.by_row)
        return model

    def predictor(self, estimator: Any, X: Any, target: Target, rows: Indices) -> Any:
        """Fit a clone whose predictions can be pooled with those of other folds."""
        model = self.fit(estimator, X, target, rows)
        return _Risks.of(model, X) if isinstance(target, Survival) else model

    def score(self, scorer: Any, model: Any, X: Any, target: Target, rows: Indices) -> float:
        given, weights = self.to_score.take(rows), {}
        if target.weights is not None and takes_weights(scorer):
            weights["sample_weight"] = target.weights[rows]
        return scorer(model, X, *self._y(target, rows), **weights, **given.whole, **given.by_row)

    def _y(self, target: Target, rows: Indices) -> list[Any]:
        if self.own_target is None:
            return [target.take(rows).labels]
        return [take(y, rows) for y in self.own_target]


@dataclass(frozen=True)
class _Risks:
    """A survival model's risks have no origin and no unit, so its training rows give both."""

    model: Any
    mean: float
    unit: float

    @classmethod
    def of(cls, model: Any, X: Any) -> Self:
        predicted, last = model.predict(X), model[-1] if isinstance(model, Pipeline) else model
        # Some of scikit-survival's models predict a time, and say so.
        sign = 1 if getattr(last, "_predict_risk_score", True) else -1
        return cls(model, predicted.mean(), sign * (predicted.std() or 1))

    def predict(self, X: Any) -> Any:
        return (self.model.predict(X) - self.mean) / self.unit


def add_routes(router: MetadataRouter, estimator: Any, scorer: Any) -> MetadataRouter:
    """Our `fit` calls the estimator's `fit` and the scorer."""
    for name, callee, one in (("estimator", "fit", estimator), ("scorer", "score", scorer)):
        # Older versions of scikit-learn do not see that `fit_transform` calls `fit`.
        mapping = MethodMapping().add(caller="fit", callee=callee)
        router.add(method_mapping=mapping.add(caller="fit_transform", callee=callee), **{name: one})
    return router


def _weight_parameter(estimator: Any) -> str:
    """Name the argument of `fit` that takes sample weights. A pipeline's last step gets them."""
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    takes_any = inspect.getfullargspec(inspect.unwrap(estimator.fit)).varkw is not None
    if not takes_any and not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} takes no ",
            Option("sample_weight"),
            "; leave the weights out, or choose another estimator.",
        )
    return "sample_weight"


def check_weights(estimator: Any, scorer: Any) -> None:
    """Refuse weights that the estimator cannot be fitted with, and tell if no score uses them."""
    _weight_parameter(estimator)
    warn_of_unweighted(scorer)


def _n_rows(value: Any) -> int | None:
    if isinstance(value, str | bytes | Mapping | set | frozenset | type):
        return None
    if hasattr(value, "shape"):
        return next(iter(value.shape), None)
    return len(value) if hasattr(value, "__len__") and not hasattr(value, "fit") else None
