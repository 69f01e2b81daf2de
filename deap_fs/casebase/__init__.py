"""The case base: its store and index, its answers, its growth and its file."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.casebase._answers import Answer, Match, answer
from deap_fs.casebase._arguments import labels_of
from deap_fs.casebase._doubts import doubts_in_words
from deap_fs.casebase._file import (
    CASE_BASE_FILE,
    case_base_bytes,
    changing_case_base,
    check_nothing_added,
    load_case_base,
    save_case_base,
)
from deap_fs.casebase._growth import Addition, NewCases, add_cases, check_identifiers
from deap_fs.casebase._index import Index, Retrieval, as_tiles, case_task, index_columns
from deap_fs.casebase._queries import Queries
from deap_fs.casebase._store import CaseStore, History, loss_limit
from deap_fs.casebase._values import SECONDS_IN, duration_units

if TYPE_CHECKING:
    from deap_fs.casebase._estimator import CaseBase, case_base_of
else:
    __getattr__ = on_first_use(__name__, "_estimator")
