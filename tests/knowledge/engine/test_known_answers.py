import pytest

from knowledge.engine import Conflict, fit
from tests.knowledge.engine.examples import ANTIGEN, BURGLARY, ROADWORKS, STRICT_TWEETY, TWEETY, answer, rules


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("P(a) = 0.6; P(b|a) = 0.3", "P(b)", 0.38),
        ("P(b|a) = 0.9", "P(a)", 0.409009),
        ("P(b|a) = 0.9", "P(b)", 0.663603),
        ("P(a) IN [0.6, 0.9]", "P(a)", 0.6),
        ("P(d) = 0.00002; P(t|d) = 0.9; P(t|NOT d) = 0.001", "P(d|t)", 0.017682),
        ("P(a) = 0.3; P(b) = 0.8", "P(a AND b)", 0.24),
        ("P(a) = 0.5; P(a OR b) = 0.8", "P(b)", 0.55),
        (TWEETY, "P(flies|penguin)", 0),
        (TWEETY, "P(penguin)", 0.009675),
        (TWEETY, "P(bird)", 0.386992),
        ("P(d) = 0.01; P(t|d) = 0.8; P(t|NOT d) = 0.1", "P(d|t)", 0.074766),
        (ANTIGEN, "P(d|t)", 0.137881),
        (ANTIGEN, "P(d|NOT t)", 0.000537),
        ("P(d) = 0.0021; P(t|d) = 0.95; P(t|NOT d) = 0.75", "P(d|t)", 0.002659),
        (ROADWORKS, "P(a)", 0.46),
        (ROADWORKS, "P(v|a)", 0.913043),
        (ROADWORKS, "P(m|a)", 0.647826),
        (BURGLARY, "P(burglary|john AND mary)", 0.284142),
    ],
)
def test_textbook_rules_give_their_known_answers(text, question, expected):
    assert answer(text, question) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("text", [STRICT_TWEETY, "P(a) = 0.7; P(a) = 0.8", "P(b|a) = 0.7; P(b|a) = 0.8"])
def test_textbook_conflicts_name_all_of_their_rules(text):
    rule_set = rules(text)
    with pytest.raises(Conflict) as caught:
        fit(rule_set)
    assert caught.value.rules == rule_set.rules
    assert caught.value.indices == tuple(range(len(rule_set.rules)))
