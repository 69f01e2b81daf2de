"""A target of numbers."""

from dataclasses import dataclass

from deap_fs.targets._target import Target


@dataclass(frozen=True)
class Quantity(Target):
    """The one output is the predicted number, and the loss is its squared error."""

    task = "regression"
    usual_scores = ("r2", "neg_root_mean_squared_error", "neg_mean_absolute_error")
    own_score = "squared_error"
    effect = "change"
    effect_is_ratio = False
