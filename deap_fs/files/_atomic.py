"""Writing files so that each is either whole or as it was before."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from deap_fs._errors import InputError

_CLOCK_SECONDS = 2  # The start of a process, and on some disks a file's time, is this coarse.


def write_together(folder: str | os.PathLike[str], files: Mapping[str, bytes]) -> None:
    """Create the folder if need be, and replace none of its files until all are on the disk."""
    make_folder(Path(folder))
    _write({Path(folder, name): data for name, data in files.items()})


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file, not a folder; choose another name.") from None
    except OSError as error:
        raise unwritable(folder, error) from error


def unwritable(path: Path, error: OSError) -> InputError:
    cause = error.strerror or error
    return InputError(f"Cannot write {path} ({cause}); put that right or choose another place.")


def _draft_name() -> str:
    """The first half is the writer's process id, so that a later run can tell if it is gone."""
    return f".{os.getpid():08x}{secrets.token_hex(4)}.part"


def _clear_drafts(folder: Path) -> None:
    """Remove what a writer that was killed left behind."""
    for draft in folder.glob(f".{'[0-9a-f]' * 16}.part"):
        with contextlib.suppress(OSError):
            if not _is_being_written(draft):
                draft.unlink()


def _is_being_written(draft: Path) -> bool:
    import psutil

    try:
        began = psutil.Process(int(draft.name[1:9], 16)).create_time()
    except (psutil.NoSuchProcess, OverflowError):
        return False
    except psutil.AccessDenied:
        return True
    # A process that began after the draft has only been given the same id.
    return began <= draft.stat().st_mtime + _CLOCK_SECONDS


def _write(files: Mapping[Path, bytes]) -> None:
    # A link is written through, as open() would do.
    targets = {path: Path(os.path.realpath(path)) for path in files}
    drafts = {path: targets[path].parent / _draft_name() for path in files}
    for folder in {target.parent for target in targets.values()}:
        _clear_drafts(folder)
    try:
        for path, data in files.items():
            if path.exists() and not path.is_file():
                raise OSError("it is not an ordinary file")
            with drafts[path].open("xb") as draft:
                if path.exists():
                    shutil.copymode(path, drafts[path])
                draft.write(data)
                draft.flush()
                os.fsync(draft.fileno())
        for path in files:
            os.replace(drafts[path], targets[path])
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        for leftover in drafts.values():
            with contextlib.suppress(OSError):
                leftover.unlink()
