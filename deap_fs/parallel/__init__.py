"""Running one job over many items: on threads, processes or a cluster."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.parallel._cores import n_workers
from deap_fs.parallel._pools import Dispatcher, Pool, thread_pool
from deap_fs.parallel._process_pool import process_pool
from deap_fs.parallel._transport import PoolError

if TYPE_CHECKING:
    from deap_fs.parallel._cluster import connect
else:
    __getattr__ = on_first_use(__name__, "_cluster")
