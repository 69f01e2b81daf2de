import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

from deap_fs.cli._app import app
from tests.study.tables import planted


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, **how):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, **how)
        assert result.exit_code == code, result.stderr
        return result

    return run


@pytest.fixture
def table(tmp_path):
    """The frame that is saved as t.csv, with `site` fit to be a group."""
    X, y = planted()
    frame = X.assign(site=np.arange(len(y)) // 4, outcome=y)
    frame.to_csv(tmp_path / "t.csv", index=False)
    return frame
