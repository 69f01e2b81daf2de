"""The table of built-in scores, and finding the score that a user asks for."""

from functools import partial
from typing import Any

from deap_fs._errors import check_choice
from deap_fs.kernels import CROSS_ENTROPY, MISCLASSIFICATION, SQUARED_ERROR
from deap_fs.scoring._formulas import (
    accuracy,
    balanced_accuracy,
    neg_log_loss,
    neg_misclassification,
    neg_squared_error,
    r2,
)
from deap_fs.scoring._score import Score

_CLASSES, _NUMBERS = ("classification",), ("regression",)
_error = partial(Score, perfect=0.0, in_estimate=False)

SCORES = {
    score.name: score
    for score in (
        _error("squared_error", neg_squared_error, pair_loss=SQUARED_ERROR),
        _error("misclassification", neg_misclassification, _CLASSES, pair_loss=MISCLASSIFICATION),
        _error("cross_entropy", neg_log_loss, _CLASSES, pair_loss=CROSS_ENTROPY),
        Score("accuracy", accuracy, _CLASSES, 1.0, MISCLASSIFICATION),
        Score("balanced_accuracy", balanced_accuracy, _CLASSES, 1.0, MISCLASSIFICATION, "classes"),
        Score("neg_log_loss", neg_log_loss, _CLASSES, 0.0, CROSS_ENTROPY),
        Score("neg_mean_squared_error", neg_squared_error, _NUMBERS, 0.0, SQUARED_ERROR),
        Score("r2", r2, _NUMBERS, 1.0, SQUARED_ERROR, "variance"),
    )
}


def find_score(scoring: Any, task: str) -> Score:
    suited = [name for name, score in SCORES.items() if task in score.tasks]
    check_choice("scoring", scoring, suited, f"For {task}, ")
    return SCORES[scoring]


def estimate_score(scoring: Any, task: str) -> Score:
    """Give the score of an estimate: `scoring` if it is a name in scikit-learn, else the usual."""
    usual = SCORES["accuracy" if task == "classification" else "r2"]
    if not isinstance(scoring, str):
        return usual
    if scoring in SCORES:
        return SCORES[scoring] if SCORES[scoring].in_estimate else usual
    from deap_fs.scoring._scikit_learn import from_scorer

    return from_scorer(scoring) or usual
