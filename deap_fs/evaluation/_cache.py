"""A cache from a chromosome's bytes to its measures (error, tree size), before any penalty."""

from itertools import islice
from typing import NamedTuple

_MAX_CACHE_BYTES = 2**27
_BYTES_AN_ENTRY = 220


class CacheInfo(NamedTuple):
    hits: int
    misses: int
    currsize: int


class Cache:
    """Holds about 128 MB; when full, it forgets its older half."""

    def __init__(self) -> None:
        self.entries: dict[bytes, list[float]] = {}
        self.hits = 0
        self.misses = 0

    def add(self, measured: dict[bytes, list[float]]) -> None:
        self.entries.update(measured)
        if (
            len(self.entries) * (len(next(iter(measured), b"")) + _BYTES_AN_ENTRY)
            > _MAX_CACHE_BYTES
        ):
            entries = self.entries.copy()
            self.entries = dict(islice(entries.items(), len(entries) // 2, None))

    def info(self) -> CacheInfo:
        return CacheInfo(self.hits, self.misses, len(self.entries))
