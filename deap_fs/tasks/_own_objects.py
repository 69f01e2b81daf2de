"""Refusing a checkpoint if a value has changed within the user's estimator, scorer or search."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from deap_fs._errors import InputError
from deap_fs.tasks._checkpoint import Checkpoint
from deap_fs.tasks._fingerprints import CODE, fingerprints

_KEY = "own objects"
_MAX_NAMED = 3


@contextlib.contextmanager
def checking_objects(saved: Checkpoint, objects: Mapping[str, Any]) -> Iterator[None]:
    """Each value must be as it was when a run on this checkpoint began or ended.

    The end counts too, because a function may count its own calls or keep a log of them.
    """
    if not objects:
        yield
        return
    known, now = saved.get(_KEY), _fingerprints(objects)
    if known is None:
        if saved.get("seed") is not None and any(path.endswith(CODE) for path in now):
            warnings.warn(
                "This checkpoint does not record the values that your functions use. If you have "
                "changed one since the run began, choose another folder.",
                stacklevel=2,
            )
        saved.put(_KEY, known := [now])
    paths = {path for state in (now, *known) for path in state}
    changed = sorted(p for p in paths if all(now.get(p) != state.get(p) for state in known))
    if changed:
        raise saved.refusal(f"changed: {'; '.join(changed[:_MAX_NAMED])}")
    try:
        yield
    finally:
        with contextlib.suppress(InputError):  # A full disk must not hide how the run ended.
            if (last := _fingerprints(objects)) not in known:
                saved.put(_KEY, [*known, last])


def _fingerprints(objects: Mapping[str, Any]) -> dict[str, str]:
    try:
        return fingerprints(objects)
    except RecursionError:
        raise InputError(
            "Your estimator, scorer or search holds objects nested too deeply for a checkpoint to "
            "compare; leave out checkpoint."
        ) from None
