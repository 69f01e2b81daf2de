"""Keeping users' text as text, wherever it is written."""

import unicodedata

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_REORDERS_TEXT = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: str) -> str:
    """Spell out the characters that would move a cursor, break a line or reorder it."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if _is_control(c) else c for c in text)


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. A number such as -1 stays."""
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return cell
    digits = cell[1:].replace(".", "", 1)
    return cell if cell[0] in "+-" and digits.isascii() and digits.isdigit() else f"'{cell}"


def _is_control(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in _REORDERS_TEXT
