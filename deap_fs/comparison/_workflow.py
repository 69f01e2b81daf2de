"""The workflow of `compare`."""

from dataclasses import replace
from typing import Any

from deap_fs.comparison._notes import notes_on
from deap_fs.comparison._results import Compared, collect
from deap_fs.comparison._run import Bench, RunSearch
from deap_fs.comparison._table import naming
from deap_fs.learners import describe
from deap_fs.study import check_memory, digest
from deap_fs.tasks import Resources, Workload, open_workers


def run_comparison(bench: Bench, resources: Resources, random_state: Any) -> Compared:
    """Run every search on every table with every seed. Seeds count up from `random_state`."""
    design = bench.design
    for table in bench.tables:
        with naming(table.name):
            check_memory(table.problem.cases, resources.local_workers)
            # Bad settings are refused here, rather than failing in every run.
            design.objectives.check(table.trial(design, 0).fitness)

    def identity() -> dict[str, Any]:
        """The searches and the number of seeds are left out, so that more can be added later."""
        # What is None is left out, so that a later release can add to a problem's identity.
        facts = [table.problem.identity().items() for table in bench.tables]
        problems = describe([{key: one for key, one in fact if one is not None} for fact in facts])
        models = [describe(table.learner.settings()) for table in bench.tables]
        return {
            "data": digest(problems.encode(errors="backslashreplace")),
            "fitness": list(dict.fromkeys(models)),
            **design.settings(),
        }

    # A search is mostly Python, so threads would only queue for the GIL.
    workload = Workload(compiled=False, pairs=0, evaluations=0)
    resources = replace(resources, own_objects=dict(design.objectives.functions))
    marks = [entrant.fingerprint() for entrant in bench.entrants]
    with open_workers(resources, workload, random_state, identity) as workers:
        seeds = range(workers.seed, workers.seed + design.n_seeds)
        tasks = []
        for number, table in enumerate(bench.tables):
            splits = [(s, fold) for s in seeds for fold in range(len(table.splits(design, s)))]
            tasks += [
                RunSearch(seed, number, place, mark, fold)
                for place, mark in enumerate(marks)
                for seed, fold in splits
            ]
        workers.start(bench)
        outcomes = workers.run(tasks)
    result = collect(bench, tasks, outcomes, workers.seed)
    return replace(result, notes=[*notes_on(bench, result), *result.notes])
