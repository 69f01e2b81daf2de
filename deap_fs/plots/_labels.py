"""Column names as tick labels: not parsed as math, short, unique, and in a suitable font."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deap_fs._text import printable

_LETTERS_AN_INCH, _LETTERS_AN_INCH_ABOVE = 5, 12
ROW_WITH_NAME_ABOVE = 0.33  # Inches.


class BrowserFigure(Figure):
    """A figure whose text a browser will draw, with more fonts than Matplotlib has."""


def name_rows(
    ax: Axes, names: Sequence[str], keys: Sequence[str] = (), *, bars: bool = False
) -> None:
    """Label the rows 0, 1, ... from the top, with a key after each name if there are keys.

    If the rows are thin `bars` and there is room, long names stand above them, and so stay whole.
    """
    texts, style = as_labels(ax, names)
    width, height = _inches(ax)
    above = bars and not fit_beside(texts, width) and height >= ROW_WITH_NAME_ABOVE * len(texts)
    room = round(_LETTERS_AN_INCH_ABOVE * width) if above else _room_beside(width, bool(keys))
    texts = shorten(texts, room)
    if keys:
        texts = [f"{text} ({key})" for text, key in zip(texts, keys, strict=True)]
    rows, lift = np.arange(len(texts)), 0.25 if above else 0
    ax.set_yticks(rows - 1.8 * lift, texts, ha="left" if above else "right", **style)
    ax.set_ylim(len(texts) - 0.5 - lift, -0.5 - lift)
    ax.tick_params(axis="y", length=0, pad=-4 if above else rcParams["ytick.major.pad"])
    if above:
        ax.spines["left"].set_visible(False)
        ax.yaxis.set_zorder(3)


def fit_beside(names: Sequence[str], inches: float, keys: bool = False) -> bool:
    """Is there room for each whole name on the left of a figure of this width?"""
    return all(_head(text, _room_beside(inches, keys)) == text for text in map(printable, names))


def as_labels(ax: Axes, names: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Give users' words as they can be drawn, and the properties that their Text needs."""
    # XML forbids these two, though they are not control characters.
    texts = [printable(name).translate({0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}) for name in names]
    families = list(rcParams["font.family"])
    if not isinstance(ax.figure, BrowserFigure):
        texts, families = drawable(texts, families)
    return texts, {"parse_math": False, "usetex": False, "fontfamily": families}


def _room_beside(inches: float, keys: bool) -> int:
    return max(16, round(_LETTERS_AN_INCH * inches)) - 4 * keys


def _inches(ax: Axes) -> tuple[float, float]:
    """Give the width and the height of the Axes' part of its figure."""
    width, height = (side / ax.figure.dpi for side in ax.figure.bbox.size)
    if (cell := ax.get_subplotspec()) is None:
        return width, height
    n_rows, n_columns = cell.get_geometry()[:2]
    return width * len(cell.colspan) / n_columns, height * len(cell.rowspan) / n_rows


def shorten(texts: Sequence[str], room: int) -> list[str]:
    """Shorten long texts in the middle. If two would then be equal, drop their common part."""
    short = [_without_middle(text, room) for text in texts]
    alike = defaultdict(list)
    for index, text in enumerate(short):
        alike[text].append(index)
    for group in alike.values():
        whole = [texts[index] for index in group]
        if len(set(whole)) > 1:
            shared = sum(1 for _ in takewhile(_all_alike, zip(*whole, strict=False)))
            for index, text in zip(group, whole, strict=True):
                lead = _head(text, room // 3)
                rest = text[max(len(lead), shared - 3) :]
                short[index] = f"{lead}…{_without_end(rest, room - room // 3 - 1)}"
    counts = Counter(short)
    return [f"{text} #{row}" if counts[text] > 1 else text for row, text in enumerate(short, 1)]


def _all_alike(letters: tuple[str, ...]) -> bool:
    return len(set(letters)) == 1


def _without_middle(text: str, room: int) -> str:
    if _head(text, room) == text:
        return text
    return f"{_head(text, room // 2)}…{_head(text[::-1], (room - 1) // 2)[::-1]}"


def _without_end(text: str, room: int) -> str:
    return text if _head(text, room) == text else f"{_head(text, room - 1)}…"


def _head(text: str, room: int) -> str:
    return text[: sum(total <= room for total in accumulate(map(_width, text[:room])))]


def _width(letter: str) -> float:
    """Estimate a character's width, in units of an ordinary lower-case letter."""
    if unicodedata.east_asian_width(letter) in "WF":
        return 2
    return 1.8 if letter in "mwMW@%" else 1.2 if letter.isupper() else 1


def drawable(texts: list[str], families: list[str]) -> tuple[list[str], list[str]]:
    """Find installed fonts for unusual characters, and escape those that no font has.

    Matplotlib would otherwise draw each as the same box, with a warning.
    """
    lacking = {letter for text in texts for letter in text if not letter.isascii()}
    if lacking:
        lacking -= _letters(font_manager.findfont(font_manager.FontProperties(family=families)))
    for font in sorted(
        font_manager.fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.name)
    ):
        regular = (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        usable = lacking and regular and not font.name.startswith("Last Resort")
        if usable and os.path.exists(font.fname) and (found := lacking & _letters(font.fname)):
            families, lacking = [*families, font.name], lacking - found
    escaped = {ord(letter): ascii(letter)[1:-1] for letter in lacking}
    return [text.translate(escaped) for text in texts], families


@lru_cache(maxsize=8)
def _letters(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
