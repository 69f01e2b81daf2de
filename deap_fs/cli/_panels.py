"""`--panels`: a table of `column`, `panel` and `price`."""

import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import folded, shown
from deap_fs.cli._input import Input, source_name
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import print_note
from deap_fs.files import ReadOptions, find_column, read_file

_FIELDS = {"column": True, "panel": True, "price": False}


def read_panels(
    asked: Invocation, given: Input
) -> tuple[dict[str, list[str]], dict[str, float]] | tuple[None, None]:
    """Give each panel's columns, and its price. The price need stand only once for a panel."""
    if asked.panels is None:
        return None, None
    if asked.max_cost is not None and not asked.cost:
        raise InputError(
            "--max-cost is for --cost. With --panels, leave it out: the answer lists the best "
            "panels for each price."
        )
    source = source_name(asked.panels)
    try:
        reading = read_file(asked.panels, ReadOptions(expect=_FIELDS, untyped=True))
        cells = reading.cells
        column, panel, price = (
            find_column(list(cells.columns), one, "The field", source) for one in _FIELDS
        )
        amounts = cells.typed({price: False})
    except InputError as error:
        advice = " No flag changes how the panels are read, so correct the file itself."
        raise InputError(*error.parts, advice) from error
    for note in [*reading.notes, *amounts.notes]:
        print_note(note)
    words = cells.text([column, panel])
    panels: dict[str, list[str]] = {}
    prices: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for word, name, amount in zip(words[column], words[panel], amounts.frame[price], strict=True):
        if not (word and name):
            raise InputError(
                f"Each row of {source} needs a column and a panel; see {shown(word or name)}."
            )
        name = spellings.setdefault(folded(name), name)
        feature = find_column(
            list(given.frame.columns), word, f"In {source}, the column", given.source
        )
        panels.setdefault(name, []).extend({feature}.intersection(given.cases.table.schema.names))
        if pd.notna(amount) and prices.setdefault(name, amount) != amount:
            raise InputError(
                f"The panel {shown(name)} costs both {prices[name]} and {amount} in {source}; give "
                "the price of the whole panel."
            )
    if not panels:
        raise InputError(f"{source} lists no panel.")
    return panels, prices
