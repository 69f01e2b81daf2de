"""What the user typed."""

import re
import shlex
from typing import Any

_NO_EFFECT_ON_THE_ANSWER = ("jobs", "scheduler", "out", "json")

_OPTION_OF = {
    "costs": "cost",
    "fixed_features": "fixed",
    "n_neighbors": "neighbors",
    "ngen": "generations",
    "population_size": "population",
    "The number of runs": "runs",
}
# Text in quotes is the user's, and so is a word within a path. A plain word such as "search"
# stands for a parameter only where a message says what it must be, or to set it.
_PARAMETER = re.compile(
    r"""(?<=no setting )'(?P<setting>\w+)'|(?<!\w)'[^']*'|"[^"]*"|(?<![\w./-])(?P<name>"""
    r"(?:The number of runs|[a-z]+)(?= must be )|(?<=set )[a-z]+(?= to )|[a-z]+_[a-z_]+"
    r")(?![./-]?\w)"
)


class Invocation:
    """A command's options, as attributes."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        try:
            return self._context.params[name]
        except KeyError:
            raise AttributeError(name) from None

    def reworded(self, message: str) -> str:
        """Name this command's options where a message names Python's parameters."""
        flags = {option.name: option.opts[0] for option in self._context.command.params}

        def flag(found: re.Match[str]) -> str:
            name = found["setting"] or found["name"]
            return flags.get(_OPTION_OF.get(name, name), found[0])

        message = message.replace(" must be one of None, ", " must be one of ")
        return _PARAMETER.sub(flag, message).replace("scoring='r2'", "--scoring r2")

    def given(self, **options: str) -> dict[str, Any]:
        """Map each parameter to the value of the option that it names, if that was given."""
        values = {parameter: self._context.params[name] for parameter, name in options.items()}
        return {parameter: value for parameter, value in values.items() if value is not None}

    def command(self) -> str:
        """Spell a command that repeats the answer."""
        words = ["deap-fs", self._context.command.name]
        for parameter in self._context.command.params:
            value = self._context.params[parameter.name]
            if parameter.name in _NO_EFFECT_ON_THE_ANSWER or value is None:
                continue
            if parameter.param_type_name == "argument":
                words.append(f"./{value}" if value.startswith("-") and value != "-" else value)
            elif value != parameter.default or parameter.name == "seed":
                for one in value if isinstance(value, list | tuple) else [value]:
                    words += [parameter.opts[0], str(one)]
        return shlex.join(words)
