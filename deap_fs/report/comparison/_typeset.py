"""Tables of text as Markdown and as LaTeX, with users' names escaped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from deap_fs._text import printable

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$@#!:]|(?<=www)\.")
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    # After a line's end, a bracket or a star would be read as an argument.
    **{letter: f"{{{letter}}}" for letter in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "≈": r"$\approx$",
    "−": "$-$",
}
_LATEX_ROWS = 36
"""A `table` cannot break across pages, and this many rows fit on one."""

# Once a document has begun, LaTeX gives these two commands one meaning: an error.
_LATEX_START = r"""% Compile this file as it is, or \input it into a paper.
% The paper must load booktabs; with graphicx, wide tables shrink to fit.
% Names in other scripts than Latin need xelatex or lualatex.
\ifx\documentclass\usepackage
\def\afterthetables{}
\else
\documentclass{article}
\usepackage{booktabs,graphicx}
\def\afterthetables{\end{document}}
\begin{document}
\fi
"""


class Cell(NamedTuple):
    text: str
    bold: bool = False


@dataclass(frozen=True)
class TextTable:
    """The first `n_labels` columns hold names, and the others numbers."""

    caption: str
    heads: list[str]
    rows: list[list[Cell]]
    n_labels: int = 1


def as_markdown(table: TextTable) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text))

    def line(cells: Iterable[Cell]) -> str:
        texts = ((escaped(text), bold) for text, bold in cells)
        return f"| {' | '.join(f'**{text}**' if bold else text for text, bold in texts)} |"

    rule = "|" + "---|" * table.n_labels + "--:|" * (len(table.heads) - table.n_labels)
    lines = [
        escaped(table.caption).replace(r"\: ", ": "),
        "",
        line(map(Cell, table.heads)),
        rule,
        *map(line, table.rows),
    ]
    return "\n".join(lines) + "\n"


def as_latex(table: TextTable) -> str:
    """Write a `table` with the rules of the package booktabs."""

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(letter, letter) for letter in printable(text))

    def line(cells: Iterable[Cell]) -> str:
        texts = (rf"\textbf{{{escaped(text)}}}" if bold else escaped(text) for text, bold in cells)
        return " & ".join(texts) + r" \\"

    alignment = "l" * table.n_labels + "r" * (len(table.heads) - table.n_labels)
    lines = []
    for first in range(0, max(len(table.rows), 1), _LATEX_ROWS):
        caption = "Continued." if first else escaped(table.caption)
        lines += [
            *([r"\clearpage"] if first else []),  # LaTeX holds only so many tables at once.
            *(r"\begin{table}[htbp]", r"\centering", rf"\caption{{{caption}}}"),
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(map(Cell, table.heads))),
            *(r"\midrule", *map(line, table.rows[first : first + _LATEX_ROWS])),
            *(r"\bottomrule", r"\end{tabular}}", r"\end{table}"),
        ]
    return "\n".join(lines) + "\n"


def as_latex_file(tables: Iterable[TextTable]) -> str:
    return "\n".join([_LATEX_START, *map(as_latex, tables), "\\afterthetables\n"])
