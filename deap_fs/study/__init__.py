"""The workflows `select`, `weigh` and `index`, and the presets that set them up."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.study._make_problem import check_for_study, make_problem, with_panels
from deap_fs.study._memory import check_memory
from deap_fs.study._own_search import call_own_search
from deap_fs.study._positive import began_with_older_class
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._presets import find_preset
from deap_fs.study._problem import Problem, digest, looks_ahead
from deap_fs.study._results import HeldOut, Indexing, PathPoint, Result, Selection, Weighting
from deap_fs.study._searches import GENETIC, SEARCHES, Searcher, make_searcher
from deap_fs.study._single_search import search_all_rows
from deap_fs.study._vocabulary import DROPPED, KEPT
from deap_fs.study.select._outcomes import Outcomes, select_for_several
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._settings import SelectSettings, make_select_recipe
from deap_fs.study.select._workflow import run_select

if TYPE_CHECKING:
    from deap_fs.study.index._recipe import guess_index_task, make_index_recipe
    from deap_fs.study.index._workflow import build_case_base
    from deap_fs.study.weigh._recipe import METHODS, make_weigh_recipe
    from deap_fs.study.weigh._workflow import run_weigh
else:
    __getattr__ = on_first_use(
        __name__, "weigh._recipe", "weigh._workflow", "index._recipe", "index._workflow"
    )
