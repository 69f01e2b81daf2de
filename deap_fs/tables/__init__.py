"""The typed table, its encodings, and splitting its rows."""

from deap_fs.tables._alignment import index_doubt, quantity_doubt
from deap_fs.tables._cases import Cases, Target, as_cases
from deap_fs.tables._copies import find_copies
from deap_fs.tables._encoding import MAX_ROBUST_CATEGORIES, SCALES, Encoder
from deap_fs.tables._folds import MAX_HELD_OUT_ROWS, MAX_TRAINING_ROWS, Folds
from deap_fs.tables._foreign import as_pandas, column_labels, foreign, in_kind, is_sparse
from deap_fs.tables._spelling import Codes, holds_text, is_blank, respelled, unseen_note
from deap_fs.tables._splits import (
    N_FOLDS,
    N_TALL_FOLDS,
    TALL_ROWS,
    LeaveOut,
    Split,
    Splits,
    as_seed,
    inner_folds,
    list_or_leave_out,
    list_splits,
    random_folds,
    random_halves,
    subsample,
    units,
)
from deap_fs.tables._table import (
    BLANK,
    LARGEST_VALUE,
    UNSEEN,
    Floats,
    Indices,
    Schema,
    Table,
    as_frame,
    as_table,
)
from deap_fs.tables._target import (
    NO_SURVIVAL,
    TASKS,
    as_array,
    as_target,
    check_learnable,
    is_plain_target,
    several_outcomes,
)
from deap_fs.tables._unread import splits_of, unread_table, unread_target
from deap_fs.tables._untouched import indexable, take, untouched, with_column
from deap_fs.tables._usable import (
    MAX_CATEGORIES,
    check_categories,
    time_columns,
    useless_columns,
    useless_in_release_1,
)
