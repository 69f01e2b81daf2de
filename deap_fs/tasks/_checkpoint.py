"""Finished work, saved as it comes, so that a broken run can go on where it stopped.

A checkpoint is one text file that only grows. Each line is a CRC-32, a tab and a body:

    header    {"format": 1, "identity": {...}}
    record    stamp <tab> key as JSON <tab> value as JSON

A line that fails its checksum is skipped. Each is written between two line ends of its own, so
damage cannot spread to a neighbour. The stamp is a digest of the header: it tells whose a record
is when the header itself is lost. Every later format must keep the header line as it is here.
"""

import base64
import contextlib
import hashlib
import json
import os
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from deap_fs._errors import InputError
from deap_fs.files import make_folder, unwritable

FORMAT = 1
CHECKPOINT_FILE = "checkpoint.log"
LOCK_NAME = ".checkpoint.lock"
_DIGESTS = ("data", "fixed, linked and costs", "sample weights", "times", "splits", "panels")
"""Their values would tell a user nothing."""
_SYNC_SECONDS = 1.0


class Checkpoint:
    """The saved work of one run: a context manager that holds its folder against other runs.

    `identity` holds a fingerprint under "data", and the settings. A setting of None is the same
    as an absent one, so a release can add settings and still resume older checkpoints.
    """

    def __init__(self, folder: str | os.PathLike[str], identity: Mapping[str, Any]) -> None:
        self._folder = Path(folder)
        self._path = self._folder / CHECKPOINT_FILE
        self._identity = _canonical(identity)
        self._header = json.dumps({"format": FORMAT, "identity": self._identity}).encode()
        self._stamp = hashlib.sha256(self._header).hexdigest()[:16].encode()
        self._records: dict[bytes, bytes] = {}
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        import filelock

        make_folder(self._folder)
        with contextlib.ExitStack() as stack:
            try:
                # Taking the lock touches the folder, so another run's work is refused before it.
                # Only what is read under the lock is final.
                self._read()
                lock = filelock.FileLock(self._folder / LOCK_NAME, thread_local=False)
                stack.enter_context(lock.acquire(blocking=False))
                has_header = self._read()
                self._file = stack.enter_context(self._path.open("ab", buffering=0))
            except filelock.Timeout:
                raise InputError(
                    f"Another run is using {self._folder}; wait for it or choose another folder."
                ) from None
            except OSError as error:
                raise unwritable(self._path, error) from error
            self._synced_at, self._unsynced = time.monotonic(), False
            if not has_header:
                self._append(self._header)
            self._held = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._writing, self._held:
            try:
                self._sync()
            except OSError as error:
                if kind is None:
                    raise self._unsaved(error) from error

    def get(self, key: str) -> Any:
        """Give a fresh copy of the value last saved under `key`, or None."""
        text = self._records.get(json.dumps(key).encode())
        return None if text is None else json.loads(text, object_hook=_decoded)

    def put(self, key: str, value: Any) -> None:
        """Save JSON data, in which arrays and bytes may appear. Tuples come back as lists."""
        name = json.dumps(key).encode()
        text = json.dumps(_encoded(value), separators=(",", ":")).encode()
        with self._writing:
            self._append(b"\t".join([self._stamp, name, text]))
            self._records[name] = text

    def _read(self) -> bool:
        """Load the records, refusing another run's, and tell whether the header is sound."""
        has_header, foreign = False, False
        for body in _sound_lines(self._path):
            if body.startswith(b"{"):
                self._check(json.loads(body))
                has_header = True
            elif body.startswith(self._stamp):
                _, name, text = body.split(b"\t")
                self._records[name] = text
            else:
                foreign = True
        if foreign:
            raise self.refusal("other data or settings")
        return has_header

    def _check(self, header: dict[str, Any]) -> None:
        if header["format"] > FORMAT:
            raise InputError(
                f"{self._path} has a newer format ({header['format']}) than this deap-fs reads "
                f"({FORMAT}); upgrade deap-fs or choose another folder."
            )
        stored, differences = header["identity"], []
        for name in sorted(stored.keys() | self._identity.keys()):
            old, new = stored.get(name), self._identity.get(name)
            if repr(old) != repr(new):
                differences.append(
                    f"other {name}" if name in _DIGESTS else f"{name} {old!r}, not {new!r}"
                )
        if differences:
            raise self.refusal("; ".join(differences))

    def refusal(self, difference: str) -> InputError:
        return InputError(
            f"{self._folder} holds the checkpoint of another run ({difference}); "
            "repeat that run or choose another folder."
        )

    def _append(self, body: bytes) -> None:
        rest = memoryview(b"\n%08x\t%b\n" % (zlib.crc32(body), body))
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
            self._unsynced = True
            if time.monotonic() - self._synced_at >= _SYNC_SECONDS:
                self._sync()
        except OSError as error:
            raise self._unsaved(error) from error

    def _sync(self) -> None:
        if self._unsynced:
            os.fsync(self._file.fileno())
            self._synced_at, self._unsynced = time.monotonic(), False

    def _unsaved(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot write {self._path} ({error.strerror or error}); finished work is kept, "
            "so make room on the disk and run again to go on."
        )


def recorded_settings(folder: Any) -> dict[str, Any]:
    """Give the settings of the run whose checkpoint is in this folder, if there is one."""
    if isinstance(folder, str | os.PathLike):
        with contextlib.suppress(OSError):
            for body in _sound_lines(Path(folder, CHECKPOINT_FILE)):
                if body.startswith(b"{"):
                    return json.loads(body).get("identity", {})
    return {}


def _sound_lines(path: Path) -> Iterator[bytes]:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            checksum, _, body = line.rstrip(b"\r\n").partition(b"\t")
            if body and checksum == b"%08x" % zlib.crc32(body):
                yield body


def _canonical(identity: Mapping[str, Any]) -> dict[str, Any]:
    """Spell equal identities alike: sorted, without None, 1.0 as 1 and tuples as lists."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    given = {name: value for name, value in identity.items() if value is not None}
    text = json.dumps(given, sort_keys=True, default=lambda numpy_value: numpy_value.tolist())
    return json.loads(text, parse_float=number)


def _encoded(value: Any) -> Any:
    """Make every JSON object a tag, dictionaries included, so that no data can pass for one."""
    if isinstance(value, list | tuple):
        return [_encoded(element) for element in value]
    if isinstance(value, dict):
        if not all(isinstance(key, str | int) for key in value):
            raise TypeError("The keys of a saved dictionary must be text or whole numbers.")
        return {"dict": [[key, _encoded(element)] for key, element in value.items()]}
    if isinstance(value, bytes | bytearray):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.dtype.str, value.shape, _encoded(value.tobytes())]}
    return value.item() if isinstance(value, np.generic) else value


def _decoded(tag: dict[str, Any]) -> Any:
    if "dict" in tag:
        return dict(tag["dict"])
    if "bytes" in tag:
        return base64.b64decode(tag["bytes"])
    dtype, shape, data = tag["array"]
    return np.frombuffer(data, dtype).reshape(shape).copy()
