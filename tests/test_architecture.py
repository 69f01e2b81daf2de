import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "deap_fs"
ORDER = """
    _machine _docs _imports _errors _text kernels targets tables files stats scoring filters
    screening effects models casebase fitness parallel evaluation tools _toolboxes algorithms
    learners doubts evidence roles tasks study comparison plots report _compare _index_cases
    selectors cli
""".split()  # noqa: SIM905


def imports(source):
    """Every module that is imported, also inside a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def files(layer):
    folder = PACKAGE / layer
    return sorted(folder.rglob("*.py")) if folder.is_dir() else [folder.with_suffix(".py")]


def test_every_package_has_a_place_in_the_order():
    found = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {name.removesuffix(".py") for name in found} == {*ORDER, "__init__", "__main__"}


@pytest.mark.parametrize("layer", ORDER)
def test_a_package_imports_only_from_those_above_it(layer):
    allowed = ORDER[: ORDER.index(layer) + 1]
    wrong = [
        (path.name, name)
        for path in files(layer)
        for name in imports(path.read_text(encoding="utf-8"))
        if name.split(".")[0] == "deap_fs" and name.partition(".")[2].split(".")[0] not in allowed
    ]
    assert not wrong


def test_only_kernels_are_compiled():
    compiling = {
        layer
        for layer in ORDER
        for path in files(layer)
        for name in imports(path.read_text(encoding="utf-8"))
        if name.startswith(("numba", "deap_fs.kernels._compile"))
    }
    assert compiling == {"kernels"}


def test_no_module_looks_public():
    assert not [path for path in PACKAGE.rglob("*.py") if not path.name.startswith("_")]


@pytest.mark.parametrize("layer", [*ORDER, "__init__", "__main__"])
def test_a_package_takes_only_what_another_offers_in_its_init(layer):
    wrong = []
    for path in files(layer):
        for name in imports(path.read_text(encoding="utf-8")):
            top, package, *rest = [*name.split("."), ""]
            if top == "deap_fs" and package != layer and any(p.startswith("_") for p in rest):
                wrong.append((path.name, name))
    assert not wrong


def test_only_the_shell_compare_queries_and_the_stored_formats_use_files():
    users = {
        path.relative_to(PACKAGE).as_posix()
        for layer in set(ORDER) - {"files", "cli"}
        for path in files(layer)
        if any(name.startswith("deap_fs.files") for name in imports(path.read_text("utf-8")))
    }
    assert users == {
        "_compare.py",
        "casebase/_file.py",
        "casebase/_queries.py",  # A number that was typed into a form is read as in a file.
        "selectors/_resampled.py",
        "tasks/_checkpoint.py",
    }


def test_no_module_imports_itself_by_way_of_others():
    """The top package is left out: it loads each public name only when that is used."""
    sources = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path.read_text(encoding="utf-8")
        for path in PACKAGE.rglob("*.py")
    }
    del sources["deap_fs"]
    needs = {
        module: {name if name in sources else name.rpartition(".")[0] for name in imports(source)}
        for module, source in sources.items()
    }
    assert set(TopologicalSorter(needs).static_order()) >= set(sources)  # Or a CycleError.
