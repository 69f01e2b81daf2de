"""Invented results, so that what a figure should show is known."""

from dataclasses import replace

import numpy as np

from deap_fs.evidence._estimate import Estimate
from deap_fs.study._results import Selection, Weighting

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
        method={"search": "bitwise", "fitness": "pnn", "preset": "audited", "folds": 5},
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
        },
        weights=np.arange(1, len(names) + 1) / len(names),
        comparison={"ga": GOOD},
    )
    return replace(found, **changes)
