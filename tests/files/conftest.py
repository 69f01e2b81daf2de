import pytest

from deap_fs.files._job import ReadOptions
from deap_fs.files._read import read_file


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read it back with some options."""

    def read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, ReadOptions(**options))

    return read
