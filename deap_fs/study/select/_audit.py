"""The audit of `select`: the held-out score of the folds' subsets, and the tests of columns."""

from dataclasses import dataclass

import numpy as np

from deap_fs.evidence import (
    Estimate,
    Outputs,
    combine_p_values,
    estimate,
    held_out_sample,
    pool_outputs,
)
from deap_fs.roles import paired_loss
from deap_fs.screening import Relatedness
from deap_fs.study._results import HeldOut
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._tasks import PredictFromCovariates, PredictHeldOut, RunColumnTest
from deap_fs.tables import Floats, Indices


@dataclass(frozen=True)
class Audit:
    estimate: Estimate
    held_out: HeldOut
    p_values: Floats
    related: Relatedness
    loss: tuple[float, float, float]  # As in `Selection`.


def audit(proposed: Proposed, related: Relatedness, cuts: list[Cut]) -> Audit:
    study, workers, runs = proposed.study, proposed.workers, proposed.runs
    problem, folds, score = study.problem, study.folds, study.recipe.score
    every, covariates = np.arange(problem.cases.n_features), np.array(problem.covariates)

    def pooled(key: str, columns: Indices) -> Outputs:
        parts = [{"selected": cut.outputs, **(cut.rivals or {})}.get(key) for cut in cuts[:-1]]
        if parts[0] is None:
            task = PredictHeldOut if key == "all_features" else PredictFromCovariates
            parts = list(workers.run(task(fold, columns) for fold in range(folds.n_folds)))
        return pool_outputs(parts, [(cut.factors or {}).get(key, {}) for cut in cuts[:-1]])

    chosen = pooled("selected", every)
    alone = pooled("covariates", covariates) if len(covariates) else None
    whole = pooled("all_features", every)
    found = estimate(folds, score, chosen, whole, alone)
    models = {"selected": chosen, "all_features": whole} | ({"covariates": alone} if alone else {})
    rows = folds.held_out_rows if problem.rows is None else problem.rows[folds.held_out_rows]
    fold_of_row = np.repeat(folds.numbers, [len(test) for _, test in folds.parts])
    held_out = HeldOut(
        rows, fold_of_row, folds.held_out()[0], chosen.plain, chosen.decisions(score), models
    )

    by_fold = [runs[fold :: folds.n_folds] for fold in range(folds.n_folds)]
    tests = [
        test
        for test in study.recipe.preset.column_tests
        if test != "scramble" or not problem.why_no_scrambling
    ]
    p_values = workers.run(RunColumnTest(0, test, by_fold, related) for test in tests)
    both = whole.for_score(score), chosen.for_score(score)
    loss = paired_loss(score, held_out.target, *both, held_out_sample(folds))
    return Audit(found, held_out, combine_p_values(p_values), related, loss)
