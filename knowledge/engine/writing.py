"""Rule sets as text that parses back to the same rule set."""

import json

from knowledge.engine.names import is_bare
from knowledge.engine.rules import And, Formula, Is, Not, Or, Query, Rule, RuleSet, Variable


def write(rule_set: RuleSet) -> str:
    blocks = (
        [line for variable in rule_set.variables for line in _declaration(variable)],
        [write_rule(rule) for rule in rule_set.rules],
        [f"Q{write_query(query)};" for query in rule_set.queries],
    )
    return "\n".join("".join(f"{line}\n" for line in block) for block in blocks if block)


def write_rule(rule: Rule, *, notes: bool = True) -> str:
    """Return the rule as one line. Without `notes`, the origin, source, counts and disabled mark are left out."""
    low, high = _number(rule.low), _number(rule.high)
    value = low if rule.low == rule.high else f"[{low}, {high}]"
    return f"{write_query(Query(rule.event, rule.given))} = {value}{_notes(rule) if notes else ''};"


def write_query(query: Query) -> str:
    given = "" if query.given is None else f" | {write_formula(query.given)}"
    return f"P({write_formula(query.event)}{given})"


def write_formula(formula: Formula) -> str:
    if isinstance(formula, Is):
        return f"[{_name(formula.variable)}={_name(formula.value)}]"
    if isinstance(formula, Not):
        return f"NOT {_operand(formula.part, (And, Or))}"
    if isinstance(formula, And):
        return " AND ".join(_operand(part, (And, Or)) for part in formula.parts)
    return " OR ".join(_operand(part, (Or,)) for part in formula.parts)


def _operand(formula: Formula, grouped: tuple[type, ...]) -> str:
    text = write_formula(formula)
    return f"({text})" if isinstance(formula, grouped) else text


def _declaration(variable: Variable) -> list[str]:
    name = _name(variable.name)
    lines = [f"var {name}{{{', '.join(map(_name, variable.values))}}};"]
    if variable.base is not None:
        lines.append(f"base {name}{{{', '.join(map(_number, variable.base))}}};")
    return lines


def _notes(rule: Rule) -> str:
    notes = []
    if rule.origin:
        notes.append(f"origin: {_name(rule.origin)}")
    if rule.counts is not None:
        notes.append(f"counts: {_number(rule.counts[0])} of {_number(rule.counts[1])}")
    if rule.source:
        notes.append(f"source: {_quoted(rule.source)}")
    if rule.disabled:
        notes.append("disabled")
    return f" {{{', '.join(notes)}}}" if notes else ""


def _name(name: str) -> str:
    return name if is_bare(name) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
