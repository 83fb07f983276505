from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.engine import (
    And,
    Is,
    Not,
    Or,
    ParseError,
    Query,
    Rule,
    RuleSet,
    Variable,
    parse,
    parse_files,
    parse_query,
    write,
)
from knowledge.engine.files import MAX_LENGTH
from knowledge.engine.parsing import MAX_NESTING
from tests.knowledge.engine import random_rules

HEAD = "var A{y, n}, Leuko7{0-6k, 20k+};\n"
A, B, C = Is("A", "y"), Is("Leuko7", "20k+"), Is("Leuko7", "0-6k")
FILE = """// a comment
var Bef4{inflamed, other}, Röntgen{"Asy/Patch", größer};
base Bef4{0.4, 0.6};  // optional

P([Bef4=inflamed]) = 0.40;
P([Röntgen="Asy/Patch"] | [Bef4=inflamed]) IN (0.5, 1]
    {origin: literature, counts: 12 of 40.5, source: "A; B // C"};
QP([Bef4=other] | NOT [Röntgen=größer]);
"""


def refusal(text):
    with pytest.raises(ParseError) as caught:
        parse(text)
    return caught.value


def test_a_file_gives_its_variables_rules_and_queries():
    inflamed = Is("Bef4", "inflamed")
    rule_set = parse(FILE)
    assert rule_set == RuleSet(
        (Variable("Bef4", ("inflamed", "other"), (0.4, 0.6)), Variable("Röntgen", ("Asy/Patch", "größer"))),
        (
            Rule(inflamed, None, 0.4, 0.4),
            Rule(Is("Röntgen", "Asy/Patch"), inflamed, 0.5, 1, "literature", "A; B // C", (12, 40.5)),
        ),
        (Query(Is("Bef4", "other"), Not(Is("Röntgen", "größer"))),),
    )
    assert [rule.line for rule in rule_set.rules] == [5, 6]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FILE,
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("ö", "o\u0308"),
        FILE.replace(" = ", "\u00a0=\t"),
        FILE.replace("NOT", "not").replace("IN", "in").replace("var", "VAR"),
        FILE.rstrip(),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(saved):
    assert parse(saved) == parse(FILE)
    assert [rule.line for rule in parse(saved).rules] == [5, 6]


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("NOT [A=y] AND [Leuko7=20k+] OR [Leuko7=0-6k]", Or((And((Not(A), B)), C))),
        ("[A=y] OR [Leuko7=20k+] * [Leuko7=0-6k]", Or((A, And((B, C))))),
        ("NOT ([A=y] OR [Leuko7=20k+]) * [Leuko7=0-6k]", And((Not(Or((A, B))), C))),
    ],
)
def test_not_binds_tighter_than_and_and_that_tighter_than_or(text, formula):
    assert parse_query(f"P({text})", parse(HEAD).variables) == Query(formula)


@pytest.mark.parametrize("interval", ["= [0.2, 0.5]", "IN [0.2,0.5]", "IN (0.2, 0.5)", "= (.2, 5e-1]"])
def test_every_spelling_of_an_interval_is_read_as_closed(interval):
    assert parse(f"{HEAD}P([A=y]) {interval};").rules == (Rule(A, None, 0.2, 0.5),)


@pytest.mark.parametrize(
    ("statement", "column", "words"),
    [
        ("P([Leuko=20k+]) = 0.5;", 4, "nearest name is “Leuko7”"),
        ("P([a=y]) = 0.5;", 4, "nearest name is “A”"),
        ("P([Leuko7=20k]) = 0.5;", 11, "nearest value is “20k+”"),
        ("P([A=y]) = 1.5;", 12, "between 0 and 1"),
        ("P([A=y]) = 1e999;", 12, "between 0 and 1"),
        ("P([A=y]) = nan;", 12, "a number"),
        ("P([A=y]) = 40%;", 14, "40 percent"),
        ("P([A=y]) = 0,4;", 13, "with a point"),
        ("P([A=y]) = [0,43, 0,93];", 14, "with a point"),
        ("P([A=y]) = [0,1, 0,2];", 16, "with a point"),
        ("P([A=y]) = [0.9, 0.1];", 12, "lower end"),
        ("P([A=y]) = 0.5\nP([A=n]) = 0.5;", 15, "“;”"),
        ("P([A=y]) =", 11, "the text ends"),
        ("P([A=y] | [A=y], [A=n]) = 0.5;", 16, "AND or OR"),
        ("P(A=y) = 0.5;", 3, "[Name=value]"),
        ('P([A="y]) = 0.5;', 6, "quoted text"),
        ("P([A=y]) = 0.5 {sorce: x};", 17, "“source”"),
        ("P([A=y]) = 0.5 {disabled, disabled};", 27, "twice"),
        ("P([A=y]) = 0.5 {counts: 5 of 3};", 25, "hits of a total"),
        ("Prob([A=y]) = 0.5;", 1, "“QP”"),
        ("var A{y, n, maybe};", 5, "already declared"),
        ("var B{y, y};", 10, "twice"),
        ("var B{Asy/Patch};", 10, "quote"),
        ("var B{};", 7, "a name"),
        ("base A{1};", 6, "each of its 2 values"),
        ("base A{0.5, 0.7};", 6, "add up to 1.2"),
        ("base A{0, 1};", 6, "above 0"),
        ("base A{0.5, 0.5}, A{0.4, 0.6};", 19, "other base rates"),
    ],
)
def test_a_mistake_is_placed_and_explained(statement, column, words):
    error = refusal(HEAD + statement)
    assert (error.line, error.column) == (2, column)
    assert words in str(error)


def test_files_share_their_declarations_in_any_order_and_errors_name_the_file():
    parts = parse_files({"rules": "base A{0.1, 0.9}; P([A=y]) = 0.5;", "variables": HEAD})
    assert parts["rules"].rules == (Rule(A, None, 0.5, 0.5),)
    assert parts["variables"].variables[0] == Variable("A", ("y", "n"), (0.1, 0.9))
    with pytest.raises(ParseError, match=r"^rules, line 1, column 4"):
        parse_files({"variables": HEAD, "rules": "P([B=y]) = 0.5;"})


def test_a_query_must_be_all_of_its_text():
    with pytest.raises(ParseError, match="the end of the query"):
        parse_query("P([A=y]) = 0.3", parse(HEAD).variables)


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("NOT ", "")])
def test_nesting_is_read_up_to_its_limit_and_refused_beyond(opening, closing):
    def nested(depth):
        return f"{HEAD}P({opening * depth}[A=y]{closing * depth}) = 0.5;"

    assert len(parse(nested(MAX_NESTING)).rules) == 1
    assert "nested" in str(refusal(nested(MAX_NESTING + 1)))
    assert "nested" in str(refusal(nested(20_000)))


def test_a_text_past_the_size_limit_is_refused():
    assert "longer than" in str(refusal(" " * (MAX_LENGTH + 1)))


@pytest.mark.parametrize("seed", range(20))
def test_written_rules_read_back_exactly(seed):
    rule_set = random_rules.consistent(seed, "based")
    first = replace(rule_set.rules[0], origin="induced", counts=(1 / 3, 7), disabled=True)
    rule_set = replace(rule_set, rules=(first, *rule_set.rules[1:]), queries=(Query(first.event, first.given),))
    assert parse(write(rule_set)) == rule_set


@given(st.text(), st.text(), st.text())
def test_any_name_or_source_survives_writing(name, value, source):
    rule_set = RuleSet((Variable(name, (value,)),), (Rule(Is(name, value), None, 1, 1, source, source),))
    assert parse(write(rule_set)) == rule_set


def test_a_damaged_file_is_read_or_refused_with_a_place_inside_it():
    rng = np.random.default_rng(0)
    places = []
    for _ in range(1500):
        start = rng.integers(len(FILE))
        text = FILE[:start] + rng.choice(list('[](){};,|="\\\x00%e-. \n')) + FILE[start + rng.integers(6) :]
        try:
            parse(text)
        except ParseError as error:
            places.append(1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1)
    assert len(places) > 1000
    assert all(places)


@pytest.mark.parametrize(
    ("atom", "name"),
    [("X=Asy/Patch", "Asy/Patch"), ("X=<5", "<5"), ("X=>=7.5", ">=7.5"), ("X=a b", "a b"), ("X ray=y", "X ray")],
)
def test_a_name_with_signs_is_shown_in_the_quotes_that_it_needs(atom, name):
    with pytest.raises(ParseError, match=f'needs double quotes. Write "{name}"'):
        parse(f'var X{{Asy, "Asy/Patch", "<5", ">=7.5", "a b"}}, "X ray"{{y, n}}; QP([{atom}]);')
