import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs import CaseBase
from deap_fs.tables._cases import as_cases
from deap_fs.tables._folds import Folds

INDEX = "index t.csv --out cb --population 6 --generations 2 --json"
UNTUNED = f"{INDEX} --tune none"


def stored(folder="cb"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def ask(shell, text, options=""):
    Path("q.csv").write_text(text)
    return json.loads(shell(f"retrieve cb q.csv --json {options}").stdout)["queries"]


@pytest.mark.parametrize("tune", ["indexed", "separate", "joint"])
@pytest.mark.parametrize("site", ["--ignore site", "--group site --voters 2"])
def test_each_tuning_finds_the_planted_column(shell, table, tune, site):
    result = json.loads(shell(f"{INDEX} --tune {tune} {site}").stdout)
    assert "signal" in result["tested"]
    assert set(result["tested"]) <= set(result["selected"])
    assert result["estimate"]["selected"] > 0.8
    assert ("Tuning left out one group at a time." in result["notes"]) == (
        "group" in site and tune != "indexed"
    )
    assert CaseBase.load("cb").tested_features_ == result["tested"]


def test_noise_is_doubted_and_plain_neighbours_score_as_scikit_learns(shell):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(80, 12))).add_prefix("x"), rng.choice(["a", "b"], 80)
    X.assign(y=y).to_csv("t.csv", index=False)
    result = json.loads(shell(INDEX).stdout)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(3))
    hits = sum(
        (model.fit(X.iloc[train], y[train]).predict(X.iloc[test]) == y[test]).sum()
        for train, test in Folds.draw(as_cases(X, y), 0, 5).parts[:-1]
    )
    assert result["estimate"]["all_features"] == pytest.approx(hits / 80)
    assert "guessing" in result["warnings"][0]


def test_jobs_and_resuming_change_no_byte_and_another_run_is_refused(shell, table, monkeypatch):
    monkeypatch.setattr("deap_fs.tasks._workers._PAIRS_FOR_THREADS", 0)
    printed, whole = shell(f"{INDEX} --jobs 1").stdout, stored()
    Path("cb/case_base.json").unlink()
    Path("cb/checkpoint.log").write_bytes(whole["checkpoint.log"][:1500])
    assert shell(f"{INDEX} --jobs 2").stdout == printed
    resumed = stored()
    assert resumed["case_base.json"] == whole["case_base.json"]
    assert "another run" in shell(f"{INDEX} --neighbors 1", 2).stderr
    assert stored() == resumed


def test_too_few_rows_for_an_audit_still_give_a_case_base(shell, table):
    table[:12].to_csv("t.csv", index=False)
    assert "no audit" in shell(INDEX.removesuffix("--json")).stdout
    assert CaseBase.load("cb").predict(table[:2]).shape == (2,)


def test_many_numbers_are_classes_only_if_they_recur(shell):
    pd.DataFrame({"x": np.arange(200) / 7, "y": np.arange(200) // 5}).to_csv("t.csv", index=False)
    assert json.loads(shell(f"{UNTUNED} --target x --out x").stdout)["task"] == "regression"
    assert "taken for classes" in shell(UNTUNED).stderr


def test_a_stored_row_retrieves_itself_whatever_the_columns_order_and_case(shell, table):
    table.loc[0, "outcome"] = None
    table.to_csv("t.csv", index=False)
    shell(UNTUNED)
    queries = table.iloc[10:40, ::-1].rename(columns=str.upper).assign(note=np.arange(30) / 7)
    answers = ask(shell, queries.to_csv(index=False).replace(",1.0\n", ",oops\n"), "--neighbors 1")
    assert [one["cases"][0]["row"] for one in answers] == list(range(11, 41))
    assert [one["prediction"] for one in answers] == table["outcome"][10:40].tolist()
    assert "row 11" in shell("retrieve cb q.csv").stdout


def test_labels_are_matched_by_meaning_and_unseen_ones_are_told(shell):
    Path("t.csv").write_text("code,flag,y\n" + "1,true,a\n2,false,b\n" * 5)
    shell(f"{UNTUNED} --nominal code")
    (answer,) = ask(shell, "code,flag\n2.0,FALSE\n")
    assert (answer["prediction"], answer["cases"][0]["similarity"]) == ("b", 1)
    assert "unseen category in 1 row: '7' (nearest known: " in (
        shell("retrieve cb -", input="code,flag\n7,\n").stderr
    )


def test_every_output_has_the_reasons_and_python_gives_the_same_answer(shell):
    rows = (
        f"{n},{'WD ' if n % 2 else 'New'},2024-01-{n * n % 23 + 1:02},{n % 2}\n"
        for n in range(1, 9)
    )
    Path("t.csv").write_text("size,sale,day,y\n" + "".join(rows))
    shell(f"{UNTUNED} --neighbors 1")
    (answer,) = ask(shell, "sale,size\nWD ,3.5\n")
    (case,) = answer["cases"]
    assert answer["columns"] == ["size", "sale"]
    assert case["values"] == {"size": 3, "sale": "WD", "day": "2024-01-10"}
    assert (case["matched"], case["differs"]) == (
        {"sale": "WD"},
        {"size": {"query": 3.5, "case": 3}},
    )
    assert (
        "differs: size 3, not 3.5 (100%)\n    matched: sale WD" in shell("retrieve cb q.csv").stdout
    )
    shell("retrieve cb q.csv --out o.csv")
    assert pd.read_csv("o.csv").loc[0, "differs_1":].tolist() == [
        "size 3, not 3.5 (100%)",
        "sale WD",
    ]
    (ours,) = CaseBase.load("cb").retrieve(pd.read_csv("q.csv"))[0].cases
    assert (ours.row, ours.distance) == (case["row"], case["distance"])


def test_headerless_queries_may_lack_the_target_unless_that_is_ambiguous(shell):
    Path("t.csv").write_text("".join(f"{n % 2},{n}.5,{n % 2 * 9}\n" for n in range(10)))
    shell(f"{UNTUNED} --target 1 --header no")
    for text in ("1,3.5,9\n", "3.5,9\n", "?,3.5,9\n"):
        assert ask(shell, text)[0]["cases"][0]["row"] == 4
    assert "not clear" in shell("retrieve cb -", 2, input="1,3.5,\n").stderr
    assert "takes 2 or 3" in shell("retrieve cb -", 2, input="1,2.5,3,4\n").stderr


def test_a_c45_test_file_may_have_an_undeclared_category(shell):
    Path("t.names").write_text("a, b.\nsize: continuous.\nhue: red, blue.\n")
    Path("t.data").write_text("1, red, a.\n9, blue, b.\n" * 5)
    Path("t.test").write_text("8, pink, ?.\n")
    shell("index t.data --out cb --tune none")
    assert shell("retrieve cb t.test").stdout.startswith("Query 1: b")


def test_bad_queries_and_case_bases_name_the_cause(shell):
    Path("t.csv").write_text("size,mass,y\n" + "1,2,a\n5,7,b\n" * 5)
    assert "Cannot read a case base" in shell("retrieve cb t.csv", 2).stderr
    shell(UNTUNED)
    assert (
        "The file has 1 of 2 columns: 'size'"
        in shell("retrieve cb -", input="size,y\n1,a\n").stderr
    )
    assert "Did you mean 'mass'" in shell("retrieve cb -", input="size,mas\n1,2\n").stderr
    assert "'size'" in shell("retrieve cb -", 2, input="sise,mas\n1,2\n").stderr
    blank = shell("retrieve cb -", input="size,mass\n1,2\n,\n?,\n")
    assert "Line 3 has only empty cells" in blank.stderr
    assert "query 2 is mostly blank" in blank.stderr
    assert "'big'" in shell("retrieve cb -", 2, input="size,mass\nbig,1\n").stderr
    assert "--neighbors" in shell("retrieve cb t.csv --neighbors 11", 2).stderr
    for content, cause in (('{"format": 3}', "newer"), ("{", "damaged")):
        Path("cb/case_base.json").write_text(content)
        assert cause in shell("retrieve cb t.csv", 2).stderr


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
@pytest.mark.parametrize("builder", ["shell", "python"])
def test_durations_mean_the_same_in_python_and_in_the_shell(shell, name, builder):
    import openpyxl

    hours = np.arange(1, 21) * 1.5
    table = pd.DataFrame({"stay": pd.to_timedelta(hours, "h"), "y": hours})
    table.to_parquet("t.parquet")
    book = openpyxl.Workbook()
    for row in [list(table), *table.to_numpy().tolist()]:
        book.active.append(row)
    book.save("t.xlsx")
    if builder == "shell":
        shell(f"index {name} --out cb --tune none --no-audit --neighbors 1")
    else:
        CaseBase().fit(table[["stay"]], hours).save("cb")
    base = CaseBase.load("cb").add(table[["stay"]][:1] * 100, [150.0])
    base.save("cb")
    assert list(base.predict(table[["stay"]])) == list(hours)
    assert base.predict({"stay": pd.Timedelta(hours=150)}) == 150
    answers = json.loads(shell(f"retrieve cb {name} --json").stdout)["queries"]
    assert [one["prediction"] for one in answers] == list(hours)


def test_durations_for_a_column_of_unknown_unit_draw_a_warning(shell):
    base = CaseBase().fit(pd.DataFrame({"stay": [1.0, 2, 3, 4]}), list("abcd"))
    with pytest.warns(UserWarning, match="unit of column 'stay'"):
        assert base.predict({"stay": pd.Timedelta(days=2)}) == "b"
    base.save("cb")
    pd.DataFrame({"stay": pd.to_timedelta([2], "s")}).to_parquet("q.parquet")
    assert "unit of column 'stay'" in shell("retrieve cb q.parquet").stderr


@pytest.mark.filterwarnings("ignore:.*doubtful answer")
@pytest.mark.parametrize(
    ("cells", "expected"), [("32%,True,?", "b"), ("$32,FALSE,u", "c"), ("NA,false,v", "d")]
)
def test_python_and_the_shell_read_the_same_cells(shell, cells, expected):
    X = pd.DataFrame({"n": [1, 32, 32, 9], "ok": [True, True, False, False], "k": list("uvuv")})
    base = CaseBase(index_features=[]).fit(X, list("abcd"))
    base.save("cb")
    (answer,) = base.retrieve(dict(zip(X, cells.split(","), strict=True)))
    assert (answer.prediction, answer.cases[0].distance) == (expected, 0)
    assert ask(shell, f"n,ok,k\n{cells}\n")[0]["prediction"] == expected
