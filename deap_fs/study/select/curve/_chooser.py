"""One held-out curve. Its steps are those of "Choosing a subset" in docs/methods.md."""

from collections.abc import Sequence

import numpy as np

from deap_fs.study.select._choice import Choice, Proposed
from deap_fs.study.select.curve._answer import make_choice, make_cuts
from deap_fs.study.select.curve._confirmed import KeepConfirmed
from deap_fs.study.select.curve._curve import cut_curves, draw_curve
from deap_fs.study.select.curve._paths import paths_by_size
from deap_fs.study.select.curve._prices import paths_by_price
from deap_fs.study.select.curve._rule import best_ranking
from deap_fs.study.select.curve._together import rank_together
from deap_fs.study.select.curve._trials import try_rankings


def choose_on_curve(outcomes: Sequence[Proposed]) -> list[Choice]:
    """Choose one subset for all the outcomes. Each fold chooses by the other folds' losses."""
    problem, recipe = outcomes[0].study.problem, outcomes[0].study.recipe

    # 1. In each fold, and once on all rows, rank the columns in a few ways.
    ranked = rank_together(outcomes)
    if problem.panels is None:
        paths = paths_by_size(problem, ranked, recipe.size)
    else:
        paths = paths_by_price(outcomes, ranked)

    # 2. Score each ranking's first columns on the held-out rows, with each model.
    trials = [try_rankings(outcome, paths) for outcome in outcomes]

    # 3. Take the best model and ranking, and cut their curve at the smallest size that will do.
    losses = np.stack([one.of_best for one in trials], axis=1)
    rankings = [best_ranking(own, paths.lead) for own in losses]
    curves = [
        draw_curve(one, paths, tried, rankings, len(outcomes) > 1)
        for one, tried in zip(outcomes, trials, strict=True)
    ]
    by_part = [paths.subsets[ranking][part] for part, ranking in enumerate(rankings)]
    chosen = [
        path[step] for path, step in zip(by_part, cut_curves(curves, paths, recipe), strict=True)
    ]
    if recipe.size is None and problem.panels is None:
        for outcome, tried in zip(outcomes, trials, strict=True):
            chosen = outcome.workers.run(
                KeepConfirmed(part, subset, by_part[part], tried.models == ["linear"])
                for part, subset in enumerate(chosen)
            )

    # 4. For the estimate, each fold predicts its held-out rows with its own choice.
    return [
        make_choice(outcome, make_cuts(outcome, tried, curve, chosen), curve, paths, by_part[-1])
        for outcome, tried, curve in zip(outcomes, trials, curves, strict=True)
    ]
