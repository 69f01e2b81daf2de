"""What a reader of a comparison should know before trusting its figures."""

from collections.abc import Iterator

from deap_fs._text import counted, quoted
from deap_fs.comparison._design import Design
from deap_fs.comparison._results import Compared
from deap_fs.comparison._run import Bench
from deap_fs.comparison._statistics import seeds_needed
from deap_fs.comparison._table import MAX_PAIRED_ROWS, ComparedTable

_EARLY_ENDS = {
    "revisits": "were stopped early, because they only revisited subsets that they had tried",
    "finished": "ended within the budget, and were not restarted, as they would only repeat",
}


def notes_on(bench: Bench, result: Compared) -> Iterator[str]:
    design, runs, n = bench.design, result.runs, len(result.searches)
    if design.n_seeds < (needed := seeds_needed(n, design.control)):
        yield (
            f"With {counted(design.n_seeds, 'seed')}, no test can find a difference between "
            f"{n} searches; that takes at least {needed}."
        )
    searched = runs[runs["search"].isin([one.label for one in bench.entrants if one.searcher])]
    for stopped, reason in _EARLY_ENDS.items():
        counts = searched.loc[searched["stopped"] == stopped, "search"].value_counts(sort=False)
        if len(counts):
            which = ", ".join(f"{count} of {search!r}" for search, count in counts.items())
            yield f"Some runs {reason}: {which}."
    for table in bench.tables:
        yield from (f"Table {table.name!r}: {note}" for note in _table_notes(table, design))
    if unscored := int(runs["test_error"].isna().sum()):
        yield f"The statistics leave out {counted(unscored, 'run')} with no test error."
    if design.outer_cv is not None and (unscored or len(result.failures)):
        yield "Where one fold has no result, the statistics leave out that search's whole seed."
    if empty := int((runs["size"] == 0).sum()):
        yield f"No column was selected in {counted(empty, 'run')}; a constant guess was scored."
    if older := len(searched) - sum(key[1] in set(searched["search"]) for key in result.records):
        yield (
            f"An earlier release saved {counted(older, 'run')} without a logbook, so the figures "
            "of hypervolume, diversity and size against evaluations leave them out."
        )
    if len(design.objectives.names) > 1:
        yield from _front_notes(result)


def _front_notes(result: Compared) -> Iterator[str]:
    box = result.method["hypervolume"]
    values = result.fronts.filter(box["objectives"][1:])
    if box["form"] == "scaled" and (negative := list(values.columns[(values < 0).any()])):
        yield (
            f"The objective {quoted(negative)} has negative values, so the hypervolume is not a "
            "share of the box from 0; give reference_point= for a plain volume."
        )
    if outside := int((result.runs["train_hypervolume"] == 0).sum()):
        yield (
            f"In {counted(outside, 'run')} no subset lies within the reference point, so the "
            "hypervolume is 0; give a reference point that is farther out."
        )
    usual, chosen = (result.tests(f"{rows}_hypervolume")["outcome"] for rows in ("test", "chosen"))
    if differ := int((usual != chosen).sum()):
        yield (
            f"In {differ} of the {len(usual)} paired tests, the test hypervolume and the chosen "
            "hypervolume disagree. Only the second keeps the test rows from choosing the subsets."
        )


def _table_notes(table: ComparedTable, design: Design) -> Iterator[str]:
    problem, splits = table.problem, table.splits(design, 0)
    if table.n_dropped:
        yield f"{counted(table.n_dropped, 'row')} without a target left out."
    if table.learner.leaves_out and max(len(train) for train, _ in splits) > MAX_PAIRED_ROWS:
        yield f"each seed trained on {MAX_PAIRED_ROWS:,} rows."
    if isinstance(design.outer_cv, int) and len(splits) < design.outer_cv:
        yield f"its times allow only {counted(len(splits), 'outer fold')}."
    tested = [{test.tobytes() for _, test in one} for one in (splits, table.splits(design, 1))]
    if design.n_seeds > 1 and tested[0] == tested[1]:
        yield (
            "every seed has the same test rows, so a significant difference holds for those rows, "
            "and need not hold for others."
        )
    if skipped := problem.skipped:
        yield f"{counted(len(skipped), 'column')} left out as constant, empty or an identifier."
    n_subsets = 2 ** len(problem.constraints.moves)
    if 2 * (design.max_evaluations or 0) >= n_subsets:
        yield (
            f"it has at most {n_subsets:,} subsets, and the budget covers half of "
            "them or more. A smaller budget tells the searches apart better, and is much quicker."
        )
