"""How the entrants of a comparison look: each is the same in every figure."""

from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from deap_fs._errors import InputError
from deap_fs._text import printable
from deap_fs.comparison import Compared
from deap_fs.plots import _axes as look
from deap_fs.plots._labels import BrowserFigure, drawable, shorten

# Okabe and Ito's colours, without the black and the yellow that one theme or the other would hide.
_COLORS = ("#0f83c7", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", look.GREY)
_MARKERS = "osD^vPX*<>"
_DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1)), (0, (2, 2)), (0, (4, 1, 1, 1, 1, 1)))
_LETTERS_AN_INCH = 11


def compared(comparison: Any) -> Compared:
    result = getattr(comparison, "_result", comparison)
    if not isinstance(result, Compared):
        raise InputError(f"This plot needs the result of compare; got {type(comparison).__name__}.")
    return result


def style_of(result: Compared, search: str) -> dict[str, Any]:
    """Neighbours differ in colour, mark, fill and dashes, so they can be told apart in grey."""
    if search == result.all_columns:
        return {"color": rcParams["text.color"], "marker": "", "linestyle": (0, (8, 2))}
    place = [one for one in result.searches if one != result.all_columns].index(search)
    color = _COLORS[place % len(_COLORS)]
    return {
        "color": color,
        "marker": _MARKERS[place % len(_MARKERS)],
        "markerfacecolor": "none" if place % 2 else color,
        "linestyle": _DASHES[place % len(_DASHES)],
    }


def finish(ax: Axes, result: Compared, shown: list[str], label: str, lines: bool = True) -> Axes:
    """Label the vertical axis, and name the searches above the Axes, where they hide nothing."""
    ax.set_ylabel(label)
    look.rule(ax.yaxis)
    texts = [printable(name).translate({0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}) for name in shown]
    families = list(rcParams["font.family"])
    if not isinstance(ax.figure, BrowserFigure):
        texts, families = drawable(texts, families)
    texts = shorten(texts, 20)
    share = 1 if len(ax.figure.axes) == 1 else ax.get_position().width
    room = _LETTERS_AN_INCH * share * ax.figure.bbox.width / ax.figure.dpi
    handles = [Line2D([], [], ms=5, lw=1.3, **style_of(result, one)) for one in shown]
    for one, handle in zip(shown, handles, strict=True):
        if not lines and one != result.all_columns:
            handle.set_linestyle("")
    legend = ax.legend(
        handles,
        [""] * len(shown),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, int(room // (max(map(len, texts), default=0) + 5))),
        frameon=False,
        borderaxespad=0,
        columnspacing=0.8,
        handlelength=2.4 if lines else 1.4,
        handletextpad=0.4,
        labelspacing=0.2,
    )
    # Set afterwards, because Matplotlib treats a leading underscore and dollar signs specially.
    for text, name in zip(legend.get_texts(), texts, strict=True):
        text.set(text=name, parse_math=False, usetex=False, fontfamily=families)
    return ax
