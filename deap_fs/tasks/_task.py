"""One piece of a study's work."""

from dataclasses import dataclass, is_dataclass
from typing import Any, ClassVar, Generic, TypeVar

Output = TypeVar("Output", covariant=True)


@dataclass(frozen=True)
class Task(Generic[Output]):
    """Work whose result depends on its fields, the study and the seed alone.

    Attributes
    ----------
    name : str
        With `number`, the key under which a checkpoint keeps the result. It must never change.
    returns : type, optional
        The dataclass or named tuple that `run` gives, if it gives one.
    number : int
        Tells this task from the others of its class.
    """

    name: ClassVar[str]
    returns: ClassVar[Any] = None

    number: int

    @property
    def key(self) -> str:
        return f"{self.name} {self.number}"

    def run(self, study: Any) -> Output:
        raise NotImplementedError

    def to_saved(self, result: Any) -> Any:
        if not is_dataclass(result):
            return result
        return {name: value for name, value in vars(result).items() if value is not None}

    def from_saved(self, saved: Any) -> Any:
        if self.returns is None or saved is None:
            return saved
        return self.returns(**saved) if isinstance(saved, dict) else self.returns(*saved)
