"""What a folder remembers of its file, so that later files are read in the same way."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from deap_fs._errors import InputError
from deap_fs.files import Dialect

LAYOUT = "reading.json"
FORMAT = 1


class Damaged(InputError):
    """A stored document cannot be understood."""


@dataclass(frozen=True)
class Layout:
    """`columns` are all those of the file, and `offered` those that were offered as features.

    `dates` names the features that held dates, and is None if that was not recorded. `categories`
    has the labels of each nominal feature. `scaling` has the fields of a weighting's `Encoder`.
    `more_outcomes` were predicted together with the `target`, as an event is with its duration.
    """

    target: str | None = None
    identifier: str | None = None
    columns: list[str] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    dialect: Dialect = field(default_factory=Dialect)
    na: list[str] = field(default_factory=list)
    dates: list[str] | None = None
    categories: dict[str, list[Any]] = field(default_factory=dict)
    scaling: dict[str, list[Any]] | None = None
    more_outcomes: list[str] = field(default_factory=list)

    def as_bytes(self, used: Collection[str]) -> bytes:
        """Leave out the labels of the columns that were not `used`, which may be countless."""
        kept = {name: labels for name, labels in self.categories.items() if name in used}
        content = asdict(replace(self, categories={})) | {"categories": kept}
        return f"{json.dumps({'format': FORMAT, **content})}\n".encode()


def load_layout(folder: Path, result: dict[str, Any]) -> Layout:
    """Release 1 stored no layout, but its `result` names the target and the columns."""
    if not (folder / LAYOUT).exists():
        offered = [one["name"] for key in ("features", "skipped") for one in result.get(key, ())]
        return Layout(result.get("target"), None, result.get("columns", []), offered)
    content = load_document(folder / LAYOUT, FORMAT)
    del content["format"]
    try:
        dialect = Dialect(**content.pop("dialect"))
        layout = Layout(dialect=dialect, **content)
        lists = layout.columns + layout.offered + layout.na + (layout.dates or [])
        words = [layout.target or "", layout.identifier or "", *lists]
    except (TypeError, KeyError) as error:
        raise damaged(folder / LAYOUT) from error
    if not all(isinstance(word, str) for word in words):
        raise damaged(folder / LAYOUT)
    return layout


def load_document(path: Path, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        is_newer = content["format"] > newest
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror}); name a folder that --out has written."
        ) from error
    except (ValueError, TypeError, KeyError) as error:
        raise damaged(path) from error
    if is_newer:
        raise InputError(
            f"{path} has format {content['format']}, newer than the format {newest} that this "
            "version reads; upgrade deap-fs."
        )
    return content


def damaged(path: Path) -> InputError:
    return Damaged(f"{path} is damaged; restore a copy, or repeat the command that wrote it.")
