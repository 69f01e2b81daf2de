"""From a path to bytes, and from bytes to lines of text."""

import gzip
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, cast

from charset_normalizer import from_bytes

from deap_fs._errors import InputError
from deap_fs.files._job import Job
from deap_fs.files._limits import LONGEST_LINE, check_shape, check_size

_CHUNK = 1 << 20
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]


@contextmanager
def open_bytes(path: str, source: str) -> Iterator[IO[bytes]]:
    """Open a file, or standard input for "-", as a stream that is unpacked and can be rewound."""
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input; pipe a table in or name a file.")
        binary = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        yield unpacked(_spooled(binary, source))
    else:
        with open(path, "rb") as file:
            yield unpacked(file if file.seekable() else _spooled(file, source))


def _spooled(pipe: IO[bytes], source: str) -> IO[bytes]:
    spool = io.BytesIO()
    for chunk in _checked_chunks(pipe, source):
        spool.write(chunk)
    return spool


def unpacked(stream: IO[bytes]) -> IO[bytes]:
    if first_bytes(stream).startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
    return stream


def first_bytes(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def random_access(stream: IO[bytes], source: str) -> IO[bytes]:
    """Check the size of a binary file. If it is packed, unpack it, since its reader jumps about."""
    if isinstance(stream, io.BufferedReader | io.BytesIO):
        check_size(stream.seek(0, io.SEEK_END), source)
        stream.seek(0)
        return stream
    while stream.read(_CHUNK):
        check_size(stream.tell(), source)
    stream.seek(0)
    return io.BytesIO(stream.read())


def _checked_chunks(stream: IO[bytes], source: str) -> Iterator[bytes]:
    size = unbroken = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        check_size(size, source)
        breaks = [found for end in b"\n\r" if (found := chunk.find(end)) >= 0]
        if unbroken + min(breaks, default=len(chunk)) > LONGEST_LINE:
            raise InputError(
                f"{source} has a line longer than the limit of {LONGEST_LINE:,} bytes; "
                "check that it is a table with one row to a line."
            )
        last = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        unbroken = len(chunk) - last - 1 + (0 if breaks else unbroken)
        yield chunk


@dataclass(frozen=True)
class Text:
    """A stream whose encoding and length are known."""

    stream: IO[bytes]
    encoding: str
    n_lines: int
    source: str

    def lines(self) -> Iterator[tuple[int, str]]:
        """Give each line with its number, from the top. Only the latest iterator may be used."""
        self.stream.seek(0)
        decoded = _Borrowed(self.stream, self.encoding)
        try:
            yield 1, decoded.readline().lstrip("\ufeff")
            yield from enumerate(decoded, 2)
        except UnicodeError:
            raise InputError(
                f"{self.source} is not all {self.encoding} text; name its encoding with "
                "--encoding, such as latin-1 or utf-16."
            ) from None


class _Borrowed(io.TextIOWrapper):
    """A view of a stream that leaves the stream open."""

    def close(self) -> None:
        pass


def as_text(stream: IO[bytes], job: Job) -> Text:
    """Check the limits in one pass that keeps nothing, and then find the encoding."""
    n_lines = n_separators = 0
    for chunk in _checked_chunks(stream, job.source):
        n_lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
        n_separators += max(map(chunk.count, b",;\t"))
        check_shape(n_lines - 1, n_separators // max(n_lines, 1) or 1, job.source)
    stream.seek(0)
    job.dialect = replace(job.dialect, encoding=job.options.encoding)
    encoding = job.options.encoding or _encoding(stream, job.source, job.options.usual.encoding)
    return Text(stream, encoding, n_lines, job.source)


def _encoding(stream: IO[bytes], source: str, usual: str | None) -> str:
    """Text that is not Unicode is in the `usual` encoding: that of an earlier file."""
    data = stream.read()
    # A table in UTF-16 has zero bytes. The library's threshold is for prose, and rejects tables.
    tried = _ENCODINGS if 0 in data else _ENCODINGS[:2]
    names = [match.encoding for match in from_bytes(data, cp_isolation=tried, threshold=100)]
    if usual and not any(name.lower().startswith("utf") for name in [usual, *names]):
        return usual
    if not names:
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252, nor a known format; "
            "save it as CSV, or name its encoding with --encoding."
        )
    # It also ranks by likeness to prose, but a table is never valid UTF-8 by chance.
    return "utf-8" if names[0] == "cp1252" and "utf_8" in names else names[0].replace("_", "-")
