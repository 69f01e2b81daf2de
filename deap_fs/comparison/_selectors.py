"""A scikit-learn selector as an entrant: it is fitted on a run's training rows."""

import inspect
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.evaluation import Bits
from deap_fs.tables import Cases
from deap_fs.tools import Stream


def is_selector(entrant: Any) -> bool:
    """Is it a selector, or a pipeline that ends in one, such as a scaler and the lasso?"""
    last = entrant.steps[-1][1] if getattr(entrant, "steps", None) else entrant
    return hasattr(last, "fit") and hasattr(last, "get_support")


def selected_by(selector: Any, cases: Cases, seed: int) -> Bits:
    """The run's seed goes to each `random_state` that the user has left as None."""
    from sklearn.base import clone

    selector, X = clone(selector), cases.table.to_frame()
    params = selector.get_params()
    unseeded = [n for n in params if n.split("__")[-1] == "random_state" and params[n] is None]
    selector.set_params(**dict.fromkeys(unseeded, seed))
    takes, about_rows = inspect.signature(selector.fit).parameters, ("groups", "time")
    given = {name: getattr(cases, name) for name in about_rows if name in takes}
    with Stream(seed).with_numpy():
        if cases.groups is not None and "groups" not in takes:
            selector.set_params(**_grouped_splits(params, X, cases))
        selector.fit(X, cases.target.labels, **{k: v for k, v in given.items() if v is not None})
    if hasattr(selector, "get_support"):
        return np.array(selector.get_support(), bool)
    names = list(selector.get_feature_names_out(X.columns))
    for name in set(names) - set(X.columns):
        raise InputError(
            f"The pipeline selects {name!r}, which is not a column of the table; its steps must "
            "keep the columns' names."
        )
    return np.asarray(X.columns.isin(names))


def _grouped_splits(params: dict[str, Any], X: Any, cases: Cases) -> dict[str, Any]:
    """List the splits of each `cv` that needs groups, since scikit-learn does not pass them on."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    owners = [name.removesuffix("cv") for name in params if name.split("__")[-1] == "cv"]
    # A `cv` inside another sees only some of the rows, so these splits would not fit it.
    outermost = [f"{one}cv" for one in owners if sum(map(one.startswith, owners)) == 1]
    return {
        name: list(params[name].split(X, cases.target.labels, cases.groups))
        for name in outermost
        if get_routing_for_object(params[name]).consumes("split", ["groups"])
    }
