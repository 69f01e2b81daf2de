"""Standard streams that are closed, full or gone end a command without a traceback."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator

_WRITE_FAULTS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    if sys.stdout is None:
        # Writing to this fails, so a result is not lost in silence.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in _WRITE_FAULTS or error.filename:
            raise
        # A reader such as `head` that has had enough needs no message.
        is_gone = error.errno == errno.EPIPE
        with contextlib.suppress(OSError):
            if not is_gone:
                print(
                    f"Error: Cannot write to standard output ({error.strerror}); send it "
                    "somewhere else.",
                    file=sys.stderr,
                    flush=True,
                )
        _discard_output()
        sys.exit(1 if is_gone else 2)


@contextlib.contextmanager
def as_aftermath(done: str) -> Iterator[None]:
    """Tell of a change that is made. If that fails, the command must still not seem to have."""
    try:
        yield
        sys.stdout.flush()
    except (OSError, SystemExit):  # Rich exits on a broken pipe.
        with contextlib.suppress(OSError):
            print(
                f"Warning: {done}, but the report could not be written.",
                file=sys.stderr,
                flush=True,
            )
        _discard_output()


def _discard_output() -> None:
    """Python would try once more to write what is left, and complain."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
