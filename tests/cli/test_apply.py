import io
import json
import re
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from deap_fs import FeatureWeighter, read_table
from deap_fs.cli._output import write_csv

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored" / "studies_1"
QUICK = "--preset audited --runs 1 --jobs 1"
ALL_FIXED = f"select old.csv {QUICK} --id code --fixed dose --fixed form --fixed zone --out s"


def as_text(printed):
    return pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False)


@pytest.fixture
def study(shell):
    """Semicolons and decimal commas, with -9 for missing and digits for the zone."""
    rows = (
        f"{n:03};{n % 7},5;{['gel', 'pill'][n % 2]};0{n % 3};{'ab'[n % 7 > 3]}\n" for n in range(30)
    )
    Path("old.csv").write_text("code;dose;form;zone;y\n" + "".join(rows))
    shell(f"{ALL_FIXED} --na -9 --nominal zone")


def test_the_walk_through_runs(shell):
    page, names = (ROOT / "docs" / "apply.md").read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page, re.M | re.S):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            printed = shell(line.removeprefix("deap-fs")).stdout
            if "--size 2" in line:
                two = list(as_text(printed))
    result = json.loads(Path("study/result.json").read_text())
    new = as_text(Path("april.csv").read_text())
    reduced = as_text(Path("april-reduced.csv").read_text())
    assert reduced.equals(new[["patient", *result["selected"], "progress"]])
    assert [set(two[1:-1])] == [set(p["features"]) for p in result["path"] if p["size"] == 2]
    before, after = (as_text(Path(name).read_text()) for name in ("before.csv", "after.csv"))
    assert not before["case_1"].isin(new["patient"]).any()
    assert after["case_1"].tolist() == after["patient"].tolist() == new["patient"].tolist()


def test_the_identifier_is_text_in_the_reduced_table_and_no_feature(shell, study):
    assert as_text(Path("s/reduced.csv").read_text())["code"][7] == "007"
    assert "code" not in Path("s/result.json").read_text()
    assert "is the identifier" in shell(f"{ALL_FIXED} --fixed code", 2).stderr
    assert "give it as --group too" in shell(f"select old.csv {QUICK} --id zone").stdout


def test_cells_pass_unchanged_from_columns_in_any_order(shell, study):
    new = "ZONE;extra;form;dose;code\n01;x;gel;-2,50;0010\n2;;pill;-9;1e3\n"
    done = shell("apply s -", input=new)
    assert done.stdout_bytes == b'code,dose,form,zone\r\n0010,"-2,50",gel,01\r\n1e3,-9,pill,2\r\n'
    (warning,) = re.findall("Warning: .*", done.stderr)
    assert "'2' for '02'" in warning
    in_r = '"code","dose","form","zone","y"\n"1",NA,"gel","01","a"\n'
    assert shell("apply s -", input=in_r).stdout.splitlines()[1] == "1,NA,gel,01,a"


def test_changes_are_told_and_formulas_are_disarmed(shell, study):
    done = shell("apply s -", input="dose,form,zone\nhigh,=cmd(),01\n2,gel,01\n")
    for told in ("type of 'dose' has changed", "'=cmd()'", "apostrophe", "lacks the identifier"):
        assert told in done.stderr
    assert done.stdout.splitlines()[1] == "high,'=cmd(),01"
    assert "has dates" in shell("apply s -", input="dose,form,zone\n2020-01-31,gel,01\n").stderr


def test_another_spelling_of_a_category_is_told(shell, study):
    done = shell("apply s -", input="dose,form,zone\n1,GEL,1\n2,gel,01\n3,,02\n")
    assert "in 1 row: 'GEL' for 'gel'." in done.stderr
    assert "in 1 row: '1' for '01'." in done.stderr
    assert done.stdout.splitlines()[1] == "1,GEL,1"


def test_a_terminal_gets_control_characters_spelled_out_and_a_pipe_gets_them_as_they_are(capsys):
    content = b"a,b\r\n\x1b[2J,1\r\n"
    write_csv(None, content, 1)
    assert capsys.readouterr().out == content.decode()
    with patch.object(sys.stdout, "isatty", return_value=True):
        write_csv(None, content, 1)
    assert capsys.readouterr().out == "a,b\n\\x1b[2J,1\n"


def test_a_refusal_names_the_cause_and_writes_nothing(shell, study):
    before = Path("old.csv").read_bytes()
    assert "columns 'form', 'zone'" in shell("apply s - --out o.csv", 2, input="dose\n1\n").stderr
    assert "it has 3" in shell("apply s old.csv --size 2 --out o.csv", 2).stderr
    for out in ("old.csv", "s/result.json"):
        assert "would overwrite" in shell(f"apply s old.csv --out {out}", 2).stderr
    assert (Path("o.csv").exists(), Path("old.csv").read_bytes()) == (False, before)
    for content, cause in (('{"format": 2}', "newer"), ('{"format": 1}', "damaged")):
        Path("s/reading.json").write_text(content)
        assert cause in shell("apply s old.csv", 2).stderr


def test_the_weighted_table_is_that_of_the_python_transformer(shell, table):
    table["box"] = np.where(table["signal"] > 1, 1, np.nan)
    table[:60].to_csv("t.csv", index=False)
    table[60:].iloc[:, ::-1].to_csv("new.csv", index=False)
    shell("weigh t.csv --target outcome --method relieff --out w")
    old = read_table("t.csv")
    X, y = old.drop(columns="outcome"), old["outcome"]
    expected = (
        FeatureWeighter(method="relieff", random_state=0).fit(X, y).transform(table[60:][list(X)])
    )
    written = pd.read_csv(io.StringIO(shell("apply w new.csv").stdout))
    assert list(written) == [*expected, "outcome"]
    np.testing.assert_allclose(written.iloc[:, :-1], expected)


def test_the_folders_of_release_1_can_be_applied(shell, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    result = json.loads(Path("select/result.json").read_text())
    written = as_text(shell("apply select table.csv").stdout)
    assert written.equals(
        as_text(Path("table.csv").read_text())[[*result["selected"], result["target"]]]
    )
    assert "does not record" in shell("apply weigh table.csv").stderr


def test_a_file_without_a_header_may_lack_the_target(shell):
    Path("t.csv").write_text("".join(f"{n % 2},{n}.5,{n % 2 * 9}\n" for n in range(10)))
    shell(f"select t.csv {QUICK} --target 1 --header no --min-features 2 --out s")
    assert shell("apply s -", input="3.50,9\n").stdout.split() == ["2,3", "3.50,9"]
