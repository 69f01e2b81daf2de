"""How an answer was reached, in the words that the terminal and the page share."""

import math

import numpy as np

from deap_fs._text import counted, metric_name, shown
from deap_fs.evidence import ALPHA
from deap_fs.study import Result, Selection, Weighting

_MODELS = {
    "knn": "nearest neighbours",
    "c45": "a C4.5 decision tree",
    "linear": "a linear model",
    "additive": "an additive model",
    "boosting": "boosted trees",
    "estimator": "your estimator",
}


def model_name(key: str, task: str) -> str:
    if key == "pnn":
        kind = "probabilistic" if task == "classification" else "general regression"
        return f"a {kind} neural network"
    return _MODELS.get(key, key)


def judge_sentence(result: Selection) -> str:
    """Say which model's scores these are."""
    method = result.method
    judge = model_name(method.get("judge", method["fitness"]), result.task)
    n_tried = len(method.get("judges", ()))
    how = f", the best of {n_tried} kinds of model on the training rows" if n_tried > 1 else ""
    return f"The subsets were judged by {judge}{how}."


def what_was_scored(result: Weighting) -> str:
    """WVDM's score is that of a distance, which its weights only describe."""
    return "the WVDM distance" if result.method["methods"][0] == "wvdm" else "the learned weights"


def row_sentences(result: Result) -> list[str]:
    """Say how groups, time and weights shaped the splits and the scores."""
    sentences = []
    if result.groups:
        evidence = ", and the evidence counts groups, not rows" if result.estimate else ""
        sentences.append(f"No group was ever on both sides of a split{evidence}.")
    if result.in_time_order:
        sentences.append("The rows are in time order: each model was tested only on later rows.")
    if result.rows_weighted:
        sentences.append("Each row counted by its weight.")
    return sentences


def related_sentence(result: Selection) -> str | None:
    if result.p_values is None:
        return None
    n_useful, n_tested = result.verdicts.count("useful"), len(result.names)
    n_tested -= result.verdicts.count("covariate")
    beside = " beyond the covariates" if n_tested < len(result.names) else ""
    sentence = (
        f"Related to the target{beside}: {n_useful:,} of {counted(n_tested, 'column')} at a "
        f"corrected p-value of {ALPHA}"
    )
    if result.q_values is None:
        return f"{sentence}."
    n_found = ((result.q_values <= ALPHA) & (np.array(result.verdicts) != "covariate")).sum()
    return f"{sentence}, and {n_found:,} at a false discovery rate of {ALPHA:.0%}."


def loss_sentence(result: Selection) -> str | None:
    """Explain the loss and the direction, which of two classes is towards the second."""
    if not (result.roles and result.estimate and result.held_out):
        return None
    metric, classes = metric_name(result.estimate.metric), result.held_out.target.classes
    sentence = f"The loss is the fall in held-out {metric} without the column or its set."
    if not any(result.roles.directions):
        return sentence
    moved = "the target" if classes is None else f"the chance of {shown(str(classes[-1]))}"
    return f"{sentence} The direction is how {moved} moves as the column rises."


def rule_sentences(result: Selection, name_fixed: bool) -> list[tuple[str, list[str]]]:
    """Say which of the user's rules the subset had to follow, each with the columns it names."""
    if (rules := result.constraints) is None:
        return []
    names, size = np.array(result.names, dtype=object), int(result.selected.sum())
    found: list[tuple[str, list[str]]] = []
    covariates = np.array(result.verdicts) == "covariate"
    for sentence, mask in (
        ("Covariates, which are in every model and taken out of every test:", covariates),
        ("Fixed, so in every subset whatever their worth:", rules.fixed & ~covariates),
    ):
        found += [(sentence, list(names[mask]))] if name_fixed and mask.any() else []
    for block in np.flatnonzero(np.bincount(rules.block) > 1):
        found.append(("Linked, so kept or dropped together:", list(names[rules.block == block])))
    if rules.min_features > 1:
        found.append((f"A subset had to have at least {rules.min_features:,} columns.", []))
    if rules.max_features < len(names):
        reached = ", so one that matters may have found no room" * (size == rules.max_features)
        most = counted(rules.max_features, "column")
        found.append((f"A subset could have at most {most}{reached}.", []))
    if math.isfinite(rules.max_cost):
        spent = rules.cost(result.selected)
        priced = [f"{names[k]} = {rules.costs[k]:,.10g}" for k in np.flatnonzero(rules.costs != 1)]
        sentence = (
            f"The subset costs {spent:,.10g} of a budget of {rules.max_cost:,.10g}; a column that "
            f"matters may have been too dear. Each column costs 1{', but:' if priced else '.'}"
        )
        found.append((sentence, priced))
    return found
