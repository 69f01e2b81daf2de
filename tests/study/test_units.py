"""The target's unit changes no answer."""

import pytest

from deap_fs import ResampledSelector
from deap_fs._errors import InputError
from tests.study.tables import kept, normal

X, RNG = normal(60, 3)
Y = 5 + X.x1 + 0.3 * RNG.normal(size=60)


def answer(unit, **settings):
    study = ResampledSelector(n_runs=2, random_state=0, **settings).fit(X, Y * unit)
    return kept(study), [study.estimate_["selected"], *study.estimate_["interval"]]


@pytest.mark.parametrize(
    ("settings", "units"),
    [
        ({}, [1e-20, 1e13, 1e25]),
        ({"fitness": "linear"}, [1e25]),
        ({"preset": "audited"}, [1e-20, 1e13]),
        ({"preset": "audited", "scoring": "r2"}, [1e25]),
    ],
)
def test_any_unit_gives_the_same_columns_and_estimate(settings, units):
    columns, figures = answer(1, **settings)
    assert "x1" in columns
    for unit in units:
        assert answer(unit, **settings) == (columns, pytest.approx(figures))


def test_a_search_on_errors_that_are_too_large_names_the_cure():
    with pytest.raises(InputError, match="set scoring to 'r2'"):
        answer(1e25, preset="audited")
