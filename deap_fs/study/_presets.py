"""The table of presets."""

from typing import Any

from deap_fs._errors import check_choice
from deap_fs.study._preset import Preset
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._preset_guided import GUIDED
from deap_fs.study._preset_paper import PAPER
from deap_fs.tasks import recorded_settings

PRESETS = {preset.name: preset for preset in (GUIDED, AUDITED, PAPER)}


def find_preset(name: str | None, checkpoint: Any = None) -> Preset:
    """Without a name, give the preset that a checkpoint recorded, or else the first."""
    if name is None:
        name = recorded_settings(checkpoint).get("preset", next(iter(PRESETS)))
    check_choice("preset", name, PRESETS)
    return PRESETS[name]
