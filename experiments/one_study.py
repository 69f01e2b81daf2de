"""A default study by this release or by release 2, with its CPU time.

To have release 2 beside this one, check it out and name the folder in DEAP_FS_RELEASE_2:

    git worktree add ../release-2 595dad9
"""

import os
import pickle
import subprocess
import sys
import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import deap_fs

RELEASE_2 = os.environ.get("DEAP_FS_RELEASE_2")


def study(X: Any, y: Any, **options: Any) -> dict[str, Any]:
    """Columns are given by their positions. `path` has a subset for each size."""
    start = time.process_time()
    fitted = deap_fs.ResampledSelector(**options).fit(X, y)
    seconds, places = time.process_time() - start, X.columns.get_indexer
    path = {len(names): places(list(names)) for names in fitted.path_["features"]}
    chosen = fitted.get_support(True)
    return {"chosen": chosen, "path": path, "seconds": seconds, "estimate": fitted.estimate_}


def study_by_release_2(X: Any, y: Any, **options: Any) -> dict[str, Any]:
    process = _release_2()
    pickle.dump((X, y, options), process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def release_2_environment() -> dict[str, str]:
    """For a Python that is started with -P, so that it does not import from this folder."""
    assert RELEASE_2, "Name a checkout of release 2 in DEAP_FS_RELEASE_2."
    return {**os.environ, "PYTHONPATH": str(Path(RELEASE_2).resolve())}


@cache
def _release_2() -> Any:
    command, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=release_2_environment())


if __name__ == "__main__":
    assert Path(deap_fs.__file__).is_relative_to(os.environ["PYTHONPATH"])
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    while sys.stdin.buffer.peek(1):
        X, y, options = pickle.load(sys.stdin.buffer)
        pickle.dump(study(X, y, **options), sys.stdout.buffer)
        sys.stdout.flush()
