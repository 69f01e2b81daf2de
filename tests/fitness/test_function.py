import numpy as np
import pytest

from deap_fs import FunctionFitness, selection_toolbox, weighting_toolbox
from deap_fs._errors import InputError
from deap_fs.fitness._base import WORST


def test_a_mask_arrives_as_booleans_and_weights_as_floats():
    values = np.array([1.0, 10.0, 100.0])
    masks = selection_toolbox(FunctionFitness(lambda mask: values[mask].sum(), 3))
    weights = weighting_toolbox(FunctionFitness(lambda genes: values @ genes, 3))
    assert masks.evaluate([1, 0, 1]) == (101,)
    assert weights.evaluate([1, 0.5, 0.25]) == (31,)


@pytest.mark.parametrize("result", [2, 2.0, (2,), [2.0], np.float32(2), np.array([[2]])], ids=repr)
def test_one_number_may_come_in_any_wrapping(result):
    assert FunctionFitness(lambda mask: result, 2)([1, 0]) == 2.0


@pytest.mark.parametrize("result", [np.nan, np.inf, 1e200])
def test_a_failure_counts_as_worst(result):
    fitness = FunctionFitness(lambda mask: result, 2)
    assert fitness([1, 0]) == WORST
    assert selection_toolbox(fitness).evaluate([1, 0]) == (WORST,)


@pytest.mark.parametrize("result", [None, (1, 2), (), "low", ("1",), (None,), {"error": 1}, 1j])
def test_anything_but_one_number_is_refused(result):
    with pytest.raises(InputError, match="must return one number"):
        FunctionFitness(lambda mask: result, 2)([1, 0])


def test_the_function_may_change_its_argument():
    toolbox = selection_toolbox(FunctionFitness(lambda mask: mask.fill(0) or 1, 3))
    member = toolbox.individual()
    before = list(member)
    assert toolbox.evaluate(member) == (1,)
    assert list(member) == before


def test_the_functions_own_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        FunctionFitness(lambda mask: 1 / 0, 2)([1, 0])


def test_columns_go_by_the_given_names():
    fitness = FunctionFitness(sum, 2, feature_names=["dose", "age"])
    assert selection_toolbox(fitness).features([0, 1]) == ["age"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": 3}, "must be callable"),
        ({"n_features": 0}, "n_features must be"),
        ({"feature_names": ["a", "a"]}, "2 different names"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        FunctionFitness(**{"function": sum, "n_features": 2, **options})
