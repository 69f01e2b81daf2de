"""What users' programs rely on. A line of `public.txt` may be added, but never changed or removed.

The exceptions are a new optional parameter or key, which lengthens its line, and a default that
becomes None to leave the choice to the preset.
"""

import inspect
import json
import pickle
import warnings
from pathlib import Path

import typer
from sklearn.base import BaseEstimator
from typer.testing import CliRunner

import deap_fs
from deap_fs.cli._app import app
from tests.study.tables import planted
from tests.test_docstrings import is_internal

PINNED = Path(__file__).with_name("public.txt").read_text(encoding="utf-8").splitlines()


def pinned(kind):
    return [line.removeprefix(f"{kind} ") for line in PINNED if line.startswith(f"{kind} ")]


def bare(function):
    """The signature without annotations."""
    signature = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
    return inspect.Signature(parameters)


def ours(member):
    function = getattr(member, "fget", member)
    return str(getattr(function, "__module__", "")).startswith("deap_fs")


def names(module=deap_fs):
    for name in sorted(module.__all__):
        thing, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(thing):
            yield from names(thing)
            continue
        yield f"{path}{bare(thing)}"
        for attribute, member in inspect.getmembers(thing, ours) if inspect.isclass(thing) else ():
            if not attribute.startswith("_") and not is_internal(thing, attribute):
                yield f"{path}.{attribute}{bare(member) if callable(member) else ''}"


def attributes():
    X, y = planted(n_rows=30)
    for name in sorted(deap_fs.__all__):
        thing = getattr(deap_fs, name)
        if inspect.isclass(thing) and issubclass(thing, BaseEstimator):
            with warnings.catch_warnings(action="ignore"):
                fitted = thing().fit(X, X["signal"] if name == "GRNNRegressor" else y)
            for key, value in sorted(vars(fitted).items()):
                if key.endswith("_") and not key.startswith("_"):
                    keys = list(value) if key in ("results_", "estimate_") else []
                    yield " ".join([f"{name}.{key}", *keys])
    toolbox = deap_fs.selection_toolbox(deap_fs.PNNFitness(X, y))
    yield from (f"toolbox.{key}" for key in sorted(vars(toolbox)) if not key.startswith("_"))
    (answer,) = deap_fs.CaseBase().fit(X, y).retrieve(X[:1])
    for owner, thing in (("answer", answer), ("case", answer.cases[0])):
        yield from (f"{owner}.{key}" for key in thing.__match_args__)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        for one in command.params:
            repeats = " ..." * one.multiple
            default = "" if one.default is None else f" = {one.default}"
            yield f"{name} {one.opts[0]}{repeats}{default}"


def paths(value, path=""):
    if isinstance(value, list):
        records = (item for item in value if isinstance(item, dict))
        return {found for item in records for found in paths(item, f"{path}[]")} | {path}
    if isinstance(value, dict) and not path.endswith(("shares", "values", "matched", "differs")):
        return {found for key, item in value.items() for found in paths(item, f"{path}.{key}")}
    return {path}


def fields(folder):
    X, y = planted()
    table, cases = str(folder / "t.csv"), str(folder / "cases")
    X.assign(twin=X["signal"], unit="mg", outcome=y).to_csv(table, index=False)
    small = ["--population", "4", "--generations", "1"]
    for command in (
        ["select", table, "--search", "nsga2", "--runs", "5", *small],
        ["weigh", table, "--method", "all", "--runs", "1", *small],
        ["index", table, "--out", cases, *small],
        ["retrieve", cases, table],
    ):
        printed = CliRunner().invoke(app, [*command, "--json"], catch_exceptions=False).stdout
        yield from (f"{command[0]} {path}" for path in sorted(paths(json.loads(printed))))


def test_names_and_signatures_are_as_pinned():
    assert list(names()) == pinned("name")


def test_attributes_are_as_pinned():
    assert list(attributes()) == pinned("attribute")


def test_flags_are_as_pinned():
    assert list(flags()) == pinned("flag")


def test_json_fields_are_as_pinned(tmp_path):
    assert list(fields(tmp_path)) == pinned("field")


def test_the_manual_has_every_name_and_flag():
    docs = Path(__file__).parent.parent / "docs"
    manual = "".join(page.read_text(encoding="utf-8") for page in docs.glob("*.md"))
    wanted = [f"::: {line.partition('(')[0]}" for line in names()]
    members = tuple(f"{entry}." for entry in wanted)
    wanted = [entry for entry in wanted if not entry.startswith(members)]
    wanted += [f"`{line.split()[1]}" for line in flags() if " --" in line]
    assert not [entry for entry in wanted if entry not in manual]


def test_every_path_in_a_pickle_of_release_1_leads_to_its_class_or_function():
    for line in (Path(__file__).parent / "stored" / "pickle_paths_1.txt").read_text().splitlines():
        module, name = line.split()
        assert pickle.loads(f"c{module}\n{name}\n.".encode()).__name__ == name
