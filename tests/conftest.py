import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.warm_up import compile_kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Imports and the compiler make millions of objects, which the collector would visit over and over.
gc.set_threshold(50_000)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(specs):
    """Before the workers start. Each has one core, and would compile every kernel for itself."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    compile_kernels(len(specs))


@pytest.fixture(scope="session")
def data():
    """The folder of public tables."""
    folder = os.environ.get("DEAP_FS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("DEAP_FS_DATA does not name the folder of public tables")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference(data):
    """The folder of other programs' results, beside the public tables."""
    folder = data.parent / "reference"
    if not folder.is_dir():
        pytest.skip("there is no reference folder beside DEAP_FS_DATA")
    return folder
