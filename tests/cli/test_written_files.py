import html
import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from deap_fs.cli._invocation import _quoted
from deap_fs.report import _figures

SCORERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": partial(metrics.f1_score, pos_label="yes"),
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "neg_log_loss": metrics.log_loss,
    "r2": metrics.r2_score,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
    "neg_mean_absolute_error": metrics.mean_absolute_error,
}


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(_figures, "draw", lambda *_: _figures.Image("data:,", 1, 1))


def page():
    return " ".join(
        html.unescape(re.sub("<[^>]*>", " ", Path("o/report.html").read_text("utf-8"))).split()
    )


def test_columns_csv_has_every_column_in_order_and_agrees_with_the_json(shell, table):
    table.insert(1, "same", 1)
    table.insert(0, "twin, negated", -table["signal"])
    table.to_csv("t.csv", index=False)
    found = json.loads(shell("select t.csv --ignore site --runs 5 --json --out o").stdout)
    written = pd.read_csv("o/columns.csv", index_col="column")
    assert list(written.index) == list(table.columns[:-2])
    assert written.loc["same"].dropna().to_dict() == {
        "selected": False,
        "advice": "drop",
        "status": "skipped",
        "role": "skipped",
        "verdict": "skipped",
        "fixed": False,
        "reason": "the same value in every row",
    }
    assert list(written.index[written["selected"]]) == found["selected"]
    assert written.loc["signal", "set"] == '"twin, negated",signal'
    for feature in found["features"]:
        row = written.loc[feature.pop("name")].replace({np.nan: None})
        limits = feature.pop("loss_interval") or [None, None]
        assert [row["loss_low"], row["loss_high"]] == pytest.approx(limits)
        assert bool(feature.pop("covered_by")) == bool(row["covered_by"])
        for key, value in feature.items():
            assert row[key] == (pytest.approx(value, rel=1e-5) if type(value) is float else value)
    assert "site you gave --ignore" in page()


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
def test_predictions_keep_their_row_past_dropped_and_copied_rows(shell, table, scoring):
    table = table.rename(columns={"site": "row"})
    table = pd.concat([table[:30], table[10:20], table[30:]], ignore_index=True)
    table.loc[[0, 50], "outcome"] = None
    table.to_csv("t.csv", index=False)
    command = f"select t.csv --group row --runs 5 --scoring {scoring} --json --out o"
    found = json.loads(shell(command).stdout)
    written, original = pd.read_csv("o/predictions.csv"), pd.read_csv("t.csv")
    assert list(written)[:5] == ["row_", "row", "outcome", "fold", "weight"]
    assert list(written["row_"]) == [n for n in range(2, 91) if n != 51 and not 30 < n <= 40]
    for name in ("row", "outcome"):
        assert list(written[name]) == list(original[name][written["row_"] - 1])
    assert (written.groupby("row")["fold"].nunique() == 1).all()
    np.testing.assert_allclose(written.filter(regex="^probability_").sum(axis=1), 1)
    assert list(written["row_"][written["weight"] == 2]) == list(range(11, 21))
    metric = getattr(metrics, f"{scoring}_score")
    score = metric(written["outcome"], written["predicted"], sample_weight=written["weight"])
    assert score == pytest.approx(found["estimate"]["selected"])
    assert "for 78 of the 88 rows" in page()


@pytest.mark.parametrize(
    "options",
    ["", "--scoring f1 --positive yes", "--preset audited", "--target signal --ignore outcome"],
)
def test_every_score_can_be_had_again_from_the_predictions(shell, table, options):
    table.assign(outcome=np.where(table["signal"] + table["noise 1"] > 0.7, "yes", "no")).to_csv(
        "t.csv", index=False
    )
    command = f"select t.csv --adjust 'noise 2' --runs 2 --fitness linear {options} --json --out o"
    found = json.loads(shell(command).stdout)
    written = pd.read_csv("o/predictions.csv")
    true = written[found["target"]]
    for metric, scores in found["estimate"]["scores"].items():
        for model in ("selected", "all_features", "covariates"):
            own = "" if model == "selected" else f"{model}_"
            said = written.get(f"{own}predicted_for_{metric}", written[f"{own}predicted"])
            if metric in ("roc_auc", "average_precision", "neg_log_loss"):
                positive = found["positive"]
                again = SCORERS[metric](true == positive, written[f"{own}probability_{positive}"])
            else:
                again = SCORERS[metric](true, said)
            assert again == pytest.approx(abs(scores[model]) if "neg" in metric else scores[model])


def test_in_time_order_the_earliest_rows_have_no_prediction(shell, table):
    table.assign(day=np.arange(80)[::-1]).to_csv("t.csv", index=False)
    options = "--target signal --time day --runs 5 --json --out o"
    found = json.loads(shell(f"select t.csv {options}").stdout)
    written = pd.read_csv("o/predictions.csv")
    assert (written["row"] + written["day"] == 80).all()
    assert written["day"].min() > 0
    error = ((written["predicted"] - written["signal"]) ** 2).mean()
    assert 1 - error / written["signal"].var(ddof=0) == pytest.approx(found["estimate"]["selected"])


def test_without_an_audit_there_are_no_predictions_and_no_link_to_them(shell, table):
    shell("select t.csv --preset paper --runs 2 --out o")
    assert pd.read_csv("o/columns.csv")[["role", "p_value"]].isna().all(axis=None)
    assert not Path("o/predictions.csv").exists()
    assert "predictions.csv" not in page()


@pytest.mark.parametrize("name", ["columns.csv", "predictions.csv"])
def test_the_input_is_never_overwritten(shell, table, name):
    table.to_csv(name, index=False)
    assert "would overwrite" in shell(f"select {name} --out .", code=2).stderr


def test_the_page_says_that_piped_input_must_be_piped_again(shell, table):
    shell("weigh - --method relieff --out o", input=Path("t.csv").read_bytes())
    assert "must be piped in again" in page()


def test_the_command_names_the_preset_that_a_checkpoint_settled(shell, table):
    shell("select t.csv --preset paper --runs 2 --out o")
    shell("select t.csv --runs 2 --out o")
    assert "deap-fs select t.csv --preset paper" in page()
    assert "piped" not in page()


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
@pytest.mark.parametrize(
    "word", ["a\u00a0b", "-5%\u202fé\\n", 'it\'s\t$(x) `y` "z"', "a\nb", "a b"]
)
def test_a_shell_gets_each_word_back_from_text_that_survives_copying(word):
    assert _quoted(word).isprintable()
    echoed = subprocess.run(["sh", "-c", f"printf %s {_quoted(word)}"], capture_output=True)
    assert echoed.stdout.decode() == word
