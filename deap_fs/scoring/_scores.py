"""The table of built-in scores, and finding the score that a user asks for."""

from typing import Any

from deap_fs._errors import check_choice
from deap_fs.kernels import CROSS_ENTROPY, MISCLASSIFICATION, SQUARED_ERROR
from deap_fs.scoring._formulas import (
    accuracy,
    average_precision,
    balanced_accuracy,
    f1,
    neg_absolute_error,
    neg_log_loss,
    neg_misclassification,
    neg_root_squared_error,
    neg_squared_error,
    r2,
    roc_auc,
)
from deap_fs.scoring._score import Score
from deap_fs.tables import TASKS, Target

_CLASSES, _NUMBERS = ("classification",), ("regression",)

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
        ),
        Score("cross_entropy", neg_log_loss, _CLASSES, 0.0, CROSS_ENTROPY, in_estimate=False),
        Score("accuracy", accuracy, _CLASSES, 1.0, MISCLASSIFICATION),
        Score(
            "balanced_accuracy",
            balanced_accuracy,
            _CLASSES,
            1.0,
            MISCLASSIFICATION,
            "classes",
            needs_threshold=True,
        ),
        Score("f1", f1, _CLASSES, needs_threshold=True),
        Score("roc_auc", roc_auc, _CLASSES),
        Score("average_precision", average_precision, _CLASSES),
        Score("neg_log_loss", neg_log_loss, _CLASSES, 0.0, CROSS_ENTROPY),
        Score("r2", r2, _NUMBERS, 1.0, SQUARED_ERROR, "variance"),
        Score("neg_mean_squared_error", neg_squared_error, _NUMBERS, 0.0, SQUARED_ERROR),
        Score("neg_root_mean_squared_error", neg_root_squared_error, _NUMBERS, 0.0),
        Score("neg_mean_absolute_error", neg_absolute_error, _NUMBERS, 0.0),
    )
}

USUAL_SCORES = {
    "classification": (
        "accuracy",
        "balanced_accuracy",
        "roc_auc",
        "average_precision",
        "neg_log_loss",
    ),
    "regression": ("r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"),
}
"""Every estimate has these. The first is its metric unless the user names another."""


def find_score(scoring: Any, target: Target) -> Score:
    """Give a built-in score by its name, or any scorer of scikit-learn by name or as an object."""
    suited = [name for name, score in SCORES.items() if target.task in score.tasks]
    if isinstance(scoring, str) and scoring in SCORES:
        check_choice("scoring", scoring, suited, f"For {target.task}, ")
        SCORES[scoring].value(target, target.as_outputs())  # It may refuse this many classes.
        return SCORES[scoring]
    from deap_fs.scoring._scikit_learn import from_scorer

    return from_scorer(scoring, target, suited)


def estimate_score(scoring: Any, target: Target) -> Score:
    """Give the metric of an estimate: the user's score, or else accuracy or R²."""
    if scoring is not None and (score := find_score(scoring, target)).in_estimate:
        return score
    return SCORES[USUAL_SCORES[target.task][0]]
