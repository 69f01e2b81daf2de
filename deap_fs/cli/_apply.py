"""`deap-fs apply`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import counted, shown
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import LAYOUT, Layout, damaged, load_document, load_layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import RESULT, check_out_file, print_note, users_csv, write_csv
from deap_fs.cli._weighted import weighted_table
from deap_fs.report import FORMAT, listed
from deap_fs.tables import Schema, holds_text

_MAX_SIZES_NAMED = 100
_MAX_SPELLINGS_NAMED = 5


@dataclass(frozen=True)
class _Study:
    """`nominal` has the columns to write, and `weights` has theirs if the study is of weights."""

    features: list[str]
    nominal: dict[str, bool]
    weights: list[float] | None
    layout: Layout


def run(asked: Invocation) -> None:
    study = _load_study(asked.folder, asked.size)
    check_out_file(asked)
    layout, names = study.layout, list(study.nominal)
    known = {name: layout.categories.get(name) for name in names}
    needed = {
        name: holds_text(labels) if labels else study.nominal[name]
        for name, labels in known.items()
    }
    file = NewFile(asked, layout, needed, study.features, "the study")
    if layout.identifier and file.identifier is None:
        print_note(f"Warning: {file.source} lacks the identifier {shown(layout.identifier)}.")
    if study.weights is None:
        _tell_of_changes(file, needed, known)
        table = file.text(names)
    else:
        try:
            table = weighted_table(file, layout, needed, np.array(study.weights))
        except (TypeError, LookupError) as error:
            raise damaged(asked.folder / LAYOUT) from error
    written = set(map(file.find, names))
    before = [file.identifier] if file.identifier and file.identifier not in written else []
    after = [name for name in (layout.target, *layout.more_outcomes) if name and file.find(name)]
    parts = [file.text(before)] if before else []
    parts += [table, file.text(after)] if after else [table]
    write_csv(asked.out, users_csv(pd.concat(parts, axis=1), "the table"), len(table))


def _load_study(folder: Path, size: int | None) -> _Study:
    result = load_document(folder / RESULT, FORMAT)
    if "tested" in result or "runs" in result:
        raise InputError(
            f"{folder} holds no study of select or weigh. For a case base, use retrieve or add."
        )
    try:
        features = {one["name"]: one for one in result["features"]}
        weights = None if "selected" in result else [one["weight"] for one in features.values()]
        names = result.get("selected", features) if size is None else _on_path(result, size)
        nominal = {name: features[name]["kind"] == "nominal" for name in names}
        return _Study(list(features), nominal, weights, load_layout(folder, result))
    except (TypeError, LookupError) as error:
        raise damaged(folder / RESULT) from error


def _on_path(result: dict[str, Any], size: int) -> list[str]:
    """Without a path, a search's front serves."""
    if "selected" not in result:
        raise InputError("--size is for a study of select, but this one is of weights.")
    points = result.get("path") or result.get("front") or [{"features": result["selected"]}]
    subsets = {len(point["features"]): set(point["features"]) for point in points}
    if size not in subsets:
        advice = "" if result.get("path") else " Only the guided preset records a path."
        sizes = listed(list(map(str, sorted(subsets))), _MAX_SIZES_NAMED)
        raise InputError(f"The study has no subset of --size {size}; it has {sizes}.{advice}")
    return [one["name"] for one in result["features"] if one["name"] in subsets[size]]


def _tell_of_changes(
    file: NewFile, nominal: dict[str, bool], known: dict[str, list[Any] | None]
) -> None:
    """Warn of cells that the study's own file could not have had. They still pass through."""
    # Where the categories were not recorded, a nominal column can hold anything.
    checked = {
        name: tuple(labels) if labels else None
        for name, labels in known.items()
        if labels or not nominal[name]
    }
    for name, labels in checked.items():
        try:
            cells = file.features(Schema((name,), (labels,)), "The study never saw it.")[name]
        except InputError as error:
            print_note(f"Warning: the type of {shown(name)} has changed. {error}")
        else:
            if labels is None and cells.isna().all():
                print_note(f"Warning: column {shown(name)} has no value in {file.source}.")
            elif holds_text(labels):
                _tell_of_spellings(name, file.text([name])[name], cells)


def _tell_of_spellings(name: str, written: pd.Series, matched: pd.Series) -> None:
    """Cells pass through as they are, and the next program may take 'OAK' for a new category."""
    others = {
        word: label
        for word, label in dict(zip(written, matched, strict=True)).items()
        if isinstance(label, str) and word != label
    }
    if others:
        pairs = [f"{shown(word)} for {shown(label)}" for word, label in others.items()]
        print_note(
            f"Warning: column {shown(name)} spells a category in another way than the study's "
            f"file, in {counted(int(written.isin(others).sum()), 'row')}: "
            f"{listed(pairs, _MAX_SPELLINGS_NAMED)}. The cells are written as they are."
        )
