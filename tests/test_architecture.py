import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "deap_fs"
ORDER = [
    *("kernels", "tables", "filters", "models", "fitness", "evaluation", "tools", "_toolboxes"),
    *("algorithms", "study", "plots", "report", "selectors", "cli"),
]
PUBLIC = ("algorithms", "tools", "plots")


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


def test_private_packages_export_nothing():
    for path in PACKAGE.glob("*/__init__.py"):
        statements = ast.parse(path.read_text(encoding="utf-8")).body
        assert (len(statements) > 1) == (path.parent.name in PUBLIC), path
