"""Applying a study, and case bases that answer partial queries, grow and predict numbers."""

import contextlib
import json
import operator
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.neighbors import NearestNeighbors
from typer.testing import CliRunner

from deap_fs import CaseBase, index_cases, read_table
from deap_fs.cli._app import app
from experiments.harness import FIRST_SEED, GROUPED, Row, Settings, best_times, main, run_python
from experiments.one_study import RELEASE_2

ROOT = Path(__file__).parent.parent
SMALL_SEARCH = ["--population", "4", "--generations", "1"]
NUMERIC = {
    "cpu": ("arff/cpu.arff",),
    "cpu with vendor": ("arff/cpu.with.vendor.arff",),
    "autoMpg": ("arff/autoMpg.arff",),
    "Sao Paulo": ("messy/sao_paulo_traffic.csv",),
    "housing": ("formats/housing.tab",),
    "ENB2012": ("messy/ENB2012_data.xlsx", "--target", "Y1", "--ignore", "Y2"),
    "concrete": ("formats/Concrete_Data.xls",),
    "tecator": ("real/tecator.csv.gz",),
    "tablets": (
        *("grouped/fdt_formulations.csv", "--target", "DISINTEGRATION_TIME"),
        *("--ignore", "HARDNESS"),
    ),
    "Ames": ("real/ames.csv.gz",),
    "Seoul bikes": ("messy/SeoulBikeData.csv", "--target", "2"),
    "pol": ("real/pol.csv.gz",),
    "appliances": ("real/appliances.csv.gz", "--time", "date"),
}
GROWING = {
    "credit-g": "arff/credit-g.arff",
    "segment": "arff/segment.arff",
    "Ames": "real/ames.csv.gz",
    "online shoppers": "real/online_shoppers.csv.gz",
}
FORM = ["Neighborhood", "Gr_Liv_Area", "Year_Built", "Bedroom_AbvGr", "Garage_Cars"]
ASKED = {
    "Ames, drawn again": ("real/ames.csv.gz", None),
    "pol": ("real/pol.csv.gz", None),
    "letter-recognition": ("tall/letter-recognition.data", "1"),
    "online shoppers": ("real/online_shoppers.csv.gz", None),
}

# The first command loads the kernels. Only the second is timed.
_TIMED_INDEX = """
import sys
from experiments.case_bases import SMALL_SEARCH, shell
_, warm, file, out, *options = sys.argv
shell("index", warm, "--out", out + "-warm", "--jobs", 1, *SMALL_SEARCH)
result, seconds = shell("index", file, "--out", out, "--jobs", 1, *options)
print(seconds, (result["estimate"] or {}).get("selected", "nan"))
"""


def shell(*words: Any) -> tuple[Any, float]:
    """Run a command in this process, and give its JSON and its CPU seconds."""
    start = time.process_time()
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    if done.exit_code:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout), time.process_time() - start


def index(settings: Settings, file: Path, *options: Any, out: Path | None = None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        small = SMALL_SEARCH if settings.quick else []
        return shell("index", file, "--out", out or folder, "--jobs", 1, *options, *small)


def some(settings: Settings, tables: dict[str, Any]) -> list[tuple[str, Any]]:
    return list(tables.items())[: settings.size(len(tables), 1)]


def walk_through(settings: Settings) -> Iterator[Row]:
    """The commands of the manual's walk-through, each in a new process."""
    page = (ROOT / "docs" / "apply.md").read_text(encoding="utf-8")
    steps = [
        step
        for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page, re.M | re.S)
        for step in ([code] if language == "python" else code.splitlines())
    ]
    script = ""  # A block of Python may use the names of the earlier ones.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for step in steps[: settings.size(len(steps), 1)]:
            is_command = step.startswith("deap-fs")
            script += "" if is_command else step
            words = ["-m", "deap_fs", *shlex.split(step)[1:]] if is_command else ["-c", script]
            seconds = run_python(*words).seconds
            yield {"step": f"`{step}`" if is_command else "Python", "seconds": seconds}


def first_format(settings: Settings) -> Iterator[Row]:
    """A case base of release 1 opens, answers, and grows."""
    query = pd.DataFrame({"age": [4], "dose": [17], "coat": ["film"]})
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "tests" / "stored" / "case_base_1", folder, dirs_exist_ok=True)
        for step in ("as stored", "after adding the query as 'talc'"):
            base = CaseBase.load(folder)
            version = json.loads(Path(folder, "case_base.json").read_bytes())["format"]
            answer = base.predict(query)[0]
            yield {"case base": step, "format": version, "cases": base.n_cases_, "answer": answer}
            base.add(query, ["talc"]).save(folder)


def growth(settings: Settings) -> Iterator[Row]:
    """Adding 1% more cases: its share of the CPU time of indexing, and the answers after it."""
    for name, file in some(settings, GROWING):
        table = read_table(settings.data / file).sample(frac=1, random_state=0)
        queries, table = table[:200], table[200 : settings.size(len(table), 400)]
        n_old = round(len(table) / 1.01)
        with tempfile.TemporaryDirectory() as place:
            old, new, out = (Path(place, one) for one in ("old.csv", "new.csv", "base"))
            table[:n_old].to_csv(old, index=False)
            table[n_old:].to_csv(new, index=False)
            shell("index", old, "--out", Path(place, "warm"), "--tune", "none", "--jobs", 1)
            _, indexing = index(settings, old, out=out)
            shutil.copytree(out, Path(place, "copy"))
            _, adding = shell("add", out, new)
            alone = run_python("-m", "deap_fs", "add", Path(place, "copy"), new).seconds
            grown = CaseBase.load(out)
            table.to_csv(old, index=False)
            whole = read_table(old).set_axis(range(1, len(table) + 1))
        refitted = clone(grown).fit(whole[grown.feature_names_in_], whole.iloc[:, -1])
        answers = grown.retrieve(queries)
        n_equal = sum(map(operator.eq, answers, refitted.retrieve(queries)))
        yield {
            "table": name,
            "cases": n_old,
            "index, s": indexing,
            "add, s": adding,
            "share": adding / indexing,
            "add in a new process, wall s": alone,
            "answers equal to a refit": f"{n_equal} of {len(answers)}",
            "doubtful": sum(bool(one.doubts) for one in answers),
        }


def numeric(settings: Settings) -> Iterator[Row]:
    """Held-out R² of `index` with a numeric target, beside plain neighbours."""
    scores = []
    for name, (file, *options) in some(settings, NUMERIC):
        result, seconds = index(settings, settings.data / file, "--task", "regression", *options)
        scores.append([result["estimate"]["selected"], result["estimate"]["all_features"], seconds])
        yield dict(zip(("table", "case base", "plain", "s"), (name, *scores[-1]), strict=True))
    yield dict(
        zip(("table", "case base", "plain", "s"), ("mean", *np.mean(scores, 0)), strict=True)
    )


def partial_queries(settings: Settings) -> Iterator[Row]:
    """R² on fresh Ames houses that give only some columns, beside a scan of those columns."""
    X, y = settings.load("real/ames.csv.gz")
    rng = np.random.default_rng(FIRST_SEED)
    order = rng.permutation(len(X))[: settings.size(len(X), 120)]
    fresh, stored = np.split(order, [settings.size(1000, 20)])
    base = _tuned(settings, X.iloc[stored], y.iloc[stored])
    weights = pd.Series(base.weights, base.feature_names_in_)

    def blanks(names: Any) -> Any:
        return np.tile(~X.columns.isin(names), (len(X), 1))

    fives = [
        rng.choice(base.needed_features_, 5, replace=False) for _ in range(settings.size(10, 1))
    ]
    for name, masks in {
        "all columns": [blanks(X.columns)],
        "a form of five": [blanks(FORM)],
        "the five weightiest": [blanks(weights.nlargest(5).index)],
        f"five at random, {len(fives)} times": list(map(blanks, fives)),
        "a random half blank": [rng.random(X.shape) < 0.5],
    }.items():
        scores, far, found = [], [], []
        for queries in map(X.mask, masks):
            answers = base.retrieve(queries.iloc[fresh])
            scanned = _scan(X.iloc[stored], y.iloc[stored], queries.iloc[fresh], weights)
            ours = [one.prediction for one in answers]
            scores.append([r2_score(y.iloc[fresh], predicted) for predicted in (ours, scanned)])
            far += ["far from every case" in one.doubts for one in answers]
            found += [
                not one.cases[0].differs for one in base.retrieve(queries.iloc[stored[:300]], 1)
            ]
        yield {
            "the query gives": name,
            **dict(zip(("case base", "scan"), np.mean(scores, axis=0), strict=True)),
            "worst gap": float(np.diff(scores).max()),
            "called far": np.mean(far),
            "a stored case finds its equal": np.mean(found),
        }


def _scan(X: pd.DataFrame, y: pd.Series, queries: pd.DataFrame, weights: pd.Series) -> Any:
    """The mean of the five nearest of all the cases, by plain NumPy."""
    squares = np.zeros((len(queries), len(X)))
    for name, weight in weights[weights > 0].items():
        if X[name].dtype == "category":
            asked, stored = (frame[name].cat.codes.to_numpy() for frame in (queries, X))
            shares = X[name].value_counts(normalize=True)
            terms = 2 * (asked[:, None] != stored) / (1 - (shares**2).sum())
        else:
            terms = np.subtract.outer(queries[name].to_numpy(), X[name].to_numpy()) ** 2 / X[
                name
            ].var(ddof=0)
        squares += np.where(queries[name].notna().to_numpy()[:, None], weight**2 * terms, 0)
    return y.to_numpy()[np.argsort(squares, axis=1, kind="stable")[:, :5]].mean(axis=1)


def _tuned(settings: Settings, X: pd.DataFrame, y: pd.Series) -> CaseBase:
    small = {"population_size": 4, "ngen": 1} if settings.quick else None
    return index_cases(X, y, audit=False, search_params=small, random_state=FIRST_SEED)


def one_query(settings: Settings) -> Iterator[Row]:
    """One dict against 10,000 cases, beside `kneighbors` for one row of an array of codes."""
    rng, n_cases = np.random.default_rng(FIRST_SEED), settings.size(10_000, 200)
    for name, (file, target) in some(settings, ASKED):
        X, y = settings.load(file, target)
        asked, others = np.split(rng.permutation(len(X)), [settings.size(100, 2)])
        stored = rng.choice(others, n_cases, replace=len(others) < n_cases)
        base = _tuned(settings, X.iloc[stored].reset_index(drop=True), y.to_numpy()[stored])
        codes = X.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
        array = ((codes - codes.mean()) / codes.std()).fillna(0).to_numpy(float)
        peer = NearestNeighbors(n_neighbors=base.n_neighbors).fit(array[stored])
        records, rows = X.iloc[asked].to_dict("records"), array[asked, None]
        jobs = (base.retrieve, records), (base.predict, records), (peer.kneighbors, rows)
        times = best_times(settings.size(5, 1), *(lambda job=job: list(map(*job)) for job in jobs))
        explained, predicted, theirs = np.multiply(times, 1000 / len(asked))
        yield {
            "table": name,
            "retrieve, ms": explained,
            "predict, ms": predicted,
            "kneighbors, ms": theirs,
            "retrieve, times faster": theirs / explained,
        }


def indexing(settings: Settings) -> Iterator[Row]:
    """The CPU time of `index` on Ames, beside release 2 if DEAP_FS_RELEASE_2 names it."""
    data = settings.data.resolve()
    warm = data / NUMERIC["autoMpg"][0]
    file = warm if settings.quick else data / NUMERIC["Ames"][0]
    runs = [("this version", ROOT, []), ("with --no-audit", ROOT, ["--no-audit"])]
    if earlier := RELEASE_2:
        runs.append(("the earlier version", Path(earlier), []))
    for name, checkout, options in runs[: settings.size(len(runs), 1)]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(checkout):
            words = warm, file, Path(folder, "base"), *options
            printed = run_python("-c", _TIMED_INDEX, *words, *SMALL_SEARCH * settings.quick).output
        seconds, score = map(float, printed.split())
        yield {"index": name, "CPU s": seconds, "held-out R²": score}


def groups(settings: Settings) -> Iterator[Row]:
    """The CPU time of `index` with and without `--group`."""
    musk = "grouped/musk1.csv", "class", "molecule_name", ["conformation_name"]
    for name, (file, target, group, unused) in some(settings, {**GROUPED, "musk": musk}):
        common = [settings.data / file, "--target", target]
        common += [word for column in unused for word in ("--ignore", column)]
        index(settings, *common, "--ignore", group, *SMALL_SEARCH)  # Loads the kernels.
        _, without = index(settings, *common, "--ignore", group)
        _, grouped = index(settings, *common, "--group", group)
        yield {"table": name, "without, s": without, "with, s": grouped, "ratio": grouped / without}


def transposed(settings: Settings) -> Iterator[Row]:
    """`select` on leukemia with its samples in columns and its labels shuffled in a second file."""
    table = read_table(settings.data / "wide" / "leukemia.csv.gz")
    table = table.iloc[:, -settings.size(table.shape[1], 20) :]
    table.index = pd.Index([f"{number:03}" for number in range(len(table))], name="sample")
    options = ["--jobs", 1, *(["--preset", "audited", "--runs", 2] if settings.quick else [])]
    with tempfile.TemporaryDirectory() as folder:
        plain, genes, labels = (Path(folder, name) for name in ("p.csv", "g.tsv", "l.csv"))
        table.to_csv(plain, index=False)
        table.iloc[:, :-1].T.rename_axis("gene").to_csv(genes, sep="\t")
        table.iloc[:, -1].sample(frac=1, random_state=0).to_csv(labels)
        first, _ = shell("select", plain, *options)
        second, _ = shell("select", genes, "--transpose", "--labels", labels, *options)
    yield {
        "columns": table.shape[1] - 1,
        "selected": len(first["selected"]),
        "same JSON": first == second,
    }


def careful_answers(settings: Settings) -> Iterator[Row]:
    """A folder remembers its missing words, and a blank or far query is marked."""
    X, y = settings.load("arff/iris.arff")
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.csv"), Path(folder, "new.csv")
        X.mask(X > 7, -999).assign(y=y).to_csv(old, index=False)
        shell("index", old, "--na", -999, "--tune", "none", "--out", Path(folder, "base"))
        queries = {"stored": X[:1], "all -999": X[:1] * 0 - 999, "ten times as large": X[:1] * 10}
        pd.concat(queries.values()).to_csv(new, index=False)
        answers = shell("retrieve", Path(folder, "base"), new)[0]["queries"]
    for name, one in zip(queries, answers, strict=True):
        yield {"query": name, "doubts": "; ".join(one["doubts"]) or "none"}


if __name__ == "__main__":
    main(
        __doc__,
        [
            walk_through,
            first_format,
            growth,
            numeric,
            partial_queries,
            one_query,
            indexing,
            groups,
            transposed,
            careful_answers,
        ],
    )
