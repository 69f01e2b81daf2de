"""The manual's examples run: each page top to bottom, in one namespace and an empty folder."""

import re
import sys
import textwrap
import types
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\b[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def blocks(text):
    """Each block's code, moved down so that a traceback gives the page's line numbers."""
    return [
        "\n" * text.count("\n", 0, found.start(2)) + textwrap.dedent(found[2])
        for found in BLOCK.finditer(text)
    ]


PAGES = {
    page: code
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
    if (code := blocks(page.read_text(encoding="utf-8")))
}


def test_python_blocks_are_found_even_if_indented_and_py_blocks_are_not():
    text = "```py\nno\n```\n```python\na = 1\n```\n- item\n\n    ```python\n    b = 2\n    ```\n"
    assert blocks(text) == ["\n" * 4 + "a = 1\n", "\n" * 9 + "b = 2\n"]
    assert ROOT / "docs" / "deap.md" in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    # As in a notebook, what a page defines belongs to a `__main__` that has no file.
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    try:
        for code in PAGES[page]:
            exec(compile(code, str(page), "exec"), vars(script))
    finally:
        pyplot.close("all")
