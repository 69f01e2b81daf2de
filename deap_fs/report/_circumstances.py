"""How an answer was reached, in the words that the terminal and the page share."""

import math

import numpy as np

from deap_fs._text import counted, price_text, shown
from deap_fs.report._phrases import Names, Phrase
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
    how = f", the best of {n_tried} kinds of model on held-out rows" if n_tried > 1 else ""
    return f"The subsets were judged by {judge}{how}."


def positive_class(result: Result) -> list[Phrase]:
    if result.positive is None:
        return []
    return [["The positive class is ", Names([shown(str(result.positive))]), "."]]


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


def rule_sentences(result: Selection) -> list[tuple[str, list[str]]]:
    """Say which of the user's rules the subset had to follow, each with the columns it names."""
    if (rules := result.constraints) is None:
        return []
    names, size = np.array(result.names, dtype=object), int(result.selected.sum())
    found: list[tuple[str, list[str]]] = []
    if (fixed := rules.fixed & (np.array(result.verdicts) != "covariate")).any():
        found.append(("Fixed, so in every subset whatever their worth:", list(names[fixed])))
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
        priced = [
            f"{names[k]} = {price_text(rules.costs[k])}" for k in np.flatnonzero(rules.costs != 1)
        ]
        sentence = (
            f"The subset costs {price_text(spent)} of a budget of {price_text(rules.max_cost)}; "
            "a column that "
            f"matters may have been too dear. Each column costs 1{', but:' if priced else '.'}"
        )
        found.append((sentence, priced))
    return found
