"""A new algorithm beside five baselines and all columns, as a paper would report it.

Every table and figure comes from `Comparison.save`, into build/new_algorithm. A run that is broken
off goes on from there.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs import ReliefF, algorithms, compare
from experiments.harness import Row, Settings, main

TABLES = {
    "hepatitis": "arff/hepatitis.arff",
    "sonar": "arff/sonar.arff",
    "ionosphere": "arff/ionosphere.arff",
    "colic": "arff/colic.arff",
    "colon": "wide/colon.csv",
    "leukaemia": "wide/leukemia.csv.gz",
}
ENTRANTS = ["ga", "pso", "pbil", "annealing", "sparse", "all"]


@algorithms.fromGenerator
def relief_walk(population: list[Any], toolbox: Any, reach: float = 15.0) -> Iterator[Any]:
    """Start from ReliefF's best columns. A child flips two, and the higher ranks more often."""
    ranking = np.argsort(-ReliefF().fit(*toolbox.data()).scores_)

    def varied(parent: Any) -> Any:
        child = toolbox.clone(parent)
        for rank in np.random.exponential(reach, 2).astype(int) % len(ranking):
            child[ranking[rank]] ^= 1
        return toolbox.repair(child)

    for size, member in enumerate(population, 1):
        member[:] = np.isin(np.arange(len(ranking)), ranking[:size]).tobytes()
    yield population
    while True:
        yield algorithms.Generation(population)
        yield (children := [varied(member) for member in population])
        distinct = {bytes(member): member for member in population + children}.values()
        ranked = sorted(distinct, key=lambda member: (member.fitness.values, member.count(1)))
        population = ranked[: len(population)]


def paper(settings: Settings) -> Iterator[Row]:
    """Six tables, ten outer folds, 8 seeds and 1,000 evaluations, against the new algorithm."""
    names = list(TABLES)[:: settings.size(1, 4)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if settings.quick else "build/new_algorithm")
        comparison = compare(
            {name: settings.load(TABLES[name]) for name in names},
            [relief_walk, *ENTRANTS],
            control="relief_walk",
            outer_cv=settings.size(10, 2),
            n_seeds=settings.size(8, 1),
            max_evaluations=settings.size(1000, 60),
            reference_point=(1, 1),
            n_jobs=settings.size(2, 1),
            checkpoint=folder,
        )
        comparison.save(folder)
        print(comparison.to_markdown(), comparison.to_markdown(measure="size"), sep="\n")
        compiles: Any = "not tried: no pdflatex"
        if shutil.which("pdflatex"):
            line = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "tables.tex"]
            compiles = not subprocess.run(line, cwd=folder, capture_output=True).returncode
    yield {
        "runs": len(comparison.runs),
        "failures": len(comparison.failures),
        "Friedman's p": comparison.friedman()["p_value"],
        "tables.tex compiles": compiles,
    }


if __name__ == "__main__":
    main(__doc__, [paper])
