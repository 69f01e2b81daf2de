import os
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.fitness._pairs import PairFitness
from deap_fs.learners._describe import describe
from deap_fs.study.weigh import _workflow
from deap_fs.tasks import _workers
from deap_fs.tasks._checkpoint import CHECKPOINT_FILE, Checkpoint
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LONGER_GA = {"population_size": 8, "ngen": 8}
SELECTORS = [
    lambda: ResampledSelector(n_runs=5),
    lambda: ResampledSelector(n_runs=2, search="nsga2", search_params=SMALL_GA),
    lambda: WrapperSelector(search="ga", search_params=LONGER_GA),
    lambda: FeatureWeighter(n_runs=1, search_params=SMALL_GA),
    lambda: FeatureWeighter(preset="paper", search_params=LONGER_GA),
]


@pytest.fixture
def meter(monkeypatch):
    """Counts the calls that score candidates, and presses Ctrl-C at the call `meter.last`."""
    monkeypatch.setattr(_workers, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(_workflow, "N_DESCENTS", 1)

    def meter(method):
        def counted(*args):
            meter.calls += 1
            if meter.calls == meter.last:
                raise KeyboardInterrupt
            return method(*args)

        return counted

    meter.calls, meter.last = 0, None
    for name in ("_measure", "measure_masks"):
        monkeypatch.setattr(PairFitness, name, meter(getattr(PairFitness, name)))
    return meter


@pytest.mark.parametrize("make", SELECTORS)
@pytest.mark.parametrize("damage", ["Ctrl-C", "cut off"])
def test_a_broken_fit_goes_on_to_the_same_answer_with_less_work(make, damage, meter, tmp_path):
    X, y = planted(n_noise=8)
    whole = make().set_params(random_state=0).fit(X, y)
    all_calls, meter.calls = meter.calls, 0
    selector = make().set_params(random_state=0, checkpoint=tmp_path)
    if damage == "Ctrl-C":
        meter.last = all_calls * 2 // 3
        with pytest.raises(KeyboardInterrupt):
            selector.fit(X, y)
    else:
        selector.fit(X, y)
        os.truncate(
            tmp_path / CHECKPOINT_FILE, (tmp_path / CHECKPOINT_FILE).stat().st_size * 2 // 3
        )
    meter.calls, meter.last = 0, None
    pd.testing.assert_frame_equal(selector.fit(X, y).results_, whole.results_, check_exact=True)
    assert getattr(selector, "estimate_", None) == getattr(whole, "estimate_", None)
    assert meter.calls < all_calls


def test_an_unseeded_fit_resumes_with_the_seed_that_it_drew(tmp_path):
    first, second = (ResampledSelector(n_runs=2, checkpoint=tmp_path).fit(*planted()) for _ in "12")
    assert first._result.method == second._result.method


def test_a_full_disk_keeps_the_finished_work(tmp_path, monkeypatch):
    put = Checkpoint.put

    def fill(self, key, value):
        if key == "run 1":
            raise InputError("Cannot write") from OSError("No space left")
        put(self, key, value)

    monkeypatch.setattr(Checkpoint, "put", fill)
    with pytest.raises(InputError):
        ResampledSelector(n_runs=2, checkpoint=tmp_path).fit(*planted())
    assert b'"run 0"' in (tmp_path / CHECKPOINT_FILE).read_bytes()


def test_other_folds_do_not_resume_a_single_search(tmp_path):
    WrapperSelector(cv=3, checkpoint=tmp_path).fit(*planted())
    with pytest.raises(InputError, match="another run"):
        WrapperSelector(cv=4, checkpoint=tmp_path).fit(*planted())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (GaussianNB(priors=[0.001] * 1000), GaussianNB(priors=[0.001] * 500 + [0.002] * 500)),
        (lambda: 1, lambda: 2),
        (lambda: lambda: 1, lambda: lambda: 2),
        (lambda *, k=1: k, lambda *, k=2: k),
        (make_scorer(lambda y, p: 1), make_scorer(lambda y, p: 2)),
    ],
)
def test_things_that_differ_are_described_differently(first, second):
    assert describe(first) != describe(second)


def test_a_function_is_described_alike_in_every_interpreter():
    code = (
        "from deap_fs.learners._describe import describe;"
        "print(describe([lambda x: x in {'a', 'b', 'c', 'd', 'e'}, object()]))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second
