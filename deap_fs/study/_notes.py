"""What every workflow tells the user about its rows and columns."""

import numpy as np
import pandas as pd

from deap_fs.screening import MAX_PAIRED_CLASSES, MAX_PAIRED_COLUMNS, N_PARTNERS
from deap_fs.study._problem import Problem
from deap_fs.tables import MAX_HELD_OUT_ROWS, MAX_TRAINING_ROWS, N_FOLDS, Cases, units

MIN_AUDIT_ROWS, MIN_AUDIT_GROUPS, MIN_IN_A_CLASS = 20, 10, 5


def why_no_audit(cases: Cases, n_folds: int) -> str | None:
    n_units = units(cases).max() + 1
    if cases.n_rows < MIN_AUDIT_ROWS:
        return f"it needs {MIN_AUDIT_ROWS} rows and there are {cases.n_rows}"
    if n_units < MIN_AUDIT_GROUPS:
        return f"it needs {MIN_AUDIT_GROUPS} groups and there are {n_units}"
    counts = np.sort(np.unique(cases.target.values, return_counts=True)[1])
    if cases.target.n_classes and counts[-2] < MIN_IN_A_CLASS:
        return (
            f"it needs two classes of {MIN_IN_A_CLASS} rows and the second largest class "
            f"has {counts[-2]}"
        )
    return "it needs 2 runs" if n_folds < 2 else None


def rare_class_warnings(cases: Cases) -> list[str]:
    if cases.target.classes is None:
        return []
    spread = pd.Series(units(cases)).groupby(cases.target.values).nunique()
    lone = cases.target.classes[spread.index[spread == 1]].tolist()
    if not lone:
        return []
    listed = ", ".join(map(repr, lone[:5])) + (f" and {len(lone) - 5} more" if lone[5:] else "")
    kind = "row" if cases.groups is None else "group"
    return [
        f"{'Class' if len(lone) == 1 else 'Each of the classes'} {listed} has only one {kind}, "
        f"which cannot be both learned from and tested. It was kept, but the answer says nothing "
        f"about it; that needs more {kind}s."
    ]


def size_notes(problem: Problem, audited: bool, max_rows: int) -> list[str]:
    """Say where a tall or wide table was not used whole."""
    n_rows, notes = problem.cases.n_rows, []
    if n_rows * ((N_FOLDS - 1) / N_FOLDS if audited else 1) > max_rows:
        notes.append(
            f"Each run searched a random subsample of {max_rows:,} of the {n_rows:,} rows."
        )
    if audited and n_rows > N_FOLDS * MAX_HELD_OUT_ROWS:
        notes.append(
            f"In each fold the estimate trained on a subsample of at most {MAX_TRAINING_ROWS:,} "
            f"rows and was scored on {MAX_HELD_OUT_ROWS:,}."
        )
    return notes


def screening_note(problem: Problem) -> list[str]:
    if problem.n_screened is None:
        return []
    return [
        f"The table is wide, so each search saw only the {problem.n_screened} columns that score "
        "best alone on its training rows. A column that matters only with others can be missed."
    ]


def scan_notes(problem: Problem) -> list[str]:
    """Say what `Problem.scan` and the screen that follows it left out."""
    notes = []
    if problem.n_screened is not None:
        notes.append(
            "The table is wide, so it was first screened, on training rows, to the columns that "
            "score best alone or in a pair. Columns that matter only in threes can be missed."
        )
    if problem.cases.n_features > MAX_PAIRED_COLUMNS:
        notes.append(
            f"Not all pairs were scanned, since there are over {MAX_PAIRED_COLUMNS:,} columns: "
            f"each was paired with the {N_PARTNERS} that score best alone. Two columns that "
            "matter only together can be missed."
        )
    if problem.cases.target.n_classes > MAX_PAIRED_CLASSES:
        notes.append(f"Pairs were scanned for the {MAX_PAIRED_CLASSES} commonest classes only.")
    return notes
