"""The PNN, nearest neighbours, trees and ridge regression, and their scikit-learn fronts."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.models._basis import Knots, check_knots
from deap_fs.models._boosting import BinnedCases, Boosting, Validation, fit_booster
from deap_fs.models._c45_tree import (
    CONFIDENCE,
    Grower,
    Tree,
    as_singles,
    blanks_as_missing,
    check_settings,
    declared_positions,
    grow_tree,
)
from deap_fs.models._calibration import Calibration
from deap_fs.models._cox import CoxModel, CoxRefits, CoxScorer, fit_logs
from deap_fs.models._design import Design
from deap_fs.models._distance import METRICS, column_terms, fit_space, rescaled, row_blocks
from deap_fs.models._pair_model import (
    PairModel,
    Priors,
    check_sigma,
    class_weights,
    search_sigma,
    standardised_target,
)
from deap_fs.models._regression_tree import RegressionGrower, RegressionTree
from deap_fs.models._ridge import DEFAULT_ALPHA, Alpha, RidgeScorer, check_alpha, fit_ridge
from deap_fs.models._ridge_refits import RidgeRefits
from deap_fs.models._scan import Scan, order_together
from deap_fs.models._weights import as_weights

if TYPE_CHECKING:
    from deap_fs.models._c45 import C45Classifier
    from deap_fs.models._estimator import TableEstimator
    from deap_fs.models._neighbors import WeightedNeighborsClassifier
    from deap_fs.models._pnn import GRNNRegressor, PNNClassifier
else:
    __getattr__ = on_first_use(__name__, "_estimator", "_c45", "_neighbors", "_pnn")
