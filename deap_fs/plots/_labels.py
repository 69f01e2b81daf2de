"""Column names as tick labels: literal, short, distinct, and in a font that has their letters."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deap_fs.tables._text import printable

_LETTERS_AN_INCH = 5


class BrowserFigure(Figure):
    """A figure whose text a browser will draw, with more fonts than Matplotlib has."""


def name_rows(ax: Axes, names: Sequence[str], numbered: bool = False) -> None:
    """Label the rows 0, 1, ... from the top."""
    # XML forbids these two, though they are not control characters.
    texts = [printable(name).translate({0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}) for name in names]
    families = list(rcParams["font.family"])
    if not isinstance(ax.figure, BrowserFigure):
        texts, families = _drawable(texts, families)
    inches = ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi / 0.775
    texts = shorten(texts, max(16, round(_LETTERS_AN_INCH * inches)) - 3 * numbered)
    if numbered:
        texts = [f"{text}  {number}" for number, text in enumerate(texts, 1)]
    ax.set_yticks(range(len(texts)), texts, parse_math=False, usetex=False, fontfamily=families)
    ax.set_ylim(len(texts) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def shorten(texts: Sequence[str], room: int) -> list[str]:
    """Drop the middle of a long text or, where texts would then look alike, what they share."""
    short = [_without_middle(text, room) for text in texts]
    alike = defaultdict(list)
    for index, text in enumerate(short):
        alike[text].append(index)
    for group in alike.values():
        if len(group) > 1:
            start = max(0, len(os.path.commonprefix([texts[index] for index in group])) - 4)
            for index in group:
                if short[index] != texts[index]:
                    short[index] = "…" * (start > 0) + _without_end(texts[index][start:], room - 1)
    return short


def _without_middle(text: str, room: int) -> str:
    if _head(text, room) == text:
        return text
    return f"{_head(text, room // 2)}…{_head(text[::-1], (room - 1) // 2)[::-1]}"


def _without_end(text: str, room: int) -> str:
    return text if _head(text, room) == text else f"{_head(text, room - 1)}…"


def _head(text: str, room: int) -> str:
    widths = (1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text[:room])
    return text[: sum(total <= room for total in accumulate(widths))]


def _drawable(texts: list[str], families: list[str]) -> tuple[list[str], list[str]]:
    """Add installed fonts for the letters that need them, and spell out those that none has.

    Matplotlib would draw each as the same box, with a warning.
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
    spelled = {ord(letter): ascii(letter)[1:-1] for letter in lacking}
    return [text.translate(spelled) for text in texts], families


@lru_cache(maxsize=8)
def _letters(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
