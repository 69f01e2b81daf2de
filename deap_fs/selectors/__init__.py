"""Thin fronts for scikit-learn."""

from deap_fs.selectors._relieff import ReliefF
from deap_fs.selectors._resampled import ResampledSelector
from deap_fs.selectors._weighter import FeatureWeighter
from deap_fs.selectors._wrapper import WrapperSelector
