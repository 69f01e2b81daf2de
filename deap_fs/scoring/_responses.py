"""The three ways in which a classifier answers, and which of them a score reads.

A built-in model gives `[row, class]` probabilities, and its decisions and its ranking of the rows
follow from them. Those of the user's classifier need not, so it gives `[row, response, class]`.
"""

from deap_fs.tables import Floats

PROBABILITIES, DECISIONS, MARGINS = range(3)
"""From `predict_proba`, from `predict` (1 for the class that it names) and `decision_function`."""


def response(outputs: Floats, kind: int) -> Floats:
    """Give one `[row, class]` response. Plain probabilities stand for all three."""
    return outputs[:, kind] if outputs.ndim == 3 else outputs


def probabilities(outputs: Floats) -> Floats:
    """Give `[row, class]` probabilities or `[row, 1]` predictions, from outputs of either shape."""
    return response(outputs, PROBABILITIES)
