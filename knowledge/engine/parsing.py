"""The rule language, read by recursive descent. docs/rule-language.md has the grammar."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from knowledge.engine.rules import Formula, Is, Not, Query, Rule, RuleSet, Variable, all_of, any_of
from knowledge.engine.suggestions import nearest, shortened, unknown_value, unknown_variable
from knowledge.engine.tokens import END, Tokens
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes

MAX_NESTING = 50
BASE_SUM_TOLERANCE = 0.011
"""Lets three thirds be typed as 0.33."""

_MAX_NAME_TOKENS = 20
_STATEMENTS = ("var", "base", "P", "QP")
_NOTES = ("origin", "source", "counts", "disabled")


def parse(text: str, variables: Iterable[Variable] = ()) -> RuleSet:
    """Read a rule file. `variables` were declared elsewhere, and come first in the result."""
    return parse_files({"": text}, variables)[""]


def parse_files(texts: Mapping[str, str], variables: Iterable[Variable] = ()) -> dict[str, RuleSet]:
    """Read files that share their declarations, in any order. Each result has all of the variables."""
    known = {variable.name: variable for variable in variables}
    readers = {file: _Reader(Tokens(text, file), known) for file, text in texts.items()}
    for reader in readers.values():
        reader.declarations()
    based: set[str] = set()
    bodies = {file: reader.body(based) for file, reader in readers.items()}
    return {file: RuleSet(tuple(known.values()), *body) for file, body in bodies.items()}


def parse_query(text: str, variables: Iterable[Variable]) -> Query:
    """Read `P(…)` or `QP(…)`, with or without a closing semicolon."""
    tokens = Tokens(text)
    tokens.expect("P", "QP")
    query = _Reader(tokens, {variable.name: variable for variable in variables}).query()
    tokens.skip(";")
    if tokens.next != END:
        tokens.unexpected(_("the end of the query"))
    return query


class _Reader:
    def __init__(self, tokens: Tokens, variables: dict[str, Variable]) -> None:
        self.tokens = tokens
        self.variables = variables
        self._declaration_ends: dict[int, int] = {}
        self._values: dict[str, frozenset[str]] = {}

    def declarations(self) -> None:
        """Read the `var` statements ahead of the rest, so that a variable may be used before its line."""
        tokens = self.tokens
        starts = [0, *(position + 1 for position, token in enumerate(tokens.items) if token == ";")]
        for start in starts:
            tokens.position = start
            if tokens.skip("VAR"):
                self._variable()
                while tokens.skip(","):
                    self._variable()
                self._end()
                self._declaration_ends[start] = tokens.position

    def body(self, based: set[str]) -> tuple[tuple[Rule, ...], tuple[Query, ...]]:
        tokens = self.tokens
        tokens.position = 0
        rules, queries = [], []
        while tokens.next != END:
            if tokens.position in self._declaration_ends:
                tokens.position = self._declaration_ends[tokens.position]
                continue
            line = tokens.line
            if tokens.skip("P"):
                rules.append(self._rule(line))
            elif tokens.skip("QP"):
                queries.append(self.query())
            elif tokens.skip("BASE"):
                self._base(based)
                while tokens.skip(","):
                    self._base(based)
            elif tokens.next != ";":
                tokens.unexpected(" / ".join(in_quotes(word) for word in _STATEMENTS))
            self._end()
        return tuple(rules), tuple(queries)

    def query(self) -> Query:
        self.tokens.expect("(")
        event = self._disjunction(0)
        given = self._disjunction(0) if self.tokens.skip("|") else None
        if self.tokens.next == ",":
            self.tokens.fail(_("Join the parts of a formula with AND or OR, not with a comma."))
        self.tokens.expect(")")
        return Query(event, given)

    def _end(self) -> None:
        if not self.tokens.skip(";"):
            self.tokens.fail(_("Expected “;” to end the statement."), self.tokens.position - 1, after=True)

    def _variable(self) -> None:
        tokens = self.tokens
        start = tokens.position
        name = tokens.name()
        tokens.expect("{")
        values: dict[str, None] = {}
        while not values or tokens.skip(","):
            value = tokens.name()
            if value in values:
                message = _("The value “%(value)s” is listed twice.") % {"value": shortened(value)}
                tokens.fail(message, tokens.position - 1)
            values[value] = None
        if not tokens.skip("}"):
            tokens.unexpected(_("a comma or a closing brace (quote a name that holds spaces or signs)"))
        if self.variables.setdefault(name, Variable(name, tuple(values))).values != tuple(values):
            message = _("%(variable)s is already declared, with other values.")
            tokens.fail(message % {"variable": shortened(name)}, start)

    def _known_variable(self) -> Variable:
        name = self.tokens.name()
        if name not in self.variables:
            self.tokens.fail(unknown_variable(name, self.variables), self.tokens.position - 1)
        return self.variables[name]

    def _base(self, based: set[str]) -> None:
        tokens = self.tokens
        start = tokens.position
        variable = self._known_variable()
        tokens.expect("{")
        rates = [self._probability()]
        while tokens.skip(","):
            rates.append(self._probability())
        tokens.expect("}")
        facts = {"variable": shortened(variable.name), "count": len(variable.values), "sum": sum(rates)}
        if len(rates) != len(variable.values):
            tokens.fail(_("%(variable)s needs one base rate for each of its %(count)d values.") % facts, start)
        if abs(sum(rates) - 1) > BASE_SUM_TOLERANCE:
            tokens.fail(_("The base rates of %(variable)s add up to %(sum)g, not 1.") % facts, start)
        if min(rates) == 0:
            tokens.fail(_("A base rate must be above 0. Use a rule to make a value impossible."), start)
        if variable.name in based and variable.base != tuple(rates):
            tokens.fail(_("%(variable)s already has other base rates.") % facts, start)
        based.add(variable.name)
        self.variables[variable.name] = replace(variable, base=tuple(rates))

    def _rule(self, line: int) -> Rule:
        query = self.query()
        self.tokens.expect("=", "IN")
        low, high = self._interval()
        notes = self._notes() if self.tokens.skip("{") else {}
        return Rule(query.event, query.given, low, high, line=line, **notes)

    def _interval(self) -> tuple[float, float]:
        tokens = self.tokens
        start = tokens.position
        if not tokens.skip("[", "("):
            low = high = self._probability()
            self._refuse_decimal_comma()
            return low, high
        low = self._probability()
        tokens.expect(",")
        high = self._probability()
        self._refuse_decimal_comma()
        tokens.expect("]", ")")
        if low > high:
            tokens.fail(_("The lower end of the interval is above its upper end."), start)
        return low, high

    def _probability(self) -> float:
        tokens = self.tokens
        number = tokens.number()
        if not 0 <= number <= 1:
            if tokens.items[tokens.position - 3 : tokens.position - 1] == ["0", ","] and number.is_integer():
                tokens.position -= 2
                self._refuse_decimal_comma()
            tokens.fail(_("A probability lies between 0 and 1."), tokens.position - 1)
        return abs(number)

    def _refuse_decimal_comma(self) -> None:
        if self.tokens.next == ",":
            self.tokens.fail(_("Write decimals with a point, such as 0.4: the comma separates numbers."))

    def _notes(self) -> dict[str, Any]:
        tokens = self.tokens
        notes: dict[str, Any] = {}
        while not notes or tokens.skip(","):
            start = tokens.position
            key = tokens.name().lower()
            facts = {"name": shortened(key)}
            if key not in _NOTES:
                message = _("A rule has no note “%(name)s”. The nearest name is “%(nearest)s”.")
                tokens.fail(message % {**facts, "nearest": nearest(key, _NOTES)}, start)
            if key in notes:
                tokens.fail(_("The note “%(name)s” is given twice.") % facts, start)
            if key == "disabled":
                notes[key] = True
            else:
                tokens.expect(":")
                notes[key] = self._counts() if key == "counts" else tokens.name()
        tokens.expect("}")
        return notes

    def _counts(self) -> tuple[float, float]:
        start = self.tokens.position
        hits = self.tokens.number()
        self.tokens.expect("OF")
        total = self.tokens.number()
        if not 0 <= hits <= total < math.inf:
            self.tokens.fail(_("Counts are hits of a total, such as “12 of 40”."), start)
        return hits, total

    def _disjunction(self, depth: int) -> Formula:
        parts = [self._conjunction(depth)]
        while self.tokens.skip("OR"):
            parts.append(self._conjunction(depth))
        return any_of(parts)

    def _conjunction(self, depth: int) -> Formula:
        parts = [self._operand(depth)]
        while self.tokens.skip("AND", "*"):
            parts.append(self._operand(depth))
        return all_of(parts)

    def _operand(self, depth: int) -> Formula:
        tokens = self.tokens
        if depth > MAX_NESTING:
            tokens.fail(_("The formula is nested more than %(limit)d levels deep.") % {"limit": MAX_NESTING})
        if tokens.skip("["):
            return self._atom()
        if tokens.skip("NOT"):
            return Not(self._operand(depth + 1))
        if not tokens.skip("("):
            tokens.unexpected(_("a statement about a variable, such as [Name=value]"))
        formula = self._disjunction(depth + 1)
        tokens.expect(")")
        return formula

    def _atom(self) -> Is:
        tokens = self.tokens
        self._require_quotes(self.variables, "=")
        variable = self._known_variable()
        tokens.expect("=")
        self._require_quotes(variable.values, "]")
        value = tokens.name()
        if variable.name not in self._values:
            self._values[variable.name] = frozenset(variable.values)
        if value not in self._values[variable.name]:
            tokens.fail(unknown_value(value, variable), tokens.position - 1)
        tokens.expect("]")
        return Is(variable.name, value)

    def _require_quotes(self, names: Iterable[str], end: str) -> None:
        """Fail if the tokens before the sign `end` spell one of the names, which its spaces or signs have split up."""
        tokens = self.tokens
        ahead = tokens.items[tokens.position : tokens.position + _MAX_NAME_TOKENS]
        if ahead[1:2] == [end] or end not in ahead[2:]:
            return
        typed = "".join(ahead[: ahead.index(end, 2)])
        for name in names:
            if "".join(name.split()) == typed:
                message = _("A name that holds spaces or signs needs double quotes. Write %(quoted)s.")
                tokens.fail(message % {"quoted": json.dumps(shortened(name), ensure_ascii=False)})
