import math

from hypothesis import given
from hypothesis import strategies as st

from knowledge.learning.dependence import both

SHARE = st.floats(0.01, 0.99)


@given(SHARE, SHARE, st.floats(-6, 6))
def test_the_joint_has_the_margins_and_the_odds_ratio_that_were_asked_for(first, second, log_ratio):
    a = both(first, second, log_ratio)
    b, c, d = first - a, second - a, 1 - first - second + a
    assert min(a, b, c, d) > 0
    assert math.isclose(math.log(a * d / (b * c)), log_ratio, abs_tol=1e-6)
