"""The table of sizes: which columns to take if there is room for only so many, and at what loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from deap_fs._text import counted, joined, metric_name, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._phrases import Grid, Names, Phrase, grid_of
from deap_fs.report._scores import loss_words
from deap_fs.study import PathPoint, Selection

_USUAL_SIZES, _FEW = (1, 2, 3, 6, 12, 24), 3
_IN_FULL, _MAX_NAMES = 6, 12


@dataclass(frozen=True)
class Sizes:
    """`short` has a few telling sizes, and `whole` has all. `few` says what three would cost."""

    short: Grid
    whole: Grid
    few: Phrase
    sentences: list[str]


def size_tables(result: Selection) -> Sizes | None:
    if not (estimate := result.estimate) or len(points := _points(result)) < 2:
        return None
    kept, given = int(result.selected.sum()), len(_covariates(result))
    if not _is_held_out(result):
        sentences = ["These scores are the search's own, which flatters them."]
    else:
        sentences = [_level_sentence(estimate, points, kept), "A loss is against all columns."]
    if given:
        sentences.append(f"Each size counts {counted(given, 'covariate')}, not listed here.")
    usual = (size + given for size in _USUAL_SIZES)
    telling = {*usual, kept, min(points), max(points), *_level(estimate, points, kept)[:1]}
    return Sizes(
        _grid(result, estimate, {size: one for size, one in points.items() if size in telling}),
        _grid(result, estimate, points),
        _few(result, estimate, points.get(_FEW + given)) if kept > _FEW + given else "",
        list(filter(None, sentences)),
    )


def _points(result: Selection) -> dict[int, PathPoint]:
    """Give the path by size, with the answer and all columns in it."""
    points = list(result.path)
    if (estimate := result.estimate) and result.loss and _is_held_out(result):
        kept = tuple(name for name, on in zip(result.names, result.selected, strict=True) if on)
        points.append(PathPoint(result.names, 0, estimate.all_features, 0, 0, 0))
        points.append(PathPoint(kept, 0, estimate.score, *result.loss))
    by_size = {len(point.features): point for point in points}
    return dict(sorted(by_size.items()))


def _is_held_out(result: Selection) -> bool:
    """A study that release 2 finished has only the search's own score for each size."""
    return any(point.held_out is not None for point in result.path)


def _covariates(result: Selection) -> set[str]:
    return {n for n, v in zip(result.names, result.verdicts, strict=True) if v == "covariate"}


def _level(estimate: Estimate, points: dict[int, PathPoint], kept: int) -> list[int]:
    """Give the sizes that are clearly worse neither than all columns nor than the answer."""
    if (ours := points.get(kept)) is None or ours.loss is None or ours.loss_high is None:
        return []
    best = ours.loss if ours.loss_high < 0 else 0
    return [
        size
        for size, one in points.items()
        if one.loss_low is not None and one.loss_low <= best
        if one.held_out is not None and one.held_out >= estimate.interval[0]
    ]


def _level_sentence(estimate: Estimate, points: dict[int, PathPoint], kept: int) -> str:
    if len(level := _level(estimate, points, kept)) < 2:
        return f"Every size but {level[0]:,} predicts clearly worse." if level else ""
    runs = [list(run) for is_level, run in groupby(points, level.__contains__) if is_level]
    spans = joined([f"{run[0]:,} to {run[-1]:,}" if run[1:] else f"{run[0]:,}" for run in runs])
    seeds = ", so another seed may keep more or fewer" if kept in level else ""
    return f"Sizes {spans} predict equally well, within the margin of error{seeds}."


def _few(result: Selection, estimate: Estimate, point: PathPoint | None) -> Phrase:
    if point is None or point.held_out is None or point.loss is None:
        return ""
    change = f"{'loss' if point.loss >= 0 else 'gain'} of {loss_words(estimate, abs(point.loss))}"
    score = score_text(point.held_out, estimate.metric)
    return [
        f"With only {_FEW} columns{' beside the covariates' * bool(_covariates(result))} (",
        Names([name for name in point.features if name not in _covariates(result)]),
        f"), {metric_name(estimate.metric)} is {score}: a {change} against all columns.",
    ]


def _grid(result: Selection, estimate: Estimate, points: dict[int, PathPoint]) -> Grid:
    covariates, kept, metric = _covariates(result), int(result.selected.sum()), estimate.metric
    records: list[dict[str, Phrase]] = []
    before: Sequence[str] = ()
    for size, point in points.items():
        # In the order in which they came in.
        own = set(point.features) - covariates
        names = [name for name in dict.fromkeys([*before, *point.features]) if name in own]
        is_all = len(point.features) == len(result.names)
        score = point.held_out if _is_held_out(result) else point.score
        records.append(
            {
                ">size": f"{'kept: ' if size == kept else ''}{size:,}",
                f">{metric_name(metric)}": "" if score is None else score_text(score, metric),
                ">loss": "" if is_all else loss_words(estimate, point.loss),
                ">95% interval": (
                    "" if is_all else loss_words(estimate, point.loss_low, point.loss_high)
                ),
                "columns": "all" if is_all and size > _FEW else _change(before, names),
            }
        )
        before = names
    return grid_of(records, list(points).index(kept) if kept in points else None)


def _change(before: Sequence[str], names: Sequence[str]) -> Phrase:
    """Name a small subset in full, and a larger one by how it differs from the row above."""
    old, new = set(before), set(names)
    added, gone = [n for n in names if n not in old], [n for n in before if n not in new]
    if len(names) <= max(_IN_FULL, len(added) + len(gone)):
        return [Names(names, _MAX_NAMES)] if names else "the covariates alone"
    without: list[str | Names] = ["; without ", Names(gone, _MAX_NAMES)] if gone else []
    return ["also ", Names(added, _MAX_NAMES), *without]
