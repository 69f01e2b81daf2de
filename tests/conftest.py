import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
