"""The page of a command's result, with what only the shell knows about its input and files."""

from collections.abc import Iterable

from deap_fs.cli._input import Input
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import RESULT
from deap_fs.study import Selection, Weighting


def page_of(
    result: Selection | Weighting, asked: Invocation, given: Input, files: Iterable[str]
) -> bytes:
    from deap_fs.report import render_page

    studied = {*given.cases.table.schema.names, *given.outcomes}
    unused = {
        name: "it describes the rows, and is no predictor"
        if name in given.special
        else "you gave --ignore"
        for name in given.frame.columns
        if name not in studied
    }
    # An older checkpoint may have settled the preset, and the command does not name its folder.
    command = asked.command(preset=result.method["preset"])
    return render_page(
        result,
        given.source,
        ", ".join(given.several) or given.target,
        command,
        given.dropped,
        unused=unused,
        files=[*files, RESULT],
        piped=asked.piped(),
    ).encode()
