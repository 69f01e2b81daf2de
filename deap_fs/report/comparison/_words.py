"""A comparison in sentences: its plan, its verdicts, and a paragraph for a paper's methods."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from deap_fs._text import counted
from deap_fs.comparison import (
    LEVEL,
    Compared,
    friedman_test,
    higher_is_better,
    mean_ranks,
    seeds_needed,
    tables_needed,
)
from deap_fs.report.comparison._tables import (
    FRONT_MEANINGS,
    hypervolume_definition,
    in_words,
    number_form,
)

_MODELS = {
    "knn": "k nearest neighbours",
    "pnn": "a probabilistic neural network",
    "c45": "a C4.5 decision tree",
    "linear": "ridge regression",
    "additive": "an additive model",
    "boosting": "boosted trees",
}
_SCALINGS = {
    "standard": " on columns that were standardised on each split's training rows",
    "minmax": " on columns that were scaled to the range 0 to 1 on each split's training rows",
    None: " on unscaled columns",
}
_ALL_COLUMNS = "using all columns"
_OPPOSITE = {"win": "loss", "tie": "tie", "loss": "win"}


def plan_of(result: Compared) -> str:
    method = result.method
    seeds = counted(method["seeds"], "seed")
    if (outer := method["outer_cv"]) is not None:
        seeds += f" of {outer} outer folds" if isinstance(outer, int) else " on the given splits"
    return (
        f"{counted(len(result.searches), 'search', 'searches')} on "
        f"{counted(len(result.tables), 'table')}, with {seeds} and at most {_budget(method)} a run."
    )


def facts_of(table: Mapping[str, Any]) -> str:
    groups = f" in {counted(table['groups'], 'group')}" if table["groups"] else ""
    return (
        f"{counted(table['rows'], 'row')}{groups}{' in time order' * table['in_time_order']}, "
        f"{counted(table['columns'], 'column')}. "
        f"The error is {table['error']}, with {table['model']['fitness'].partition('(')[0]}."
    )


def headline(result: Compared) -> str:
    """Go by the ranks over the tables or, where those tell nothing, by the paired tests."""
    ranks, measure = mean_ranks(result.runs, result.measure), in_words(result.measure)
    if len(ranks) < 2:
        return "Every run failed" if result.runs.empty else "Only one search has results to rank"
    test, leader = friedman_test(result.runs, result.measure), ranks["search"].iloc[0]
    behind = ranks["rank"] >= ranks["rank"].min() + test["critical_difference"]
    if test["p_value"] < LEVEL and behind.any():
        beaten = _named(result, *ranks.loc[behind, "search"])
        return f"{_subject(result, leader)} has the best {measure}, clearly ahead of {beaten}"
    tests, n = result.tests(), len(result.tables)
    everywhere = {1: "", 2: " on both tables"}.get(n, f" on all {n} tables")
    for search in ranks["search"]:
        outcomes = _outcomes(tests, search)
        wins = outcomes[outcomes == "win"].index.value_counts(sort=False)
        if beaten := _named(result, *wins.index[wins == n]):
            lead = f"has the best {measure}, " if search == leader else f"is, in {measure}, "
            return f"{_subject(result, search)} {lead}clearly ahead of {beaten}{everywhere}"
    if (tests["outcome"] == "tie").all():
        if result.method["seeds"] < (needed := seeds_needed(len(result.searches), result.control)):
            return f"Too few seeds to tell the searches apart: the tests need {needed}"
        return f"No search is clearly ahead in {measure}"
    return f"Some searches differ in {measure}, but none is ahead of another on every table"


def rank_remark(result: Compared) -> str:
    """Say so if the test of the ranks could not have found a difference."""
    ranks = mean_ranks(result.runs, result.measure)
    if len(ranks) < 2 or (n := int(ranks["tables"].iloc[0])) >= (
        needed := tables_needed(len(ranks))
    ):
        return ""
    return (
        f"With {counted(n, 'table')}, the test of the ranks cannot find a difference between "
        f"{len(ranks)} searches; that takes at least {needed}. Go by each table's paired tests."
    )


def verdicts(result: Compared) -> dict[str, str]:
    """For each table, say how the control fared or, without one, the search with the best mean."""
    tables = result.summary.groupby("table", sort=False)
    return {table: " ".join(_verdict(result, table, means)) for table, means in tables}


def _verdict(result: Compared, table: str, summary: pd.DataFrame) -> Iterator[str]:
    measure, summary = result.measure, summary.set_index("search")
    means = summary[f"{measure}_mean"].reindex(result.searches).dropna()
    if means.empty:
        yield "No search has a result."
        return
    best = means.idxmax() if higher_is_better(measure) else means.idxmin()
    subject = result.control if result.control in means else best
    form = number_form(summary[f"{measure}_mean"], measure)
    mean = f"mean {in_words(measure)}"
    said = f"the best {mean}," if subject == best and len(means) > 1 else f"a {mean} of"
    yield f"{_subject(result, str(subject))} has {said} {means[subject]:{form}}."
    for name, opening, words in (
        (
            measure,
            "It is",
            ("significantly better than", "significantly worse than", "not told apart from"),
        ),
        (
            "size",
            "Its subsets are",
            ("significantly smaller than those of", "significantly larger than those of"),
        ),
    ):
        tests = result.tests(name)
        outcomes = _outcomes(tests[tests["table"] == table], str(subject))
        clauses = [
            f"{phrase} {_named(result, *others)}"
            for outcome, phrase in zip(("win", "loss", "tie"), words, strict=False)
            if (others := list(outcomes.index[outcomes == outcome]))
        ]
        if clauses:
            yield f"{opening} {'; '.join(clauses)}."
    errors = summary["test_error_mean"].dropna()
    if (label := result.all_columns) in errors and len(errors) > 1:
        gained = (errors < errors[label]).any()
        yield (
            f"With all columns the test error is {errors[label]:{number_form(errors)}}"
            f"{'' if gained else ', and no selection does better on average'}."
        )


def _outcomes(tests: pd.DataFrame, search: str) -> pd.Series:
    """Give this search's outcome in each of its tests, under the other's name."""
    first, second = tests[tests["search"] == search], tests[tests["against"] == search]
    outcomes = [*second["outcome"].map(_OPPOSITE), *first["outcome"]]
    return pd.Series(outcomes, [*second["search"], *first["against"]], dtype=object)


def methods_paragraph(result: Compared) -> str:
    return " ".join([*_protocol(result), *_entrants(result), *_statistics(result)])


def _protocol(result: Compared) -> Iterator[str]:
    method, outer = result.method, result.method["outer_cv"]
    yield (
        f"The comparison was made with deap-fs {method['version']}, on "
        f"{counted(len(result.tables), 'table')}, with {counted(method['seeds'], 'seed')} counting "
        f"from {method['seed']}."
    )
    if outer is None:
        yield f"Each seed held out {100 * method['test_size']:.3g}% of the rows for testing."
    else:
        folds = _outer_folds(result) if isinstance(outer, int) else "the given splits"
        yield f"Each seed ran on each of {folds}, and its result is the mean over them."
    for fact, sentence in (
        ("groups", "No group was on both sides of a split"),
        ("in_time_order", "Every split trained on earlier rows than it tested on"),
    ):
        if names := [table["name"] for table in result.tables if table[fact]]:
            yield f"{sentence} in {_joined(names)}."
    inner = (
        "leave-one-out validation"
        if method["cv"] == "loo"
        else f"{method['cv']}-fold cross-validation"
    )
    yield f"Subsets were scored by {inner} on the training rows, the same for every entrant."
    models: dict[str, list[str]] = {}
    for table in result.tables:
        models.setdefault(_model(table, method["cv"] == "loo"), []).append(table["name"])
    for model, names in models.items():
        yield f"{'The' if len(models) == 1 else f'For {_joined(names)}, the'} model was {model}."
    if method["penalty"]:
        yield f"In the search, each column added {method['penalty']:g} to the error."
    if limits := _spelled(method["limits"]):
        yield f"Subsets were limited by {limits}."
    yield (
        f"A search had a budget of {_budget(method)}, where an evaluation is a subset that the run "
        "had not tried before, and was restarted if it converged sooner. Its answer was the subset "
        "with the lowest training error; of several, the smallest. The model was then fitted on "
        "those columns of the training rows, and scored on the test rows."
    )


def _outer_folds(result: Compared) -> str:
    folds = f"{result.method['outer_cv']} outer folds"
    timed = [table["name"] for table in result.tables if table["in_time_order"]]
    if len(timed) == len(result.tables):
        return f"{folds}, which are fixed periods"
    return f"{folds}, drawn anew" + f" except for the fixed periods of {_joined(timed)}" * bool(
        timed
    )


def _entrants(result: Compared) -> Iterator[str]:
    entrants = result.method["entrants"]
    listed = [
        f"{label}, {one['name']}" + (f" ({_spelled(one['settings'])})" if one["settings"] else "")
        for label, one in entrants.items()
    ]
    yield f"The entrants were: {'; '.join(listed)}."
    if any(one["kind"] == "selector" for one in entrants.values()):
        yield "A selector was fitted once on the training rows, without a budget."


def _statistics(result: Compared) -> Iterator[str]:
    if len(result.method["objectives"]) > 1:
        yield f"The objectives were {_joined(result.method['objectives'])}."
        yield hypervolume_definition(result)
    if len(result.searches) > 1:
        pairs = (
            "each pair of entrants was tested"
            if result.control is None
            else f"each entrant was tested against {_named(result, result.control)}"
        )
        yield (
            f"On each table, {pairs} in {in_words(result.measure)} and in size by Wilcoxon's "
            "two-sided signed-rank test, paired by seed, with Holm's correction for each measure "
            f"at the {LEVEL:.0%} level."
        )
        if len(result.tables) > 1:
            yield "Over the tables, the ranks of the means had Friedman's and Nemenyi's tests."


def front_definitions(result: Compared) -> str:
    published = " To set it beside published figures, give a reference point such as (1, 1)."
    scaled = result.method["hypervolume"]["form"] == "scaled"
    measures = (FRONT_MEANINGS[name] for name in ("test_hypervolume", "chosen_hypervolume"))
    return " ".join([hypervolume_definition(result) + published * scaled, *measures])


def _model(table: Mapping[str, Any], leaves_out: bool) -> str:
    settings = {name: value for name, value in table["model"].items() if name != "scoring"}
    name = settings.pop("fitness")
    scaling = _SCALINGS[settings.pop("scale")] if "scale" in settings else ""
    if leaves_out:  # All its splits share one matrix of distances.
        scaling = scaling.replace("each split's", "the")
    if name not in _MODELS:
        scaling = " on the columns as they were given"
    details = f" ({_spelled(settings)})" if settings else ""
    return f"{_MODELS.get(name, name)}{details}{scaling}, and its error was {table['error']}"


def _budget(method: Mapping[str, Any]) -> str:
    limits = [counted(method["max_evaluations"], "evaluation")] if method["max_evaluations"] else []
    if method["max_seconds"] is not None:
        limits.append(f"{method['max_seconds']:g} s")
    return " or ".join(limits)


def _spelled(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items())


def _named(result: Compared, *labels: str) -> str:
    """In a sentence, the label "all" would be read as all the entrants."""
    return _joined([_ALL_COLUMNS if label == result.all_columns else label for label in labels])


def _subject(result: Compared, label: str) -> str:
    return _ALL_COLUMNS.capitalize() if label == result.all_columns else label


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
