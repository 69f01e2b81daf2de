"""The error for anything that the user can put right, and the checks that many edges share."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import Any


class InputError(ValueError):
    """Bad input, told in a sentence that names the cause and the place. The shell exits with 2."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Give " Did you mean 'x'?" for the closest known name, or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def check_choice(parameter: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{parameter} must be one of {listed}; got {value!r}.")


def check_count(parameter: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{parameter} must be a whole number of at least {least}; got {value!r}.")


def check_range(parameter: str, value: Any, low: float, high: float = float("inf")) -> None:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        bounds = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{parameter} must be a number {bounds}; got {value!r}.")
