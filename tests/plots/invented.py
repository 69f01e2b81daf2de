"""Invented results, so that what a figure should show is known."""

from dataclasses import replace

import numpy as np

from deap_fs.effects import Effects
from deap_fs.evidence._estimate import Estimate
from deap_fs.roles._roles import ColumnSet, Roles, Swap
from deap_fs.study._results import HeldOut, PathPoint, Selection, Weighting
from deap_fs.tables import as_target

AWKWARD = (
    "<script>",
    "$x_$",
    "_hidden",
    "two\nlines\x1b[31m\x00\uffff\ud800",
    "温度センサー",
    "Привет",
    "درجة",
    "W" * 300,
    '"><img src=x>&amp;',
    "100% {{ 7 * 7 }}",
)
GOOD = Estimate("accuracy", 0.9, (0.85, 0.95), 0.88, 0.5)


def numbered(n):
    return tuple(f"c{column}" for column in range(n))


def common(names):
    return {
        "names": tuple(names),
        "kinds": ("numeric",) * len(names),
        "skipped": {},
        "rows": 200,
        "groups": None,
        "task": "classification",
        "positive": "yes",
        "estimate": GOOD,
        "warnings": [],
        "notes": [],
    }


def selection(names, **changes):
    """Of 10 runs, 10 choose the last column, 9 the one before it, and so on; 2 are selected."""
    place = np.arange(len(names))[::-1]
    sizes = np.arange(1, min(len(names), 10) + 1)
    found = Selection(
        **common(names),
        method={"search": "bitwise", "fitness": "pnn", "preset": "audited", "folds": 5, "seed": 0},
        masks=np.arange(10)[:, None] >= place,
        p_values=np.where(place == 0, 0.0001, 1.0),
        verdicts=tuple("useful" if p == 0 else "ambiguous" if p < 8 else "useless" for p in place),
        selected=place < 2,
        sizes=sizes,
        errors=1 / sizes,
        stability=0.5,
        stand_ins=[],
    )
    return replace(found, **changes)


def with_roles(names="abcdef", **changes):
    """Of six columns, the last is needed, the two before it are a set, and the third is unproven.

    The second is redundant, and the first has no evidence.
    """
    losses = np.array([np.nan, np.nan, 0.001, 0.05, 0.05, 0.2])
    roles = Roles(
        ("no evidence", "redundant", "unproven", "replaceable", "replaceable", "needed"),
        losses,
        np.c_[losses - 0.02, losses + 0.03],
        ((), (names[5], names[4]), (), (), (), ()),
        (ColumnSet((names[3], names[4]), 0.001, 0.05, (0.03, 0.08)),),
        swaps=(Swap(names[4], names[3], 0.002, (-0.01, 0.014)),),
    )
    fields = {
        "roles": roles,
        "selected": np.array([0, 0, 1, 0, 1, 1], bool),
        "q_values": np.array([0.9, 0.01, 0.2, 0.001, 0.001, 0.0001]),
        "effects": Effects(
            p_alone=np.array([0.8, 0.004, 0.1, 1e-4, 1e-4, 1e-6]),
            effect=np.array([1, 1.5, np.nan, 0.5, 2, 3]),
            low=np.array([0.8, 1.2, np.nan, 0.4, 1.6, 2.1]),
            high=np.array([1.25, 1.9, np.nan, 0.6, 2.5, 4.3]),
            per=(*["standard deviation"] * 5, "male against female"),
            rising=(None, "up", None, "down", "up", None),
            beside_kept=(None, None, "up", None, "down", None),
            directions=(None, "up", None, "down", "up", None),
            towards="yes",
            gaps={},
            class_means={},
        ),
        "held_out": held_out(["no", "yes", "yes", "no"], [[1, 0], [0, 1], [0.6, 0.4], [0.5, 0.5]]),
    }
    return selection(names, **{**fields, **changes})


def with_curve(losses=(0.2, 0.1, 0.03, 0.01, 0.0), kept=4, margin=0.02, **changes):
    """Of six columns, the best `k` are the last `k`, and lose `losses[k - 1]` against all."""
    every = GOOD.all_features
    path = [
        PathPoint(tuple("fedcba"[:k]), 0.99, every - loss, loss, loss - margin, loss + margin)
        for k, loss in enumerate(losses, 1)
    ]
    ours = path[kept - 1]
    fields = {
        "path": path,
        "selected": np.arange(6) >= 6 - kept,
        "loss": (ours.loss, ours.loss_low, ours.loss_high),
        "estimate": replace(GOOD, score=ours.held_out, interval=(0.7, 0.95)),
    }
    return with_roles(**{**fields, **changes})


def held_out(y, outputs, weights=None):
    target, outputs = replace(as_target(y), weights=weights), np.array(outputs, float)
    return HeldOut(np.arange(len(y)), np.zeros(len(y), int), target, outputs, outputs)


def weighting(names, **changes):
    """The weights rise evenly to 1."""
    found = Weighting(
        **common(names),
        method={
            "methods": ["ga"],
            "search": "ga",
            "fitness": "pnn",
            "n_neighbors": 1,
            "preset": "audited",
            "runs": 8,
            "folds": 5,
            "seed": 0,
        },
        weights=np.arange(1, len(names) + 1) / len(names),
        comparison={"ga": GOOD},
    )
    return replace(found, **changes)
