"""The error for anything that the user can put right, and the checks of arguments."""

import contextlib
import difflib
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any


class Option(str):
    """The name of a parameter in a message. The shell shows its own flag instead."""


class InputError(ValueError):
    """Bad input, told in a sentence that names the cause and the place. The shell exits with 2.

    The message is given in parts. Each part that names a parameter is an `Option`.
    """

    def __init__(self, *parts: str) -> None:
        super().__init__("".join(parts))
        self.parts = parts

    def with_flags(self, flags: Mapping[str, str]) -> str:
        """Give the message, with each option that is in `flags` replaced by its flag."""
        return "".join(flags.get(p, p) if isinstance(p, Option) else p for p in self.parts)


@contextlib.contextmanager
def about(subject: str) -> Iterator[None]:
    """Open any complaint about the input with its subject."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: ", *error.parts) from error


def suggestion(name: str, known: Iterable[str]) -> str:
    """Give " Did you mean 'x'?" for the closest known name, or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def check_choice(option: str, value: Any, choices: Collection[Any], context: str = "") -> None:
    """`context` opens the message, as in "For weights, "."""
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(context, Option(option), f" must be one of {listed}; got {value!r}.")


def check_count(option: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        fault = f" must be a whole number of at least {least}; got {value!r}."
        raise InputError(Option(option), fault)


def check_range(option: str, value: Any, low: float, high: float = float("inf")) -> None:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        bounds = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise InputError(Option(option), f" must be a number {bounds}; got {value!r}.")


def check_settings_dict(option: str, settings: Any) -> None:
    if not isinstance(settings, Mapping | None):
        raise InputError(Option(option), f" must be a dict or None; got {settings!r}.")
