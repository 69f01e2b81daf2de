"""Results as JSON, terminal tables and an HTML page."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.report._document import FORMAT, as_json, selection_document, weighting_document
from deap_fs.report._spreadsheet import as_csv, cells_as_csv
from deap_fs.report._terminal import listed, print_weighting, say
from deap_fs.report.selection._files import (
    COLUMNS_FILE,
    PREDICTIONS_FILE,
    columns_table,
    predictions_table,
)
from deap_fs.report.selection._terminal import print_selection

# Every command prints, but `select` needs none of these unless it writes its page.
if TYPE_CHECKING:
    from deap_fs.report._addition import addition_document, print_addition
    from deap_fs.report._answers import answers_as_csv, answers_as_json, answers_as_text
    from deap_fs.report._page import render_page
    from deap_fs.report._retrieval import indexing_document, print_indexing
    from deap_fs.report.comparison._document import (
        COMPARISON_FILES,
        comparison_csv,
        comparison_document,
        frame_of,
        print_comparison,
    )
    from deap_fs.report.comparison._folder import comparison_files
    from deap_fs.report.comparison._page import render_comparison
    from deap_fs.report.comparison._tables import text_table
    from deap_fs.report.comparison._typeset import as_latex, as_markdown
else:
    __getattr__ = on_first_use(
        __name__,
        "_retrieval",
        "_answers",
        "_addition",
        "comparison._typeset",
        "comparison._document",
        "_page",
        "comparison._folder",
    )
