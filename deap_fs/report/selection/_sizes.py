"""The table of sizes: which columns to take if there is room for only so many, and at what loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from deap_fs._text import counted, joined, metric_name, price_text, score_text
from deap_fs.evidence import Estimate
from deap_fs.report._phrases import Grid, Names, Phrase, grid_of
from deap_fs.report._scores import loss_words
from deap_fs.study import PathPoint, Selection

Points = dict[float, PathPoint]
"""By their size or, with panels, by their price."""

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
    kept, given = _kept(result), len(_covariates(result))
    each = list((result.outcomes or {"": result}).values())
    level = sorted(set.intersection(*map(_level, each)))
    if not _is_held_out(result):
        sentences = ["These scores are the search's own, which flatters them."]
    else:
        against = "" if result.outcomes else "A loss is against all columns."
        sentences = [_level_sentence(_unit(result), list(points), level, kept), against]
    if result.panels:
        usual = np.quantile(list(points), np.linspace(0, 1, 8), method="nearest").tolist()
    else:
        usual = [size + given for size in _USUAL_SIZES]
        sentences += [f"Each size counts {counted(given, 'covariate')}, not listed here."] * bool(
            given
        )
    telling = {*usual, kept, min(points), max(points), *level[:1]}
    has_few = kept > _FEW + given and not (result.panels or result.outcomes)
    return Sizes(
        _grid(result, {key: one for key, one in points.items() if key in telling}),
        _grid(result, points),
        _few(result, estimate, points.get(_FEW + given)) if has_few else "",
        list(filter(None, sentences)),
    )


def _unit(result: Selection) -> str:
    return "price" if result.panels else "size"


def _kept(result: Selection) -> float:
    return int(result.selected.sum()) if result.cost is None else result.cost


def _points(result: Selection) -> Points:
    """Give the path, with the answer and all columns in it."""
    points, panels = list(result.path), result.panels
    if (estimate := result.estimate) and result.loss and _is_held_out(result):
        every = np.arange(len(result.names))
        kept = tuple(name for name, on in zip(result.names, result.selected, strict=True) if on)
        cost, bought = (panels.price(every), panels.named(every)) if panels else (None, None)
        points.append(PathPoint(result.names, 0, estimate.all_features, 0, 0, 0, cost, bought))
        points.append(PathPoint(kept, 0, estimate.score, *result.loss, result.cost, result.bought))
    found = {one.place: one for one in points}
    return dict(sorted(found.items()))


def _is_held_out(result: Selection) -> bool:
    """A study that release 2 finished has only the search's own score for each size."""
    return any(point.held_out is not None for point in result.path)


def _covariates(result: Selection) -> set[str]:
    return {n for n, v in zip(result.names, result.verdicts, strict=True) if v == "covariate"}


def _level(result: Selection) -> set[float]:
    """Give the sizes that are clearly worse neither than all columns nor than the answer."""
    points, estimate = _points(result), result.estimate
    ours = points.get(_kept(result))
    if not estimate or ours is None or ours.loss is None or ours.loss_high is None:
        return set()
    best = ours.loss if ours.loss_high < 0 else 0
    return {
        key
        for key, one in points.items()
        if one.loss_low is not None and one.loss_low <= best
        if one.held_out is not None and one.held_out >= estimate.interval[0]
    }


def _level_sentence(unit: str, keys: list[float], level: list[float], kept: float) -> str:
    if len(level) < 2:
        return f"Every {unit} but {price_text(level[0])} predicts clearly worse." if level else ""
    runs = [list(map(price_text, run)) for is_in, run in groupby(keys, level.__contains__) if is_in]
    spans = joined([f"{run[0]} to {run[-1]}" if run[1:] else run[0] for run in runs])
    seeds = ", so another seed may keep more or fewer" if kept in level else ""
    return f"{unit.capitalize()}s {spans} predict equally well, within the margin of error{seeds}."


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


def _grid(result: Selection, points: Points) -> Grid:
    covariates, kept = _covariates(result), _kept(result)
    figures = _worse_for(result) if result.outcomes else _score_and_loss(result)
    records: list[dict[str, Phrase]] = []
    before: Sequence[str] = ()
    for key, point in points.items():
        # In the order in which they came in.
        own = [name for name in point.features if name not in covariates]
        offered = dict.fromkeys(own if point.panels is None else point.panels)
        names = [name for name in dict.fromkeys([*before, *offered]) if name in offered]
        is_all = len(point.features) == len(result.names) and key > _FEW and not result.panels
        empty = "none" if result.panels else "the covariates alone"
        records.append(
            {
                f">{_unit(result)}": f"{'kept: ' if key == kept else ''}{price_text(key)}",
                **figures(key, point),
                "panels" if result.panels else "columns": (
                    "all" if is_all else _change(before, names) if names else empty
                ),
            }
        )
        before = names
    return grid_of(records, list(points).index(kept) if kept in points else None)


Figures = Callable[[float, PathPoint], dict[str, Phrase]]


def _score_and_loss(result: Selection) -> Figures:
    def figures(key: float, point: PathPoint) -> dict[str, Phrase]:
        estimate = result.estimate
        assert estimate is not None
        score, metric = point.held_out if _is_held_out(result) else point.score, estimate.metric
        is_all = len(point.features) == len(result.names)
        return {
            f">{metric_name(metric)}": "" if score is None else score_text(score, metric),
            ">loss": "" if is_all else loss_words(estimate, point.loss),
            ">95% interval": ""
            if is_all
            else loss_words(estimate, point.loss_low, point.loss_high),
        }

    return figures


def _worse_for(result: Selection) -> Figures:
    levels = {name: _level(one) for name, one in (result.outcomes or {}).items()}

    def figures(key: float, point: PathPoint) -> dict[str, Phrase]:
        names = [name for name, level in levels.items() if key not in level]
        every = "every outcome" if len(names) == len(levels) else "none"
        return {"clearly worse for": [Names(names, 6)] if 0 < len(names) < len(levels) else every}

    return figures


def _change(before: Sequence[str], names: Sequence[str]) -> Phrase:
    """Name a small subset in full, and a larger one by how it differs from the row above."""
    old, new = set(before), set(names)
    added, gone = [n for n in names if n not in old], [n for n in before if n not in new]
    if len(names) <= max(_IN_FULL, len(added) + len(gone)):
        return [Names(names, _MAX_NAMES)]
    without: list[str | Names] = ["; without ", Names(gone, _MAX_NAMES)] if gone else []
    return ["also ", Names(added, _MAX_NAMES), *without]
