"""Numbers as people write them: either decimal mark, grouped thousands, a currency or a percent."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

PADDING = " \t\n\r\0\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
PLAIN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"

BARE_NA = "NA\ufdd1"
"""Stands for NA without quotes in a file that quotes all its labels, as R does."""

MISSING = frozenset({"", "?", "NaN", "nan", "#N/A", "<NA>", "NaT", "\\N", BARE_NA})
"""Missing in a column of any kind."""

NO_NUMBER = frozenset(
    {"NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NAN", "-nan", "NULL", "null", "None", "none", "."}
)
"""Missing among numbers or dates, but a label among labels."""

TRUTHS = {"false": 0.0, "true": 1.0}
"""Where a number is expected, these words are numbers, in any letter case."""

_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞)", re.I)
_UNIT = re.compile(r"([+-]?)([$€£¥₹]?) ?([^$€£¥₹%]*)([$€£¥₹%]?)")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:[0-9]+|(?P<groups>[1-9][0-9]{{0,2}}(?P<gap>[{other} '\u2019])[0-9]{{3}}"
        rf"(?:(?P=gap)[0-9]{{3}})*)|(?=[{mark}][0-9]))(?P<fraction>[{mark}][0-9]*)?"
        r"(?:[eE][+-]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
TWO_WAYS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
"""1,234 and 1.234: a fraction to some readers, and above a thousand to others."""

TWO_WAYS_ADVICE = (
    "which could be a fraction or a number of thousands; name the decimal mark with "
    "--decimal '.' or --decimal ','."
)


@dataclass(frozen=True)
class Written:
    """A parsed number: its value under each possible decimal mark, and its unit."""

    values: dict[str, float]
    unit: str = ""
    grouped: bool = False
    """Whether it shows beyond doubt how thousands are grouped, as 1,234.5 does."""


def written_number(word: str) -> Written | None:
    if len(word) > 400 or (word.isalpha() and word[0] not in "iI"):
        return None
    if not word.isascii():
        # NFKC would also turn 10² into 102.
        word = "".join(
            sign if unicodedata.category(sign) == "No" else unicodedata.normalize("NFKC", sign)
            for sign in word.replace("\u2212", "-")
        )
    if _INFINITE.fullmatch(word):
        return Written(dict.fromkeys(".,", float("inf")))
    parts = _UNIT.fullmatch(word)
    if not parts:
        return None
    body = parts[1] + parts[3].rstrip()
    values, grouped = {}, False
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(body):
            digits = body.replace(match["gap"], "") if match["gap"] else body
            values[mark] = float(digits.replace(mark, "."))
            grouped |= bool(match["gap"])
    return Written(values, parts[2] + parts[4], grouped and len(values) == 1) if values else None


def cell_number(cell: str) -> float | None:
    """Read one cell with a full stop as the decimal mark. NaN is missing, and None is no number."""
    word = cell.strip(PADDING)
    if word in MISSING or word in NO_NUMBER:
        return float("nan")
    if (number := written_number(word)) is None:
        return TRUTHS.get(word.lower())
    is_clear = "." in word or len(set(number.values.values())) == 1
    return number.values.get(".") if is_clear else None


def marks_shown(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks of the cells that are not ambiguous."""
    marks: set[str] = set()
    for cell in cells:
        if ("," in cell and "," not in marks) or ("." in cell and "." not in marks):
            number = written_number(cell)
            marks.update(number.values if number and len(number.values) == 1 else ())
    return marks
