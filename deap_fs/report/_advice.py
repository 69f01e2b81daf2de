"""What to keep, swap and drop, in the words that the terminal and the page share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deap_fs._text import counted, metric_name, rounded, score_text
from deap_fs.evidence import ALPHA, Estimate
from deap_fs.study import Selection
from deap_fs.tables import Indices

_TO_KEEP = {
    "needed": "predictions get worse without it, even if others take its place",
    "replaceable": "it stands for a set, of which at least one member is needed",
    "related": "there is evidence beyond chance that it matters",
    "unproven": "it helped the search, but no test confirms that it is needed",
    "fixed": "you asked to keep it, whatever its worth",
    "covariate": "it is in every model, and is taken out of every test",
    "worth adding": "it is not in the subset, though the tests show that it is needed",
}
_TO_DROP = {
    "spare": "a kept column of its set does the same job",
    "redundant": "related to the target, but not kept",
    "no evidence": "no test relates it to the target, which is no proof that it has no effect",
}


class Group(NamedTuple):
    label: str
    meaning: str
    names: list[str]


class Swap(NamedTuple):
    """The members of a set that are in the subset, and those that are not."""

    kept: list[str]
    others: list[str]
    remark: str


@dataclass(frozen=True)
class Advice:
    """If the subset did not hold on new rows, `holds` is False and there is nothing to act on.

    `plain` says that the headline has no reservation. `cost` is that of dropping all of `drop`.
    """

    headline: str
    plain: bool
    holds: bool
    selected: list[str]
    keep: list[Group]
    swaps: list[Swap]
    drop: list[Group]
    cost: str


def advise(result: Selection) -> Advice:
    order, estimate = by_importance(result), result.estimate
    selected = [result.names[column] for column in order if result.selected[column]]
    total = counted(len(order), "column")
    subset = f"all {total}" if len(selected) == len(order) > 1 else f"{len(selected):,} of {total}"
    doubt = _doubt(result, subset)
    if not estimate or not (estimate.beats_guessing or _only_ranks(result)):
        return Advice(doubt or "", False, False, selected, [], [], [], "")
    labels = _labels(result)[order]
    keep, drop = (
        [
            Group(label, meaning, [result.names[column] for column in order[labels == label]])
            for label, meaning in meanings.items()
            if label in labels
        ]
        for meanings in (_TO_KEEP, _TO_DROP)
    )
    swaps = _swaps(result, estimate, selected)
    cost = _cost(estimate, sum(len(group.names) for group in drop))
    return Advice(doubt or f"Keep {subset}", not doubt, True, selected, keep, swaps, drop, cost)


def by_importance(result: Selection) -> Indices:
    """Order the columns: the selected, then by loss, then the related, the frequent, the surest."""
    ones = np.ones(len(result.names))
    losses = ones if result.roles is None else np.nan_to_num(result.roles.losses, nan=-np.inf)
    p_values, q_values = (
        ones if values is None else values for values in (result.p_values, result.q_values)
    )
    weak = (np.array(result.verdicts) != "useful") * (1 + ~(q_values <= ALPHA))
    keys = ~result.selected, result.fixed, -losses, weak, -result.frequencies, p_values, q_values
    return np.lexsort(keys[::-1])


def _only_ranks(result: Selection) -> bool:
    """The AUC is a second chance to beat guessing by luck, so a useful column must back it."""
    return bool(result.estimate and result.estimate.hides_skill and "useful" in result.verdicts)


def _doubt(result: Selection, subset: str) -> str | None:
    """Give the headline of an answer that cannot be taken as it stands."""
    if not (estimate := result.estimate):
        return f"The search chose {subset}, but the choice is unchecked"
    if _only_ranks(result):
        return f"Keeping {subset} ranks the rows, but is not clearly more accurate than guessing"
    if not estimate.beats_guessing:
        return "No subset was found that clearly beats guessing"
    proven = result.roles and {"needed", "replaceable"}.intersection(result.roles.roles)
    alone = estimate.covariates
    if alone is not None and alone >= estimate.interval[0] and not proven:
        return f"Keeping {subset} is not clearly better than the covariates alone"
    if result.warnings:
        return f"The search chose {subset}; use the choice with care"
    if estimate.all_features > estimate.interval[1]:
        return f"Keeping {subset} beats guessing, but all columns do better"
    return None


def _labels(result: Selection) -> np.ndarray:
    """Give each column's key in `_TO_KEEP` or `_TO_DROP`."""
    verdicts, kept = np.array(result.verdicts), result.selected
    roles = np.array(result.roles.roles if result.roles else [""] * len(kept))
    useful = (verdicts == "useful") & (roles == "")
    names = np.array(result.names, dtype=object)
    chosen, covered = set(names[kept]), set[str]()
    for one in result.roles.sets if result.roles else ():
        covered.update(one.features if chosen.intersection(one.features) else ())
    cases = {
        "covariate": verdicts == "covariate",
        "fixed": result.fixed,
        "needed": kept & (roles == "needed"),
        "replaceable": kept & (roles == "replaceable"),
        "related": kept & useful,
        "unproven": kept,
        "worth adding": roles == "needed",
        "spare": np.array([name in covered for name in names]),
        "": roles == "replaceable",  # No member of its set is kept; `_swaps` says so.
        "redundant": useful | (roles == "redundant"),
    }
    return np.select(list(cases.values()), list(cases), "no evidence")


def _swaps(result: Selection, estimate: Estimate, selected: list[str]) -> list[Swap]:
    chosen = set(selected)

    def swap(members: tuple[str, ...], remark: str) -> Swap:
        kept = [name for name in members if name in chosen]
        return Swap(kept, [name for name in members if name not in chosen], remark)

    if result.roles is not None:
        return [swap(one.features, _without_set(one.loss, estimate)) for one in result.roles.sets]
    free = {result.names[column] for column in np.flatnonzero(result.selected & ~result.fixed)}
    return [
        swap(pair.features, f"Their correlation is {rounded(pair.correlation, 2)}; not tested.")
        for pair in result.stand_ins
        if len(chosen.intersection(pair.features)) == 1 and free.intersection(pair.features)
    ]


def _without_set(loss: float, estimate: Estimate) -> str:
    """A set is tested by its squared error, which may rise while a coarser score stays."""
    fall = score_text(loss, estimate.metric)
    if loss > 0 and fall != score_text(0):
        return f"With none of them, {metric_name(estimate.metric)} falls by {fall}."
    return "With none of them, predictions get worse."


def _cost(estimate: Estimate, n_dropped: int) -> str:
    ours, every = (score_text(s, estimate.metric) for s in (estimate.score, estimate.all_features))
    low, high = estimate.interval
    price = ", but at a price" if estimate.all_features > high else ""
    start = (
        f"{counted(n_dropped, 'column')} can go{price}. "
        f"Held-out {metric_name(estimate.metric)} is then {ours}"
    )
    if ours == every:
        return f"{start}, as with all columns."
    # The difference of the figures as they are printed, so that the reader's own sum agrees.
    change = float(ours.replace(",", "")) - float(every.replace(",", ""))
    size = score_text(abs(change), estimate.metric)
    margin = ", within the margin of error" if low <= estimate.all_features <= high else ""
    kind = "gain" if change > 0 else "loss"
    return f"{start}, against {every} with all columns: a {kind} of {size}{margin}."
