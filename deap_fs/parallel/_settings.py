"""Carrying scikit-learn's settings to a worker. Each thread and each process has its own."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from deap_fs.parallel._transport import Job

_MODULE = "sklearn._config"


class Settings(NamedTuple):
    values: dict[str, Any]
    changed: bool


def with_settings(items: Iterable[Any]) -> list[tuple[Settings | None, Any]]:
    """Pair each item with the caller's settings. There are none until scikit-learn is imported."""
    module, settings = sys.modules.get(_MODULE), None
    if module is not None and hasattr(module, "get_config"):
        values = module.get_config()
        settings = Settings(values, values != getattr(module, "_global_config", None))
    return [(settings, item) for item in items]


def under_settings(job: Job, entry: tuple[Settings | None, Any]) -> Any:
    """Run the job on one entry of `with_settings`. The defaults are not worth an import."""
    settings, item = entry
    if settings is None or not (settings.changed or _MODULE in sys.modules):
        return job(item)
    from sklearn import config_context, get_config

    # A cluster may have another release, with other settings.
    known = {name: settings.values[name] for name in get_config().keys() & settings.values.keys()}
    with config_context(**known):
        return job(item)
