"""A checkpoint knows the values within the user's functions and objects."""

import functools
import os
import re
import subprocess
import sys
import threading
import types
import warnings
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from deap.algorithms import eaSimple
from scipy import sparse
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from deap_fs import FeatureWeighter, ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.tasks import CHECKPOINT_FILE
from deap_fs.tasks._fingerprints import fingerprints
from tests.study.tables import SMALL_GA, planted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@dataclass
class Holder:
    value: object

    def method(self):
        return self.value


def script(source, **values):
    """Give the `f` of a script that has these globals."""
    exec(source, namespace := {"__name__": "__main__", **values})
    return namespace["f"]


def module_with(value):
    module = types.ModuleType("settings")
    module.COSTS = value
    return module


PLACES = {
    "closure": lambda value: lambda: value,
    "default": lambda value: lambda costs=value: costs,
    "keyword default": lambda value: lambda *, costs=value: costs,
    "partial": lambda value: functools.partial(print, value),
    "partial keyword": lambda value: functools.partial(print, end=value),
    "global": lambda value: script("def f(): return V", V=value),
    "global of a helper": lambda value: script("def g(): return V\ndef f(): return g()", V=value),
    "global in a comprehension": lambda value: script("f = lambda: [V for _ in 'a']", V=value),
    "module": lambda value: script("f = lambda: settings.COSTS", settings=module_with(value)),
    "class": lambda value: script("class C: costs = V\nf = C()", V=value),
    "global of a method": lambda value: script("class C:\n def m(s): V\nf = C()", V=value),
    "attribute": Holder,
    "bound method": lambda value: Holder(value).method,
    "scorer": lambda value: make_scorer(fbeta_score, beta=value),
    "cached": lambda value: functools.cache(lambda: value),
    "named as a library's": lambda value: functools.wraps(fbeta_score)(lambda: value),
    "step": lambda value: make_pipeline(FunctionTransformer(lambda X: value), GaussianNB()),
}
VALUES = {
    "list": lambda k: [[0, 1], [k, 0]],
    "long array": lambda k: np.where(np.arange(5000) == 2500, k, 0),
    "records": lambda k: np.array([(True, k)], [("event", "?"), ("time", "f8")]),
    "dict": lambda k: defaultdict(float, miss=k),
    "view": lambda k: {"miss": k}.values(),
    "set": lambda k: {("a", k), "b"},
    "frame": lambda k: pd.DataFrame({"a": ["x", "y"], "b": [0, k]}),
    "index": lambda k: pd.Series([1, 2], [0, k]),
    "sparse": lambda k: sparse.csr_array([[0, k]]),
    "decimal": Decimal,
    "pattern": lambda k: re.compile("a" * k),
    "generator": np.random.default_rng,
    "fitted model": lambda k: LinearRegression().fit([[0], [1]], [0, k]),
    "beside a lock": lambda k: Holder((threading.Lock(), k)),
}


@pytest.mark.parametrize("place", PLACES)
def test_only_a_changed_value_changes_the_fingerprints(place):
    for kind, make in VALUES.items():
        first, again, other = (fingerprints({"f": PLACES[place](make(k))}) for k in (1, 1, 2))
        assert first == again, kind
        assert first != other, kind


def test_a_global_that_is_not_read_does_not_count():
    one, other = (script("def f(x): return f(x.shape)", shape=k, V=k) for k in (1, 2))
    assert fingerprints({"f": one}) == fingerprints({"f": other})


def costly(costs):
    return lambda y, predicted: -costs[0] * np.mean(y != predicted)


def evolution(rates):
    return lambda population, toolbox, **rest: eaSimple(population, toolbox, *rates, 1, **rest)


def scaled(factors):
    return make_pipeline(FunctionTransformer(lambda X: X * factors[0]), GaussianNB())


SELECTORS = {
    "costs": lambda k: WrapperSelector(scoring=make_scorer(costly([k]))),
    "scoring > _score_func > costs": lambda k: ResampledSelector(
        n_runs=2, scoring=make_scorer(costly([k]))
    ),
    "search > rates": lambda k: WrapperSelector(search=evolution([0.5, k / 4])),
    "estimator > steps > func > factors": lambda k: WrapperSelector(scaled([k]), cv=2),
    "factors": lambda k: FeatureWeighter(scaled([k]), method="relieff", search_params=SMALL_GA),
}


@pytest.mark.parametrize("name", SELECTORS)
def test_a_changed_value_is_refused_by_name_and_the_folder_stays_good(name, tmp_path):
    def fit(k):
        selector = SELECTORS[name](k).set_params(checkpoint=tmp_path, random_state=0)
        return selector.fit(*planted(n_rows=40, mixed=False)).results_

    first, saved = fit(1), (tmp_path / CHECKPOINT_FILE).read_bytes()
    with pytest.raises(InputError, match=f"checkpoint of another run .*{name}"):
        fit(2)
    assert (tmp_path / CHECKPOINT_FILE).read_bytes() == saved
    pd.testing.assert_frame_equal(fit(1), first)


@pytest.mark.parametrize("changed", ["X", "y", "fit parameters"])
def test_data_that_only_the_estimator_reads_must_not_change(changed, tmp_path):
    class Tagged(RidgeClassifier):
        def fit(self, X, y, tag=None):
            return super().fit(X, y)

    X = planted(mixed=False)[0].to_numpy()

    def fit(**other):
        given = {"X": 0, "y": 0, "fit parameters": 0} | other
        WrapperSelector(Tagged(), cv=2, checkpoint=tmp_path).fit(
            sparse.csr_array(X + given["X"]), X[:, :2] > given["y"], tag=given["fit parameters"]
        )

    fit()
    fit()
    with pytest.raises(InputError, match=f"changed: {changed}"):
        fit(**{changed: 0.5})


def test_a_scorer_may_keep_a_log_of_its_own_calls(tmp_path):
    calls = []

    def scorer(model, X, y):
        calls.append(X.shape)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return model.score(X, y)

    selector = WrapperSelector(GaussianNB(), scoring=scorer, cv=2, checkpoint=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(*planted(mixed=False))
    assert "signal" in selector.fit(*planted(mixed=False)).get_feature_names_out()
    calls.clear()
    selector.fit(*planted(mixed=False))
    assert not calls


def test_a_checkpoint_without_the_values_resumes_with_a_warning(tmp_path):
    """Release 1 wrote the same lines, but for that one."""
    scoring, file = make_scorer(costly([1])), tmp_path / CHECKPOINT_FILE
    selector = WrapperSelector(GaussianNB(), scoring=scoring, cv=2, checkpoint=tmp_path)
    first = selector.fit(*planted(mixed=False)).results_
    file.write_bytes(re.sub(rb'.*"own objects".*', b"", file.read_bytes()))
    with pytest.warns(UserWarning, match="does not record the values"):
        pd.testing.assert_frame_equal(selector.fit(*planted(mixed=False)).results_, first)
    with warnings.catch_warnings(action="error"):
        selector.fit(*planted(mixed=False))


SCRIPT = """
import dataclasses, enum, functools, logging, sys
from random import choice, random
from numpy.random import rand
from sklearn.datasets import load_iris
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from deap_fs import WrapperSelector

X, y = load_iris(return_X_y=True, as_frame=True)
NAMES = set(X) | {("a", "b"), frozenset("xyz")}
COSTS = {name: 1 for name in NAMES}
TREE, LOG = DecisionTreeClassifier(random_state=0).fit(X, y), logging.getLogger("mine")
Kind = enum.Enum("Kind", "HIT MISS")

@dataclasses.dataclass(frozen=True)
class Price:
    kind: Kind = Kind.HIT

class Own(GaussianNB):
    def fit(self, X, y):
        print("fitted")
        return super().fit(X, y)

@functools.cache
def price(one=Price()):
    return one.kind.value

def hits(y, predicted, then, out=sys.stderr):
    NAMES, COSTS, TREE, LOG, X, choice, random, rand
    return then(price() * (y == predicted).mean())

scoring = make_scorer(hits, then=lambda value: value)
WrapperSelector(Own(), scoring=scoring, cv=2, checkpoint="a").fit(X, y)
WrapperSelector(scoring=scoring, checkpoint="b").fit(X, y)
"""


def test_an_unchanged_script_resumes_in_a_new_process(tmp_path):
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert b"fitted" in first
    assert not second
