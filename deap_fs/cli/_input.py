"""From a file or an example, and the names of some columns, to cases."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, check_choice
from deap_fs._text import counted
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import print_note
from deap_fs.files import Reading, ReadOptions, find_column, read_file
from deap_fs.tables import Cases, as_cases

_EXAMPLES = {"breast-cancer": "diagnosis", "wine": "cultivar", "diabetes": "progression"}


@dataclass(frozen=True)
class Input:
    """`frame` holds the rows that have a target, indexed by their number in the table from 1."""

    source: str
    frame: pd.DataFrame
    target: str
    group: str | None
    cases: Cases
    dropped: int
    heading: str
    started: float

    def feature(self, wanted: str, role: str) -> str:
        name = find_column(self.frame.columns, wanted, role, self.source)
        if name not in self.cases.table.schema.names:
            raise InputError(f"{role} {name!r} is the target, the group or ignored.")
        return name


def load(asked: Invocation, task: str | None) -> Input:
    started = time.perf_counter()
    if (asked.file is None) == (asked.example is None):
        raise InputError("Give either a FILE or --example, such as --example breast-cancer.")
    source = asked.example if asked.file is None else source_name(asked.file)
    reading = _example(asked) if asked.file is None else read(asked, unused=_unused(asked))
    frame, names = reading.frame, list(reading.frame.columns)
    frame.index = pd.RangeIndex(1, len(frame) + 1)

    group = None if asked.group is None else find_column(names, asked.group, "Group", source)
    ignored = {find_column(names, one, "Ignored column", source) for one in asked.ignore or ()}
    target = (
        names[-1] if asked.target is None else find_column(names, asked.target, "Target", source)
    )
    if target == group or target in ignored:
        role = "the group" if target == group else "ignored"
        raise InputError(f"Column {target!r} is both the target and {role}; set --target.")
    features = [name for name in names if name not in ignored and name not in (target, group)]
    if not features:
        raise InputError(f"No usable column: {source} has none besides the target {target!r}.")

    known = frame[target].notna().to_numpy()
    if not known.any():
        raise InputError(f"The target {target!r} has no value in any row of {source}.")
    if frame[target].dtype.kind == "M":
        raise InputError(f"The target {target!r} holds dates; set --target to another column.")
    if group is not None and (lost := np.flatnonzero(known & frame[group].isna())).size:
        place = f"row {lost[0] + 1}" if reading.lines is None else f"line {reading.lines[lost[0]]}"
        raise InputError(f"The group {group!r} is missing in {place} of {source}.")
    frame = frame if known.all() else frame[known]
    groups = None if group is None else frame[group]
    cases = as_cases(frame[features], frame[target], groups, task)
    dropped = int((~known).sum())
    heading = _heading(cases, target, asked.target is None, dropped)
    return Input(source, frame, target, group, cases, dropped, heading, started)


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
