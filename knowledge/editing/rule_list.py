"""Rules as the pages list them, each with what the fitted model made of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue, fold
from knowledge.base.knowledge_base import Knowledge, KnowledgeBase, filed_under
from knowledge.changes import describe
from knowledge.changes.quantities import outcomes_of
from knowledge.changes.rule_edits import keyed
from knowledge.clinical.explanation.sentences import origin_label, rule_sentence
from knowledge.editing.former_words import FormerWords
from knowledge.engine import Rule, RuleValue, rule_values, variables_of, write_rule


@dataclass(frozen=True)
class Row:
    key: str
    rule: Rule
    catalogue: Catalogue
    outdated: bool = False
    taken: RuleValue | None = None
    """The probability that the fitted model gives the rule's event, and whether the rule binds. None before the fit."""

    @cached_property
    def sentence(self) -> str:
        return rule_sentence(self.catalogue, self.rule)

    @property
    def origin(self) -> str:
        return origin_label(self.rule)

    @property
    def counts(self) -> str:
        return describe.counts_words(self.rule)

    @property
    def interval(self) -> str:
        return describe.interval(self.rule.low, self.rule.high)

    @property
    def value(self) -> str:
        return describe.share(self.taken.value) if self.taken and self.taken.value is not None else "–"

    @property
    def state(self) -> str:
        if self.outdated or self.rule.disabled:
            return "outdated" if self.outdated else "disabled"
        if self.taken is None:
            return ""
        return "binding" if self.taken.binds else "slack"

    @property
    def binds(self) -> str:
        words = {"low": _("at its lower end"), "high": _("at its upper end"), "both": _("exactly"), None: _("no")}
        return words[self.taken.binds] if self.taken and not self.rule.disabled else "–"


def rows_of(base: KnowledgeBase, knowledge: Knowledge | None) -> list[Row]:
    """Return a row for each rule: local rules first, then by their number of findings, then in the form's order."""
    rules, catalogue = keyed(base.rules), base.catalogue
    current = {key: rule for key, rule in rules.items() if not base.retired_in(rule)}
    values = dict(zip(current, rule_values(knowledge.model, list(current.values())), strict=True)) if knowledge else {}
    places = {variable: place for place, variable in enumerate(catalogue.by_variable)}

    def order(row: Row) -> tuple[bool, int, int]:
        names = [name for name in variables_of(row.rule.event, row.rule.given) if name != catalogue.outcome_variable]
        return filed_under(row.rule) != "admin", len(names), places.get(names[0], -1) if names else -1

    words = FormerWords()
    rows = (
        Row(key, rule, catalogue, taken=values.get(key))
        if key in current
        else Row(key, rule, words.catalogue_for(base, rule), outdated=True)
        for key, rule in rules.items()
    )
    return sorted(rows, key=order)


def matching(rows: Iterable[Row], wanted: Mapping[str, str]) -> list[Row]:
    """Return the rows that pass every filter in `wanted`: q (a search), finding, outcome, origin and state."""

    def has_words(row: Row, text: str) -> bool:
        words = fold(" ".join([row.sentence, row.origin, write_rule(row.rule)]))
        return all(fold(word) in words for word in text.split())

    def has_outcome(row: Row, outcome: str) -> bool:
        formulas = (row.rule.event, row.rule.given)
        about = (each for each in formulas if row.catalogue.outcome_variable in variables_of(each))
        return any(outcome in outcomes_of(row.catalogue, formula) for formula in about)

    tests = {
        "origin": lambda row, origin: filed_under(row.rule) == origin,
        "state": lambda row, state: row.state == state,
        "finding": lambda row, variable: variable in variables_of(row.rule.event, row.rule.given),
        "outcome": has_outcome,
        "q": has_words,
    }
    return [row for row in rows if all(test(row, wanted[name]) for name, test in tests.items() if wanted.get(name))]
