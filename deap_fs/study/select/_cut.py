"""What choosing a subset gives, in a fold or on all the rows."""

from dataclasses import dataclass

from deap_fs.tables import Floats, Indices


@dataclass(frozen=True)
class Cut:
    """The `chosen` columns, and the search's error at each size that it tried.

    Attributes
    ----------
    outputs : array, optional
        For a fold's held-out rows, from the chosen columns.
    rivals : dict, optional
        The like from "all_features" and from the "covariates" alone, if they were made here.
    factors : dict, optional
        For "selected" and each rival, and for each score that needs a threshold: its factors.
    judge : str, optional
        The name of the model that judged.
    """

    chosen: Indices
    sizes: Indices
    errors: Floats
    outputs: Floats | None = None
    rivals: dict[str, Floats] | None = None
    factors: dict[str, dict[str, Floats]] | None = None
    judge: str | None = None
