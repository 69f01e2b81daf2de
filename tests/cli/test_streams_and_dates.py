import io
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from deap_fs.cli import main

QUICK = "--preset audited --runs 2 --jobs 1"


def run(redirect, **how):
    command = ["sh", "-c", f'"$0" -m deap_fs --version {redirect}', sys.executable]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **how)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("redirect", ["> /dev/full", ">&-"])
def test_a_full_or_closed_output_is_told_in_one_line(redirect):
    done = run(redirect)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line[:39]) == (2, "Error: Cannot write to standard output ")


@pytest.mark.skipif(os.name != "posix", reason="it needs sh")
def test_a_reader_that_has_gone_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = run("", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, "")


def test_any_text_stream_can_be_the_output(shell, table, monkeypatch):
    shell(f"select t.csv {QUICK} --out s")
    monkeypatch.setattr(sys, "stdout", out := io.StringIO())
    monkeypatch.setattr(sys, "argv", ["deap-fs", "apply", "s", "t.csv"])
    monkeypatch.setattr("deap_fs.cli._app.gc", Mock())
    with pytest.raises(SystemExit, match="0"):
        main()
    assert len(out.getvalue().splitlines()) == 81


def test_far_dates_pass_through_every_command(shell, table):
    days = (
        pd.to_datetime([n * n for n in range(40)], unit="D", origin="2020")
        .strftime("%Y-%m-%d")
        .tolist()
    )
    days[3], days[35] = "9999-12-31", "1604-01-01"
    frame = table[:40].assign(until=days[::-1], day=days)[["until", "day", "signal", "outcome"]]
    frame.to_csv("t.csv", index=False)
    frame.iloc[[4, 36]].to_csv("new.csv", index=False)
    for number, role in enumerate(["--ignore day", "--time day"]):
        shell(f"select t.csv {QUICK} --fixed until {role} --out s{number}")
        shell(f"weigh t.csv --method relieff {role} --out w{number}")
        shell(f"index t.csv --tune none --min-candidates 40 {role} --out c{number}")
    for text in (Path("s0/reduced.csv").read_text(), shell("apply s0 new.csv").stdout):
        assert "9999-12-31" in text
        assert "1604-01-01" in text
    assert len(shell("apply w0 new.csv").stdout.splitlines()) == 3
    found = json.loads(shell("retrieve c0 new.csv --json").stdout)["queries"]
    nearest = [one["cases"][0] for one in found]
    assert [(one["row"], one["similarity"]) for one in nearest] == [(5, 1), (37, 1)]
    assert "holds 42" in shell("add c1 new.csv").stdout
    assert "held dates" in shell("retrieve c0 -", 2, input="until,signal\n20200101,1\n").stderr
