"""A selection as tables for a spreadsheet: a row for each column, and each held-out prediction."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.evidence import Outputs
from deap_fs.scoring import DECISIONS, response
from deap_fs.study import HeldOut, Selection

COLUMNS_FILE, PREDICTIONS_FILE = "columns.csv", "predictions.csv"


def columns_table(result: Selection, names: Sequence[str]) -> pd.DataFrame:
    """Give a row for each of `names`, which are the usable and the skipped columns.

    The fields are the same for every study; one that was not measured is empty.
    """
    roles, rules, found = result.roles, result.constraints, result.role_fields()
    sets = {name: one.features for one in (roles.sets if roles else ()) for name in one.features}
    limits = np.array([pair or (np.nan, np.nan) for pair in found.pop("loss_interval")])
    fields: dict[str, Any] = {
        "kind": result.kinds,
        "selected": result.selected,
        **{name: found.pop(name) for name in ("role", "loss")},
        "loss_low": limits[:, 0],
        "loss_high": limits[:, 1],
        "direction": found.pop("direction"),
        "set": [_joined(sets.get(name, ())) for name in result.names],
        "covered_by": [_joined(kept) for kept in found.pop("covered_by")],
        "verdict": result.verdicts,
        "p_value": result.p_values,
        "q_value": found.pop("q_value"),
        "frequency": result.frequencies,
        "fixed": result.fixed,
        "cost": rules.costs if rules and np.isfinite(rules.max_cost) else None,
        "reason": None,
        # Later fields follow those of release 2, which so keep their places.
        **result.advice_fields(),
        **found,
        **result.class_mean_fields(),
        **result.outcome_fields(),
    }
    table = pd.DataFrame(fields, index=pd.Index(result.names, name="column"))
    table = table.astype(dict.fromkeys(["selected", "fixed"], "boolean")).reindex(names)
    words = dict.fromkeys(["verdict", "role", "status"] if roles else ["verdict"], "skipped")
    table = table.fillna({"selected": False, "fixed": False, "advice": "drop", **words})
    return table.assign(reason=[result.skipped.get(name) for name in names]).reset_index()


def predictions_table(result: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    """Put each prediction beside its row of `rows`, whose index is the row's number in the file.

    There are predictions for every model whose score is printed, and decisions for every threshold.
    If one of the user's columns has the name of one of ours, ours gets an underscore. Several
    outcomes follow each other, each under its name.
    """
    if result.outcomes is None:
        return _of_outcome(result, rows, {})
    each = [_of_outcome(one, rows, {"outcome": name}) for name, one in result.outcomes.items()]
    return pd.concat([one.astype(object) for one in each], ignore_index=True)


def _of_outcome(result: Selection, rows: pd.DataFrame, named: dict[str, str]) -> pd.DataFrame:
    assert result.held_out is not None
    assert result.estimate is not None
    held_out, metric = result.held_out, result.estimate.metric
    table = rows.iloc[held_out.rows].copy()
    added: dict[str, Any] = {"row": table.index, **named, "fold": held_out.folds + 1}
    if held_out.target.weights is not None:
        added["weight"] = held_out.target.weights
    for model, outputs in (held_out.models or {}).items():
        prefix = "" if model == "selected" else f"{model}_"
        added |= {prefix + k: v for k, v in _predictions(held_out, outputs, metric).items()}
    ours: dict[str, Any] = {}
    for name, values in added.items():
        while name in table or name in ours:
            name += "_"
        ours[name] = values
    number, *rest = ours
    table = pd.concat([table, pd.DataFrame(ours, index=table.index)], axis=1)
    return table[[number, *rows.columns, *rest]].sort_index(kind="stable")


def _predictions(held_out: HeldOut, outputs: Outputs, metric: str) -> dict[str, Any]:
    """`predicted` is the class decided for `metric`. A score with other decisions has its own."""
    if (classes := held_out.target.classes) is None:
        return {"predicted": outputs.plain[:, 0]}
    decided = {"accuracy": outputs.given, **dict(sorted(outputs.decided.items()))}
    main = metric if metric in decided else "accuracy"
    said = {name: classes[response(one, DECISIONS).argmax(axis=1)] for name, one in decided.items()}
    return {
        "predicted": said.pop(main),
        **{f"probability_{label}": outputs.plain[:, k] for k, label in enumerate(classes.tolist())},
        **{f"predicted_for_{name}": labels for name, labels in said.items()},
    }


def _joined(names: Sequence[str]) -> str:
    """As `--linked` takes them: a name that holds a comma stands in quotes."""
    csv.writer(line := io.StringIO()).writerow(names)
    return line.getvalue().removesuffix("\r\n")
