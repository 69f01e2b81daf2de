"""Applying a study, and case bases that grow and predict numbers."""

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
from typer.testing import CliRunner

from deap_fs import CaseBase, read_table
from deap_fs.cli._app import app
from experiments.harness import GROUPED, Row, Settings, main, run_python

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
        __doc__, [walk_through, first_format, growth, numeric, groups, transposed, careful_answers]
    )
