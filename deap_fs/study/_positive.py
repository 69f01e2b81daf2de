"""Which of two classes a study calls positive."""

from dataclasses import replace
from typing import Any

from deap_fs.tables import Cases
from deap_fs.targets import Classes, Target
from deap_fs.tasks import recorded_settings

_OF_ONE_CLASS = ("average_precision", "f1", "jaccard", "precision", "recall")


def began_with_older_class(checkpoint: Any) -> bool:
    """A checkpoint names its class unless it is that of release 2, and must go on with it."""
    recorded = recorded_settings(checkpoint)
    return bool(recorded) and "positive" not in recorded


def recorded_class(target: Target) -> str | None:
    """Give what a checkpoint records of the positive class."""
    if not isinstance(target, Classes):
        return None
    is_older = not target.named and replace(target, chosen=None).positive == target.positive
    return None if is_older else str(target.positive_label)


def with_older_class(cases: Cases, scoring: Any) -> tuple[Cases, list[str]]:
    """Take release 2's class, the one labelled 1 or else the later, and warn if it matters."""
    target = cases.target
    if not isinstance(target, Classes) or target.named:
        return cases, []
    older, doubts = replace(target, chosen=None), []
    if isinstance(scoring, str) and scoring in _OF_ONE_CLASS and older.positive != target.positive:
        doubts.append(
            f"The score {scoring} is that of the class {older.positive_label!r}, and not of "
            f"{target.positive_label!r}. For that class, name it as the positive one, or label "
            "it 1."
        )
    return replace(cases, target=older), doubts
