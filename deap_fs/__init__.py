"""Feature selection and weighting for DEAP: which columns matter, how much, and how sure.

Names load on first use, so that the command line starts without numba or scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

from deap_fs._imports import keep_moved_modules

keep_moved_modules()

_HOMES = {
    "BoostingFitness": "fitness",
    "BudgetSpent": "evaluation",
    "C45Classifier": "models",
    "C45Fitness": "fitness",
    "CaseBase": "casebase",
    "Comparison": "_compare",
    "EstimatorFitness": "fitness",
    "FeatureWeighter": "selectors",
    "FunctionFitness": "fitness",
    "GRNNRegressor": "models",
    "LinearFitness": "fitness",
    "NeighborsFitness": "fitness",
    "PNNClassifier": "models",
    "PNNFitness": "fitness",
    "ReliefF": "selectors",
    "ResampledSelector": "selectors",
    "RetrievalFitness": "fitness",
    "WeightedNeighborsClassifier": "models",
    "WrapperSelector": "selectors",
    "compare": "_compare",
    "disparity": "evidence",
    "index_cases": "_index_cases",
    "process_pool": "parallel",
    "read_table": "files",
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
    from deap_fs._compare import Comparison as Comparison
    from deap_fs._compare import compare as compare
    from deap_fs._index_cases import index_cases as index_cases
    from deap_fs._toolboxes import retrieval_toolbox as retrieval_toolbox
    from deap_fs._toolboxes import selection_toolbox as selection_toolbox
    from deap_fs._toolboxes import weighting_toolbox as weighting_toolbox
    from deap_fs.casebase import CaseBase as CaseBase
    from deap_fs.evaluation import BudgetSpent as BudgetSpent
    from deap_fs.evidence import disparity as disparity
    from deap_fs.files import read_table as read_table
    from deap_fs.fitness import BoostingFitness as BoostingFitness
    from deap_fs.fitness import C45Fitness as C45Fitness
    from deap_fs.fitness import EstimatorFitness as EstimatorFitness
    from deap_fs.fitness import FunctionFitness as FunctionFitness
    from deap_fs.fitness import LinearFitness as LinearFitness
    from deap_fs.fitness import NeighborsFitness as NeighborsFitness
    from deap_fs.fitness import PNNFitness as PNNFitness
    from deap_fs.fitness import RetrievalFitness as RetrievalFitness
    from deap_fs.models import C45Classifier as C45Classifier
    from deap_fs.models import GRNNRegressor as GRNNRegressor
    from deap_fs.models import PNNClassifier as PNNClassifier
    from deap_fs.models import WeightedNeighborsClassifier as WeightedNeighborsClassifier
    from deap_fs.parallel import process_pool as process_pool
    from deap_fs.selectors import FeatureWeighter as FeatureWeighter
    from deap_fs.selectors import ReliefF as ReliefF
    from deap_fs.selectors import ResampledSelector as ResampledSelector
    from deap_fs.selectors import WrapperSelector as WrapperSelector


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"deap_fs.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'deap_fs' has no attribute {name!r}")
    return getattr(importlib.import_module(f"deap_fs.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
