"""The table of built-in scores, and finding the score that a user asks for."""

from typing import Any

from deap_fs._errors import check_choice
from deap_fs.kernels import CROSS_ENTROPY, MISCLASSIFICATION, SQUARED_ERROR
from deap_fs.scoring._formulas import (
    accuracy,
    average_precision,
    balanced_accuracy,
    concordance,
    f1,
    half_the_events,
    neg_absolute_error,
    neg_gamma_deviance,
    neg_log_loss,
    neg_loss,
    neg_misclassification,
    neg_poisson_deviance,
    neg_root_squared_error,
    neg_squared_error,
    partial_likelihood,
    r2,
    roc_auc,
)
from deap_fs.scoring._responses import DECISIONS, MARGINS
from deap_fs.scoring._score import Score, refuse_numbers_as_classes
from deap_fs.tables import TASKS
from deap_fs.targets import Classes, Quantity, Survival, Target

_CLASSES, _NUMBERS, _SURVIVAL = (Classes.task,), (Quantity.task,), (Survival.task,)

SCORES = {
    score.name: score
    for score in (
        Score("squared_error", neg_squared_error, TASKS, 0.0, SQUARED_ERROR, in_estimate=False),
        Score(
            "misclassification",
            neg_misclassification,
            _CLASSES,
            0.0,
            MISCLASSIFICATION,
            in_estimate=False,
            reads=DECISIONS,
        ),
        Score("cross_entropy", neg_log_loss, _CLASSES, 0.0, CROSS_ENTROPY, in_estimate=False),
        Score("accuracy", accuracy, _CLASSES, 1.0, MISCLASSIFICATION, reads=DECISIONS),
        Score(
            "balanced_accuracy",
            balanced_accuracy,
            _CLASSES,
            1.0,
            MISCLASSIFICATION,
            "classes",
            needs_threshold=True,
            reads=DECISIONS,
        ),
        Score("f1", f1, _CLASSES, needs_threshold=True, reads=DECISIONS),
        Score("roc_auc", roc_auc, _CLASSES, reads=MARGINS),
        Score("average_precision", average_precision, _CLASSES, reads=MARGINS),
        Score("neg_log_loss", neg_log_loss, _CLASSES, 0.0, CROSS_ENTROPY),
        Score("r2", r2, _NUMBERS, 1.0, SQUARED_ERROR, "variance"),
        Score("neg_mean_squared_error", neg_squared_error, _NUMBERS, 0.0, SQUARED_ERROR),
        Score("neg_root_mean_squared_error", neg_root_squared_error, _NUMBERS, 0.0),
        Score("neg_mean_absolute_error", neg_absolute_error, _NUMBERS, 0.0),
        Score("neg_mean_poisson_deviance", neg_poisson_deviance, _NUMBERS, 0.0),
        Score("neg_mean_gamma_deviance", neg_gamma_deviance, _NUMBERS, 0.0),
        Score("concordance", concordance, _SURVIVAL),
        *(
            Score(name, value, _SURVIVAL, 0.0, in_estimate=False, span=half_the_events)
            for name, value in ((Survival.own_score, partial_likelihood), (Survival.loss, neg_loss))
        ),
    )
}


def find_score(scoring: Any, target: Target) -> Score:
    """Give a built-in score by its name, or any scorer of scikit-learn by name or as an object."""
    suited = [name for name, score in SCORES.items() if target.task in score.tasks]
    if isinstance(scoring, str) and scoring in SCORES:
        if SCORES[scoring].tasks == _NUMBERS:
            refuse_numbers_as_classes(scoring, target)
        check_choice("scoring", scoring, suited, f"For {target.task}, ")
        SCORES[scoring].value(target, target.as_outputs())  # It may refuse this many classes.
        return SCORES[scoring]
    if isinstance(scoring, str) and target.task not in TASKS:
        check_choice("scoring", scoring, suited, f"For {target.task}, ")
    from deap_fs.scoring._scikit_learn import from_scorer

    return from_scorer(scoring, target, suited)


def estimate_score(scoring: Any, target: Target) -> Score:
    """Give the metric of an estimate: the user's score, or else the target's usual one."""
    if scoring is not None and (score := find_score(scoring, target)).in_estimate:
        return score
    return SCORES[target.usual_scores[0]]
