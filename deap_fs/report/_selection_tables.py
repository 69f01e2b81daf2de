"""A selection as tables for a spreadsheet: a row for each column, and each held-out prediction."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.study import HeldOut, Selection

COLUMNS_FILE, PREDICTIONS_FILE = "columns.csv", "predictions.csv"


def columns_table(result: Selection, names: Sequence[str]) -> pd.DataFrame:
    """Give a row for each of `names`, which are the usable and the skipped columns.

    The fields are the same for every study; one that was not measured is empty.
    """
    roles, rules = result.roles, result.constraints
    sets = {
        name: _joined(one.features)
        for one in (roles.sets if roles else ())
        for name in one.features
    }
    fields: dict[str, Any] = {
        "kind": result.kinds,
        "selected": result.selected,
        "role": roles and roles.roles,
        "loss": roles and roles.losses,
        "loss_low": roles and roles.intervals[:, 0],
        "loss_high": roles and roles.intervals[:, 1],
        "direction": roles and roles.directions,
        "set": [sets.get(name) for name in result.names],
        "covered_by": roles and [_joined(kept) for kept in roles.covered_by],
        "verdict": result.verdicts,
        "p_value": result.p_values,
        "q_value": result.q_values,
        "frequency": result.frequencies,
        "fixed": result.fixed,
        "cost": rules.costs if rules and np.isfinite(rules.max_cost) else None,
        "p_needed": roles and roles.p_needed,
    }
    table = pd.DataFrame(fields, index=pd.Index(result.names, name="column"))
    for flag in ("selected", "fixed"):
        table[flag] = table[flag].astype("boolean")
    table = table.reindex(names).fillna({"selected": False, "fixed": False, "verdict": "skipped"})
    if roles:
        table["role"] = table["role"].fillna("skipped")
    return table.assign(reason=[result.skipped.get(name) for name in names]).reset_index()


def predictions_table(held_out: HeldOut, rows: pd.DataFrame) -> pd.DataFrame:
    """Put each prediction beside its row of `rows`, whose index is the row's number in the file.

    If one of the user's columns has the name of one of ours, ours gets an underscore.
    """
    classes, outputs = held_out.target.classes, held_out.outputs
    table = rows.iloc[held_out.rows].copy()
    added: dict[str, Any] = {"row": table.index, "fold": held_out.folds + 1}
    if held_out.target.weights is not None:
        added["weight"] = held_out.target.weights
    if classes is None:
        added["predicted"] = outputs[:, 0]
    else:
        added["predicted"] = classes[held_out.decided.argmax(axis=1)]
        added |= {f"probability_{label}": outputs[:, k] for k, label in enumerate(classes.tolist())}
    ours: dict[str, Any] = {}
    for name, values in added.items():
        while name in table or name in ours:
            name += "_"
        ours[name] = values
    number, *rest = ours
    table = pd.concat([table, pd.DataFrame(ours, index=table.index)], axis=1)
    return table[[number, *rows.columns, *rest]].sort_index(kind="stable")


def _joined(names: Sequence[str]) -> str:
    """As `--linked` takes them: a name that holds a comma stands in quotes."""
    csv.writer(line := io.StringIO()).writerow(names)
    return line.getvalue().removesuffix("\r\n")
