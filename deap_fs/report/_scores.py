"""Held-out scores in words and in a table."""

import math

from deap_fs._text import interval_text, joined, loss_text, metric_name, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._phrases import Grid, grid_of

_AGREEMENT = 1.2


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


def scores_remarks(estimate: Estimate) -> list[str]:
    """Explain an interval of RMSE that allows much more than that of R² seems to."""
    scores = estimate.scores or {}
    r2, rmse = scores.get("r2"), scores.get("neg_root_mean_squared_error")
    if not (r2 and rmse) or not rmse.score or r2.score >= 1:
        return []
    allowed = math.sqrt((1 - r2.interval[0]) / (1 - r2.score))
    sentence = (
        "RMSE is less certain than R², which is relative to the target's spread: new rows may "
        "hold more extreme values than these, and then both the spread and the error grow."
    )
    return [sentence] if rmse.interval[0] / rmse.score > _AGREEMENT * allowed else []


def loss_words(estimate: Estimate, *losses: float | None) -> str:
    """Spell one loss, or the two ends of its interval, with the digits of the estimate."""
    if not all(loss is not None and math.isfinite(loss) for loss in losses):
        return ""
    return " to ".join(loss_text(loss or 0, estimate.metric, estimate.score) for loss in losses)
