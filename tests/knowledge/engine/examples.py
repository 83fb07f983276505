"""Rule sets over two-valued variables in a short notation: `a` stands for [a=y]."""

import re

from knowledge.engine import fit, parse, parse_query

NAME = re.compile(r"\b(?!e-)[a-z][a-z0-9_]*\b")


def spelled_out(text):
    return NAME.sub(r"[\g<0>=y]", text)


def rule_text(text, extra=""):
    """The declarations stand on line 1, and each rule on a line of its own after them."""
    names = dict.fromkeys(NAME.findall(f"{text} {extra}"))
    rules = "".join(f"{spelled_out(rule.strip())};\n" for rule in text.split(";") if rule.strip())
    return f"var {', '.join(f'{name}{{y, n}}' for name in names)};\n{rules}"


def rules(text, extra=""):
    return parse(rule_text(text, extra))


def query(rule_set, text):
    return parse_query(spelled_out(text), rule_set.variables)


def answer(text, question):
    rule_set = rules(text, question)
    asked = query(rule_set, question)
    return fit(rule_set).probability(asked.event, asked.given)


TWEETY = "P(bird|penguin) = 1; P(flies|bird) IN [0.95, 1]; P(flies|penguin) = 0"
STRICT_TWEETY = "P(bird|penguin) = 1; P(flies|bird) = 1; P(flies|penguin) = 0"
ROADWORKS = "P(v) = 0.6; P(a|v) = 0.7; P(a|NOT v) = 0.1; P(m|v) = 0.7; P(m|NOT v) = 0.1"
ANTIGEN = "P(d) = 0.01; P(t|d) = 0.95; P(t|NOT d) = 0.06"
BURGLARY = """P(burglary) = 0.001; P(quake) = 0.002;
    P(alarm|burglary * quake) = 0.95; P(alarm|burglary * NOT quake) = 0.94;
    P(alarm|NOT burglary * quake) = 0.29; P(alarm|NOT burglary * NOT quake) = 0.001;
    P(john|alarm) = 0.9; P(john|NOT alarm) = 0.05; P(mary|alarm) = 0.7; P(mary|NOT alarm) = 0.01"""
