"""The weighted table of a new file, as `FeatureWeighter.transform` gives it."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs.cli._layout import Layout
from deap_fs.cli._new_file import NewFile
from deap_fs.cli._output import print_note
from deap_fs.tables import Encoder, Floats, Schema, Table, as_table

_FLOATS = ("category", "fill", "centre", "spread")


def scaling_of(table: Table, scale: str | None) -> dict[str, list[Any]]:
    """Give the encoder's fields as JSON data, in which None stands for NaN."""
    encoder = Encoder.fit(table, scale)
    fields = {name: getattr(encoder, name) for name in ("starts", *_FLOATS)}
    return {name: [x if x == x else None for x in one.tolist()] for name, one in fields.items()}


def weighted_table(
    file: NewFile, layout: Layout, nominal: dict[str, bool], weights: Floats
) -> pd.DataFrame:
    if layout.scaling is None:
        print_note(
            "Warning: this folder does not record its file's means and spreads, so those of "
            f"{file.source} were used. To record them, repeat the weigh command with this --out."
        )
        table = as_table(file.typed(nominal))
        schema, encoder = table.schema, Encoder.fit(table, "standard")
    else:
        known = (layout.categories.get(name) for name in nominal)
        schema = Schema(tuple(nominal), tuple(tuple(labels or ()) or None for labels in known))
        table = schema.read(file.features(schema, "The study never saw it."))
        floats = {name: np.array(layout.scaling[name], dtype=float) for name in _FLOATS}
        encoder = Encoder(np.array(layout.scaling["starts"], dtype=np.intp), fences=None, **floats)
    points = encoder.transform(table) * np.repeat(weights, np.diff(encoder.starts))
    names = []
    for column, (name, labels) in enumerate(zip(schema.names, schema.categories, strict=True)):
        codes = encoder.category[slice(*encoder.starts[column : column + 2])]
        names += (
            [f"{name}_{labels[int(c)]}" for c in codes] if labels and codes[1:].size else [name]
        )
    return pd.DataFrame(points + 0.0, columns=names)  # Adding 0 turns -0.0 into 0.0.
