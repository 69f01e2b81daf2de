"""A comparison as a folder of files."""

from deap_fs.comparison import Compared
from deap_fs.report.comparison._document import COMPARISON_PAGE, FRAMES, comparison_csv
from deap_fs.report.comparison._page import render_comparison
from deap_fs.report.comparison._tables import paper_tables
from deap_fs.report.comparison._typeset import as_latex_file, as_markdown


def comparison_files(result: Compared, command: str | None = None) -> dict[str, bytes]:
    """Give all but `result.json`. `command` repeats the comparison, if it was made in the shell."""
    tables = paper_tables(result)
    files = {f"{name}.csv": comparison_csv(result, name) for name in FRAMES}
    files["tables.md"] = "\n".join(map(as_markdown, tables)).encode()
    files["tables.tex"] = as_latex_file(tables).encode()
    page = render_comparison(result, command, [*files, "result.json"])
    return files | {COMPARISON_PAGE: page.encode()}
