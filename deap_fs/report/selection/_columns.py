"""Tables with a row for each column, set or swap, and the sentences that explain them."""

from collections.abc import Sequence

import numpy as np

from deap_fs._text import counted, figure_text, metric_name, p_text, percent, rounded
from deap_fs.effects import Effects
from deap_fs.evidence import ALPHA, SELDOM
from deap_fs.report._phrases import Grid, Names, Phrase, grid_of
from deap_fs.report._scores import loss_words
from deap_fs.report.selection._advice import PAPER_VERDICTS
from deap_fs.study import Selection
from deap_fs.targets import Target


def answers_grid(result: Selection, columns: Sequence[int]) -> Grid:
    """Give these columns' answers, in the one vocabulary."""
    if not (roles := result.roles) or not (estimate := result.estimate):
        return grid_of([])
    statuses, covers = result.statuses, result.covers
    return grid_of(
        [
            {
                "column": [Names([result.names[k]])],
                "advice": "keep" if result.selected[k] else "drop",
                "status": ["covered by ", Names(covers[k], 3)] if covers[k] else statuses[k] or "",
                ">loss": loss_words(estimate, roles.losses[k]) if result.selected[k] else "",
                **(_effect_cells(result, result.effects, k) if result.effects else {}),
            }
            for k in columns
        ]
    )


def _effect_cells(result: Selection, effects: Effects, k: int) -> dict[str, Phrase]:
    alone, beside = effects.rising[k], effects.beside_kept[k]
    direction: Phrase = alone or ""
    if effects.turns_round[k]:
        direction = [f"{alone}, but {beside} given the others"]
    elif beside and not alone:
        direction = [f"{beside} given the others"]
    figures, per = [effects.effect[k], effects.low[k], effects.high[k]], effects.per[k]
    text = ""
    if np.isfinite(figures).all():
        largest, is_ratio = max(map(abs, figures)), _target(result).effect_is_ratio
        texts = (_ratio(one) if is_ratio else figure_text(one, largest, 3) for one in figures)
        text = "{} ({} to {})".format(*texts)
    return {
        "direction": direction,
        f">{_target(result).effect}": text,
        "for": [Names([per])] if text and per and per != "standard deviation" else "",
    }


def _ratio(value: float) -> str:
    if not 1e-3 <= value < 1e4:
        return f"{value:.1e}"
    return rounded(value, 2) if 0.1 <= value < 10 else figure_text(value, value, 2)


def _target(result: Selection) -> Target:
    assert result.held_out is not None
    return result.held_out.target


def answers_legend(result: Selection, grid: Grid) -> list[Phrase]:
    if not (result.estimate and result.held_out):
        return []
    target, metric = _target(result), metric_name(result.estimate.metric)
    given = " and the covariates" * ("covariate" in result.verdicts)
    legend: dict[str, Phrase] = {
        ">loss": (
            f"The loss is how much held-out {metric} worsens without the column or set, when up to "
            "three similar columns may stand in."
        ),
        f">{target.effect}": (
            f"The {target.effect}{'' if target.effect_is_ratio else ' in the target'} is from that "
            f"column{given} alone, with its 95% interval. It is for a rise of one standard "
            f"deviation{', or for the two levels named' * ('for' in grid.heads)}."
        ),
    }
    if "direction" in grid.heads:
        moved = Names([target.rises])
        legend["direction"] = ["The direction is how ", moved, " moves as the column rises."]
    return [legend[head] for head in grid.heads if head in legend]


def sets_grid(result: Selection) -> Grid:
    """List the sets in which something matters, with what the score loses without a whole set."""
    if not (roles := result.roles) or not (estimate := result.estimate):
        return grid_of([])
    kept = {name for name, on in zip(result.names, result.selected, strict=True) if on}

    def names(members: Sequence[str], are_kept: bool) -> Phrase:
        own = [name for name in members if (name in kept) == are_kept]
        return [Names(own, 6)] if own else ""

    return grid_of(
        [
            {
                "kept": names(one.features, True),
                "others in the set": names(one.features, False),
                ">loss without all": loss_words(estimate, one.loss),
            }
            for one in roles.sets
        ]
    )


def swaps_grid(result: Selection) -> Grid:
    """List the stand-ins, each with the held-out loss of that very swap."""
    if not (roles := result.roles) or not (estimate := result.estimate):
        return grid_of([])
    return grid_of(
        [
            {
                "in place of": [Names([one.column])],
                "take": [Names([one.stand_in])],
                ">loss": loss_words(estimate, one.loss),
                ">95% interval": loss_words(estimate, *one.interval),
            }
            for one in roles.swaps
        ]
    )


def evidence_grid(result: Selection, columns: Sequence[int]) -> Grid:
    """Give the figures behind these columns' answers."""
    shares, fixed = result.frequencies, result.fixed
    tests = {
        ">p needed": result.roles.p_needed if result.roles else None,
        ">p alone": result.effects.p_alone if result.effects else None,
        ">q-value": result.q_values,
        ">p-value": result.p_values,
    }
    return grid_of(
        [
            {
                "column": [Names([result.names[k]])],
                ">chosen": "fixed" if fixed[k] else percent(shares[k]),
                **{
                    head: "" if result.verdicts[k] == "covariate" else p_text(values[k])
                    for head, values in tests.items()
                    if values is not None
                },
                "verdict": result.verdicts[k],
                "kept": "yes" if result.selected[k] else "",
            }
            for k in columns
        ]
    )


def evidence_legend(result: Selection, grid: Grid) -> list[Phrase]:
    searches = counted(len(result.masks), "search", "searches")
    legend = {
        ">chosen": f'"Chosen" is the share of {searches} on resamples.',
        ">p needed": f'"P needed" tests the column given all others; up to {ALPHA} confirms it.',
        ">p alone": '"P alone" is for the column on its own, uncorrected.',
        ">q-value": "Of the columns up to a q-value, expect at most that share to be false.",
        ">p-value": "The p-value is for any relation to the target, corrected over the columns.",
        "verdict": _verdict_legend(result),
    }
    found: list[Phrase] = [sentence for head, sentence in legend.items() if head in grid.heads]
    return found + _related(result)


def _verdict_legend(result: Selection) -> str:
    if result.p_values is not None:
        spared = ", and neither kept nor related" if result.method["preset"] == "guided" else ""
        return (
            f"Useful: a p-value up to {ALPHA}. Useless: a higher one, chosen in under "
            f"{percent(SELDOM)} of the runs{spared}. Ambiguous: the rest."
        )
    if result.method["preset"] == "paper":
        meanings = " ".join(f"{word.capitalize()}: {how}." for word, how in PAPER_VERDICTS.items())
        return f"{meanings} No test stands behind these verdicts."
    return "Without held-out rows there is no evidence either way, so every verdict is ambiguous."


def _related(result: Selection) -> list[Phrase]:
    if result.p_values is None:
        return []
    tested = np.array(result.verdicts) != "covariate"
    sentence = (
        f"Related to the target{'' if tested.all() else ' beyond the covariates'}: "
        f"{result.verdicts.count('useful'):,} of {counted(int(tested.sum()), 'column')} at a "
        f"corrected p-value of {ALPHA}"
    )
    if result.q_values is None:
        return [f"{sentence}."]
    n_found = (result.q_values[tested] <= ALPHA).sum()
    return [f"{sentence}, and {n_found:,} at a false discovery rate of {ALPHA:.0%}."]
