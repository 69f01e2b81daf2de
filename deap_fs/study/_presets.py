"""The table of presets."""

from deap_fs._errors import check_choice
from deap_fs.study._preset import Preset
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._preset_guided import GUIDED
from deap_fs.study._preset_paper import PAPER

PRESETS = {preset.name: preset for preset in (GUIDED, AUDITED, PAPER)}


def find_preset(name: str) -> Preset:
    check_choice("preset", name, PRESETS)
    return PRESETS[name]
