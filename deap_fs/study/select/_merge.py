"""One answer from the studies of several outcomes, which kept the same subset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from deap_fs._text import counted, shown
from deap_fs.effects import Effects
from deap_fs.roles import ROLES, Roles
from deap_fs.study._results import Selection
from deap_fs.study.select._refit import UNMEASURED
from deap_fs.tables import Floats, Indices

_VERDICTS = ("covariate", "useful", "ambiguous", "useless")


def merge_outcomes(
    each: Mapping[str, Selection], places: Mapping[str, Indices], doubts: Sequence[str]
) -> Selection:
    """Scores and effects are the first outcome's. A column's evidence is its strongest.

    `places` are each outcome's rows among all.
    """
    outcomes = {name: _among_all(one, places[name]) for name, one in each.items()}
    first, *_ = found = list(outcomes.values())
    n_rows = len(np.unique(np.concatenate(list(places.values()))))
    verdicts = zip(*(one.verdicts for one in found), strict=True)
    return replace(
        first,
        outcomes=outcomes,
        rows=n_rows,
        description=counted(len(found), "outcome"),
        warnings=[*doubts, *_sentences({name: one.warnings for name, one in each.items()})],
        notes=_sentences({name: one.notes for name, one in each.items()}),
        verdicts=tuple(min(own, key=_VERDICTS.index) for own in verdicts),
        p_values=_least([one.p_values for one in found]),
        q_values=_least([one.q_values for one in found]),
        effects=first.effects and _with_least_p([one.effects for one in found if one.effects]),
        roles=first.roles and _strongest([one.roles for one in found if one.roles]),
    )


def _among_all(result: Selection, rows: Indices) -> Selection:
    if (held_out := result.held_out) is None:
        return result
    return replace(result, held_out=replace(held_out, rows=rows[held_out.rows]))


def _sentences(by_outcome: Mapping[str, list[str]]) -> list[str]:
    """Say a sentence once, and name its outcomes unless it holds for all."""
    owners: dict[str, list[str]] = {}
    for name, sentences in by_outcome.items():
        for sentence in dict.fromkeys(sentences):
            owners.setdefault(sentence, []).append(shown(name))
    return [
        sentence if len(names) == len(by_outcome) else f"For {', '.join(names)}: {sentence}"
        for sentence, names in owners.items()
    ]


def _least(values: Sequence[Floats | None]) -> Floats | None:
    return None if values[0] is None else np.fmin.reduce(np.array(values))


def _with_least_p(each: Sequence[Effects]) -> Effects:
    return replace(each[0], p_alone=np.fmin.reduce([one.p_alone for one in each]))


def _strongest(each: Sequence[Roles]) -> Roles:
    first, order, p_needed = each[0], ("covariate", *ROLES), _least([one.p_needed for one in each])
    assert p_needed is not None
    # Among equal roles, the lowest p-value decides: nothing covers a column that is confirmed.
    strongest = [
        min(each, key=lambda one: (order.index(one.roles[k]), one.p_needed[k]))  # type: ignore[index]
        for k in range(len(first.roles))
    ]
    sets = {one.features: one for one in first.sets}
    for one in (one for roles in each[1:] for one in roles.sets):
        sets.setdefault(one.features, replace(one, loss=np.nan, interval=UNMEASURED[1:]))
    return replace(
        first,
        roles=tuple(one.roles[k] for k, one in enumerate(strongest)),
        covered_by=tuple(one.covered_by[k] for k, one in enumerate(strongest)),
        sets=tuple(sets.values()),
        p_needed=p_needed,
    )
