"""What the user typed."""

import os
import shlex
from pathlib import Path
from typing import Any

_NO_EFFECT_ON_THE_ANSWER = ("jobs", "scheduler", "out", "json", "details")

# The Python parameters whose flag has another name.
_FLAG_NAMES = {
    "fixed_features": "fixed",
    "groups": "group",
    "n_features_to_select": "size",
    "n_neighbors": "neighbors",
    "n_runs": "runs",
    "ngen": "generations",
    "population_size": "population",
    "pos_label": "positive",
    "sample_weight": "weights",
}


class Invocation:
    """A command's options, as attributes."""

    def __init__(self, context: Any) -> None:
        self.context = context
        for name in ("out", "folder"):  # Older versions of Typer leave a path as text here.
            if context.params.get(name) is not None:
                context.params[name] = Path(context.params[name])

    def __getattr__(self, name: str) -> Any:
        try:
            return self.context.params[name]
        except KeyError:
            raise AttributeError(name) from None

    def get(self, name: str) -> Any:
        """Give an option's value, or None if this command does not have it."""
        return self.context.params.get(name)

    def flags(self) -> dict[str, str]:
        """Map the name of each Python parameter to this command's flag for it."""
        flags = {option.name: option.opts[0] for option in self.context.command.params}
        return flags | {name: flags[own] for name, own in _FLAG_NAMES.items() if own in flags}

    def given(self, **options: str) -> dict[str, Any]:
        """Map each parameter to the value of the option that it names, if that was given."""
        values = {parameter: self.context.params[name] for parameter, name in options.items()}
        return {parameter: value for parameter, value in values.items() if value is not None}

    def command(self, defaults: bool = False, /, **settled: Any) -> str:
        """Spell a command that repeats the answer. `settled` options replace those typed.

        With `defaults`, options that are at their default are spelled too.
        """
        words = ["deap-fs", self.context.command.name]
        for parameter in self.context.command.params:
            value = settled.get(parameter.name, self.context.params[parameter.name])
            if parameter.name in _NO_EFFECT_ON_THE_ANSWER or value is None:
                continue
            if parameter.param_type_name == "argument":
                words.append(f"./{value}" if value.startswith("-") and value != "-" else value)
            elif parameter.is_flag:
                words += parameter.opts[:1] if value else []
            elif defaults or value != parameter.default or parameter.name == "seed":
                for one in value if isinstance(value, list | tuple) else [value]:
                    words += [parameter.opts[0], str(one)]
        return " ".join(map(_quoted, words))

    def piped(self) -> bool:
        """Did the table come through a pipe, which the command cannot open again?"""
        file = self.get("file")
        return file is not None and (
            file == "-" or file.startswith(("/dev/stdin", "/dev/fd/")) or not os.path.isfile(file)
        )


def _quoted(word: str) -> str:
    """Quote for any POSIX shell, and spell out what copying from a page would change.

    A browser copies a no-break space as an ordinary one, and shows no control character.
    """
    if word.isprintable():
        return shlex.quote(word)
    spelled = (
        letter
        if letter.isalnum() or letter in " ._/,="
        else "".join(f"\\{byte:03o}" for byte in os.fsencode(letter))
        for letter in word
    )
    return f"\"$(printf '{''.join(spelled)}')\""
