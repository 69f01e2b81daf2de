"""Several outcomes side by side."""

from deap_fs._text import interval_text, metric_name, score_text
from deap_fs.report._phrases import Grid, Names, Phrase, grid_of
from deap_fs.study import Selection


def outcomes_grid(result: Selection) -> Grid:
    """Give each outcome's held-out score and its confirmed columns."""
    return grid_of(
        [
            {
                "outcome": [Names([name])],
                "score": metric_name(estimate.metric),
                ">kept": score_text(estimate.score, estimate.metric),
                ">95% interval": interval_text(estimate.interval, estimate.metric),
                ">all columns": score_text(estimate.all_features, estimate.metric),
                ">guessing": score_text(estimate.baseline, estimate.metric),
                "confirmed": _confirmed(one),
            }
            for name, one in (result.outcomes or {}).items()
            if (estimate := one.estimate)
        ]
    )


def _confirmed(result: Selection) -> Phrase:
    alone, n_in_sets = result.having("confirmed"), len(result.having("confirmed as one of a set"))
    in_sets = f"{n_in_sets:,} as one of a set" * bool(n_in_sets)
    return [Names(alone), f"; {in_sets}" * bool(n_in_sets)] if alone else [in_sets or "none"]
