"""Recognize a format by its first bytes, and say what to do with one that is not read."""

import re
from collections.abc import Callable
from itertools import islice
from typing import IO

from deap_fs._errors import InputError
from deap_fs.files._bytes import Text
from deap_fs.files._excel import read_xls
from deap_fs.files._job import Job
from deap_fs.files._matlab import read_matlab
from deap_fs.files._parquet import read_parquet
from deap_fs.files._reading import Reading
from deap_fs.files._statistics import (
    read_sas,
    read_sas_transport,
    read_spss,
    read_spss_portable,
    read_stata,
)

Reader = Callable[[IO[bytes], Job], Reading]

_READERS: dict[bytes, Reader] = {
    rb"PAR1\x15": read_parquet,
    rb"\xd0\xcf\x11\xe0|\t[\0\x02\x04][\x04\x06]\0..\x10\0": read_xls,
    rb"MATLAB \d\.0 MAT|.{124}(?:\0\x01IM|\x01\0MI)": read_matlab,
    # MATLAB 4 has no signature. It starts with five small integers, in either byte order.
    rb"[\0-\x34]\0\0\0...\0...\0[\0\x01]\0\0\0[\x02-\x40]\0\0\0": read_matlab,
    rb"\0\0[\x03\x04].\0...\0...\0\0\0[\0\x01]\0\0\0[\x02-\x40]": read_matlab,
    rb"<stata_dta>|[\x66-\x73][\0-\x02]\x01.{0,99}\0{3}": read_stata,
    rb"\0{12}\xc2\xea\x81\x60": read_sas,
    rb"HEADER RECORD\*{7}LIB": read_sas_transport,
    rb"\$FL[23]@": read_spss,
    rb".{0,200}ASCII SPSS PORT FILE": read_spss_portable,
}


def _with_pandas(function: str) -> str:
    return f"convert it in Python with pandas.{function}.to_csv('table.csv', index=False)"


_PICKLE = "a pickle, which could run any code if it were opened; if you trust it, " + _with_pandas(
    "read_pickle(path)"
)
_NUMPY = "; load it with numpy.load, and save the table with pandas.DataFrame(array).to_csv"
NPZ = "a NumPy archive" + _NUMPY
_REFUSED = {
    rb"MATLAB 7\.3": "a MATLAB 7.3 (HDF5) file; save it again in MATLAB with save(..., '-v7')",
    rb"# Created by Octave": "an Octave text file; save it again in Octave with save -v7",
    rb"\x89HDF": "an HDF5 file; open it with pandas.read_hdf or h5py, and save the table as CSV",
    rb"CDF[\x01\x02\x05]": "a NetCDF file; open it with xarray, and save the table as CSV",
    rb"RD[ABX][23]\n": "an RData file; in R, load() it and save the table with write.csv",
    rb"X\n\0\0\0[\x02\x03]": "an RDS file; in R, use write.csv(readRDS(path), 'table.csv')",
    rb"ARROW1\0|FEA1.{0,99}\0": "a Feather (Arrow) file; " + _with_pandas("read_feather(path)"),
    rb"\xff{4}..\0\0": "an Arrow stream; open it with pyarrow.ipc, and save it as Parquet",
    rb"ORC[\0-\x08\n\x11].{0,99}\0": "an ORC file; " + _with_pandas("read_orc(path)"),
    rb"Obj\x01": "an Avro file; export the table as Parquet or CSV",
    rb"\x93NUMPY": "a NumPy file" + _NUMPY,
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"SQLite format 3\0": "an SQLite database; export the table as CSV",
    rb".{8}DUCK.\0": "a DuckDB database; export the table as Parquet or CSV",
    rb"\0\x01\0\0Standard (?:Jet|ACE)": "an Access database; export the table as CSV",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file; restore it in SAS with PROC CIMPORT",
    rb"%PDF-": "a PDF document; save the table as CSV",
    rb"\x89PNG|\xff\xd8\xff": "an image; save the table as CSV",
    rb"\xfd7zXZ": "packed with xz; unpack it",
    rb"BZh[1-9]1AY": "packed with bzip2; unpack it",
    rb"\x28\xb5\x2f\xfd": "packed with zstd; unpack it",
    rb"\x04\x22\x4d\x18": "packed with lz4; unpack it",
    rb"\x1f\x9d": "packed with compress (.Z); unpack it",
    rb"\x1f\x8b": "packed with gzip twice; unpack it",
    rb"7z\xbc\xaf": "a 7z archive; unpack it",
    rb"Rar!\x1a": "a RAR archive; unpack it",
    rb".{257}ustar(?:\0|  \0)": "a tar archive; unpack it",
}
_REFUSED_TEXT = {
    r'\{\s*"|\[\s*[\[{]|\[[^\]]*,[^\]]*\]\s*\Z': (
        "JSON; " + _with_pandas("read_json(path)") + ", adding lines=True if each line is a record"
    ),
    r"<(?:!doctype html|html|table)": "HTML; " + _with_pandas("read_html(path)[0]"),
    r"<(?:\?xml|!doctype)": "XML; open it in Excel or with pandas.read_xml, and save it as CSV",
}


def binary_reader(start: bytes, job: Job) -> Reader | None:
    """Return the reader of a file that starts so, or None if it may be text."""
    for signature, what in _REFUSED.items():
        if re.match(signature, start, re.S):
            raise InputError(f"{job.source} is {what}.")
    # The oldest pickles are text, and have no signature.
    if re.search(r"\.(?:pkl|pickle|joblib)(?:\.\w{1,3})?(?:' in |$)", job.source, re.I):
        raise InputError(f"{job.source} is {_PICKLE}.")
    return next((read for each, read in _READERS.items() if re.match(each, start, re.S)), None)


def refuse_markup(text: Text) -> None:
    start = "".join(line[:200] for _, line in islice(text.lines(), 3)).lstrip()
    for signature, what in _REFUSED_TEXT.items():
        if re.match(signature, start, re.I):
            raise InputError(f"{text.source} is {what}.")
