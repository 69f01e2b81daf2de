"""Held-out scores in words and in a table."""

import math

from deap_fs._text import interval_text, joined, loss_text, metric_name, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._phrases import Grid, grid_of


def score_sentence(estimate: Estimate, plain: str, ours: str = "") -> str:
    """Give the score, with `ours`, beside that of the `plain` model and of guessing."""
    metric = estimate.metric
    rivals = {
        f"with {plain}": estimate.all_features,
        "with the covariates alone": estimate.covariates,
        "by guessing": estimate.baseline,
    }
    others = [f"{score_text(v, metric)} {how}" for how, v in rivals.items() if v is not None]
    return (
        f"On held-out rows, {metric_name(metric)} is {score_text(estimate.score, metric)}{ours} "
        f"(95% interval {interval_text(estimate.interval, metric)}), against {joined(others)}."
    )


def scores_grid(estimate: Estimate, ours: str, plain: str) -> Grid:
    """List every score that means something for the model."""
    return grid_of(
        [
            {
                "score": metric_name(one.metric),
                f">{ours}": score_text(one.score, one.metric),
                ">95% interval": interval_text(one.interval, one.metric),
                f">{plain}": score_text(one.all_features, one.metric),
                ">covariates": ""
                if one.covariates is None
                else score_text(one.covariates, one.metric),
                ">guessing": score_text(one.baseline, one.metric),
            }
            for one in (estimate.scores or {estimate.metric: estimate}).values()
            if one.meaningful or one.metric == estimate.metric
        ]
    )


def loss_words(estimate: Estimate, *losses: float | None) -> str:
    """Spell one loss, or the two ends of its interval, with the digits of the estimate."""
    if not all(loss is not None and math.isfinite(loss) for loss in losses):
        return ""
    return " to ".join(loss_text(loss or 0, estimate.metric, estimate.score) for loss in losses)
