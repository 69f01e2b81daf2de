"""The formats of other programs: each is read, or refused by its name."""

import bz2
import datetime
import gzip
import io
import pickle
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from deap_fs._errors import InputError
from tests.files.reading import cells, matlab, readstat, stata, workbook, zipped


def in_order(frame):
    return list(cells(frame).items())


def test_libsvm_has_zeros_for_gaps_and_its_label_last(read):
    frame = read("# a comment\n+1 1:0.5 3:2 # more\n-1\n-1 2:1e-3\r\n", "t").frame
    assert in_order(frame) == [
        ("1", [0.5, 0, 0]),
        ("2", [0, 0, 0.001]),
        ("3", [2, 0, 0]),
        ("label", [1, -1, -1]),
    ]


def test_libsvm_columns_are_named_by_their_index(read):
    assert list(read("1 qid:3 0:1 1:2\n").frame) == ["0", "1", "label"]
    query = read("1 1:2\n", expect={"0": False, "1": False, "2": False}).frame
    assert query[["0", "1", "2"]].to_numpy().tolist() == [[0, 2, 0]]


def test_times_of_day_are_not_libsvm(read):
    assert cells(read("1 12:30\n2 9:45\n1 12:30\n", header=False).frame)["2"][1] == "9:45"


X = np.array([[1.5, 0], [0, 2], [3, 4]])
COLUMNS = [("1", [1.5, 0, 3]), ("2", [0, 2, 4])]


@pytest.mark.parametrize(
    ("variables", "target"),
    [
        ({"Y": [[1], [2], [1]], "X": X}, ("Y", [1, 2, 1])),
        ({"version": "4", "X": X, "Y": [1.0, 2, 1]}, ("Y", [1, 2, 1])),
        ({"fea": sparse.csc_matrix(X), "gnd": [1, 2, 1], "k": 5}, ("gnd", [1, 2, 1])),
        ({"X": X.T, "y": [1, 2, 1]}, ("y", [1, 2, 1])),
        ({"X": X, "Y": np.array(["ab", "c", "ab"], dtype=object)}, ("Y", ["ab", "c", "ab"])),
        ({"X": X, "Y": ["ab", "c", "ab"]}, ("Y", ["ab", "c", "ab"])),
    ],
)
def test_matlab_has_its_matrix_and_then_its_target(read, variables, target):
    assert in_order(read(matlab(**variables)).frame) == [*COLUMNS, target]


def test_several_targets_are_told(read):
    reading = read(matlab(X=X, Y=np.eye(3)))
    assert list(reading.frame) == ["1", "2", "Y1", "Y2", "Y3"]
    assert "3 targets" in reading.notes[1]


SURVEY = pd.DataFrame(
    {
        "age": [0.0, 99, 41.5, None],
        "born": [datetime.datetime(1955, 2, 15), None, *[datetime.datetime(2001, 1, 1)] * 2],
        "town": ["Köln", "", "NA", "Ulm"],
        "vote": [2.0, 1, 9, 8],
    }
)
LABELS = {"age": {99: "refused"}, "vote": {1: "yes", 2: "no", 8: "other", 9: "other"}}


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_codes_become_labels_only_if_all_have_one(read, form):
    content = readstat(form, SURVEY, variable_value_labels=LABELS)
    reading = read(content)
    assert cells(reading.frame) == cells(SURVEY) | {
        "town": ["Köln", None, "NA", "Ulm"],
        "vote": ["no", "yes", "other (9)", "other (8)"],
    }
    assert "'refused' for 99" in reading.notes[1]
    frame = read(content, na=["99", "9"]).frame
    assert cells(frame)["age"] == [0, None, 41.5, None]
    assert cells(frame)["vote"] == ["no", "yes", None, "other (8)"]


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("xport", {"file_format_version": 5}),
        ("xport", {}),
        ("por", {}),
        ("sav", {"compress": True}),
    ],
)
def test_sas_and_spss_keep_zeros_gaps_and_dates(read, form, options):
    frame = SURVEY.drop(columns="town").rename(columns=str.upper)
    assert cells(read(readstat(form, frame, **options)).frame) == cells(frame)


@pytest.mark.parametrize("form", ["sav", "dta", "xport"])
def test_far_dates_keep_their_year(read, form):
    frame = pd.DataFrame({"t": [datetime.date(9999, 12, 31), datetime.date(1604, 1, 1)]})
    assert read(readstat(form, frame)).frame["t"].dt.year.tolist() == [9999, 1604]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_loses_the_index_that_pandas_wrote(read, version):
    frame = pd.DataFrame({"x": [1.5, 2], "y": pd.Categorical(["S", "L"], ["S", "L"])})
    read_back = read(stata(frame, version=version, write_index=True)).frame
    pd.testing.assert_frame_equal(read_back, frame)


KEEL = """@relation t
@attribute y {no, yes}
@attribute id integer[1,9]
@attribute x real [0.0, 9.0]
@attribute z {a, b}
@inputs x, z
@output y
@data
yes, 1, <null>, a
no, 2, 1.5, <null>
"""


def test_keel_has_its_inputs_and_then_its_output(read):
    reading = read(KEEL, "t.dat")
    assert in_order(reading.frame) == [("x", [None, 1.5]), ("z", ["a", None]), ("y", ["yes", "no"])]
    assert "'id' is left out" in reading.notes[1]


def test_the_target_that_c50_names_comes_last(read, tmp_path):
    (tmp_path / "g.names").write_text("y.\ny: a, b.\nx: continuous.\n")
    assert list(read("a,1\nb,2\n", "g.data").frame) == ["x", "y"]


@pytest.mark.parametrize(
    "header",
    [
        "y\tid\tx\tz\n1 0\tstring\tcontinuous\tdiscrete\nclass\tignore\t\t\n",
        "y\tid\tx\tz\nd\ts\tc\td\nc\ti\n",
        "cD#y\ti#id\tx\tD#z\n",
    ],
)
def test_orange_has_its_types_and_its_class_last(read, header):
    frame = read(header + "1\ta\t2.5\t7\n0\tb\t?\t~\n1\tc\t3\t8\n", "t.tab").frame
    assert in_order(frame) == [
        ("x", [2.5, None, 3]),
        ("z", ["7", None, "8"]),
        ("y", ["1", "0", "1"]),
    ]


def test_oranges_flags_may_be_empty_and_letters_may_be_data(read):
    assert cells(read("x\ty\nc\td\n\t\n1\t2\n3\t4\n").frame) == {"x": [1, 3], "y": ["2", "4"]}
    assert len(read("cap,gill\nc,d\nm,w\nc,w\nm,d\n").frame) == 4


CSV = "x,y\n1.5,a\n2.5,b\n"
TABLE = {"x": [1.5, 2.5], "y": ["a", "b"]}
PACKED = {
    "csv": lambda: CSV,
    "gzip": lambda: gzip.compress(CSV.encode()),
    "xlsx": lambda: workbook(data=[["x", "y"], [1.5, "a"], [2.5, "b"]]),
    "parquet": lambda: pd.DataFrame(TABLE).to_parquet(),
    "stata": lambda: stata(pd.DataFrame(TABLE)),
}


@pytest.mark.parametrize("form", PACKED)
def test_a_zip_of_one_table_is_that_table(read, form):
    files = {"d/": "", "d/t": PACKED[form](), "__MACOSX/d/._t": "x", "README.txt": "Hello"}
    assert cells(read(zipped(files)).frame) == TABLE


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def tar(out):
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))


REFUSED = {
    "HDF5 file": b"\x89HDF\r\n\x1a\n",
    "MATLAB 7.3.*-v7": b"MATLAB 7.3 MAT-file",
    "RData": gzip.compress(b"RDX3\nX\n"),
    "RDS": gzip.compress(b"X\n\0\0\0\3"),
    "Feather": written(pd.DataFrame(TABLE).to_feather),
    "JSON": pd.DataFrame(TABLE).to_json(orient="records", indent=2),
    "HTML": pd.DataFrame(TABLE).to_html(),
    "NumPy file": written(lambda out: np.save(out, X)),
    "NumPy archive": written(lambda out: np.savez(out, X)),
    "pickle": pickle.dumps(TABLE),
    r"\(ods\)": zipped({"mimetype": "", "content.xml": ""}),
    "xlsb": zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}),
    "tar archive": written(tar),
    "bzip2": bz2.compress(CSV.encode(), 1),
    "2 files .*'a.csv', 'b.csv'": zipped({"a.csv": CSV, "b.csv": CSV}),
    "inside an archive": zipped({"a.zip": zipped({"a.csv": CSV})}),
    "'A' .2 x 2 double.*writetable": matlab(A=np.eye(2), B=np.eye(2)),
    "struct.*writetable": matlab(data={"X": X}),
    "target of its length": matlab(X=X, Y=[1, 2, 3, 4]),
    "LIBSVM.*rising": "1 3:1 2:1\n",
    "LIBSVM.*one label": "1,2 1:1 2:1\n",
    "limit of 1,000,000 columns": "1 2000000000:1\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_read_is_refused_by_its_name(read, message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message])


def test_an_old_pickle_is_known_by_its_extension(read):
    with pytest.raises(InputError, match="pickle"):
        read(pickle.dumps(TABLE, 0), "t.pkl")


@pytest.mark.parametrize(
    "make",
    [
        lambda: matlab(X=np.arange(900.0).reshape(30, 30)),
        lambda: stata(pd.DataFrame(np.eye(30)).add_prefix("x")),
        lambda: readstat("sav", pd.DataFrame(np.eye(30)).add_prefix("x")),
        lambda: workbook("xls", data=np.eye(30).tolist()),
        lambda: zipped({"t.csv": CSV}),
        lambda: bytes(12) + b"\xc2\xea\x81\x60" + bytes(99),
    ],
    ids=["matlab", "stata", "spss", "xls", "zip", "sas"],
)
def test_a_file_that_was_cut_off_is_called_damaged(read, make):
    content = make()
    with pytest.raises(InputError, match="damaged"):
        read(content[: len(content) * 2 // 3])


@pytest.mark.parametrize(
    ("library", "start"), [("xlrd", b"\xd0\xcf\x11\xe0"), ("pyreadstat", b"$FL2@")]
)
def test_a_missing_library_is_named_with_its_extra(read, monkeypatch, library, start):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"needs {library}.*deap-fs\[formats\]"):
        read(start)
