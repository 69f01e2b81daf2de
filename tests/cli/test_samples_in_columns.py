import json
from pathlib import Path

import pandas as pd
import pytest

from tests.study.tables import planted

QUICK = "--preset audited --runs 2 --jobs 1 --json"
JOINED = "genes.tsv --transpose --labels labels.csv"


@pytest.fixture
def samples(shell):
    X, y = planted(n_rows=40, mixed=False)
    frame = X.assign(age=range(40), outcome=y).set_axis([f"{row:03}" for row in range(40)])
    frame.rename_axis("sample").to_csv("plain.csv")
    frame[list(X)].T.rename_axis("gene").to_csv("genes.tsv", sep="\t")
    frame[["age", "outcome"]].sample(frac=1, random_state=0).rename_axis("who").to_csv("labels.csv")
    return frame


def test_a_transposed_table_with_shuffled_labels_gives_the_plain_answer(shell, samples):
    plain = shell(f"select plain.csv --id sample --adjust age {QUICK} --out p").stdout
    assert shell(f"select {JOINED} --adjust age {QUICK} --out t").stdout == plain
    assert Path("t/reduced.csv").read_bytes() == Path("p/reduced.csv").read_bytes()
    applied = shell("apply p plain.csv").stdout
    assert shell("apply t genes.tsv --labels labels.csv").stdout == applied
    assert shell("apply t plain.csv").stdout == shell(f"apply p {JOINED}").stdout == applied


@pytest.mark.parametrize("header", ["", "name,y\n", ",y\n"])
def test_the_labels_may_lack_a_header_and_r_may_leave_out_the_corner(shell, samples, header):
    genes = Path("genes.tsv")
    genes.write_text(genes.read_text().removeprefix("gene\t"))
    Path("labels.csv").write_text(header + samples["outcome"][::-1].to_csv(header=False))
    shell(f"index {JOINED} --tune none --out cb")
    found = json.loads(shell("retrieve cb genes.tsv --neighbors 1 --json").stdout)["queries"]
    assert {one["id"]: one["prediction"] for one in found} == samples["outcome"].to_dict()


def test_names_without_a_match_are_listed(shell, samples):
    labels = Path("labels.csv")
    labels.write_text(labels.read_text().replace("007,", "7,"))
    result = json.loads(shell(f"select {JOINED} {QUICK}").stdout)
    assert (result["rows"], result["dropped_rows"]) == (39, 1)
    assert [warning.split(": ")[1] for warning in result["warnings"][:2]] == ["'007'.", "'7'."]


def test_nothing_is_paired_by_position(shell, samples):
    samples.iloc[:, :4].rename_axis("name").to_csv("rows.csv")
    assert "never by position" in shell("select rows.csv --labels labels.csv", 2).stderr
    assert "signal" in shell(f"select rows.csv --id name --labels labels.csv {QUICK}").stdout
    samples[["outcome"]].to_csv("labels.csv", index=False)
    assert "No sample of" in shell(f"select {JOINED}", 2).stderr
    pd.concat([samples["outcome"], samples["outcome"][:1]]).to_csv("labels.csv")
    assert "several rows for '000'" in shell(f"select {JOINED}", 2).stderr
