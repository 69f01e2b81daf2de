"""Random tables written in random dialects come back as they were, and damage is only an error."""

import contextlib
import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_fs._errors import InputError
from tests.files.reading import cells

NAMES = ["age", "Weight (kg)", "größe", "a,b", "x;y", 'say "hi"', "µ", "class", "x1", "rate %"]
LABELS = ["red", "dark blue", "None", "NA", "café", "a, b", "x;y", 'a "b"', "it's", "€uro", "p|q"]


def random_table(rng):
    n_rows = rng.randint(12, 40)
    kinds = ["float", *rng.choices(["float", "int", "label", "date"], k=rng.randint(2, 6))]
    rng.shuffle(kinds)
    table = {}
    for name, kind in zip(rng.sample(NAMES, len(kinds)), kinds, strict=True):
        if kind == "float":
            scale, digits = 10.0 ** rng.randint(-7, 7), rng.choice([9, 20])
            column = [round(rng.gauss(0, scale), digits) for _ in range(n_rows)]
        elif kind == "int":
            column = [rng.randint(-50, 5000) for _ in range(n_rows)]
        elif kind == "date":
            column = [pd.Timestamp(rng.randint(0, 20_000), unit="D") for _ in range(n_rows)]
        else:
            column = (rng.sample(LABELS, 3) * n_rows)[:n_rows]
        table[name] = column
    for row in rng.sample(range(n_rows), 3):
        rng.choice(list(table.values()))[row] = None
    return table


def in_random_dialect(table, rng):
    sep = rng.choice(",;\t| ")
    mark = rng.choice(".,")
    missing = "?" if sep == " " else rng.choice(["", "?"])
    end = rng.choice(["\n", "\r\n", "\r"])
    padding = rng.choice(["", " "]) if sep != " " else ""
    trailing = [""] * rng.randint(0, 1) * (sep != " ")
    has_header = rng.random() < 0.7

    def spelled(value):
        if isinstance(value, float):
            return repr(value).replace(".", mark)
        if isinstance(value, pd.Timestamp):
            return str(value.date())
        return missing if value is None else str(value)

    out = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=sep, lineterminator=end, quoting=quoting)
    if rng.random() < 0.1:
        out.write(f"sep={sep}{end}")
    if has_header and sep != " " and rng.random() < 0.3:
        writer.writerow(["Results of the trial", *[""] * rng.choice([0, len(table) - 1])])
        out.write(end)
    rows = [list(table)] * has_header + list(zip(*table.values(), strict=True))
    for row in rows:
        writer.writerow([padding + spelled(value) + padding for value in row] + trailing)
        if rng.random() < 0.05:
            out.write(rng.choice(["", "  ", sep * (len(table) - 1)]) + end)
    content = out.getvalue().encode(
        rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
    )
    return gzip.compress(content) if rng.random() < 0.2 else content, has_header


@pytest.mark.parametrize("batch", range(4))
def test_a_table_survives_any_dialect(read, batch):
    for seed in range(50 * batch, 50 * batch + 50):
        rng = random.Random(seed)
        table = random_table(rng)
        content, has_header = in_random_dialect(table, rng)
        if not has_header:
            table = {str(place): column for place, column in enumerate(table.values(), 1)}
        assert list(cells(read(content).frame).items()) == list(table.items()), seed


def as_arff(table, sparse=False):
    def spelled(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "\\'") + "'"
        return "?" if value is None else str(getattr(value, "date", lambda: value)())

    lines = ["% A comment", "@RELATION 'a trial'"]
    for name, column in table.items():
        known = [value for value in column if value is not None]
        kind = "date yyyy-MM-dd" if isinstance(known[0], pd.Timestamp) else "numeric"
        if isinstance(known[0], str):
            kind = "{" + ", ".join(map(spelled, sorted(set(known)))) + "}"
        lines.append(f"@attribute {spelled(name)} {kind}")
    lines.append("@data")
    for row in zip(*table.values(), strict=True):
        entries = [f"{place} {spelled(value)}" for place, value in enumerate(row) if value != 0]
        lines.append("{" + ", ".join(entries) + "}" if sparse else ",".join(map(spelled, row)))
    return "\n".join(lines).encode()


def as_binary(table, method):
    out = io.BytesIO()
    getattr(pd.DataFrame(table), method)(out, index=False)
    return out.getvalue()


WRITERS = {
    "arff": as_arff,
    "sparse": lambda table: as_arff(table, sparse=True),
    "parquet": lambda table: as_binary(table, "to_parquet"),
    "xlsx": lambda table: as_binary(table, "to_excel"),
    "csv": lambda table: pd.DataFrame(table).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("form", ["arff", "sparse", "parquet", "xlsx"])
def test_every_format_gives_the_same_frame(read, form):
    for seed in range(10):
        table = random_table(random.Random(seed))
        if form == "xlsx":
            # openpyxl writes 16 digits.
            table = {
                name: [float(f"{v:.15g}") if isinstance(v, float) else v for v in column]
                for name, column in table.items()
            }
        frame = read(WRITERS[form](table), "t.any").frame
        assert cells(frame) == table
        pd.testing.assert_frame_equal(frame, read(WRITERS["csv"](table)).frame, check_exact=True)


@given(
    st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=30),
    st.sampled_from(["{!r}", "{:.25e}", "{:+.3f}", "{:.17G}"]),
    st.sampled_from(".,"),
)
def test_floats_have_the_bits_that_python_gives(read, values, layout, mark):
    words = [layout.format(value) for value in values] + ["0.1000000000000000055511151231257827"]
    text = "".join(f"{word};a\n" for word in words).replace(".", mark)
    column = read(text, header=False, sep=";").frame["1"].to_numpy()
    assert column.tobytes() == np.array([float(word) for word in words]).tobytes()


PIECES = [
    *(bytes([sign]) for sign in b"\"',;\t\n\r{}%|\\:.?@ -e9\0\x1f\xff"),
    b"1e999",
    b"9" * 30,
    "²".encode(),
]
NAMES_FILE = b"yes, no. | classes\nsize: continuous.\ncolour: red,\n dark blue.\nid: ignore.\n"
DATA_FILE = b"1.5, red, 7, yes.\n?, dark blue, 8, no. | second\n3, ?, 9, no\n"


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 5, 40, 10_000])
        content[start:stop] = rng.choice(
            [b"", rng.choice(PIECES), rng.choice(PIECES), content[start : start + 30] * 2]
        )
    return bytes(content)


@pytest.mark.parametrize("form", [*WRITERS, "dialect", "c45"])
def test_a_mutated_file_gives_a_table_or_our_error(read, tmp_path, form):
    outcomes = set()
    for seed in range(30 if form == "xlsx" else 150):
        rng = random.Random(seed)
        table = {name: column[:6] for name, column in random_table(rng).items()}
        name = "t.any"
        if form == "c45":
            (tmp_path / "t.data").write_bytes(mutated(DATA_FILE, rng) if seed % 2 else DATA_FILE)
            content, name = NAMES_FILE if seed % 2 else mutated(NAMES_FILE, rng), "t.names"
        else:
            whole = in_random_dialect(table, rng)[0] if form == "dialect" else WRITERS[form](table)
            content = mutated(whole, rng)
        outcome = "error"
        with contextlib.suppress(InputError):
            reading = read(content, name)
            assert reading.frame.size
            assert reading.frame.columns.is_unique
            assert not np.isinf(reading.frame.select_dtypes("float").to_numpy()).any()
            outcome = "table"
        outcomes.add(outcome)
    assert "error" in outcomes
    assert "table" in outcomes or form in ("xlsx", "parquet")
