"""Exact inference for probability rules under maximum entropy, and for networks. See docs/engine.md."""

from knowledge.engine.binding import RuleValue, rule_values
from knowledge.engine.errors import Conflict, ImpossibleEvidence, NotConverged, ParseError, RuleError, TooLarge
from knowledge.engine.evidence import BatchEvidence, Evidence
from knowledge.engine.fitting import bounds, fit, smallest_widening
from knowledge.engine.model import Ensemble, Explanation, Factor, Model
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
    atoms_of,
    variables_of,
)
from knowledge.engine.writing import write, write_formula, write_query, write_rule

__all__ = [
    "And",
    "BatchEvidence",
    "Conflict",
    "Ensemble",
    "Evidence",
    "Explanation",
    "Factor",
    "Formula",
    "ImpossibleEvidence",
    "Is",
    "Model",
    "Not",
    "NotConverged",
    "Or",
    "ParseError",
    "Query",
    "Rule",
    "RuleError",
    "RuleSet",
    "RuleValue",
    "TooLarge",
    "Variable",
    "all_of",
    "any_of",
    "atoms_of",
    "bounds",
    "fit",
    "parse",
    "parse_files",
    "parse_query",
    "rule_values",
    "smallest_widening",
    "variables_of",
    "write",
    "write_formula",
    "write_query",
    "write_rule",
]
