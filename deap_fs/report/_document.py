"""A result as JSON data. Fields may be added in a later release, but never changed or removed."""

import json
from dataclasses import asdict
from typing import Any

from deap_fs.study import Result, Selection, Weighting

FORMAT = 1

_MAX_INDENTED_COLUMNS = 1000
"""Indenting is several times slower, and nobody reads a longer file."""


def as_json(document: dict[str, Any]) -> str:
    is_long = len(document.get("features", ())) > _MAX_INDENTED_COLUMNS
    return json.dumps(document, indent=None if is_long else 2, allow_nan=False) + "\n"


def selection_document(result: Selection, target: str, dropped: int) -> dict[str, Any]:
    p_values = [None] * len(result.names) if result.p_values is None else result.p_values.tolist()
    columns = zip(result.frequencies.tolist(), p_values, result.verdicts, strict=True)
    features = [
        {"frequency": frequency, "p_value": _rounded(p_value), "verdict": verdict}
        for frequency, p_value, verdict in columns
    ]
    for name, values in (
        result.advice_fields() | result.role_fields() | result.outcome_fields()
    ).items():
        for feature, value in zip(features, values, strict=True):
            is_p_value = name.partition(":")[0] in ("q_value", "p_needed", "p_alone")
            feature[name] = _rounded(value) if is_p_value else value
    return {
        **common_document(result, target, dropped, features),
        "selected": [name for name, on in zip(result.names, result.selected, strict=True) if on],
        "sets": [{**one, "p_value": _rounded(one["p_value"])} for one in result.set_fields()],
        "swaps": result.swap_fields(),
        "stability": result.stability,
        "estimate": result.estimate_fields(),
        "stand_ins": [asdict(pair) for pair in result.stand_ins],
        "front": [{"size": len(point.features), **asdict(point)} for point in result.front],
        "path": result.path_fields(),
        "loss": result.loss and result.loss[0],
        "loss_interval": result.loss and list(result.loss[1:]),
        "class_factors": result.class_factors,
        "panels": result.bought,
        "cost": result.cost,
    }


def weighting_document(result: Weighting, target: str, dropped: int) -> dict[str, Any]:
    features = [{"weight": weight} for weight in result.weights.tolist()]
    return {
        **common_document(result, target, dropped, features),
        "estimate": result.estimate and result.estimate.as_dict("weighted"),
        "comparison": [
            {"method": method, **estimate.as_dict("weighted")}
            for method, estimate in result.comparison.items()
        ],
    }


def common_document(
    result: Result, target: str, dropped: int, features: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "rows": result.rows,
        "dropped_rows": dropped,
        "copied_rows": result.copies,
        "groups": result.groups,
        "in_time_order": result.in_time_order,
        "target": target,
        "task": result.task,
        "positive": result.positive,
        "method": result.method,
        "features": [
            {"name": name, "kind": kind, **fields}
            for name, kind, fields in zip(result.names, result.kinds, features, strict=True)
        ],
        "skipped": [{"name": name, "reason": reason} for name, reason in result.skipped.items()],
        "warnings": result.warnings,
        "notes": result.notes,
    }


def _rounded(p_value: float | None) -> float | None:
    return None if p_value is None else float(f"{p_value:.6g}")
