"""From a file or an example, and the names of some columns, to cases."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, check_choice
from deap_fs._text import counted
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import print_note
from deap_fs.files import Reading, ReadOptions, find_column, read_file
from deap_fs.report import listed
from deap_fs.tables import Cases, as_cases

_ROLES = {"group": "Group", "weights": "Weight", "time": "Time"}
_EXAMPLES = {"breast-cancer": "diagnosis", "wine": "cultivar", "diabetes": "progression"}


@dataclass(frozen=True)
class Input:
    """`frame` holds the rows that have a target, indexed by their number in the table from 1.

    `special` names the columns of the group, the weight and the time.
    """

    source: str
    frame: pd.DataFrame
    target: str
    special: list[str]
    cases: Cases
    dropped: int
    heading: str
    started: float
    doubts: list[str]

    def feature(self, wanted: str, role: str) -> str:
        name = find_column(self.frame.columns, wanted, role, self.source)
        if name not in self.cases.table.schema.names:
            raise InputError(
                f"{role} {name!r} is the target, the group, the weight, the time or ignored."
            )
        return name


def load(asked: Invocation, task: str | None) -> Input:
    started = time.perf_counter()
    if (asked.file is None) == (asked.example is None):
        raise InputError("Give either a FILE or --example, such as --example breast-cancer.")
    source = asked.example if asked.file is None else source_name(asked.file)
    reading = _example(asked) if asked.file is None else read(asked, unused=_unused(asked))
    frame, names = reading.frame, list(reading.frame.columns)
    frame.index = pd.RangeIndex(1, len(frame) + 1)

    roles = {role: find_column(names, word, role, source) for word, role in _special(asked)}
    ignored = {find_column(names, one, "Ignored column", source) for one in asked.ignore or ()}
    targets = [find_column(names, word, "Target", source) for word in asked.target or ()]
    target = targets[-1] if targets else names[-1]
    for role, name in [*roles.items(), *(("Ignored", name) for name in ignored)]:
        if name == target:
            role = "ignored" if role == "Ignored" else f"the {role.lower()}"
            raise InputError(f"Column {target!r} is both the target and {role}; set --target.")
    features = [name for name in names if name not in {target, *ignored, *roles.values()}]
    if not features:
        raise InputError(f"No usable column: {source} has none besides the target {target!r}.")

    known = frame[target].notna().to_numpy()
    if not known.any():
        raise InputError(f"The target {target!r} has no value in any row of {source}.")
    if frame[target].dtype.kind == "M":
        raise InputError(f"The target {target!r} holds dates; set --target to another column.")
    for role, name in roles.items():
        _check_cells(reading, known, role, name, source)
    frame = frame if known.all() else frame[known]
    groups, weights, times = (
        frame[roles[role]] if role in roles else None for role in _ROLES.values()
    )
    cases = as_cases(frame[features], frame[target], groups, task, weights, times)
    dropped = int((~known).sum())
    heading = _heading(cases, target, not targets, dropped)
    return Input(
        source,
        frame,
        target,
        list(roles.values()),
        cases,
        dropped,
        heading,
        started,
        _target_doubts(targets),
    )


def _special(asked: Invocation) -> list[tuple[str, str]]:
    """List the columns that describe the rows and are no features, each with its role."""
    return [
        (word, role) for option, role in _ROLES.items() if (word := asked.get(option)) is not None
    ]


def _check_cells(reading: Reading, known: Any, role: str, name: str, source: str) -> None:
    cells = reading.frame[name]
    bad = cells.isna()
    if role == "Weight":
        bad = ~(pd.to_numeric(cells.astype(object), errors="coerce") >= 0)
    for row in np.flatnonzero(known & bad)[:1]:
        place = f"row {row + 1}" if reading.lines is None else f"line {reading.lines[row]}"
        if pd.isna(cells.iloc[row]):
            raise InputError(f"The {role.lower()} {name!r} is missing in {place} of {source}.")
        raise InputError(
            f"The weight {name!r} is {cells.iloc[row]} in {place} of {source}; each weight must "
            "be a number of at least 0."
        )


def _target_doubts(targets: list[str]) -> list[str]:
    others = [name for name in dict.fromkeys(targets) if name != targets[-1]]
    if not others:
        return []
    return [
        "--target was given more than once, but a study has one target. The last, "
        f"{targets[-1]!r}, was used, and {listed(list(map(repr, others)))} stayed among the "
        "columns. Run once for each target, and --ignore the others."
    ]


def source_name(file: str) -> str:
    return "standard input" if file == "-" else Path(file).name


def read(
    asked: Invocation,
    unused: Sequence[tuple[str, str]] = (),
    expect: Mapping[str, bool] | None = None,
    name_columns: Callable[[int, int], list[str]] | None = None,
) -> Reading:
    options = ReadOptions(
        sep=asked.sep,
        decimal=asked.decimal,
        encoding=asked.encoding,
        header=asked.header,
        na=asked.na or (),
        sheet=asked.sheet,
        nominal=() if expect else asked.nominal or (),
        expect=expect,
        unused=unused,
        name_columns=name_columns,
    )
    reading = read_file(asked.file, options)
    for note in reading.notes:
        print_note(note)
    return reading


def _unused(asked: Invocation) -> list[tuple[str, str]]:
    group = [] if asked.group is None else [(asked.group, "Group")]
    return group + [(word, "Ignored column") for word in asked.ignore or ()]


def _example(asked: Invocation) -> Reading:
    from sklearn import datasets

    check_choice("--example", asked.example, _EXAMPLES)
    for name in ("sep", "decimal", "encoding", "header", "na", "sheet"):
        if getattr(asked, name):
            raise InputError(f"--{name} is for reading a FILE, and has no effect on --example.")
    in_units = {"scaled": False} if asked.example == "diabetes" else {}
    bunch = getattr(datasets, f"load_{asked.example.replace('-', '_')}")(as_frame=True, **in_units)
    target = bunch.target
    if "target_names" in bunch:
        target = pd.Categorical.from_codes(target, bunch.target_names)
    frame = bunch.data.assign(**{_EXAMPLES[asked.example]: target})
    nominal = [find_column(frame, one, "--nominal", asked.example) for one in asked.nominal or ()]
    return Reading(frame.astype(dict.fromkeys(nominal, "category")), [], None)


def _heading(cases: Cases, target: str, by_default: bool, dropped: int) -> str:
    n_classes = cases.target.n_classes
    kind = f"classification, {n_classes} classes" if n_classes else "regression"
    rows = counted(cases.n_rows, "row")
    if cases.groups is not None:
        rows += f" in {counted(cases.groups.max() + 1, 'group')}"
    if dropped:
        rows += f"; {counted(dropped, 'row')} without a target dropped"
    return f"Target {target!r}{' (the last column)' * by_default}: {kind}. {rows}."
