"""Writing files so that each is either whole or as it was before."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from deap_fs._errors import InputError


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


def _write(files: Mapping[Path, bytes]) -> None:
    # A link is written through, as open() would do.
    targets = {path: Path(os.path.realpath(path)) for path in files}
    drafts = {path: targets[path].parent / f".{secrets.token_hex(8)}.part" for path in files}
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
