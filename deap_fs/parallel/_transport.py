"""Serializing jobs, items and results, so that lambdas and errors can pass between processes."""

import contextlib
import pickle
import threading
import traceback
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cloudpickle

from deap_fs._errors import InputError

Job = Callable[[Any], Any]


class PoolError(RuntimeError):
    """A worker or the scheduler was lost. The input is not the cause."""


class WorkerTraceback(Exception):
    """Attached as the cause of a job's exception, to show the traceback from the worker."""


class Payload:
    """A job in the calling process. It has a unique name, and is pickled at most once."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.token = uuid.uuid4().hex

    @cached_property
    def payload(self) -> bytes:
        return pack(self.job)


class Delivery:
    """A job in a worker. It takes a serialized item, and returns a serialized result or error."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._job: Job | None = None
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Delivery, (self._payload,)

    def __call__(self, item: bytes) -> bytes:
        try:
            with self._loading:
                if self._job is None:
                    self._job = _load(self._payload)
            return cloudpickle.dumps((self._job(_load(item)), None))
        except BaseException as error:
            return _pack_error(error)


def pack(value: Any) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The work cannot be sent to another process ({error}); "
            "leave that object out of it or use a pool of threads."
        ) from error


def unpack(outcome: bytes) -> Any:
    """Return the result of a `Delivery`, or raise its exception."""
    value, trace = pickle.loads(outcome)
    if trace is not None:
        raise value from WorkerTraceback(f"\n{trace}")
    return value


def missing_package(error: ImportError) -> InputError:
    return InputError(
        f"A worker cannot load its work ({error}); "
        "install deap-fs and the same other packages for every worker."
    )


def _load(data: bytes) -> Any:
    try:
        return pickle.loads(data)
    except ImportError as error:
        raise missing_package(error) from error


def _pack_error(error: BaseException) -> bytes:
    """Pack the most faithful copy that loads again.

    Pickle calls an exception's constructor with its `args`, which breaks or garbles any exception
    whose constructor takes something else; and its attributes may not pickle at all.
    """
    kind, trace = type(error), "".join(traceback.format_exception(error))
    for copy in (error, _Bare(kind, error.args, vars(error)), _Bare(kind, (str(error),), {})):
        with contextlib.suppress(Exception):
            outcome = cloudpickle.dumps((copy, trace))
            if str(pickle.loads(outcome)[0]) == str(error):
                return outcome
    return pickle.dumps((RuntimeError(f"{kind.__name__}: {error}"), trace))


class _Bare:
    """Unpickles as an exception whose constructor has not run."""

    def __init__(self, kind: type, args: tuple[Any, ...], attributes: dict[str, Any]) -> None:
        self._recipe = _bare, (kind, args), attributes

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


def _bare(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    error = kind.__new__(kind)
    error.args = args
    return error
