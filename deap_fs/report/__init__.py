"""Results as JSON, terminal tables and an HTML page."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.report._document import as_json, selection_document, weighting_document
from deap_fs.report._retrieval import (
    answers_as_json,
    answers_as_text,
    indexing_document,
    print_indexing,
)
from deap_fs.report._selection_tables import (
    COLUMNS_FILE,
    PREDICTIONS_FILE,
    columns_table,
    predictions_table,
)
from deap_fs.report._selection_terminal import print_selection
from deap_fs.report._spreadsheet import as_csv
from deap_fs.report._terminal import listed, print_weighting, say

if TYPE_CHECKING:
    from deap_fs.report._page import render_page
else:
    __getattr__ = on_first_use(__name__, "_page")
