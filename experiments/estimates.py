"""The intervals of the estimate: whether those of RMSE and R² agree, and what they cost."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from deap_fs.evidence._intervals import score_interval
from deap_fs.scoring import SCORES
from deap_fs.targets import Classes, Quantity
from experiments.harness import FIRST_SEED, Row, Settings, main

# From a normal column and a generator: the target, and a prediction of it.
_KINDS: dict[str, Callable[[Any, np.random.Generator], tuple[Any, Any]]] = {
    "normal, R² 0.1": lambda x, rng: (x / 3 + rng.normal(size=len(x)), x / 3),
    "normal, R² 0.95": lambda x, rng: (4.4 * x + rng.normal(size=len(x)), 4.4 * x),
    "errors from t(3)": lambda x, rng: (7 * x + rng.standard_t(3, len(x)), 7 * x),
    "log-normal errors": lambda x, rng: (6 * x + rng.lognormal(0, 0.8, len(x)), 6 * x + 1.38),
    "log-normal target": lambda x, rng: (rng.lognormal(0.8 * x, 0.6), np.exp(0.8 * x + 0.18)),
}


def agreement(settings: Settings) -> Iterator[Row]:
    """On 250 rows: how often RMSE's interval holds, and its upper end over what R²'s allows."""
    rmse, r2 = SCORES["neg_root_mean_squared_error"], SCORES["r2"]
    for kind, draw in _KINDS.items():
        rng = np.random.default_rng(FIRST_SEED)
        y, predicted = draw(rng.normal(size=settings.size(2_000_000, 1000)), rng)
        truth, held, ratios = rmse.value(Quantity(y), predicted[:, None]), [], []
        for _ in range(settings.size(400, 3)):
            y, predicted = draw(rng.normal(size=250), rng)
            rows = Quantity(y), predicted[:, None], np.arange(250)
            low, high = score_interval(rmse, *rows)
            held.append(low <= truth <= high)
            ratios.append(-low / np.sqrt((1 - score_interval(r2, *rows)[0]) * y.var()))
        median, most = np.quantile(ratios, [0.5, 0.95])
        yield {"table": kind, "holds": f"{np.mean(held):.0%}", "median": median, "95%": most}


def cost(settings: Settings) -> Iterator[Row]:
    """CPU seconds for the five usual scores of classes, with their intervals."""
    rng = np.random.default_rng(FIRST_SEED)
    for n_rows, n_classes in ((208, 2), (5600, 2), (10_000, 500))[: settings.size(3, 1)]:
        target = Classes(rng.integers(n_classes, size=n_rows), np.arange(n_classes))
        outputs = np.exp(rng.normal(size=(n_rows, n_classes)) + 2 * target.as_outputs())
        outputs /= outputs.sum(axis=1, keepdims=True)
        start = time.process_time()
        for name in target.usual_scores:
            score_interval(SCORES[name], target, outputs, np.arange(n_rows))
        yield {"rows": n_rows, "classes": n_classes, "seconds": time.process_time() - start}


if __name__ == "__main__":
    main(__doc__, [agreement, cost])
