"""Importing slow modules on first use, and finding names that have moved since a release."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

# A pickle names each class and function by its module. These modules are gone.
_MOVED = {
    "deap_fs.evaluation._process_pool": "deap_fs.parallel._process_pool",
    "deap_fs.evidence._roles": "deap_fs.roles._roles",
    "deap_fs.kernels._c45": "deap_fs.kernels._c45_layout",
    "deap_fs.models._case_answers": "deap_fs.casebase._answers",
    "deap_fs.models._case_base": "deap_fs.casebase._estimator",
    "deap_fs.models._case_growth": "deap_fs.casebase._growth",
    "deap_fs.models._case_index": "deap_fs.casebase._index",
    "deap_fs.models._case_store": "deap_fs.casebase._store",
    "deap_fs.study._frequencies": "deap_fs.evidence._frequencies",
    "deap_fs.tables._errors": "deap_fs._errors",
    "deap_fs.tables._read": "deap_fs.files._read",
}


def on_first_use(package: str, *modules: str) -> Callable[[str], Any]:
    """Make a module's `__getattr__`, which imports `modules` in turn until one has the name."""

    def find(name: str) -> Any:
        for module in () if name.startswith("_") else modules:
            found = vars(importlib.import_module(f"{package}.{module}"))
            if name in found:
                return found[name]
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find


def keep_moved_modules() -> None:
    """Let each old module name lead to its new one, so that old pickles still load."""
    for old, new in _MOVED.items():
        sys.modules[old] = ModuleType(old)
        vars(sys.modules[old])["__getattr__"] = on_first_use(*new.rsplit(".", 1))
