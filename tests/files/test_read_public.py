"""Every public table has the shape that its manifest gives."""

import re

import pytest

from deap_fs._errors import InputError
from deap_fs.files._job import ReadOptions
from deap_fs.files._read import read_file

RAGGED = "messy/Algerian_forest_fires_dataset_UPDATE.csv"


def frame_of(path):
    return read_file(path, ReadOptions()).frame


def test_every_table_has_the_shape_in_the_manifest(data):
    rows = re.findall(
        r"^\| (\w+/[\w.-]+)[^|]*\| (\d+)(?: / (\d+))? x (\d+)",
        (data / "MANIFEST.md").read_text(encoding="utf-8"),
        re.M,
    )
    expected = {path: (int(n), int(width)) for path, n, _, width in rows if path != RAGGED}
    for path, _, n_test, width in rows:
        if n_test:
            expected[path.replace(".names", ".test")] = (int(n_test), int(width))
    expected["formats/housing.tab"] = (506, 14)  # It shares a row of the manifest with zoo.tab.
    assert len(expected) > 60
    assert {path: frame_of(data / path).shape for path in expected} == expected


def test_the_ragged_line_of_the_forest_fires_is_named_and_can_be_mended(data, tmp_path):
    with pytest.raises(InputError, match=r"Line 171 .* 13 cells .*'14.6 9'"):
        frame_of(data / RAGGED)
    (tmp_path / "t.csv").write_bytes((data / RAGGED).read_bytes().replace(b"14.6 9", b"14.6,9"))
    counts = frame_of(tmp_path / "t.csv")["Classes"].value_counts()
    assert counts.to_dict() == {"fire": 138, "not fire": 106}


@pytest.mark.parametrize(
    ("path", "missing"),
    [("arff/anneal.arff", 0), ("arff/anneal.ORIG.arff", 22175), ("messy/Heart.csv", 6)],
)
def test_missing_cells_are_those_of_the_manifest(data, path, missing):
    assert frame_of(data / path).isna().sum().sum() == missing


@pytest.mark.parametrize(
    ("path", "column", "counts"),
    [
        ("uci/anneal.data", "39", {"1": 8, "2": 88, "3": 608, "5": 60, "U": 34}),
        ("messy/diagnosis.data", "8", {"no": 70, "yes": 50}),
        ("messy/Algerian_forest_fires_cleaned.csv", "Classes", {"fire": 137, "not fire": 106}),
        ("tall/spambase.data", "class", {"1": 1813, "0": 2788}),
    ],
)
def test_classes_are_those_of_the_manifest(data, path, column, counts):
    assert frame_of(data / path)[column].value_counts().to_dict() == counts
