"""The warnings and the notes of `select`."""

import numpy as np

from deap_fs._text import metric_name, score_text
from deap_fs.doubts import hazard_notes
from deap_fs.evidence import MAX_RELATED_ROWS, MAX_TESTED_ROWS, Estimate
from deap_fs.roles import MAX_CONDITIONAL_ROWS, Roles
from deap_fs.study._notes import scan_notes, screening_note, size_notes
from deap_fs.study._study import Study
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._tasks import MAX_SCANNED_ROWS, MAX_SCRAMBLED_ROWS
from deap_fs.tables import N_FOLDS


def select_warnings(
    study: Study[SelectRecipe],
    found: Estimate | None,
    verdicts: tuple[str, ...],
    roles: Roles | None,
) -> list[str]:
    warnings = list(study.recipe.warnings)
    if found and found.scores and found.hides_skill and "useful" in verdicts:
        warnings.append(
            f"On held-out rows the accuracy of {score_text(found.score)} is not clearly better "
            f"than guessing the commonest class ({score_text(found.baseline)}), though the ROC AUC "
            f"is {score_text(found.scores['roc_auc'].score)}. If the rarer classes matter, choose "
            "a score that counts them, such as balanced_accuracy."
        )
    elif found and not found.beats_guessing:
        warnings.append(
            "On held-out rows the kept columns are not clearly better than guessing: "
            f"{metric_name(found.metric)} is {score_text(found.score, found.metric)}, against "
            f"{score_text(found.baseline, found.metric)} by guessing. Do not rely on them."
        )
    confirmed = roles and {"needed", "replaceable"}.intersection(roles.roles)
    if found and "useful" not in verdicts and not confirmed:
        warnings.append("No column is confirmed, and none stands out from chance on its own.")
        if found.beats_guessing and study.problem.cases.time is not None:
            warnings.append(
                "The subset beats a constant guess, but that may come only from a trend or a "
                "season that its columns share with the target. Compare it with a forecast from "
                "the target's own past."
            )
    return warnings


def select_notes(
    study: Study[SelectRecipe], found: Estimate | None, verdicts: tuple[str, ...], cut: Cut
) -> list[str]:
    problem, preset = study.problem, study.recipe.preset
    notes = hazard_notes(problem.cases, cut.chosen) if found else []
    if found and (why := problem.why_no_scrambling):
        notes.append(
            f"Since {why}, there was no scramble test. The verdicts in the details may miss a "
            "column that matters only together with others."
        )
    if found and problem.cases.n_rows > MAX_CONDITIONAL_ROWS:
        notes.append(f"Columns were confirmed on a sample of {MAX_CONDITIONAL_ROWS:,} rows.")
    if study.recipe.judging:
        return notes + _guided_notes(study, cut)
    notes += size_notes(problem, found is not None, preset.max_rows)
    if found and problem.cases.n_rows > N_FOLDS * MAX_SCRAMBLED_ROWS:
        notes.append(f"The p-values come from subsamples of at most {MAX_TESTED_ROWS:,} rows.")
    if preset.screens:
        notes += screening_note(problem)
    informative = found.beats_guessing if found else not study.obstacle
    if informative and 2 * verdicts.count("ambiguous") > len(verdicts) > 2:
        notes.append(
            "Most columns are ambiguous, which often means that they are correlated. Consider "
            "extracting principal components first."
        )
    return notes


def class_factors(study: Study[SelectRecipe], cut: Cut) -> dict[str, float] | None:
    """For a score that counts decisions: what to multiply each class's probability by."""
    factors = (cut.factors or {}).get("selected", {}).get(study.recipe.score.name)
    if factors is None:
        return None
    labels = np.asarray(study.problem.cases.target.classes).tolist()
    return dict(zip(map(str, labels), (factors / factors.sum()).tolist(), strict=True))


def _guided_notes(study: Study[SelectRecipe], cut: Cut) -> list[str]:
    problem, recipe, notes = study.problem, study.recipe, []
    n_rows, limit = problem.cases.n_rows, study.folds.max_training_rows
    if n_rows > limit:
        notes.append(
            f"The judge and the estimate used random samples of at most {limit:,} of the "
            f"{n_rows:,} rows."
        )
    if n_rows > MAX_RELATED_ROWS:
        notes.append(f"Single columns were tested on a sample of {MAX_RELATED_ROWS:,} rows.")
    if recipe.audits and len(study.folds.parts[0][0]) > recipe.preset.max_rows:
        additive = f" to {MAX_SCANNED_ROWS:,}" if recipe.additive else ""
        notes.append(
            f"The frequencies come from runs on samples of {recipe.preset.max_rows:,}{additive} "
            f"rows, and the scramble test from at most {MAX_SCRAMBLED_ROWS:,} rows a fold."
        )
    if factors := class_factors(study, cut):
        positive = str(problem.cases.target.positive_label)
        how = (
            "multiply each class's probability by its factor (`class_factors` in the result), "
            "and predict the largest"
            if len(factors) > 2
            else f"predict {positive!r} where its probability is above {1 - factors[positive]:.3g}"
        )
        notes.append(
            f"The threshold for {metric_name(recipe.score.name)} was chosen on training rows. To "
            f"reach that score, {how}."
        )
    return notes + scan_notes(problem)
