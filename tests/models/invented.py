"""Invented tables for the tests of C4.5 and the case base."""

import numpy as np
import pandas as pd


def mixed_cases(seed, n_rows=60, n_columns=4, n_classes=3, missing=0.0):
    """Numeric, tied and nominal columns, which all say something about a noisy target."""
    rng = np.random.default_rng(seed)
    columns, signal = {}, rng.normal(scale=0.5, size=n_rows)
    for column in range(n_columns):
        kind, width = rng.integers(3), rng.choice([2, 3, 5, 20])
        codes, gaps = rng.integers(width, size=n_rows), rng.random(n_rows) < missing
        if kind == 0:
            cells = rng.normal(size=n_rows)
            signal += cells
        else:
            cells = codes.astype(float)
            signal += rng.normal(size=width)[codes]
        columns[f"c{column}"] = np.where(gaps, np.nan, cells)
        if kind == 2:
            categories = [f"v{code}" for code in range(width + 1)]
            columns[f"c{column}"] = pd.Categorical.from_codes(np.where(gaps, -1, codes), categories)
    return pd.DataFrame(columns), signal.argsort().argsort() * n_classes // n_rows


def tablets():
    """Dose alone separates the small tablets; the coat separates the large ones."""
    X = pd.DataFrame(
        {
            "dose": [1, 2, 3, 4, 5, 6, 20, 21, 22, 23, 24, 25.0],
            "coat": pd.Categorical(["film", "none"] * 6, ["none", "film", "sugar"]),
            "age": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, np.nan],
        },
        index=range(101, 113),
    )
    return X, ["lactose"] * 6 + ["starch", "talc"] * 3
