"""Writing users' text safely, and numbers alike: in messages, terminals, pages and spreadsheets."""

import math
import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal, localcontext

# Some spreadsheets also take the full-width forms of the signs.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20\t\r\n]")
_NUMBER = re.compile(r"[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_REORDERS_TEXT = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_METRICS = {"r2": "R²", "roc_auc": "ROC AUC", "f1": "F1"}


def printable(text: str) -> str:
    """Spell out the characters that would move a cursor, break a line or reorder it."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if _is_control(c) else c for c in text)


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. A number such as -1 stays."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def _is_control(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in _REORDERS_TEXT


def shown(text: str) -> str:
    """Quote a piece of a file for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def rounded(value: float, places: int) -> str:
    """Round a half away from zero, whichever side of it the nearest float lies on."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{round(Decimal(f'{value:.14g}'), places):z,f}" if math.isfinite(value) else "n/a"


def percent(share: float) -> str:
    return f"{rounded(100 * share, 0)}%"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else rounded(p, 3)


def metric_name(metric: str) -> str:
    """Spell a score's name for a sentence."""
    if metric in _METRICS or not metric.isidentifier():
        return _METRICS.get(metric, metric)
    return re.sub("^neg_", "negated ", metric).replace("_", " ")


def score_text(value: float, metric: str = "") -> str:
    """Give three decimals or, for an error in the target's unit, at least four digits."""
    if (
        not value
        or not math.isfinite(value)
        or (not metric.startswith("neg_") and abs(value) < 1000)
    ):
        return rounded(value, 3)
    if not 1e-3 <= abs(value) < 1e12:
        return f"{value:.4g}"
    places = 3 - math.floor(math.log10(abs(value)))
    return rounded(value, max(places, 0) if abs(value) < 1e6 else places)
