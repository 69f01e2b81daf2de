"""The stored form of a case base: one JSON file, with a version and a checksum.

Matrices are base64 of little-endian 64-bit floats, row by row. A label that JSON has no type for
is a pair: the name of its type, and its value. The scaling is learnt again from the stored cases.

Format 2 added numeric targets, which have no classes, the identifiers and the history. Its fields
`dates` and `durations` are optional.
"""

import base64
import contextlib
import datetime
import hashlib
import itertools
import json
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import counted
from deap_fs.casebase._index import Retrieval, index_columns
from deap_fs.casebase._store import CaseStore, History
from deap_fs.casebase._values import SECONDS_IN
from deap_fs.files import unwritable, write_together
from deap_fs.kernels import COLUMN, COUNTS, FIRST, LABEL, THRESHOLD, WIDTH
from deap_fs.models import RegressionTree, Tree, as_weights, declared_positions
from deap_fs.tables import LARGEST_VALUE, Cases, Floats, Schema, Table, Target
from deap_fs.targets import Classes, Quantity

FORMAT = 2
CASE_BASE_FILE = "case_base.json"
CASE_BASE_LOCK = ".case_base.lock"

NAMING = ("positions", "labels", "text")
"""How the training columns were named: by position (an array), or by a DataFrame's labels or text.
"""

# A subclass stands before its base.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "na": (type(pd.NA), str, lambda _: pd.NA),
    "nat": (type(pd.NaT), str, lambda _: pd.NaT),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "timedelta": (pd.Timedelta, str, pd.Timedelta),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "period": (pd.Period, lambda span: [str(span), span.freqstr], lambda parts: pd.Period(*parts)),
    "tuple": (tuple, lambda parts: _pack(parts), lambda parts: _unpack(parts)),
    "interval": (
        pd.Interval,
        lambda span: _pack([span.left, span.right, span.closed]),
        lambda parts: pd.Interval(*_unpack(parts)),
    ),
}


def save_case_base(store: CaseStore, naming: str, folder: str | os.PathLike[str]) -> None:
    write_together(folder, {CASE_BASE_FILE: case_base_bytes(store, naming)})


@contextlib.contextmanager
def changing_case_base(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing the case base. A process that dies lets go."""
    if not Path(folder, CASE_BASE_FILE).exists():  # A lock would leave files in a mistyped folder.
        yield
        return
    import filelock

    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(Path(folder, CASE_BASE_LOCK)))
        except OSError as error:
            raise unwritable(Path(folder, CASE_BASE_FILE), error) from error
        yield


def check_nothing_added(folder: Path) -> None:
    if not os.path.lexists(path := folder / CASE_BASE_FILE):
        return
    try:
        n_added = load_case_base(folder)[0].history.n_added
    except InputError as error:
        raise InputError(
            f"{path} was kept as it is, since it may hold added cases, which indexing would lose; "
            f"move it away, or choose another folder. {error}"
        ) from error
    if n_added:
        raise InputError(
            f"The case base in {folder} has {counted(n_added, 'added case')}, which indexing "
            "would lose; choose another folder."
        )


def replace_case_base(store: CaseStore, naming: str, folder: Path) -> Path | None:
    """Save over another case base. If that may hold added cases, keep it and give its new path."""
    path, files, kept = (
        folder / CASE_BASE_FILE,
        {CASE_BASE_FILE: case_base_bytes(store, naming)},
        None,
    )
    try:
        check_nothing_added(folder)
    except InputError:
        try:
            old = path.read_bytes() if path.is_file() else None
        except OSError as error:
            raise unwritable(path, error) from error
        if old is not None and old != files[CASE_BASE_FILE]:
            names = (folder / f"case_base.old{number}.json" for number in itertools.count(1))
            kept = next(name for name in names if not os.path.lexists(name))
            files = {kept.name: old} | files
    write_together(folder, files)
    return kept


def case_base_digest(folder: str | os.PathLike[str]) -> str | None:
    """Tell one state of the stored file from another."""
    with contextlib.suppress(OSError):
        return hashlib.sha256(Path(folder, CASE_BASE_FILE).read_bytes()).hexdigest()
    return None


def case_base_bytes(store: CaseStore, naming: str) -> bytes:
    schema, target = store.cases.table.schema, store.cases.target
    classes = np.asarray(() if target.classes is None else target.classes)
    content = {
        "settings": asdict(store.settings),
        "naming": naming,
        "names": schema.names,
        "categories": [known and _pack(known) for known in schema.categories],
        "index_features": [schema.names[column] for column in store.index_columns],
        "weights": store.weights.tolist(),
        "classes": _pack(classes.tolist()),
        "classes_are_objects": classes.dtype == object,
        "declared_classes": _pack(target.declared),
        "rows": _pack(store.row_labels),
        "identifiers": store.identifiers or [],
        "history": asdict(store.history),
        "targets": target.values.tolist(),
        "tree": _pack_matrix(store.index.tree.nodes),
        "values": _pack_matrix(store.cases.table.values),
    }
    if store.dates:
        content["dates"] = sorted(store.dates)
    if units := {name: store.durations[name] for name in schema.names if name in store.durations}:
        content["durations"] = units
    document = {"format": FORMAT, "sha256": _checksum(content), "case_base": content}
    return f"{json.dumps(document)}\n".encode()


def load_case_base(folder: str | os.PathLike[str]) -> tuple[CaseStore, str]:
    path = Path(folder, CASE_BASE_FILE)
    try:
        stored = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read a case base from {path} ({error.strerror}); "
            "name the folder in which one was saved."
        ) from error
    try:
        document = json.loads(stored)
        version = document["format"]
        _require(type(version) is int and version >= 1, "its format is not a version number")
        if version <= FORMAT:
            content = document["case_base"]
            _require(document["sha256"] == _checksum(content), "its checksum does not match")
            _require(content["naming"] in NAMING, "the naming of its columns is unknown")
            return _restore(_from_format_1(content) if version == 1 else content), content["naming"]
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"The case base {path} is damaged ({cause}); restore a copy, "
            "or build it again in another folder."
        ) from error
    raise InputError(
        f"The case base {path} has format {version}, newer than the format {FORMAT} that this "
        "version reads; upgrade deap-fs."
    )


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Rows that were labelled by distinct texts were named by the user."""
    rows = content["rows"]
    named = all(isinstance(row, str) and row for row in rows) and len(set(rows)) == len(rows)
    return {**content, "identifiers": rows if named else [], "history": asdict(History())}


def _restore(content: dict[str, Any]) -> CaseStore:
    """Kernels check no bounds, so whatever they use as an index is checked here."""
    names = tuple(content["names"])
    categories = tuple(_unpack(known) if known else None for known in content["categories"])
    _require(
        all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names) == len(categories)
        and all(len(set(known)) == len(known) for known in categories if known),
        "its columns are inconsistent",
    )
    schema, values = Schema(names, categories), _unpack_matrix(content["values"], len(names))
    nominal = schema.n_categories > 0
    _require(
        not (np.abs(values) > LARGEST_VALUE).any()
        and _are_positions(np.nan_to_num(values[:, nominal]), schema.n_categories[nominal]),
        "a value is out of range",
    )
    target, row_labels = _restore_target(content, len(values)), list(_unpack(content["rows"]))
    identifiers, history = content["identifiers"], History(**content["history"])
    _require(
        len(row_labels) == len(values)
        and isinstance(identifiers, list)
        and len(identifiers) in (0, len(values))
        and all(isinstance(name, str | None) for name in identifiers),
        "its names do not fit its cases",
    )
    _require(
        0 <= history.n_added < len(values)
        and math.isfinite(history.loss_sum + history.loss_squares + (history.loss_limit or 0)),
        "its history does not fit its cases",
    )
    nodes = _unpack_matrix(content["tree"], COUNTS + max(len(target.declared), 1))
    _require(
        _is_tree(nodes, schema, len(target.declared)), "its index is not a tree on its columns"
    )
    tree = Tree(nodes, declared_positions(target)) if target.n_classes else RegressionTree(nodes)
    weights = np.array([as_weights(row, names) for row in content["weights"]])
    _require(len(weights) > 0, "it has no weights")
    durations = dict(content.get("durations", {}))
    _require(set(durations.values()) <= SECONDS_IN.keys(), "a unit of durations is unknown")
    return CaseStore(
        Cases(Table(schema, values), target),
        index_columns(content["index_features"], names),
        weights,
        Retrieval(**content["settings"]),
        row_labels,
        tree,
        identifiers,
        history,
        content.get("dates", ()),
        durations,
    )


def _restore_target(content: dict[str, Any], n_rows: int) -> Target:
    kind = object if content["classes_are_objects"] else None
    classes = np.array(_unpack(content["classes"]), dtype=kind)
    values, declared = np.array(content["targets"], dtype=float), content["declared_classes"]
    _require(values.shape == (n_rows,) and classes.ndim == 1, "its labels do not fit its cases")
    if not len(classes) and declared == []:
        _require(bool((np.abs(values) <= LARGEST_VALUE).all()), "a target is out of range")
        return Quantity(values)
    _require(_are_positions(values, len(classes)), "its labels do not fit its cases")
    return Classes(values.astype(np.intp), classes, _unpack(declared))


def _is_tree(nodes: Floats, schema: Schema, n_classes: int) -> bool:
    if not (
        np.isfinite(np.delete(nodes, THRESHOLD, axis=1)).all()
        and _are_positions(nodes[:, COLUMN], len(schema.names))
        and _are_positions(nodes[:, [FIRST, WIDTH]], len(nodes))
        and (not n_classes or _are_positions(nodes[:, LABEL], n_classes))
    ):
        return False
    inner = np.flatnonzero(nodes[:, WIDTH])
    first, width, threshold = nodes[inner][:, [FIRST, WIDTH, THRESHOLD]].T
    n_categories = schema.n_categories[nodes[inner, COLUMN].astype(np.intp)]
    return bool(
        1 + width.sum() == len(nodes)
        and (first == 1 + np.cumsum(width) - width).all()
        and (first > inner).all()
        and (width == np.where(n_categories, n_categories, 2)).all()
        and (np.isnan(threshold) == (n_categories > 0)).all()
    )


def _are_positions(numbers: Floats, limit: Any) -> bool:
    return bool(((numbers >= 0) & (numbers < limit) & (numbers == np.floor(numbers))).all())


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _pack_matrix(matrix: Floats) -> str:
    # NaN has many bit patterns, and equal case bases must give equal bytes.
    plain = np.where(np.isnan(matrix), np.nan, matrix).astype("<f8")
    return base64.b64encode(plain.tobytes()).decode()


def _unpack_matrix(text: str, n_columns: int) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f8").astype(float).reshape(-1, n_columns)


def _pack(labels: Any) -> list[Any]:
    return [_pack_label(label) for label in labels]


def _pack_label(label: Any) -> Any:
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, str | int | None) or (isinstance(label, float) and math.isfinite(label)):
        return label
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(label, kind):
            return [name, write(label)]
    raise InputError(
        f"A case base cannot store {label!r}, a {type(label).__name__}; "
        "turn such categories and row labels into text or numbers."
    )


def _unpack(labels: list[Any]) -> tuple[Any, ...]:
    return tuple(
        _TYPES[label[0]][2](label[1]) if isinstance(label, list) else label for label in labels
    )
