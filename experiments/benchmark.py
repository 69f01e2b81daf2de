"""Every benchmark. Speeds are ratios within one run, on one thread unless a part says otherwise.

It needs the peers: pip install ".[peers,dask]". Run it on an idle machine.
"""

from threadpoolctl import threadpool_limits

from experiments import (
    peers,
    scale,
    speed_boosting,
    speed_kernels,
    speed_linear,
    speed_retrieval,
    speed_searches,
)
from experiments.harness import main

PARTS = [
    speed_kernels.evaluation,
    speed_kernels.threads,
    speed_kernels.weighted_neighbours,
    speed_boosting.boosting,
    speed_linear.linear_forward,
    speed_linear.linear_flip,
    speed_searches.forward,
    speed_searches.genetic,
    speed_searches.estimator_overhead,
    speed_searches.processes,
    speed_retrieval.c45,
    speed_retrieval.relieff,
    speed_retrieval.retrieval,
    scale.start_up,
    scale.first_run,
    scale.big_tables,
    scale.many_classes,
    scale.real_tables,
    scale.older_presets,
    scale.checkpoints,
    scale.cluster,
    peers.peers,
]

if __name__ == "__main__":
    with threadpool_limits(1):
        main(__doc__, PARTS)
