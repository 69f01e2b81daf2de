"""Writing users' text safely, and numbers alike: in messages, terminals, pages and spreadsheets."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext

# Some spreadsheets also take the full-width forms of the signs.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20\t\r\n]")
_NUMBER = re.compile(r"[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# A signed amount in any country's spelling, or a lone sign. Neither can call or refer to anything.
_AMOUNT = re.compile(r"[+-][$€£¥₹]?[\d.,' \xa0\u202f]*(?:[eE][+-]?\d+)?[$€£¥₹%]?")
_REORDERS_TEXT = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")

# Each score's name in a sentence, and what it is in plain words.
_METRICS = {
    "accuracy": ("accuracy", "the share of rows whose class is predicted right"),
    "balanced_accuracy": (
        "balanced accuracy",
        "the share of each class that is predicted right, averaged over the classes",
    ),
    "f1": ("F1", "a mean of precision and recall for the positive class; 1 is perfect"),
    "roc_auc": (
        "ROC AUC",
        "the chance that a row of a class is ranked above a row outside it; 1 is perfect",
    ),
    "average_precision": (
        "average precision",
        "how few rows of other classes rank above those of a class; 1 is perfect",
    ),
    "concordance": (
        "concordance",
        "the chance that, of two rows, the one with the earlier event gets the higher risk",
    ),
    "r2": ("R²", "the share of the target's variance that is predicted; 1 is perfect"),
    "neg_log_loss": ("log loss", "the error of the predicted probabilities"),
    "neg_mean_absolute_error": ("mean absolute error", "in the target's unit"),
    "neg_root_mean_squared_error": ("RMSE", "the typical error, in the target's unit"),
    "neg_mean_poisson_deviance": ("Poisson deviance", "the error of predicted counts"),
    "neg_mean_gamma_deviance": ("gamma deviance", "the error relative to the predicted amount"),
}


def printable(text: str) -> str:
    """Spell out the characters that would move a cursor, break a line or reorder it."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if _is_control(c) else c for c in text)


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. `unmarked` takes it off again.

    So that it can, text that has such an apostrophe of its own gets one more.
    """
    if not isinstance(cell, str):
        return cell
    runs = _FORMULA.match(cell) and not _AMOUNT.fullmatch(cell)
    return f"'{cell}" if runs or unmarked(cell) != cell else cell


def unmarked(cell: str) -> str:
    """Take off an apostrophe before a formula. A cell in single quotes, or a number, stays."""
    bare = cell.lstrip("'")
    if bare == cell or not _FORMULA.match(bare) or _NUMBER.fullmatch(bare):
        return cell
    return cell if cell.endswith("'") and cell.count("'") == 2 else cell[1:]


def _is_control(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in _REORDERS_TEXT


def shown(text: str) -> str:
    """Quote a piece of a file for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quoted(labels: Sequence[object], most: int = 5) -> str:
    """Quote the first few labels, and count the others."""
    more = and_more(len(labels), most)
    return ", ".join(shown(str(label)) for label in labels[:most]) + more


def and_more(count: int, n_named: int) -> str:
    """End a list that names only the first few."""
    return f" and {count - n_named:,} more" if count > n_named else ""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def joined(words: Sequence[str]) -> str:
    """Give "a, b and c"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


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


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_error(metric: str) -> bool:
    """An error is stored negated, so that higher is better, but is shown as it is known."""
    return metric.startswith("neg_")


def metric_name(metric: str) -> str:
    """Spell a score's name for a sentence."""
    if metric in _METRICS:
        return _METRICS[metric][0]
    name = metric.removeprefix("neg_")
    return name.replace("_", " ") if name.isidentifier() else name


def metric_meaning(metric: str) -> str:
    """Say in one sentence what a score is."""
    name, better = metric_name(metric), f"{'lower' if is_error(metric) else 'higher'} is better"
    if metric not in _METRICS:
        return f"For {name}, {better}."
    return f"{capitalized(name)} is {_METRICS[metric][1]}{f'; {better}' * is_error(metric)}."


def score_text(value: float, metric: str = "") -> str:
    return loss_text(-value if is_error(metric) else value, metric)


def interval_text(limits: Sequence[float], metric: str) -> str:
    """Give a score's interval, from the smaller figure to the larger."""
    return " to ".join(score_text(one, metric) for one in sorted(limits, reverse=is_error(metric)))


def loss_text(value: float, metric: str, beside: float | None = None) -> str:
    """Give three decimals or, for an error, four digits: its own, or those of the score `beside`.

    A loss is positive where the score is worse, so it keeps its sign for an error too.
    """
    size = abs(beside or value)
    return figure_text(value, size, 4) if is_error(metric) or size >= 1000 else rounded(value, 3)


def figure_text(value: float, size: float, digits: int) -> str:
    """Round at the place where a figure of this `size` would show that many digits."""
    if not size or not math.isfinite(size):
        return rounded(value, 3)
    if not 1e-3 <= size < 1e12:
        return f"{value:.4g}"
    places = digits - 1 - math.floor(math.log10(size))
    return rounded(value, max(places, 0) if size < 1e6 else places)


def price_text(price: float) -> str:
    return f"{price:,.10g}"
