"""Feature selection and weighting for DEAP: which columns matter, how much, and how sure.

Names load on first use, so that the command line starts without numba or scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

_HOMES = {
    "C45Classifier": "models._c45",
    "C45Fitness": "fitness._c45",
    "CaseBase": "models._case_base",
    "EstimatorFitness": "fitness._estimator",
    "FeatureWeighter": "selectors._weighter",
    "FunctionFitness": "fitness._function",
    "GRNNRegressor": "models._pnn",
    "NeighborsFitness": "fitness._pairs",
    "PNNClassifier": "models._pnn",
    "PNNFitness": "fitness._pairs",
    "ReliefF": "selectors._relieff",
    "ResampledSelector": "selectors._resampled",
    "RetrievalFitness": "fitness._retrieval",
    "WeightedNeighborsClassifier": "models._neighbors",
    "WrapperSelector": "selectors._wrapper",
    "disparity": "study._frequencies",
    "process_pool": "evaluation._process_pool",
    "read_table": "tables._read",
    "retrieval_toolbox": "_toolboxes",
    "selection_toolbox": "_toolboxes",
    "weighting_toolbox": "_toolboxes",
}
_PACKAGES = ("algorithms", "plots", "tools")

__all__ = [*_HOMES, *_PACKAGES]

if TYPE_CHECKING:
    from deap_fs import algorithms as algorithms
    from deap_fs import plots as plots
    from deap_fs import tools as tools
    from deap_fs._toolboxes import retrieval_toolbox as retrieval_toolbox
    from deap_fs._toolboxes import selection_toolbox as selection_toolbox
    from deap_fs._toolboxes import weighting_toolbox as weighting_toolbox
    from deap_fs.evaluation._process_pool import process_pool as process_pool
    from deap_fs.fitness._c45 import C45Fitness as C45Fitness
    from deap_fs.fitness._estimator import EstimatorFitness as EstimatorFitness
    from deap_fs.fitness._function import FunctionFitness as FunctionFitness
    from deap_fs.fitness._pairs import NeighborsFitness as NeighborsFitness
    from deap_fs.fitness._pairs import PNNFitness as PNNFitness
    from deap_fs.fitness._retrieval import RetrievalFitness as RetrievalFitness
    from deap_fs.models._c45 import C45Classifier as C45Classifier
    from deap_fs.models._case_base import CaseBase as CaseBase
    from deap_fs.models._neighbors import WeightedNeighborsClassifier as WeightedNeighborsClassifier
    from deap_fs.models._pnn import GRNNRegressor as GRNNRegressor
    from deap_fs.models._pnn import PNNClassifier as PNNClassifier
    from deap_fs.selectors._relieff import ReliefF as ReliefF
    from deap_fs.selectors._resampled import ResampledSelector as ResampledSelector
    from deap_fs.selectors._weighter import FeatureWeighter as FeatureWeighter
    from deap_fs.selectors._wrapper import WrapperSelector as WrapperSelector
    from deap_fs.study._frequencies import disparity as disparity
    from deap_fs.tables._read import read_table as read_table


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"deap_fs.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'deap_fs' has no attribute {name!r}")
    return getattr(importlib.import_module(f"deap_fs.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
