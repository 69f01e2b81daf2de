"""Small random tables with every kind of column, rich in ties."""

import numpy as np
import pandas as pd


def mixed_table(rng, n_rows, missing=0.15):
    def with_gaps(values):
        return pd.Series(values).mask(rng.random(n_rows) < missing)

    def nominal(n_used, declared):
        return with_gaps(pd.Categorical.from_codes(rng.integers(n_used, size=n_rows), declared))

    return pd.DataFrame(
        {
            "real": with_gaps(rng.normal(size=n_rows)),
            "colour": nominal(3, ["red", "green", "blue", "unused"]),
            **{f"count{k}": rng.integers(11, size=n_rows) for k in range(5)},
            "flag": nominal(2, ["no", "yes"]),
            "constant": with_gaps(np.full(n_rows, 0.1)),
            "empty": np.nan,
        }
    )
