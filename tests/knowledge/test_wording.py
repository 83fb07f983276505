import numpy as np

from knowledge.wording import percent, percents_together


def whole(text):
    return {"<1%": 0, ">99%": 100}.get(text) if text[0] in "<>" else int(text[:-1])


def test_percentages_add_up_to_100_and_to_their_headline_and_stay_within_a_point():
    rng = np.random.default_rng(0)
    for shares in (*rng.dirichlet([1] * 4, 1000), *rng.dirichlet([0.15] * 4, 1000), [0.29, 0.57, 0.07, 0.07]):
        shown = [whole(text) for text in percents_together(dict(zip("abcd", shares, strict=True)), "ab").values()]
        assert sum(shown) == 100
        assert shown[0] + shown[1] == whole(percent(shares[0] + shares[1]))
        assert np.abs(np.array(shown) - 100 * np.array(shares)).max() <= 1


def test_the_point_that_is_left_over_goes_to_the_largest_remainder():
    shown = percents_together({"a": 0.756, "b": 0.147, "c": 0.094, "d": 0.003}, "ab")
    assert list(shown.values()) == ["75%", "15%", "10%", "<1%"]
