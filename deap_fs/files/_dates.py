"""Dates as people write them."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Dates = NDArray[np.datetime64]

_ZONE = r"(?: ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?"
_TIME = rf"(?P<time>(?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?{_ZONE})?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_FLAGS = re.I | re.A
_YEAR_FIRST = re.compile(rf"(?P<y>\d{{4}})([-/.])(?P<a>\d\d?)\2(?P<b>\d\d?){_TIME}", _FLAGS)
_YEAR_LAST = re.compile(
    rf"(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?)(?P=gap)(?P<y>\d{{4}}|(?<!\.)\d\d){_TIME}", _FLAGS
)
_NAMED = re.compile(
    rf"(?:\d\d?[- ]?{MONTH}[- ]?|{MONTH} \d\d?,? )(?P<y>\d{{4}}|\d\d){_TIME}", _FLAGS
)
_FAR_YEAR = re.compile(r"(?<![\d.+])(?:0\d|1[0-6]|2[2-9]|[3-9]\d)\d\d(?!\d)")
_YEARS_AHEAD = 10


def is_date(word: str) -> bool:
    return bool(_YEAR_FIRST.fullmatch(word) or _YEAR_LAST.fullmatch(word) or _NAMED.fullmatch(word))


def readings(words: Sequence[str]) -> list[Dates]:
    """Read the words with the day first and, if that differs, with the month first."""
    day_first = [_unambiguous(word, day_first=True) for word in words]
    month_first = [_unambiguous(word, day_first=False) for word in words]
    texts = [day_first] if day_first == month_first else [day_first, month_first]
    return [parse_dates(text, "mixed") for text in texts]


def may_be_year_first(words: Sequence[str], candidates: list[Dates]) -> bool:
    """Whether dates such as 24-02-15 lie closer together with the year first than with it last."""
    matches = [match for word in words if (match := _YEAR_LAST.fullmatch(word))]
    whole = [pd.DatetimeIndex(dates) for dates in candidates if not np.isnat(dates).any()]
    # Yearly accounts, dated 31/12/19 and 31/12/20, would seem to be a day apart.
    if not whole or len(matches) < len(words) or whole[0].is_month_end.all():
        return False
    texts = [f"{match['a']}-{match['b']}-{match['y']}" for match in matches]
    other = pd.DatetimeIndex(parse_dates(texts, "%y-%m-%d"))
    span = min(dates.max() - dates.min() for dates in whole)
    return not other.hasnans and bool(2 * (other.max() - other.min()) < span)


def parse_dates(words: Sequence[str], layout: str) -> Dates:
    """NaT for a word that does not fit the layout. A time with a zone is given in UTC."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stamps = pd.to_datetime(list(words), format=layout, errors="coerce", utc=True)
        dates = stamps.tz_localize(None).to_numpy().astype("datetime64[us]")
        # pandas may count in nanoseconds, which reach only from 1677 to 2262.
        for place in np.flatnonzero(np.isnat(dates) & (layout in ("mixed", "ISO8601"))).tolist():
            if _FAR_YEAR.search(words[place]) and is_date(words[place]):
                with suppress(ValueError, OverflowError):
                    word = re.sub(r"(\.\d{6})\d+", r"\1", words[place])
                    dates[place] = pd.Timestamp(word).to_datetime64()
    return dates


def settle_century(
    words: Sequence[str], dates: Dates, layout: str | None
) -> tuple[Dates, int | None]:
    """Choose the century of two-digit years that were read as the future, such as 55 as 2055.

    They move to the past if that brings the dates closer together, as it does for birthdays and
    does not for expiry dates. Also return the place of one such date, if there is any.
    """
    today = pd.Timestamp.now()
    tomorrow = np.datetime64(today.date()) + 1
    ahead = [
        place
        for place in np.flatnonzero(dates > tomorrow).tolist()
        if ("%y" in layout if layout else _has_short_year(words[place]))
    ]
    if not ahead:
        return dates, None
    past = dates.copy()
    past[ahead] = pd.DatetimeIndex(dates[ahead]) - pd.DateOffset(years=100)
    if len(ahead) == len(dates):
        is_past = pd.Timestamp(dates.max()).year > today.year + _YEARS_AHEAD
    else:
        # A date such as 9999-12-31 stands for "never", and says nothing of the others.
        near = np.abs(pd.DatetimeIndex(dates).year - today.year) < 150
        is_past = np.ptp(past[near]) < np.ptp(dates[near])
    return past if is_past else dates, ahead[0]


def _has_short_year(word: str) -> bool:
    match = _YEAR_LAST.fullmatch(word) or _NAMED.fullmatch(word)
    return match is not None and len(match["y"]) == 2


def _full_year(year: str) -> str:
    return year if len(year) == 4 else ("20" if year < "69" else "19") + year


def _unambiguous(word: str, day_first: bool) -> str:
    if match := _YEAR_FIRST.fullmatch(word):
        month, day = match["a"], match["b"]
    elif match := _YEAR_LAST.fullmatch(word):
        # Nobody writes the month first with full stops.
        swap = day_first or match["gap"] == "."
        month, day = (match["b"], match["a"]) if swap else (match["a"], match["b"])
    elif match := _NAMED.fullmatch(word):
        return word[: match.start("y")] + _full_year(match["y"]) + word[match.end("y") :]
    else:
        return ""
    year = _full_year(match["y"])
    return f"{year}-{month:0>2}-{day:0>2}{match['time'] or ''}" if 1 <= int(month) <= 12 else ""
