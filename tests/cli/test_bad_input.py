from pathlib import Path

import filelock
import numpy as np
import pytest

from deap_fs.tasks._checkpoint import LOCK_NAME


def refusal(run):
    """Give the one line of the error; only notes on how the file was read may come before it."""
    *notes, error = run.stderr.splitlines()
    assert error.startswith("Error: ")
    assert not any("Error" in note or "Traceback" in note for note in notes)
    assert run.stdout == ""
    return error


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("select", "FILE or --example"),
        ("select t.csv --example wine", "FILE or --example"),
        ("select max_cost.csv", " max_cost.csv"),
        ("select --example ''", "--example must be"),
        ("select --example wine --sep ';'", "--sep is for reading a FILE"),
        ("select t.csv --target outcom", "Did you mean 'outcome'?"),
        ("select t.csv --target max_cost", "'max_cost' is not a column"),
        ("select t.csv --target 99", "columns 1 to 7"),
        ("select t.csv --group outcome", "both the target and the group"),
        ("select t.csv --group colour", "missing in line 5"),
        ("select t.csv --task foo", "--task must be one of 'classification'"),
        ("select t.csv --task regression", "numeric target"),
        ("select t.csv --target signal --task classification", "set --task to regression"),
        ("select t.csv --target signal --fitness c45", "C4.5"),
        ("select t.csv --preset foo", "--preset must be"),
        ("select t.csv --search foo", "--search must be"),
        ("select t.csv --scoring foo", "--scoring must be"),
        ("select t.csv --runs 0", "--runs must be"),
        ("select t.csv --runs 1000000000", "--runs must be"),
        ("select t.csv --seed -1", "--seed must be"),
        ("select t.csv --jobs 0", "--jobs must be"),
        ("select t.csv --neighbors 3", "no setting --neighbors"),
        ("select t.csv --generations 3", "no setting --generations"),
        ("select t.csv --fitness knn --neighbors 500", "--neighbors is 500"),
        ("select t.csv --search forward --threshold nan", "--threshold must be"),
        ("select t.csv --min-features 3 --max-features 2", "above --max-features"),
        ("select t.csv --fixed outcome", "is the target"),
        ("select t.csv --linked signal", "two or more columns"),
        ("select t.csv --cost signal=-1 --max-cost 2", "COLUMN=NUMBER"),
        ("select t.csv --cost signal=2", "without --max-cost"),
        ("select t.csv --max-cost 0.5", "within --max-cost"),
        ("select --example breast-cancer --search exhaustive", "lower --max-features"),
        ("select t.csv --scheduler nowhere", "tcp://HOST:PORT|package distributed"),
        ("weigh t.csv --method foo", "--method must be"),
        ("weigh t.csv --generations -1", "--generations must be"),
        ("weigh t.csv --population 0", "--population must be"),
        ("weigh t.csv --runs 1000000000", "--runs must be"),
        ("weigh t.csv --target signal --method wvdm", "needs classes"),
    ],
)
def test_a_bad_option_is_named_and_leaves_nothing_behind(shell, table, line, cause):
    error = refusal(shell(f"{line} --out new/folder", code=2))
    assert any(words in error for words in cause.split("|"))
    assert not Path("new").exists()


@pytest.mark.parametrize("command", ["select", "weigh"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.assign(outcome="yes").to_csv(index=False), "only one class"),
        (lambda t: t[:5].to_csv(index=False), "Too few rows"),
        (lambda t: t[["outcome"]].assign(a=1)[["a", "outcome"]].to_csv(index=False), "No usable"),
        (lambda t: t.assign(signal=[1, np.inf] * 40).to_csv(index=False), "infinite"),
        (lambda t: t.to_csv(index=False) + "1,2\n" + t.to_csv(index=False, header=False), "82"),
        (lambda t: "", "t.csv"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_nothing_behind(shell, table, command, spoil, cause):
    Path("t.csv").write_text(spoil(table))
    assert cause in refusal(shell(f"{command} t.csv --out o", code=2))
    assert not Path("o").exists()


def test_a_refused_run_leaves_a_folder_of_the_users_as_it_was(shell, table):
    Path("o").mkdir()
    Path("o/mine.txt").write_text("mine")
    before = contents("o")
    shell("select t.csv --fitness knn --neighbors 500 --out o", code=2)
    assert contents("o") == before


def test_out_is_never_a_file_and_never_replaces_the_input(shell, table):
    assert "not a folder" in refusal(shell("select t.csv --out t.csv", code=2))
    Path("t.csv").rename("reduced.csv")
    assert "would overwrite" in refusal(shell("select reduced.csv --out .", code=2))


def test_a_folder_refuses_other_data_other_settings_and_a_second_run(shell, table):
    command = "select t.csv --runs 2 --out o"
    shell(command)
    before = contents("o")
    for other in ("--seed 1", "--group site", "--fitness knn", "--fixed 1", "--ignore 1"):
        assert "another run" in refusal(shell(f"{command} {other}", code=2))
    assert "another run" in refusal(shell("weigh t.csv --out o", code=2))
    assert contents("o") == before
    with filelock.FileLock(Path("o", LOCK_NAME)):
        assert "Another run is using" in refusal(shell(command, code=2))
    table.loc[0, "signal"] += 0.001
    table.to_csv("t.csv", index=False)
    assert "other data" in refusal(shell(command, code=2))
