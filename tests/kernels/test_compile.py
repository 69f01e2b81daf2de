"""The compile cache, on a copy of the package's own way to compile."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

from deap_fs import PNNFitness
from deap_fs.kernels import _compile

CALLEE = "from loops._compile import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = "from loops.callee import *\n@kernel\ndef outer():\n    return inner()\n"


LOAD_ALL = """
import numba, pkgutil, sys, deap_fs.kernels as package
for module in pkgutil.iter_modules(package.__path__, "deap_fs.kernels."):
    for one in vars(__import__(module.name, fromlist="*")).copy().values():
        if isinstance(one, numba.core.dispatcher.Dispatcher) and one.__module__ == module.name:
            for signature, *_ in one._cache._cache_file._load_index():
                print(one._cache.load_overload(signature, one.targetctx) is not None)
assert "numba.misc.cffiimpl" not in sys.modules
"""


def test_every_cached_kernel_loads_without_the_compiler():
    """A kernel that needed a symbol of the compiler's would abort the process."""
    PNNFitness([[0], [1], [2], [3]] * 2, [0, 0, 1, 1] * 2)([1])
    assert "True" in subprocess.check_output([sys.executable, "-c", LOAD_ALL], text=True)


def test_a_kernel_that_counts_no_references_returns_no_array():
    """Its caller would free the array twice. `Any` is a vector of lanes."""
    returned = {
        name.id
        for path in Path(_compile.__file__).parent.glob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if {"subkernel", "in_place_kernel"}
        & set(map(ast.unparse, getattr(node, "decorator_list", ())))
        for name in ast.walk(node.returns)
        if isinstance(name, ast.Name)
    }
    assert returned == {"tuple", "int", "float", "bool", "Any", "_Margin"}


def test_an_edited_callee_and_a_cache_file_that_was_cut_off_are_compiled_again(tmp_path):
    folder = tmp_path / "loops"
    folder.mkdir()
    shutil.copy(_compile.__file__, folder)
    (folder / "caller.py").write_text(CALLER)

    def result_with(value):
        (folder / "callee.py").write_text(CALLEE.format(value))
        code = "from loops.caller import outer; print(outer())"
        done = subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True)
        return int(done.stdout), done.stderr.count(b"This happens once")

    assert [result_with(1), result_with(2), result_with(2)] == [(1, 1), (2, 1), (2, 0)]
    cached = list(folder.rglob("*.nbi"))
    assert cached
    for path in cached:
        path.write_bytes(path.read_bytes()[:20])
    assert result_with(2) == (2, 1)
