"""Which new classes look like other spellings of known ones."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_ALIKE = 0.8
"""One wrong, lost or swapped letter in a word of five."""

_SEPARATORS = re.compile(r"""(?<=\w)[-.](?=[^\W\d])|[\s_'"`\u2018-\u201d\u0300-\u036f]""")
_MARKS = re.compile(r"\d+|\b(?:[a-z]|[ivx]+)\b|[+<>=]|-$")
"""What tells the classes of a series apart, as in "type A", "stage II", "class 3" and "B+"."""


def find_lookalikes(new: Sequence[Any], known: Sequence[Any]) -> dict[str, str]:
    """Map each new class of text to the known one that it may be a misspelling of."""
    words, found = [label for label in known if isinstance(label, str)], {}
    bare = {_bare(word): word for word in words}
    for label in (label for label in new if isinstance(label, str)):
        for close in difflib.get_close_matches(_bare(label), bare, cutoff=_ALIKE):
            if close == _bare(label) or _marks(bare[close]) == _marks(label):
                found[label] = bare[close]
                break
    return found


def _bare(label: str) -> str:
    """Leave out letter case, accents, quotes, spaces and hyphens."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKD", label).casefold())


def _marks(label: str) -> list[str]:
    return _MARKS.findall(label.casefold().replace("_", " "))
