"""The one vocabulary: a column is kept or dropped, and its status says how sure, or why."""

import numpy as np
from numpy.typing import NDArray

from deap_fs.roles import Roles

KEPT = {
    "confirmed": "each tells something that no other column does",
    "confirmed as one of a set": "it or a similar column matters; the data cannot say which",
    "not confirmed": "chosen to predict, but not shown to add to the other columns",
    "covariate": "in every model and in no test, as you asked",
}
DROPPED = {
    "covered": "kept columns carry much the same information",
    "adds too little": "related to the target, but not worth a place",
    "no evidence": "no test relates it to the target, which does not prove that it has no effect",
}

_KEPT_BY_ROLE = {
    "needed": "confirmed",
    "replaceable": "confirmed as one of a set",
    "covariate": "covariate",
}


def statuses(selected: NDArray[np.bool_], roles: Roles, covers: list[list[str]]) -> list[str]:
    """Give each column's key in `KEPT` or `DROPPED`."""

    def of_dropped(role: str, cover: list[str]) -> str:
        return "no evidence" if role == "no evidence" else "covered" if cover else "adds too little"

    return [
        _KEPT_BY_ROLE.get(role, "not confirmed") if kept else of_dropped(role, cover)
        for kept, role, cover in zip(selected.tolist(), roles.roles, covers, strict=True)
    ]


def covering(names: tuple[str, ...], selected: NDArray[np.bool_], roles: Roles) -> list[list[str]]:
    """Name the kept columns that cover each dropped one: those given, or else those of its set."""
    kept = {name for name, on in zip(names, selected.tolist(), strict=True) if on}
    in_set = {
        name: [member for member in one.features if member in kept]
        for one in roles.sets
        for name in one.features
        if name not in kept
    }
    return [
        list(given or in_set.get(name, ()))
        for name, given in zip(names, roles.covered_by, strict=True)
    ]


def without_contradiction(
    verdicts: tuple[str, ...], selected: NDArray[np.bool_], roles: Roles | None
) -> tuple[str, ...]:
    """A column that is kept, or for which there is any evidence, is at worst ambiguous."""
    spared = selected if roles is None else selected | (np.array(roles.roles) != "no evidence")
    return tuple(
        "ambiguous" if verdict == "useless" and is_spared else verdict
        for verdict, is_spared in zip(verdicts, spared.tolist(), strict=True)
    )
