"""Which of the user's scorers and estimators are given the sample weights."""

import inspect
import warnings
from typing import Any


def takes_weights(scorer: Any) -> bool:
    """Can the scorer take `sample_weight`, and has it not declined them?"""
    return _accepts(scorer) and not (_routes() and _declines(scorer, "score"))


def estimator_takes_weights(estimator: Any) -> bool:
    """Under metadata routing, does any part of it take them? Otherwise it always has to."""
    return not (_routes() and _declines(estimator, "fit", unnamed=True))


def warn_of_unweighted(scorer: Any) -> None:
    """Warn if the scorer cannot take the weights that the user gave, as `GridSearchCV` does."""
    if not _accepts(scorer):
        warnings.warn(
            "The score takes no sample weights, so it counts every row alike. The models are "
            "still fitted with the weights.",
            stacklevel=2,
        )


def _accepts(scorer: Any) -> bool:
    function = getattr(scorer, "_score_func", scorer)
    if (model := getattr(scorer, "_estimator", None)) is not None:  # The estimator's own `score`.
        while hasattr(model, "steps"):
            model = model.steps[-1][1]
        function = model.score
    parameters = inspect.signature(function).parameters.values()
    return any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in parameters)


def _routes() -> bool:
    from sklearn import get_config

    return bool(get_config()["enable_metadata_routing"])


def _declines(consumer: Any, method: str, unnamed: bool = False) -> bool:
    """It may refuse the weights or ask for others by an alias. `unnamed` is for neither."""
    from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

    routing = get_routing_for_object(consumer)
    if not isinstance(routing, MetadataRouter):
        requests = getattr(routing, method).requests
        if "sample_weight" not in requests:
            return unnamed
        return requests["sample_weight"] not in (None, True)
    try:
        routing.validate_metadata(method=method, params={"sample_weight": None})
    except TypeError:  # No step of the pipeline takes them.
        return True
    return False
