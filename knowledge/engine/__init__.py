"""Exact inference for probability rules completed by maximum entropy, and for networks. See docs/engine.md."""

from knowledge.engine.errors import Conflict, ImpossibleEvidence, NotConverged, ParseError, TooLarge
from knowledge.engine.parsing import parse, parse_files, parse_query
from knowledge.engine.rules import (
    And,
    Formula,
    Is,
    Not,
    Or,
    Query,
    Rule,
    RuleSet,
    Variable,
    all_of,
    any_of,
    variables_of,
)
from knowledge.engine.writing import write, write_formula, write_query, write_rule

__all__ = [
    "And",
    "Conflict",
    "Formula",
    "ImpossibleEvidence",
    "Is",
    "Not",
    "NotConverged",
    "Or",
    "ParseError",
    "Query",
    "Rule",
    "RuleSet",
    "TooLarge",
    "Variable",
    "all_of",
    "any_of",
    "parse",
    "parse_files",
    "parse_query",
    "variables_of",
    "write",
    "write_formula",
    "write_query",
    "write_rule",
]
