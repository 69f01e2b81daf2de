"""LIBSVM (SVMlight) files, read by scikit-learn."""

import io
import re
from itertools import islice

import pyarrow as pa

from deap_fs.files._bytes import Text
from deap_fs.files._job import Job
from deap_fs.files._libraries import library_errors
from deap_fs.files._limits import check_shape
from deap_fs.files._reading import Reading
from deap_fs.files._typed import read_typed

_START = re.compile(r"[-+\d.,eE]++(?:\s++(?:qid|\d++):[^\s:,;]++){0,20}+(?:\s++(?:\d++:|\Z)|\Z)")
_PAIR = re.compile(r"\s(?!\d\d?:[0-5]\d(?!\S))\d+:")
"""An index and its value, unless they could be a time of day."""

_ADVICE = "write each line as one label and then INDEX:VALUE pairs, with rising indices"


def is_libsvm(text: Text) -> bool:
    meant = (line[:2000].partition("#")[0].strip() for _, line in text.lines())
    first = list(islice(filter(None, meant), 20))
    return all(map(_START.match, first[:3])) and any(map(_PAIR.search, first))


def read_libsvm(text: Text, job: Job) -> Reading:
    """Each column is named by its index in the file, and the label comes last."""
    from sklearn.datasets import load_svmlight_file

    job.form.append("LIBSVM")
    encoded = io.BytesIO()
    encoded.writelines(line.encode() for _, line in text.lines())
    encoded.seek(0)
    with library_errors("LIBSVM file", job, _ADVICE):
        # With "auto", the names would shift in a file that happens to have no index 0.
        matrix, labels = load_svmlight_file(encoded, zero_based=True)
    if b"qid:" in encoded.getvalue():
        job.warn("query identifiers", "The qid values are not used.")
    # A file of queries does not mention a column that is zero in all its rows.
    expected = [int(name) for name in job.options.expect or () if name.isdecimal()]
    first = 0 if 0 in expected or 0 in matrix.indices else 1
    end = max(matrix.shape[1], max(expected, default=0) + 1)
    check_shape(len(labels), end - first + 1, job.source)
    matrix.resize(len(labels), end)
    columns = [*matrix.toarray(order="F").T[first:], labels]
    return read_typed(list(map(pa.array, columns)), [*map(str, range(first, end)), "label"], job)
