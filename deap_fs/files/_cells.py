"""Decide whether a column of text holds numbers, dates or labels, and convert it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._dates import (
    MONTH,
    Dates,
    is_date,
    may_be_year_first,
    parse_dates,
    readings,
    settle_century,
)
from deap_fs.files._grid import Words
from deap_fs.files._job import Job
from deap_fs.files._numbers import (
    MISSING,
    NO_NUMBER,
    TRUTHS,
    TWO_WAYS_ADVICE,
    Written,
    written_number,
)

LITERAL = "\ufdd0"
"""A prefix for a label, such as ARFF's quoted '?', that must not be read as a missing value."""

_ADVICE = "correct it, mark it as missing with --na, or keep the column as labels with --nominal"
_AS_ISO = "write the dates as YYYY-MM-DD, or keep the column as labels with --nominal"
_FEW_CODES = 10
_FEW_WORDS = 5
_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_QUANTITY = re.compile(r"[<>~≤≥]? ?[+-]?\d[\d.,]* ?[^\d\s]{0,8}")
_ORDERED = re.compile(
    r"(?:\w{1,9}:)?\d{1,4}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[AP]M)?"
    r"|(?:19|20)\d\d[-/ ]?[QW]?\d\d?|(?:\d\d?|Q\d)[-/ ](?:19|20)\d\d"
    rf"|{MONTH}[- ](?:19|20)?\d\d|'?[+-]?\d[\d.,]*(?:D[+-]\d+)?",
    re.I,
)
"""Matches times, months, quarters, Fortran-style numbers and numbers after Excel's apostrophe."""
_DOUBTFUL = (NO_NUMBER - {"None", "none"}).union(
    ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
)

Values: TypeAlias = NDArray[np.float64] | Dates | pd.Categorical


@dataclass(frozen=True)
class Kind:
    """What is known of a column's type before it is read. The rest is inferred from its cells."""

    nominal: bool | None = None
    categories: tuple[str, ...] | None = None
    date_layout: str | None = None


GUESS, NUMERIC, NOMINAL = Kind(), Kind(nominal=False), Kind(nominal=True)


def as_told(kind: Kind, nominal: bool | None) -> Kind:
    return kind if nominal in (None, kind.nominal) else NOMINAL if nominal else NUMERIC


@dataclass(frozen=True)
class Cells:
    """One column of text. `decimal` is the mark that the rest of the file seems to use."""

    name: str
    words: Words
    lines: NDArray[np.int64] | None
    decimal: str
    job: Job

    def convert(self, kind: Kind) -> Values:
        if kind.nominal:
            return self._labels(kind.categories)
        present = self._present()
        if kind.date_layout:
            return self._dates(present, [parse_dates(present, kind.date_layout)], kind.date_layout)
        numbers = {word: number for word in present if (number := written_number(word))}
        if kind.nominal is False and all(word.lower() in TRUTHS for word in present):
            numbers = {word: Written(dict.fromkeys(".,", TRUTHS[word.lower()])) for word in present}
        dates = [word for word in present if word not in numbers and is_date(word)]
        if 2 * len(dates) > len(present):
            candidates = readings(present)
            if may_be_year_first(present, candidates):
                raise self._fault(present, f"which could have the year first or last; {_AS_ISO}.")
            if kind.nominal is False or any(np.isnat(each).mean() < 0.5 for each in candidates):
                return self._dates(present, candidates)
        strays = [word for word in present if word not in numbers]
        if kind.nominal is None and (not numbers or (strays and self._are_labels(numbers, strays))):
            if not numbers:
                self._tell_of_quantities(present)
            return self._labels(None)
        if strays:
            advice = (
                _ADVICE if kind.nominal is None else "correct it or mark it as missing with --na"
            )
            raise self._fault(strays, f"where a number belongs; {advice}.")
        return self._numbers(numbers)

    def long_integers(self, kind: Kind) -> NDArray[np.int64] | pd.Categorical | None:
        """Read integers too long for a float as int64 or labels. Otherwise return None."""
        present = self._present()
        if not all(map(_INTEGER.fullmatch, present)):
            return None
        integers = list(map(int, present))
        if len(present) == len(self.words.distinct) and max(map(abs, integers)) < 2**63:
            return np.array(integers, dtype=np.int64)[self.words.codes]
        if kind.nominal is False or len(set(map(float, present))) == len(set(integers)):
            return None
        self.job.warn(
            "columns of long numbers, read as labels",
            f"Column {shown(self.name)} is read as labels, since its numbers have too many digits.",
        )
        return self._labels(None)

    def _present(self) -> list[str]:
        """The distinct cells that would not be missing among numbers."""
        absent = MISSING.union(NO_NUMBER, self.job.options.na)
        return [word for word in self.words.distinct if word not in absent]

    def _are_labels(self, numbers: dict[str, Written], strays: list[str]) -> bool:
        """Return True for codes (1, 2, U or ticket numbers), False for numbers with a typo."""
        counts = dict(zip(self.words.distinct, np.bincount(self.words.codes).tolist(), strict=True))
        n_numbers = sum(counts[word] for word in numbers)
        n_strays = sum(counts[word] for word in strays)
        whole = all(word.lstrip("+-").isdecimal() for word in numbers)
        many = len(numbers) > _FEW_CODES
        few_words = len(strays) <= max(_FEW_WORDS, len(numbers) / 10)
        # Accountants write (5) or 5- for minus five, and laboratories <5 for a trace.
        marked = all(written_number(word.strip("()<>~-")) for word in strays)
        if len(numbers) > len(strays) and (not whole or (many and few_words)):
            return False
        if marked and (not whole or len(numbers) + len(strays) > _FEW_CODES):
            return False
        if few_words and n_numbers > n_strays == len(strays):
            return False
        if n_numbers >= n_strays or len(numbers) > len(strays):
            self.job.warn(
                "columns of numbers and words, read as labels",
                f"Column {shown(self.name)} is read as labels, since it has words such as "
                f"{shown(self._first(strays)[1])} among its numbers; if they mean a missing "
                "number, say so with --na.",
            )
        return True

    def _tell_of_quantities(self, present: list[str]) -> None:
        if len(present) <= _FEW_CODES:
            return
        if all(map(_ORDERED.fullmatch, present)):
            self.job.warn(
                "columns of times or numbers, read as labels",
                f"Column {shown(self.name)} is read as labels, without an order; to give values "
                f"such as {shown(present[0])} one, write them as plain numbers or as YYYY-MM-DD.",
            )
        elif all(map(_QUANTITY.fullmatch, present)):
            self.job.warn(
                "columns of numbers with units, read as labels",
                f"Column {shown(self.name)} is read as labels; to use values such as "
                f"{shown(present[0])} as numbers, take the unit out.",
            )

    def _numbers(self, numbers: dict[str, Written]) -> NDArray[np.float64]:
        mark = self.job.options.decimal or self._mark(numbers)
        if misfits := [word for word, number in numbers.items() if mark not in number.values]:
            raise self._fault(
                misfits,
                f"where the decimal mark is {mark!r}; correct it, or name the mark with --decimal.",
            )
        values = {word: number.values[mark] for word, number in numbers.items()}
        if infinite := [word for word, value in values.items() if abs(value) == np.inf]:
            raise self._fault(
                infinite, "which is an infinite value; correct it or mark it as missing with --na."
            )
        units = [number.unit for number in numbers.values()]
        if any(units):
            usual = max(sorted(set(units)), key=units.count)
            if odd := [word for word, number in numbers.items() if number.unit != usual]:
                raise self._fault(
                    odd,
                    "whose unit is not that of the other numbers; correct it, or keep the column "
                    "as labels with --nominal.",
                )
            self.job.warn(
                "columns read without their unit",
                f"Column {shown(self.name)} is read as numbers, without the {usual!r}.",
            )
        if mark != self.decimal and any(mark in word for word in numbers):
            self.job.warn(
                "columns with a decimal mark of their own",
                f"Column {shown(self.name)} is read with {mark!r} as its decimal mark.",
            )
        return np.array([values.get(word, np.nan) for word in self.words.distinct])[
            self.words.codes
        ]

    def _mark(self, numbers: dict[str, Written]) -> str:
        proofs = [next(iter(each.values)) for each in numbers.values() if len(each.values) == 1]
        mark = max(".,", key=proofs.count) if proofs else self.decimal
        # Read 1,234 as thousands only if another cell clearly groups them.
        doubtful = [
            word
            for word, number in numbers.items()
            if mark not in word and len(set(number.values.values())) > 1
        ]
        if doubtful and not any(number.grouped for number in numbers.values()):
            raise self._fault(doubtful, TWO_WAYS_ADVICE)
        return mark

    def _dates(
        self, present: list[str], candidates: list[Dates], layout: str | None = None
    ) -> Dates:
        candidates.sort(key=lambda dates: int(np.isnat(dates).sum()))
        dates = candidates[0]
        if np.isnat(dates).any():
            raise self._fault(
                [word for word, wrong in zip(present, np.isnat(dates), strict=True) if wrong],
                f"where a date like the others belongs; {_ADVICE}.",
            )
        if len(candidates) > 1 and not np.isnat(candidates[1]).any():
            raise self._fault(
                [present[index] for index in np.flatnonzero(dates != candidates[1])],
                f"which could have the day or the month first; {_AS_ISO}.",
            )
        dates, doubtful = settle_century(present, dates, layout)
        if doubtful is not None:
            self.job.warn(
                "columns with years of two digits",
                f"Column {shown(self.name)} has years of two digits, and "
                f"{shown(present[doubtful])} "
                f"is read as {dates[doubtful].astype('datetime64[D]')}; if that is wrong, write "
                "the years in full.",
            )
        position = {word: index for index, word in enumerate(present)}
        indices = np.array([position.get(word, -1) for word in self.words.distinct])
        return np.append(dates, np.datetime64("NaT", "us"))[indices[self.words.codes]]

    def _labels(self, declared: tuple[str, ...] | None) -> pd.Categorical:
        na = self.job.options.na
        absent = MISSING.difference(declared or ()) | {"", "?", *na}
        labels = {word: _label(word) for word in self.words.distinct if word not in absent}
        if declared is None:
            categories = tuple(sorted(set(labels.values())))
            for word in sorted(labels.keys() & _DOUBTFUL):
                self.job.warn(
                    "labels that might mean a missing value",
                    f"Column {shown(self.name)} keeps {word!r} as a label; if it means a missing "
                    "value, say so with --na.",
                )
        else:
            categories = tuple(
                dict.fromkeys(_label(word) for word in declared if word not in absent)
            )
        dtype, alike = _dtype(categories) if len(categories) > 50 else _shared_dtype(categories)
        position = {category: code for code, category in enumerate(categories)}
        if unknown := [word for word, label in labels.items() if label not in position]:
            raise self._fault(
                unknown,
                "which is not among its declared values; correct it, declare it, or mark it as "
                "missing with --na.",
            )
        if alike:
            self.job.warn(
                "columns with labels that are nearly the same",
                f"Column {shown(self.name)} has the labels {shown(alike[0])} and "
                f"{shown(alike[1])}, which are kept apart.",
            )
        codes = [position[labels[word]] if word in labels else -1 for word in self.words.distinct]
        return pd.Categorical.from_codes(
            np.array(codes)[self.words.codes], dtype=dtype, validate=False
        )

    def _first(self, words: list[str]) -> tuple[int, str]:
        wanted = set(words)
        hits = np.array([word in wanted for word in self.words.distinct])[self.words.codes]
        row = int(hits.argmax())
        return row, self.words.distinct[self.words.codes[row]]

    def _fault(self, words: list[str], rest: str) -> InputError:
        row, word = self._first(words)
        place = f"Row {row + 1}" if self.lines is None else f"Line {self.lines[row]}"
        return InputError(
            f"{place} of {self.job.source} has {shown(word.removeprefix(LITERAL))} in column "
            f"{shown(self.name)}, {rest}"
        )


def _label(word: str) -> str:
    return unicodedata.normalize("NFC", word.removeprefix(LITERAL))


def _dtype(categories: tuple[str, ...]) -> tuple[pd.CategoricalDtype, tuple[str, str] | None]:
    """Return the categorical type, and two labels that may be variants of one, if there are any."""
    dtype = pd.CategoricalDtype(list(categories))
    seen: dict[str, str] = {}
    for category in categories:
        key = unicodedata.normalize("NFKC", category).casefold().removesuffix(".0").rstrip(".,;|")
        if (other := seen.setdefault(" ".join(key.split()), category)) != category:
            return dtype, (other, category)
    return dtype, None


# Thousands of columns of a wide table may have the same few labels.
_shared_dtype = lru_cache(maxsize=256)(_dtype)
