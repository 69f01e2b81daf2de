"""What to keep and what to drop, and how sure that is."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deap_fs._text import counted, figure_text, joined, metric_meaning, percent, price_text, shown
from deap_fs.evidence import ALPHA, OFTEN, SELDOM, Estimate
from deap_fs.report._circumstances import positive_class
from deap_fs.report._phrases import Names, Phrase
from deap_fs.report._scores import loss_words, score_sentence
from deap_fs.study import DROPPED, KEPT, Selection
from deap_fs.tables import Indices

PAPER_VERDICTS = {
    "useful": f"chosen in over {percent(OFTEN)} of the runs",
    "ambiguous": f"chosen in {percent(SELDOM)} to {percent(OFTEN)}",
    "useless": f"chosen in under {percent(SELDOM)}",
}
_MAX_GAPS = 2


class Group(NamedTuple):
    """Columns of one status. For each, `covers` names the kept columns that cover it, if any."""

    label: str
    meaning: str
    names: list[str]
    covers: list[list[str]]


@dataclass(frozen=True)
class Advice:
    """If the subset did not hold on new rows, `holds` is False and nothing is said to drop.

    `plain` says that the headline has no reservation. `sure` counts what is confirmed, `scores` are
    sentences on the held-out score, and `terms` say what that score means. `gaps` tell of
    columns that work by being missing. `purchase` names the panels to buy.
    """

    headline: str
    plain: bool
    holds: bool
    keep: list[Group]
    drop: list[Group]
    sure: str
    scores: list[str]
    terms: list[Phrase]
    gaps: list[Phrase]
    remarks: list[Phrase]
    purchase: list[Phrase]

    @property
    def caution(self) -> str:
        """What to say above the kept columns, if they do not hold."""
        if any(group.label.startswith("confirmed") for group in self.keep):
            return "A confirmed column goes with the target, but do not rely on these to predict."
        return "A search returns columns even from noise, so do not rely on these."


def advise(result: Selection) -> Advice:
    own = _advise(result)
    if result.outcomes is None or not result.estimate:
        return own
    each = {name: _advise(replace(one, warnings=[])) for name, one in result.outcomes.items()}
    holds = any(one.holds for one in each.values())
    doubts = [f"{one.headline}, for {shown(name)}" for name, one in each.items() if not one.plain]
    if not holds:
        doubts = [own.headline]
    elif result.warnings:
        doubts = [_minding(result)]
    metrics = dict.fromkeys(one.estimate.metric for one in result.outcomes.values() if one.estimate)
    return replace(
        own,
        headline=[*doubts, f"Keep {_subset(result)}"][0],
        plain=not doubts,
        holds=holds,
        drop=_groups(result)[1] if holds else [],
        scores=[],
        terms=list(map(metric_meaning, metrics)),
        gaps=[
            ["For ", Names([name]), ": ", *([gap] if isinstance(gap, str) else gap)]
            for name, one in each.items()
            for gap in one.gaps
        ],
    )


def _subset(result: Selection) -> str:
    total, n_kept = counted(len(result.names), "column"), int(result.selected.sum())
    return f"all {total}" if n_kept == len(result.names) > 1 else f"{n_kept:,} of {total}"


def _minding(result: Selection) -> str:
    return f"Keep {_subset(result)}, but mind the warning{'s' if result.warnings[1:] else ''}"


def _advise(result: Selection) -> Advice:
    subset = _subset(result)
    doubt, estimate = _doubt(result, subset), result.estimate
    holds = bool(estimate and (estimate.beats_guessing or _only_ranks(result)))
    keep, drop = _groups(result)
    return Advice(
        doubt or f"Keep {subset}",
        not doubt,
        holds,
        keep,
        drop if holds else [],
        _sure(keep),
        _scores(result, estimate, holds) if estimate else [],
        _terms(result),
        _gaps(result),
        _remarks(result) if holds else [],
        _purchase(result),
    )


def by_importance(result: Selection) -> Indices:
    """Order the columns: the kept, then by status, loss, the path, and their own evidence."""
    ones, places = np.ones(len(result.names)), {s: k for k, s in enumerate([*KEPT, *DROPPED, None])}
    losses = ones if result.roles is None else np.nan_to_num(result.roles.losses, nan=-np.inf)
    p_values, q_values = (
        ones if values is None else values for values in (result.p_values, result.q_values)
    )
    status = np.array([places[one] for one in result.statuses])
    weak = np.array(result.verdicts) != "useful"
    # Going down the path, each column ends with the smallest size that has it.
    sizes = {name: len(one.features) for one in reversed(result.path) for name in one.features}
    entry = np.array([sizes.get(name, len(ones)) for name in result.names])
    keys = ~result.selected, status, -losses, entry, weak, -result.frequencies, p_values, q_values
    return np.lexsort(keys[::-1])


def _groups(result: Selection) -> tuple[list[Group], list[Group]]:
    order, covers = by_importance(result), result.covers

    def groups(labels: np.ndarray, meanings: dict[str, str]) -> list[Group]:
        return [
            Group(label, meaning, [result.names[k] for k in own], [covers[k] for k in own])
            for label, meaning in meanings.items()
            if (own := order[labels[order] == label].tolist())
        ]

    if result.roles is not None:
        statuses = np.array(result.statuses)
        kept_meanings = {**KEPT, "not confirmed": KEPT["not confirmed"] + _related_alone(result)}
        return groups(statuses, kept_meanings), groups(statuses, DROPPED)
    kept, dropped = (
        groups(np.where(result.selected, "kept", "dropped"), {label: "no column was tested"})
        for label in ("kept", "dropped")
    )
    if result.method["preset"] == "paper":
        return groups(np.array(result.verdicts), PAPER_VERDICTS) + kept, dropped
    return kept, dropped


def _related_alone(result: Selection) -> str:
    """Where columns repeat each other, one may be far from chance and yet not be confirmed."""
    if result.q_values is None:
        return ""
    related = result.q_values[np.array(result.statuses) == "not confirmed"] <= ALPHA
    if not (count := int(related.sum())):
        return ""
    who = f"{count:,} of these {'is' if count == 1 else 'are'}"
    who = ("it is" if count == 1 else "each is") if related.all() else who
    return f"; alone or in a pair, {who} related to the target"


def _sure(keep: list[Group]) -> str:
    counts = {group.label: len(group.names) for group in keep if "confirmed" in group.label}
    if len(counts) > 1:
        parts = [f"{n:,} {'is' if n == 1 else 'are'} {label}" for label, n in counts.items()]
        return f"Of the kept columns, {joined(parts)}."
    if "not confirmed" in counts:
        return "No single kept column is confirmed, so other columns might do as well."
    return "".join(f"Every kept column is {label}." for label in counts)


def _is_confirmed(result: Selection) -> bool:
    return any(status and status.startswith("confirmed") for status in result.statuses)


def _only_ranks(result: Selection) -> bool:
    """The AUC is a second chance to beat guessing by luck, so a test of a column must back it."""
    backed = "useful" in result.verdicts or _is_confirmed(result)
    return bool(result.estimate and result.estimate.hides_skill and backed)


def _doubt(result: Selection, subset: str) -> str | None:
    """Give the headline of an answer that cannot be taken as it stands."""
    if not (estimate := result.estimate):
        return f"The search chose {subset}, but the choice is unchecked"
    if _only_ranks(result):
        return f"Keeping {subset} ranks the rows, but is not clearly more accurate than guessing"
    if not estimate.beats_guessing:
        return "No subset was found that clearly beats guessing"
    alone = estimate.covariates
    if alone is not None and alone >= estimate.interval[0] and not _is_confirmed(result):
        return f"Keeping {subset} is not clearly better than the covariates alone"
    if result.warnings:
        return _minding(result)
    if _loses_too_much(result, estimate):
        return f"Keeping {subset} beats guessing, but all columns do better"
    return None


def _loses_too_much(result: Selection, estimate: Estimate) -> bool:
    """Is the loss against all columns clearly more than the tolerance allows?"""
    if result.loss is None:
        return estimate.all_features > estimate.interval[1]
    gain = max(estimate.all_features - estimate.baseline, 0)
    return result.loss[1] > result.method.get("tolerance", 0) * gain


def _scores(result: Selection, estimate: Estimate, holds: bool) -> list[str]:
    """Only the paired interval can say whether a loss is within the margin of error."""
    sentences = [score_sentence(estimate, "all columns")]
    if result.loss is None or not holds:
        return sentences
    if result.selected.all():
        why = "The first figure is that of each fold's own choice of columns and model."
        return sentences + [why] * bool(result.loss[0])
    loss, low, high = result.loss
    verb, figures = ("loses", (loss, low, high)) if loss >= 0 else ("gains", (-loss, -high, -low))
    size, limits = loss_words(estimate, figures[0]), loss_words(estimate, *figures[1:])
    margin = "beyond" if low > 0 or high < 0 else "within"
    verdict = f" ({limits}), which is {margin} the margin of error" if limits else ""
    return [*sentences, f"Dropping the rest {verb} {size}{verdict}."]


def _purchase(result: Selection) -> list[Phrase]:
    if (panels := result.panels) is None or result.bought is None:
        return []
    whole = f"All columns cost {price_text(panels.price(np.arange(len(result.names))))}."
    if not result.bought:
        return ["Buy no panel: the kept columns are free.", whole]
    lead = f"Buy {len(result.bought):,} of {counted(len(panels.names), 'panel')}, for "
    return [[f"{lead}{price_text(result.cost or 0)}: ", Names(result.bought, 40), "."], whole]


def _terms(result: Selection) -> list[Phrase]:
    terms: list[Phrase] = [metric_meaning(result.estimate.metric)] if result.estimate else []
    return terms + positive_class(result)


def _gaps(result: Selection) -> list[Phrase]:
    gaps = result.effects.gaps if result.effects else {}
    columns = [column for column in by_importance(result).tolist() if column in gaps]
    found: list[Phrase] = []
    for column in columns[:_MAX_GAPS]:
        one, rows = gaps[column], f"the {counted(gaps[column].rows, 'row')} without it"
        if one.label is None:
            size = max(abs(one.inside), abs(one.outside))
            inside, outside = (figure_text(mean, size, 3) for mean in (one.inside, one.outside))
            facts: list[str | Names] = [
                f"the target's mean is {inside} in {rows}, against {outside} in the rest."
            ]
        else:
            label, rest = Names([shown(str(one.label))]), f", against {percent(one.outside)}"
            facts = [f"{percent(one.inside)} of {rows} are marked ", label, f"{rest} of the rest."]
        found.append([Names([result.names[column]]), " works through its gaps: ", *facts])
    if more := [result.names[column] for column in columns[_MAX_GAPS:]]:
        found.append(["The same holds for ", Names(more), "."])
    leak = "That is a leak, unless the same gaps will be there when you predict."
    return [*found, leak] if found else []


def _remarks(result: Selection) -> list[Phrase]:
    """A limit, or the tolerance, may leave out a column that the conditional test confirms."""
    if (roles := result.roles) is None:
        return []
    real = np.array(roles.roles) == "needed" if roles.p_needed is None else roles.p_needed <= ALPHA
    left = real & (np.array(result.statuses) == "adds too little")
    names = [result.names[column] for column in by_importance(result) if left[column]]
    lead = "If you can keep more, start with what has an effect of its own: "
    return [[lead, Names(names), "."]] if names else []
