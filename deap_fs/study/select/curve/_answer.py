"""Step 4: what each fold's choice predicts for its held-out rows, and the path to show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deap_fs.scoring import SCORES
from deap_fs.study._results import PathPoint
from deap_fs.study.select._choice import Choice, Proposed
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._release_2 import begun_by_release_2
from deap_fs.study.select.curve._curve import Curve
from deap_fs.study.select.curve._paths import Paths
from deap_fs.study.select.curve._rows import HeldOutRows, Predict
from deap_fs.study.select.curve._trials import Trials
from deap_fs.tables import Floats, Indices


def make_cuts(
    outcome: Proposed, trials: Trials, curve: Curve, chosen: Sequence[Indices]
) -> list[Cut]:
    """`chosen` has the subset of each part."""
    recipe, covariates = outcome.study.recipe, outcome.study.problem.covariates
    rows, outputs = HeldOutRows(outcome.study), dict[str, Floats]()

    def predicted(what: str, subsets: Sequence[Indices]) -> Floats:
        folds = range(rows.folds.n_folds)
        tasks = (Predict(fold, what, curve.judges[fold], subsets[fold]) for fold in folds)
        return np.concatenate(outcome.workers.run(tasks))

    if recipe.audits or recipe.score.needs_threshold:
        outputs["selected"] = predicted("the kept columns", chosen)
    if recipe.audits and trials.all_columns is not None:
        outputs["all_features"] = trials.all_columns
    if recipe.audits and covariates:
        outputs["covariates"] = predicted("the covariates", [np.sort(covariates)] * len(chosen))

    scores = [*(SCORES[name] for name in rows.target.usual_scores), recipe.score]
    thresholded = {score.name: score for score in scores if score.needs_threshold}
    factors = {
        key: {name: rows.by_each_part(score, pooled) for name, score in thresholded.items()}
        for key, pooled in outputs.items()
    }
    cuts = []
    for part, held_out in enumerate([*rows.of_fold, None]):
        own = {} if held_out is None else {key: pooled[held_out] for key, pooled in outputs.items()}
        of_part = {key: {name: by[part] for name, by in of.items()} for key, of in factors.items()}
        errors, selected = curve.errors[:, part], own.pop("selected", None)
        cuts.append(
            Cut(chosen[part], curve.sizes, errors, selected, own, of_part, curve.judges[part])
        )
    return cuts[-len(outcome.masks) :]


def make_choice(
    outcome: Proposed, cuts: list[Cut], curve: Curve, paths: Paths, path: Sequence[Indices]
) -> Choice:
    """`path` is the chosen ranking of all the rows, at each step."""
    names = np.array(outcome.study.problem.cases.table.schema.names, dtype=object)
    panels, points, guessed = outcome.study.problem.panels, dict[float, PathPoint](), []
    for subset in [*path[curve.steps[0] : curve.steps[-1] + 1], cuts[-1].chosen]:
        limit = panels.price(subset) if panels else float(len(subset))
        points[limit] = curve.point(paths, limit, tuple(names[subset]))
        if panels:
            points[limit] = replace(points[limit], cost=limit, panels=panels.named(subset))
        guessed += [limit] * (limit not in paths.limits[curve.steps])
    notes = []
    if begun_by_release_2(outcome.workers):
        notes.append(
            "An earlier release began this study. Its saved runs were used, and the subset was "
            "chosen by today's recipe."
        )
    if guessed:
        listed = ", ".join(f"{limit:g}" for limit in sorted(set(guessed)))
        notes.append(
            f"To save fits, the path's figures at the {'prices' if panels else 'sizes'} {listed} "
            "are read off the line between their neighbours."
        )
    return Choice(cuts, [points[limit] for limit in sorted(points)], notes)
