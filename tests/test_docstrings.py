"""Every public callable explains each of its parameters, and what it returns."""

import inspect
import re
import subprocess
import sys

import pytest

import deap_fs
from deap_fs._docs import TEXTS, fill
from deap_fs.fitness import PUBLIC_MEMBERS, Fitness


def is_internal(owner, attribute):
    return issubclass(owner, Fitness) and attribute not in PUBLIC_MEMBERS


def public():
    for name in deap_fs.__all__:
        item = getattr(deap_fs, name)
        if inspect.ismodule(item):
            yield from ((f"{name}.{each}", getattr(item, each)) for each in item.__all__)
            continue
        yield name, item
        for attribute, member in inspect.getmembers(item) if inspect.isclass(item) else ():
            function = getattr(member, "fget", member)
            home = getattr(function, "__module__", None) or ""
            is_ours = inspect.isroutine(function) and home.startswith("deap_fs")
            is_ours = is_ours and not is_internal(item, attribute)
            if is_ours and (attribute == "__call__" or not attribute.startswith("_")):
                yield f"{name}.{attribute}", member


PUBLIC = dict(public())
CALLABLES = [name for name, item in PUBLIC.items() if callable(item)]


def entries(item, section):
    """Map each name in a section that has a description to its type."""
    found = re.search(rf"^{section}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(item), re.M | re.S)
    return dict(re.findall(r"^\**(\w+) : (.+)\n    \S", found[1], re.M)) if found else {}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_is_complete_in_itself(name):
    assert PUBLIC[name].__doc__
    assert not re.search(r"\{\w+\}|As in `", PUBLIC[name].__doc__)


@pytest.mark.parametrize("name", CALLABLES)
def test_each_parameter_has_its_own_entry_with_its_default(name):
    parameters = dict(inspect.signature(PUBLIC[name]).parameters)
    parameters.pop("self", None)
    described = entries(PUBLIC[name], "Parameters")
    assert list(described) == list(parameters)
    for key, parameter in parameters.items():
        default = "" if parameter.default is parameter.empty else repr(parameter.default)
        assert described[key].partition(", default=")[2] == default.replace("'", '"')


@pytest.mark.parametrize("name", CALLABLES)
def test_a_result_is_described(name):
    item = PUBLIC[name]
    if not inspect.isclass(item) and inspect.signature(item).return_annotation is not None:
        assert entries(item, "Returns")


def test_every_shared_text_is_used():
    everything = "\n".join(map(inspect.getdoc, PUBLIC.values()))
    words = " ".join(everything.split())
    assert not [key for key in TEXTS if " ".join(fill(f"{{{key}}}").split()) not in words]


def test_the_package_loads_without_docstrings():
    code = "from deap_fs._docs import shared_docs; assert shared_docs(lambda: 0).__doc__ is None"
    subprocess.run([sys.executable, "-OO", "-c", code], check=True)
