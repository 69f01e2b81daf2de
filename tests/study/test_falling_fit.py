import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression

from deap_fs.study.select.curve._rule import falling_fit


@settings(derandomize=True)
@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=40))
def test_the_falling_fit_is_scipys(values):
    expected = isotonic_regression(values, increasing=False).x
    np.testing.assert_allclose(falling_fit(np.array(values)), expected, atol=1e-9)
