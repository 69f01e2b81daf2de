"""Running named tasks on workers, and saving their results in a checkpoint."""

from deap_fs.tasks._checkpoint import CHECKPOINT_FILE, recorded_settings
from deap_fs.tasks._fingerprints import fingerprints
from deap_fs.tasks._task import Task
from deap_fs.tasks._workers import Resources, Workers, Workload, open_workers
