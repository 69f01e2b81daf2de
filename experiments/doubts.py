"""Are doubts raised where they should be, and only there? And which rows count as copies?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from deap_fs import read_table
from deap_fs.doubts._doubts import DOUBTS, find_doubts
from deap_fs.tables._alignment import quantity_doubt
from deap_fs.tables._cases import Cases, as_cases
from deap_fs.tables._copies import find_copies
from deap_fs.tables._usable import useless_columns
from experiments.doubtful_tables import CLEAN, COPIED, DOUBTFUL, Maker, plain
from experiments.harness import FIRST_SEED, Row, Settings, best_times, main

PUBLIC = [
    *("arff/*.arff", "c45/monk*.data", "uci/*.data", "tall/*.data", "wide/*", "real/*"),
    *("grouped/[mpt]*.csv", "grouped/fdt_formulations.csv", "messy/*", "formats/Air*"),
]
TARGETS = {
    "horse-colic.data": 22,
    "colic.ORIG.arff": 22,
    "parkinsons_subject.csv": "status",
    "fdt_formulations.csv": "DISINTEGRATION_TIME",
    "tablet_filler.csv": "main_filler",
    "letter-recognition.data": 0,
    "SeoulBikeData.csv": 1,
    "airline.arff": 0,
    "Algerian_forest_fires_cleaned.csv": "Classes",
    "AirQualityUCI.csv.gz": "C6H6(GT)",
}
"""The name or position of the target, where it is not the last column."""


def undeclared(settings: Settings) -> Iterator[Row]:
    """Tables that deserve a doubt: 100 of each kind."""
    for (doubt, kind), make in DOUBTFUL.items():
        warned = sum(bool(DOUBTS[doubt](cases)) for cases in _tables(settings, make))
        yield {"doubt": doubt, "table": kind, "warned of": warned}


def clean(settings: Settings) -> Iterator[Row]:
    """Clean tables: 100 of each kind."""
    for kind, make in CLEAN.items():
        found = [(find_doubts(cases), _n_copies(cases)) for cases in _tables(settings, make)]
        yield {
            "table": kind,
            "with a false doubt": sum(bool(doubts) for doubts, _ in found),
            "with false copies": sum(n_copies > 0 for _, n_copies in found),
        }


def copies(settings: Settings) -> Iterator[Row]:
    """Tables with copied rows: 100 of each kind."""
    for kind, make in COPIED.items():
        counts = [_n_copies(cases) for cases in _tables(settings, make)]
        yield {
            "table": kind,
            "found": np.count_nonzero(counts),
            "copies, mean": float(np.mean(counts)),
        }


def public(settings: Settings) -> Iterator[Row]:
    """Every doubt and count of copies on the public tables, with nothing declared."""
    paths = [path for pattern in PUBLIC for path in sorted(settings.data.glob(pattern))]
    for path in paths[: settings.size(len(paths), 2)]:
        name = path.relative_to(settings.data).as_posix()
        try:
            frame = read_table(path)
        except ValueError:
            yield {"table": name, "copies": "", "doubts": "(needs options to be read)"}
            continue
        target = TARGETS.get(path.name, -1)
        target = frame.columns[target] if isinstance(target, int) else target
        frame = frame[frame[target].notna()]
        cases = as_cases(frame.drop(columns=target), frame[target])
        doubts = [*find_doubts(cases), *filter(None, [quantity_doubt(cases.target)])]
        usable = np.delete(np.arange(cases.n_features), list(useless_columns(cases.table)))
        n_copies = _n_copies(cases.take(columns=usable)) if len(usable) else 0
        if doubts or n_copies:
            causes = "; ".join(doubt.partition(". I")[0] for doubt in doubts)
            yield {"table": name, "copies": n_copies, "doubts": causes}


def cost(settings: Settings) -> Iterator[Row]:
    """Milliseconds for all the doubts, which include one search for copies."""
    shapes = [(200, 60), (14_000, 80), (70, 7000), (200, 50_000), (1_000_000, 50)]
    for n, p in shapes[: settings.size(len(shapes), 1)]:
        row: dict[str, object] = {"rows": n, "columns": p}
        for kind in ("normal", "counts"):
            cases = as_cases(*plain(np.random.default_rng(FIRST_SEED), kind, n, p, classes=2))
            row[kind] = 1000 * best_times(2, partial(find_doubts, cases))[0]
        yield row


def _tables(settings: Settings, make: Maker) -> Iterator[Cases]:
    for seed in range(FIRST_SEED, FIRST_SEED + settings.size(100, 1)):
        yield as_cases(*make(np.random.default_rng(seed)))


def _n_copies(cases: Cases) -> int:
    first = find_copies(cases)
    return 0 if first is None else cases.n_rows - len(np.unique(first))


if __name__ == "__main__":
    main(__doc__, [undeclared, clean, copies, public, cost])
