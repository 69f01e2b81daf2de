"""A selection for the terminal: first the answer, then what it rests on."""

from itertools import groupby
from operator import itemgetter

from rich.console import Console

from deap_fs._text import and_more, counted, rounded, shown
from deap_fs.report._circumstances import (
    judge_sentence,
    positive_class,
    row_sentences,
    rule_sentences,
)
from deap_fs.report._phrases import Grid, Names
from deap_fs.report._scores import scores_grid, scores_remarks
from deap_fs.report._terminal import (
    bar,
    listed,
    print_grid,
    print_table,
    say,
    say_notes,
    say_phrases,
    say_warnings,
    spelled,
)
from deap_fs.report.selection._advice import Advice, Group, advise, by_importance
from deap_fs.report.selection._columns import (
    answers_grid,
    answers_legend,
    evidence_grid,
    evidence_legend,
    sets_grid,
    swaps_grid,
)
from deap_fs.report.selection._files import COLUMNS_FILE
from deap_fs.report.selection._outcomes import outcomes_grid
from deap_fs.report.selection._sizes import size_tables
from deap_fs.study import Selection

_MAX_KEPT, _MAX_DROPPED, _MAX_SWAPS, _MAX_RULES = 30, 8, 8, 12
_MAX_LINES, _MAX_DETAILED_LINES = 30, 100
_WHERE = f"--json shows them all, and --out writes them to {COLUMNS_FILE}"


def print_selection(
    console: Console, result: Selection, heading: str, details: bool = False
) -> None:
    say(console, heading, "bold")
    say_warnings(console, result)
    say(console)
    _say_answer(console, result, advice := advise(result), details)
    if result.outcomes:
        for name, one in result.outcomes.items():
            _print_outcome(console, name, one, details)
    elif advice.holds and result.roles:
        _print_kept(console, result)
    if len(result.masks) and (
        details or not result.roles
    ):  # Without tests, the runs are all that there is.
        _print_details(console, result, _MAX_DETAILED_LINES if details else _MAX_LINES)
    if result.front:
        rows = ([str(len(p.features)), f"{p.error:.4g}", listed(p.features)] for p in result.front)
        print_table(console, [">size", ">error", "front (the search's own errors)"], rows)
    say(console)
    _say_method(console, result)
    say_notes(console, result)
    if result.roles and not details:
        say(console, "--details adds every size, score and p-value.", "dim")
    if result.warnings:
        plural = "s" if result.warnings[1:] else ""
        say(console, f"Mind the warning{plural} at the top.", "bold red")


def _say_answer(console: Console, result: Selection, advice: Advice, details: bool) -> None:
    say(console, f"{advice.headline}.", "bold")
    say_phrases(console, advice.purchase, "bold")
    if not advice.holds:
        say(console, advice.caution)
    for group in advice.keep:
        _say_group(console, group, _MAX_KEPT)
    say_phrases(console, advice.gaps, "yellow")
    if advice.scores:
        say(console)
    if (outcomes := outcomes_grid(result)).rows:
        print_grid(console, outcomes)
    say_phrases(console, advice.scores)
    say_phrases(console, advice.terms)
    if advice.holds and (sizes := size_tables(result)):
        print_grid(console, sizes.whole if details else sizes.short)
        say_phrases(console, sizes.sentences)
    if advice.drop:
        say(console)
        say(console, f"Drop {counted(int((~result.selected).sum()), 'column')}.", "bold")
    for group in advice.drop:
        _say_group(console, group, _MAX_DROPPED)
    say_phrases(console, advice.remarks)


def _say_group(console: Console, group: Group, most: int) -> None:
    """Columns in a row that have the same cover name it once."""
    parts: list[str] = []
    pairs = zip(group.names[:most], group.covers, strict=False)
    for cover, run in groupby(pairs, itemgetter(1)):
        by = spelled([" (by ", Names(cover, 3), ")"]) if cover else ""
        parts.append(listed([name for name, _ in run], most) + by)
    more = and_more(len(group.names), most)
    say(
        console,
        f"{group.label.capitalize()} ({group.meaning}): {'; '.join(parts)}{more}.",
        indent=2,
    )


def _print_outcome(console: Console, name: str, result: Selection, details: bool) -> None:
    say(console)
    say(
        console,
        f"Outcome {shown(name)}: {result.description}. {counted(result.rows, 'row')}.",
        "bold",
    )
    advice = advise(result)
    say_phrases(console, [*advice.scores, *positive_class(result), judge_sentence(result)])
    if details and advice.holds and (sizes := size_tables(result)):
        print_grid(console, sizes.whole)
        _print_kept(console, result)


def _print_kept(console: Console, result: Selection) -> None:
    n_kept = int(result.selected.sum())
    grid = answers_grid(result, by_importance(result)[: min(n_kept, _MAX_KEPT)].tolist())
    # The lists above give the advice and the status, so a row needs something more to tell.
    rows = [[name, *rest] for name, _, _, *rest in grid.rows if any(rest)]
    if rows:
        print_grid(console, Grid([grid.heads[0], *grid.heads[3:]], rows))
    if n_kept > _MAX_KEPT:
        say(console, f"{n_kept - _MAX_KEPT:,} more are kept: {_WHERE}.")
    say_phrases(console, answers_legend(result, grid))
    for title, field, found in (
        ("Sets, each confirmed as a whole", "sets", sets_grid(result)),
        ("Swaps, each measured on held-out rows", "swaps", swaps_grid(result)),
    ):
        if found.rows:
            say(console)
            more = f" (--json has all {len(found.rows):,} {field})" * (len(found.rows) > _MAX_SWAPS)
            say(console, f"{title}{more}:", "bold")
            print_grid(console, found._replace(rows=found.rows[:_MAX_SWAPS]), gap=False)


def _print_details(console: Console, result: Selection, most: int) -> None:
    columns = by_importance(result)[:most].tolist()
    grid = evidence_grid(result, columns)
    if not result.roles:
        shares = result.frequencies * ~result.fixed
        rows = [
            [*row[:2], bar(console, shares[column]).plain, *row[2:]]
            for column, row in zip(columns, grid.rows, strict=True)
        ]
        grid = Grid([*grid.heads[:2], "", *grid.heads[2:]], rows)
    print_grid(console, grid)
    if hidden := len(result.names) - len(columns):
        say(console, f"{counted(hidden, 'more column')}: {_WHERE}.")
    say_phrases(console, evidence_legend(result, grid))
    if result.stability is not None:
        stability = rounded(result.stability, 2)
        say(console, f"The searches' stability is {stability} (1: all agree; 0: chance).")
    if result.estimate:
        print_grid(console, scores_grid(result.estimate, "kept", "all columns"))
        say_phrases(console, scores_remarks(result.estimate))


def _say_method(console: Console, result: Selection) -> None:
    method = result.method
    audit = f"audited on {method['folds']} folds" if method["folds"] else "no audit"
    judge = "" if result.outcomes else f"{judge_sentence(result)} "
    say(console, f"{judge}Preset {method['preset']}; {audit}; seed {method['seed']}.")
    for sentence in row_sentences(result):
        say(console, sentence)
    rules = rule_sentences(result)
    for sentence, names in rules[:_MAX_RULES]:
        say(console, f"{sentence} {listed(names)}." if names else sentence)
    if len(rules) > _MAX_RULES:
        say(console, f"There are {len(rules) - _MAX_RULES:,} more rules.")
