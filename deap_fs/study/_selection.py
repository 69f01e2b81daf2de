"""A selection study: repeat a search over resamples and, unless told not to, audit the outcome."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.algorithms._exhaustive import check_size
from deap_fs.evaluation._constraints import Bits
from deap_fs.study import _folds as audit
from deap_fs.study import _frequencies as reading
from deap_fs.study._estimate import estimate
from deap_fs.study._folds import Folds
from deap_fs.study._learners import MOST_SEARCH_ROWS, Learner, PairLearner
from deap_fs.study._memory import check_memory
from deap_fs.study._problem import MOST_RANKED_ROWS, Problem
from deap_fs.study._resampling import MOST_SCRAMBLED_ROWS, Resampling
from deap_fs.study._results import Estimate, FrontPoint, Selection
from deap_fs.study._scramble import scramble_p_values
from deap_fs.study._searches import PRESETS, Searcher, check_runs
from deap_fs.study._stand_ins import find_stand_ins
from deap_fs.study._workers import Resources, Workers, Workload, open_workers
from deap_fs.tables._errors import check_choice, check_range
from deap_fs.tables._table import Floats

_MOST_PAPER_ROWS = 2000


@dataclass(frozen=True)
class Recipe:
    """None stands for the preset's own number of runs and charge for a column."""

    learner: Learner
    searcher: Searcher
    preset: str = "audited"
    runs: int | None = None
    penalty: float | None = None

    def __post_init__(self) -> None:
        check_choice("preset", self.preset, PRESETS)
        if self.runs is not None:
            check_runs(self.runs)
        if self.penalty is not None:
            check_range("penalty", self.penalty, 0, 1e20)

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    @property
    def n_runs(self) -> int:
        descends = self.searcher.search == "bitwise"
        return int(
            self.runs or ((20 if descends else 5) if self.paper else (40 if descends else 20))
        )

    @property
    def most_rows(self) -> int:
        return _MOST_PAPER_ROWS if self.paper else MOST_SEARCH_ROWS

    def settings(self) -> dict[str, Any]:
        own = {"preset": self.preset, "runs": self.n_runs, "penalty": self.penalty}
        return {**self.searcher.settings(), **self.learner.settings(), **own}


def check_searchable(problem: Problem, searcher: Searcher, screens: bool) -> None:
    if searcher.search == "exhaustive" and searcher.max_evaluations is searcher.max_seconds is None:
        strength = np.zeros(problem.cases.n_features)
        rules = problem.constraints
        check_size(rules.take(problem.screen(strength)) if screens else rules)


def select(problem: Problem, recipe: Recipe, resources: Resources, random_state: Any) -> Selection:
    cases, runs = problem.cases, recipe.n_runs
    obstacle = audit.why_no_audit(cases) or ("it needs 2 runs" if runs < 2 else None)
    n_folds = 0 if recipe.paper or obstacle else min(audit.N_FOLDS, runs)
    check_searchable(problem, recipe.searcher, screens=not recipe.paper)
    check_memory(cases, resources.local_workers)
    width = cases.n_features if recipe.paper else problem.n_screened or cases.n_features
    workload = Workload(
        recipe.learner.compiled and isinstance(recipe.searcher.search, str),
        pairs=min(cases.n_rows * (0.8 if n_folds else 1), recipe.most_rows) ** 2 / 4,
        evaluations=recipe.searcher.evaluations(width) * runs * (runs > 1),
    )

    def identity() -> dict[str, Any]:
        return {**problem.identity(), **recipe.settings()}

    with open_workers(resources, workload, random_state, identity) as workers:
        folds, learner = Folds.draw(cases, workers.seed, n_folds), recipe.learner
        if recipe.paper and isinstance(learner, PairLearner) and learner.sigma == "once":
            learner = learner.with_sigma_found(folds.rng("sigma", 0), recipe.most_rows)
        penalty = (recipe.penalty or 0.0) if recipe.paper else recipe.penalty
        job = Resampling(problem, folds, learner, recipe.searcher, penalty, recipe.most_rows)
        findings = _work(job, recipe, workers)

    frequencies = findings["masks"].mean(axis=0)
    warnings = audit.rare_class_warnings(cases)
    notes = audit.size_notes(problem, n_folds > 0, recipe.most_rows)
    if recipe.paper:
        verdicts = reading.paper_verdicts(frequencies)
    elif obstacle:
        verdicts = ("ambiguous",) * cases.n_features
        warnings.insert(
            0,
            f"There was no audit: {obstacle}. The search was only repeated on random halves, so "
            "every verdict is ambiguous and the subset is unchecked.",
        )
    else:
        verdicts = reading.audited_verdicts(frequencies, findings["p_values"])
        warnings = _doubts(findings["estimate"], verdicts) + warnings
        if cases.n_rows > audit.N_FOLDS * MOST_SCRAMBLED_ROWS:
            notes.append(f"The p-values come from subsamples of at most {MOST_RANKED_ROWS:,} rows.")
    if not recipe.paper:
        notes += audit.screening_note(problem)
    informative = recipe.paper or (not obstacle and findings["estimate"].beats_guessing)
    if informative and 2 * verdicts.count("ambiguous") > len(verdicts) > 2:
        notes.append(
            "Most columns are ambiguous, which often means that they are correlated. Consider "
            "extracting principal components first."
        )
    return Selection(
        **audit.common_fields(problem),
        **findings,
        method={**recipe.settings(), **learner.settings(), "folds": n_folds, "seed": folds.seed},
        verdicts=verdicts,
        stability=reading.stability(findings["masks"]),
        warnings=warnings,
        notes=notes,
    )


def _work(job: Resampling, recipe: Recipe, workers: Workers) -> dict[str, Any]:
    """Run the tasks, and give the fields of a `Selection` that come from them."""
    problem, n_folds, runs = job.problem, job.folds.n_folds, recipe.n_runs
    folds, parts = range(n_folds), range(n_folds + 1)
    every = np.arange(problem.cases.n_features)
    draws_front = len(recipe.searcher.objectives) > 1
    workers.start(job, runs * (runs > 1) + 3 * n_folds + 2 + (n_folds > 0) + draws_front)

    strengths = workers.run([("strength", part) for part in parts])
    screened = [every if recipe.paper else problem.screen(strength) for strength in strengths]
    part_of = np.arange(runs) % n_folds if n_folds else np.zeros(runs, int)
    tasks = [(run, part, screened[part]) for run, part in enumerate(part_of.tolist())]
    done = (
        workers.run([("run", *task) for task in tasks])
        if runs > 1
        else [job.run(*tasks[0], workers)]
    )
    masks = np.array([np.isin(every, run["chosen"]) for run in done])

    answers = [*(masks[part_of == fold] for fold in folds), masks]
    cuts = workers.run([("cut", part, answers[part], strengths[part]) for part in parts])
    findings = {
        "masks": masks,
        "selected": np.isin(every, cuts[-1]["chosen"]),
        "sizes": cuts[-1]["sizes"],
        "errors": cuts[-1]["errors"],
        "stand_ins": find_stand_ins(problem.cases.table, masks, strengths[-1]),
        "p_values": None,
        "estimate": None,
    }
    if recipe.paper:
        findings["selected"] = _consensus(problem, masks.mean(axis=0), strengths[-1])
    if draws_front:
        names = np.array(problem.cases.table.schema.names, dtype=object)
        (front,) = workers.run([("front", n_folds, screened[-1])])
        findings["front"] = [FrontPoint(error, tuple(names[columns])) for error, columns in front]
    if n_folds:
        tasks_left = [("single_columns", 0), *(("predict", fold, every) for fold in folds)]
        alone, *plain = workers.run(tasks_left)
        chosen = np.vstack([cut["outputs"] for cut in cuts[:-1]])
        scoring = job.learner.settings()["scoring"]
        findings["estimate"] = estimate(*job.folds.all_judged(), chosen, np.vstack(plain), scoring)
        # Each of the two tests gets half of the level.
        together = _scramble_test(done, part_of, masks) * len(every)
        findings["p_values"] = np.minimum(1, 2 * np.minimum(together, alone))
    return findings


def _scramble_test(done: list[dict[str, Any]], part_of: Any, masks: Bits) -> Floats:
    """Average each unit's credits over its fold's runs; a run without the column adds zero."""
    tried = np.flatnonzero(masks.any(axis=0))
    by_fold = []
    for fold in np.unique(part_of):
        runs = [done[run] for run in np.flatnonzero(part_of == fold)]
        credits = np.zeros((2, len(tried), runs[0]["credits"].shape[2]))
        for run in runs:
            credits[:, np.searchsorted(tried, run["chosen"])] += run["credits"] / len(runs)
        by_fold.append(credits)
    p_values = np.ones(masks.shape[1])
    p_values[tried] = scramble_p_values(*np.concatenate(by_fold, axis=2))
    return p_values


def _consensus(problem: Problem, frequencies: Floats, strength: Floats) -> Bits:
    """The columns that at least half of the runs chose, as far as the constraints allow."""
    ranked = reading.prefixes(frequencies, strength, problem.constraints)
    return [next(ranked), *itertools.takewhile(lambda prefix: prefix[1] >= 0.5, ranked)][-1][0]


def _doubts(found: Estimate, verdicts: tuple[str, ...]) -> list[str]:
    doubts = []
    if not found.beats_guessing:
        doubts.append(
            f"On held-out rows the selected subset does no better than guessing: its "
            f"{found.metric} of {found.score:.3f} is not clearly above the constant guess's "
            f"{found.baseline:.3f}. Do not rely on it."
        )
    if "useful" not in verdicts:
        doubts.append("No column has enough evidence to be called useful.")
    return doubts
