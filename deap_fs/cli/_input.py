"""From a file or an example, and the names of some columns, to cases."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, check_choice
from deap_fs._text import counted, shown
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._labels import read_labels
from deap_fs.cli._layout import Layout
from deap_fs.cli._output import Start, print_note
from deap_fs.doubts import survival_doubts
from deap_fs.files import SAMPLE, Reading, ReadOptions, find_column, read_file
from deap_fs.report import listed
from deap_fs.scoring import read_target
from deap_fs.tables import Cases, as_cases, unread_target
from deap_fs.targets import Quantity, Survival, as_survival

_IDENTIFIER = "Identifier"
_ROLES = {"id": _IDENTIFIER, "group": "Group", "weights": "Weight", "time": "Time"}
_EXAMPLES = {"breast-cancer": "diagnosis", "wine": "cultivar", "diabetes": "progression"}


@dataclass(frozen=True)
class Input:
    """`frame` holds the rows that have a target, indexed by their number in the table from 1.

    `special` names the columns of the identifier, the group, the weight and the time. The cells of
    the `identifier` are text, as in the file. `outcomes` are the columns that were predicted: the
    `target` and, for survival, the event after it. If there are `several`, each has its cells
    there, and the target of `cases` stands for none of them.
    """

    source: str
    frame: pd.DataFrame
    target: str
    identifier: str | None
    special: list[str]
    cases: Cases
    dropped: int
    heading: str
    started: Start
    doubts: list[str]
    outcomes: list[str]
    several: dict[str, pd.DataFrame]

    def feature(self, wanted: str, role: str) -> str:
        name = find_column(self.frame.columns, wanted, role, self.source)
        if name not in self.cases.table.schema.names:
            raise InputError(
                f"{role} {name!r} is the target, the group, the weight, the time or ignored."
                if name != self.identifier
                else f"{role} {name!r} is the identifier, which is never a feature."
            )
        return name


def load(
    asked: Invocation,
    task: str | Callable[[pd.Series], str] | None,
    any_target: bool = False,
    takes_several: bool = False,
) -> Input:
    """`task` may be a function that guesses it from the target's cells.

    Without `any_target`, the target must be classes or a quantity.
    """
    started = time.perf_counter()
    if (asked.file is None) == (asked.example is None):
        raise InputError("Give either a FILE or --example, such as --example breast-cancer.")
    source = asked.example if asked.file is None else source_name(asked.file)
    reading, doubts = (_example(asked), []) if asked.file is None else _read_table(asked)
    frame, names = reading.frame, list(reading.frame.columns)
    frame.index = pd.RangeIndex(1, len(frame) + 1)

    roles = {role: find_column(names, word, role, source) for word, role in _special(asked)}
    ignored = {find_column(names, one, "Ignored column", source) for one in asked.ignore or ()}
    if reading.dialect.transposed or (reading.dialect.row_names and _IDENTIFIER not in roles):
        roles = {_IDENTIFIER: names[0]} | roles
        ignored.add(names[0])
    targets = [find_column(names, word, "Target", source) for word in asked.target or ()]
    survival = _survival_columns(asked, names, source, takes_several) if any_target else []
    studied = list(dict.fromkeys(targets)) if takes_several else targets[-1:]
    each = [survival] * bool(survival) + [[name] for name in studied if name not in survival]
    each = each or [names[-1:]]
    outcomes = [name for own in each for name in own]
    target = outcomes[0]
    for role, name in [*roles.items(), *(("Ignored", name) for name in ignored)]:
        if name in outcomes:
            role = "ignored" if role == "Ignored" else f"the {role.lower()}"
            raise InputError(f"Column {name!r} is both the target and {role}; set --target.")
    features = [name for name in names if name not in {*outcomes, *ignored, *roles.values()}]
    if not features:
        raise InputError(f"No usable column: {source} has none besides the target {target!r}.")

    known = np.any([frame[own].notna().all(axis=1) for own in each], axis=0)
    if not known.any():
        raise InputError(f"The target {target!r} has no value in any row of {source}.")
    for name in outcomes[len(survival) :]:
        if frame[name].dtype.kind == "M":
            raise InputError(f"The target {name!r} holds dates; set --target to another column.")
    for role, name in roles.items():
        if role != _IDENTIFIER:
            _check_cells(reading, known, role, name, source)
    frame = frame if known.all() else frame[known].copy()
    groups, weights, times = (
        frame[roles[role]] if role in roles else None for role in ("Group", "Weight", "Time")
    )
    task = task(frame[target]) if callable(task) else task
    y: Any = frame[target]
    several = {own[0]: frame[own].rename_axis("row") for own in each} if each[1:] else {}
    if several:
        y = Quantity(unread_target(len(frame)))
    elif survival:
        durations, events = (frame[name].rename_axis("row") for name in survival)
        y = as_survival(durations, events, asked.positive)
    elif any_target:
        y = read_target(y, task, asked.scoring, asked.positive)
    cases = as_cases(frame[features], y, groups, task, weights, times)
    dropped = int((~known).sum())
    heading = _heading(cases, each, not (targets or survival), dropped)
    if (identifier := roles.get(_IDENTIFIER)) is not None:
        cells = (
            frame[[identifier]] if asked.file is None else reading.cells.text([identifier])[known]
        )
        frame[identifier] = pd.Series(list(map(str, cells[identifier])), frame.index, dtype=object)
        doubts += [] if "Group" in roles else _repeat_doubts(frame[identifier])
    schema = cases.table.schema
    layout = Layout(
        target,
        identifier,
        names,
        features,
        reading.dialect,
        list(asked.na or ()),
        [name for name, dtype in frame.dtypes[features].items() if dtype.kind == "M"],
        {
            name: list(labels)
            for name, labels in zip(features, schema.categories, strict=True)
            if labels
        },
        more_outcomes=outcomes[1:],
    )
    return Input(
        source,
        frame,
        target,
        identifier,
        list(dict.fromkeys(roles.values())),
        cases,
        dropped,
        heading,
        Start(started, layout),
        [
            *doubts,
            *([] if takes_several else _target_doubts(targets)),
            *survival_doubts(cases, None if several else target, times),
        ],
        outcomes,
        several,
    )


def _survival_columns(
    asked: Invocation, names: list[str], source: str, takes_several: bool
) -> list[str]:
    """Give the duration and the event, if the study is of survival."""
    words = {"Duration": asked.duration, "Event": asked.event}
    if asked.task != Survival.task and set(words.values()) == {None}:
        return []
    if None in words.values():
        raise InputError("Survival needs both --duration COLUMN and --event COLUMN.")
    if not (asked.target and takes_several) and (
        asked.target or asked.task not in (None, Survival.task)
    ):
        raise InputError("--duration and --event are the target, so leave out --target and --task.")
    columns = [find_column(names, word, role, source) for role, word in words.items()]
    if columns[0] == columns[1]:
        raise InputError(f"Column {columns[0]!r} is both the duration and the event.")
    return columns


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


def _repeat_doubts(cells: pd.Series) -> list[str]:
    repeats = cells[cells.duplicated() & (cells != "")]
    if repeats.empty:
        return []
    return [
        f"The identifier {cells.name!r} repeats in {counted(len(repeats), 'row')}, such as "
        f"{shown(repeats.iloc[0])}. If those rows belong together, give it as --group too."
    ]


def _target_doubts(targets: list[str]) -> list[str]:
    others = [name for name in dict.fromkeys(targets) if name != targets[-1]]
    if not others:
        return []
    return [
        "--target was given more than once, but a study has one target. The last, "
        f"{targets[-1]!r}, was used, and {listed(list(map(repr, others)))} stayed among the "
        "columns. Run once for each target, and --ignore the others. Only select, with its "
        "default preset, takes several."
    ]


def source_name(file: str) -> str:
    return "standard input" if file == "-" else Path(file).name


def read(asked: Invocation, **more: Any) -> Reading:
    """Read the FILE, and say how. `more` are fields of `ReadOptions`."""
    options = ReadOptions(
        sep=asked.sep,
        decimal=asked.decimal,
        encoding=asked.encoding,
        header=asked.header,
        na=asked.na or (),
        sheet=asked.sheet,
        transpose=bool(asked.get("transpose")),
        row_names=asked.get("id"),
    )
    reading = read_file(asked.file, replace(options, **more))
    for note in reading.notes:
        print_note(note)
    return reading


def _read_table(asked: Invocation) -> tuple[Reading, list[str]]:
    """Read the FILE with the columns of --labels after its own, and give the doubts too."""
    nominal, unused, word = asked.nominal or (), _unused(asked), asked.get("id")
    if asked.get("labels") is None:
        return read(asked, nominal=nominal, unused=unused), []
    as_labels = [*nominal, *(name for name, _ in unused)]
    reading = read(asked, optional=as_labels, row_names=word or SAMPLE)
    own, source = list(reading.frame.columns), source_name(asked.file)
    if reading.dialect.transposed or (word is None and reading.dialect.row_names):
        key = own[0]
    else:
        key = word and find_column(own, word, _IDENTIFIER, source)
    labels = read_labels(asked.labels, reading.cells, key, asked.na or ())
    names, told = own + labels.columns, set()
    for one in nominal:
        told.add(find_column(names, one, "Nominal column", source))
    for one, _ in unused:
        with contextlib.suppress(InputError):  # It is refused later, with its role.
            told.add(find_column(names, one, "Column", source))
    more = labels.typed({name: name in told or None for name in labels.columns})
    for note in more.notes:
        print_note(note)
    return replace(reading, frame=pd.concat([reading.frame, more.frame], axis=1)), labels.doubts


def _unused(asked: Invocation) -> list[tuple[str, str]]:
    """List the columns whose cells need not be numbers or dates."""
    typed = (asked.get("weights"), asked.get("time"))
    labelled = [
        (word, role)
        for word, role in _special(asked)
        if role == "Group" or (role == _IDENTIFIER and word not in typed)
    ]
    return labelled + [(word, "Ignored column") for word in asked.ignore or ()]


def _example(asked: Invocation) -> Reading:
    from sklearn import datasets

    check_choice("--example", asked.example, _EXAMPLES)
    for name in ("sep", "decimal", "encoding", "header", "na", "sheet", "transpose", "labels"):
        if asked.get(name):
            raise InputError(f"--{name} is for reading a FILE, and has no effect on --example.")
    in_units = {"scaled": False} if asked.example == "diabetes" else {}
    bunch = getattr(datasets, f"load_{asked.example.replace('-', '_')}")(as_frame=True, **in_units)
    target = bunch.target
    if "target_names" in bunch:
        target = pd.Categorical.from_codes(target, bunch.target_names)
    frame = bunch.data.assign(**{_EXAMPLES[asked.example]: target})
    nominal = [find_column(frame, one, "--nominal", asked.example) for one in asked.nominal or ()]
    return Reading(frame.astype(dict.fromkeys(nominal, "category")), [], None)


def _heading(cases: Cases, each: list[list[str]], by_default: bool, dropped: int) -> str:
    target, kind = " and ".join(map(repr, each[0])), cases.target.description
    rows = counted(cases.n_rows, "row")
    if cases.groups is not None:
        rows += f" in {counted(cases.groups.max() + 1, 'group')}"
    if dropped:
        rows += f"; {counted(dropped, 'row')} without a target dropped"
    if each[1:]:
        return f"{len(each)} outcomes. {rows}."
    return f"Target {target}{' (the last column)' * by_default}: {kind}. {rows}."
