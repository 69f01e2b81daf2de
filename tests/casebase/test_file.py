import datetime
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from deap_fs._errors import InputError
from deap_fs.casebase._estimator import CaseBase
from deap_fs.casebase._file import CASE_BASE_FILE, _checksum, _pack_matrix, _unpack_matrix
from deap_fs.kernels._c45_layout import COLUMN, COUNTS, FIRST, LABEL, THRESHOLD, WIDTH
from deap_fs.models._distance import METRICS
from tests.models.invented import mixed_cases, tablets


@pytest.fixture
def saved(tmp_path):
    CaseBase().fit(*tablets()).save(tmp_path)
    return tmp_path / CASE_BASE_FILE


@pytest.mark.parametrize("metric", METRICS)
def test_loading_gives_the_same_answers_and_the_same_bytes(tmp_path, metric):
    X, y = mixed_cases(5, 120, missing=0.1)
    model = CaseBase(weights=[[1, 2, 3, 0], [0.1, 1, 0, 1]], n_neighbors=np.int64(2), metric=metric)
    model.fit(X[:90], y[:90]).save(tmp_path / "first")
    loaded = CaseBase.load(tmp_path / "first")
    assert loaded.retrieve(X[90:]) == model.retrieve(X[90:])
    assert list(loaded.feature_names_in_) == list(X.columns)
    loaded.save(tmp_path / "loaded")
    clone(loaded).fit(X[:90], y[:90]).save(tmp_path / "refitted")
    assert len({file.read_bytes() for file in tmp_path.glob("*/*")}) == 1


def test_a_new_process_gives_the_same_answers(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(40, 2)), [0, 1] * 20
    model = CaseBase(n_neighbors=3).fit(X, y)
    model.save(tmp_path)
    script = (
        "from deap_fs.casebase._estimator import CaseBase;"
        "print(CaseBase.load('.').retrieve([[0.5, 1], [-1, 0]]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == str(model.retrieve([[0.5, 1], [-1, 0]]))


def test_opens_a_case_base_of_the_first_format():
    model = CaseBase.load(Path(__file__).parents[1] / "stored" / "case_base_1")
    (answer,) = model.retrieve(pd.DataFrame({"age": [4], "dose": [17], "coat": ["film"]}))
    assert (answer.prediction, answer.path) == ("starch", ("dose > 6", "coat = film"))
    assert (answer.cases[0].row, answer.cases[0].distance) == (107, pytest.approx(5**0.5))


@pytest.mark.parametrize(
    "pair",
    [
        ["1", "é\n"],
        [1, 2**62],
        [0.1, float("inf")],
        [False, True],
        [b"a", b"\xff"],
        [Decimal("0.1"), Decimal(2)],
        [datetime.date(2001, 2, 3), datetime.date(2002, 2, 3)],
        pd.date_range("2001-02-03", periods=2, tz="UTC").tolist(),
        pd.period_range("2001-02", periods=2, freq="M").tolist(),
        pd.to_timedelta([1, 2], unit="h").tolist(),
        pd.interval_range(0, 2).tolist(),
        [("a", 1), ("b", 2)],
    ],
)
def test_categories_and_row_labels_keep_their_types(tmp_path, pair):
    X = pd.DataFrame({"kind": pd.Series(pair * 4).astype("category")}).set_axis(pair * 4)
    model = CaseBase().fit(X, [0, 1] * 4)
    model.save(tmp_path)
    answers = CaseBase.load(tmp_path).retrieve(X)
    assert answers == model.retrieve(X)
    rows = [answer.cases[0].row for answer in answers[:2]]
    assert (rows, list(map(type, rows))) == (pair, list(map(type, pair)))


@pytest.mark.parametrize("classes", [["1", "2"], [1, 2], [1.0, 2.0], [False, True]])
def test_classes_keep_their_types(tmp_path, classes):
    X = np.array([[0], [1]] * 4)
    CaseBase().fit(X, classes * 4).save(tmp_path)
    assert repr(CaseBase.load(tmp_path).predict(X[:2]).tolist()) == repr(classes)


def test_a_failed_save_leaves_the_earlier_case_base_whole(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before, (X, y) = saved.read_bytes(), tablets()
    with pytest.raises(InputError, match="cannot store frozenset"):
        CaseBase().fit(X.set_axis([frozenset([row]) for row in X.index]), y).save(saved.parent)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        CaseBase(n_neighbors=2).fit(X, y).save(saved.parent)
    assert [file.read_bytes() for file in saved.parent.iterdir()] == [before]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: b"", "damaged"),
        (lambda text: b"[]", "damaged"),
        (lambda text: b"\xff" + text, "damaged"),
        (lambda text: text.replace(b"talc", b"salt"), "checksum"),
        (lambda text: text.replace(b'"format": 2', b'"format": 3'), "format 3, newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, change, message):
    saved.write_bytes(change(saved.read_bytes()))
    with pytest.raises(InputError, match=message):
        CaseBase.load(saved.parent)


def test_a_folder_without_a_case_base_is_refused(tmp_path):
    with pytest.raises(InputError, match="name the folder"):
        CaseBase.load(tmp_path)


def assert_refused(saved, content):
    saved.write_text(json.dumps({"format": 2, "sha256": _checksum(content), "case_base": content}))
    with pytest.raises(InputError, match="damaged"):
        CaseBase.load(saved.parent)


def test_a_wrong_field_is_refused_even_under_a_right_checksum(saved):
    content = json.loads(saved.read_text())["case_base"]
    for key in content.keys() - {"classes_are_objects"}:
        assert_refused(saved, {name: value for name, value in content.items() if name != key})
        for wrong in (None, 7, "x", [[[]]], {"n_neighbors": 99}):
            assert_refused(saved, content | {key: wrong})


@pytest.mark.parametrize(
    ("key", "cell", "value"),
    [
        ("tree", (0, COLUMN), 3),
        ("tree", (0, COLUMN), 1),
        ("tree", (0, FIRST), 0),
        ("tree", (2, FIRST), 4),
        ("tree", (2, WIDTH), 2),
        ("tree", (0, THRESHOLD), np.nan),
        ("tree", (1, LABEL), -1),
        ("values", (0, 1), 3),
        ("values", (0, 0), np.inf),
    ],
)
def test_nothing_that_points_out_of_bounds_reaches_a_kernel(saved, key, cell, value):
    content = json.loads(saved.read_text())["case_base"]
    matrix = _unpack_matrix(content[key], 3 + COUNTS * (key == "tree"))
    matrix[cell] = value
    assert_refused(saved, content | {key: _pack_matrix(matrix)})


@pytest.mark.parametrize("length", [None, 100])
@pytest.mark.filterwarnings("ignore:Retuning")
def test_saving_keeps_a_file_that_may_hold_added_cases(tmp_path, length):
    X, y, path = np.arange(12.0)[:, None], np.arange(12) % 2, tmp_path / "case_base.json"
    grown = CaseBase().fit(X[:8], y[:8])
    for row in range(8, 12):
        grown.add(X[[row]], y[[row]]).save(tmp_path)
    path.write_bytes(old := path.read_bytes()[:length])
    with pytest.warns(UserWarning, match=r"kept as case_base\.old1\.json"):
        CaseBase().fit(X[:8], y[:8]).save(tmp_path)
    assert [kept.read_bytes() for kept in tmp_path.glob("*.old*")] == [old]
    assert CaseBase.load(tmp_path).n_cases_ == 8
