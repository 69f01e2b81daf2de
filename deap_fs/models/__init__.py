"""The PNN, nearest neighbours, C4.5 and the case base, each with a scikit-learn front."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.models._basis import Knots, check_knots
from deap_fs.models._boosting import BinnedCases, Boosting, Validation, fit_booster
from deap_fs.models._c45_tree import (
    CONFIDENCE,
    Grower,
    as_singles,
    blanks_as_missing,
    check_settings,
    grow_tree,
)
from deap_fs.models._calibration import Calibration
from deap_fs.models._case_answers import Answer, Match, answer
from deap_fs.models._case_doubts import doubts_in_words
from deap_fs.models._case_file import (
    CASE_BASE_FILE,
    case_base_bytes,
    changing_case_base,
    load_case_base,
    save_case_base,
)
from deap_fs.models._case_growth import Addition, NewCases, add_cases, check_identifiers
from deap_fs.models._case_index import Index, Retrieval, case_task, index_columns
from deap_fs.models._case_store import CaseStore, History, loss_limit
from deap_fs.models._design import Design
from deap_fs.models._distance import METRICS, fit_space, rescaled
from deap_fs.models._pair_model import (
    PairModel,
    PairPredictor,
    Priors,
    check_sigma,
    class_weights,
    search_sigma,
    standardised_target,
)
from deap_fs.models._regression_tree import RegressionGrower
from deap_fs.models._ridge import DEFAULT_ALPHA, Alpha, RidgeScorer, check_alpha, fit_ridge
from deap_fs.models._scan import Scan

if TYPE_CHECKING:
    from deap_fs.models._c45 import C45Classifier
    from deap_fs.models._case_base import CaseBase
    from deap_fs.models._estimator import TableEstimator
    from deap_fs.models._neighbors import WeightedNeighborsClassifier
    from deap_fs.models._pnn import GRNNRegressor, PNNClassifier
else:
    __getattr__ = on_first_use(__name__, "_estimator", "_c45", "_case_base", "_neighbors", "_pnn")
