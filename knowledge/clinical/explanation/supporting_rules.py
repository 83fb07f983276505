"""Which rules stand behind each entered finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.clinical.explanation.sentences import holds, origin_label, rule_sentence
from knowledge.engine import And, Formula, Rule, atoms_of, variables_of
from knowledge.i18n import gettext as _
from knowledge.i18n import language


@dataclass(frozen=True, eq=False)
class Ground:
    """A rule that is shown as support for what a finding does to the odds."""

    rule: Rule
    catalogue: Catalogue = field(repr=False)
    touched: Mapping[str, frozenset[int]]
    """For each finding's variable in the rule, the states that the rule bears on."""
    outcomes: frozenset[int]
    """The outcomes with which its condition can hold."""
    _sentences: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def sentence(self) -> str:
        code = language()
        if code not in self._sentences:
            self._sentences[code] = rule_sentence(self.catalogue, self.rule)
        return self._sentences[code]

    @property
    def origin(self) -> str:
        return origin_label(self.rule)

    @property
    def provenance(self) -> str:
        """The origin, and the source where that says more."""
        source = self.rule.source and _(self.rule.source)
        if source.lower().startswith(self.origin.lower()):
            return source
        return f"{self.origin}: {source}" if source else self.origin

    @property
    def estimate(self) -> bool:
        return self.rule.origin == "estimate"

    @property
    def links_findings(self) -> bool:
        """Whether the rule is about several findings, such as fever among patients with a high count."""
        return len(self.touched) > 1

    def to_json(self) -> dict[str, Any]:
        rule = self.rule
        counts = list(rule.counts) if rule.counts else None
        return {"sentence": self.sentence, "origin": rule.origin, "source": rule.source, "counts": counts}


@dataclass(frozen=True)
class _Index:
    """The rules that mention one finding."""

    alone: list[Ground] = field(default_factory=list)
    """Those that mention no other finding."""
    paired: list[Ground] = field(default_factory=list)
    """Those that link it to another."""
    _by_states: dict[tuple[int, ...], tuple[list[Ground], list[Ground]]] = field(default_factory=dict)

    def touching(self, variable: str, states: tuple[int, ...]) -> tuple[list[Ground], list[Ground]]:
        """Return those of `alone` and those of `paired` that bear on these states of the index's variable."""
        if states not in self._by_states:
            self._by_states[states] = (
                [ground for ground in self.alone if not ground.touched[variable].isdisjoint(states)],
                [ground for ground in self.paired if not ground.touched[variable].isdisjoint(states)],
            )
        return self._by_states[states]


def grounds_for(knowledge: Knowledge, evidence: Mapping[str, Floats]) -> dict[str, tuple[Ground, ...]]:
    """Return for each variable the rules about its entered value, then those that link it to other entered values.

    A value that no rule names gets the probability that the rules on the finding's other values leave over, so those
    rules are returned. A finding that has only linking rules is weighed through them, so they are returned.
    """
    indexes = knowledge.derived(_indexes)
    states = {variable: weights.nonzero()[0].tolist() for variable, weights in evidence.items()}

    def all_entered(ground: Ground) -> bool:
        return not any(touched.isdisjoint(states.get(name, ())) for name, touched in ground.touched.items())

    found = {}
    for variable, entered in states.items():
        index = indexes[variable]
        alone, paired = index.touching(variable, tuple(entered))
        linking_entered = [ground for ground in paired if all_entered(ground)]
        own = alone or index.alone
        if own or linking_entered:
            found[variable] = (*own, *linking_entered)
        else:
            found[variable] = tuple(paired or index.paired)
    return found


def only_estimated(knowledge: Knowledge, variable: str) -> bool:
    """Whether all that the rules say of a finding is model-written estimates."""
    index = knowledge.derived(_indexes)[variable]
    return bool(index.alone or index.paired) and all(ground.estimate for ground in (*index.alone, *index.paired))


def _indexes(knowledge: Knowledge) -> dict[str, _Index]:
    catalogue = knowledge.catalogue
    findings = catalogue.by_variable
    indexes = {variable: _Index() for variable in findings}
    for rule in knowledge.base.rule_set().rules:
        if rule.disabled:
            continue
        in_condition = [name for name in variables_of(rule.given) if name in findings]
        in_event = [name for name in variables_of(rule.event) if name in findings]
        touched = {name: _states_allowed(name, findings[name].states, rule.given) for name in in_condition}
        touched |= {name: _states_touched(findings[name], rule.event) for name in in_event}
        outcomes = _states_allowed(catalogue.outcome_variable, catalogue.outcome_names, rule.given)
        ground = Ground(rule, catalogue, touched, outcomes)
        for variable in touched:
            (indexes[variable].paired if ground.links_findings else indexes[variable].alone).append(ground)
    return indexes


def _states_allowed(variable: str, states: tuple[str, ...], condition: Formula | None) -> frozenset[int]:
    """Return the states of a variable with which a rule's condition can hold."""
    parts = condition.parts if isinstance(condition, And) else (condition,)
    own = [part for part in parts if part and variables_of(part) == (variable,)]
    return frozenset(i for i, state in enumerate(states) if all(holds(part, state) for part in own))


def _states_touched(finding: Finding, event: Formula) -> frozenset[int]:
    """A rule about “12 or more” bears on the two bands that meet at 12; one about an option, on that option."""
    named = {atom.value for atom in atoms_of(event) if atom.variable == finding.variable}
    inside = [state in named for state in finding.states]
    if len(inside) == 2:
        return frozenset((0, 1))
    is_open_ended = finding.scale is not None and (inside[0] or inside[-1])
    if not is_open_ended:
        return frozenset(state for state, chosen in enumerate(inside) if chosen)
    edges = (band for band in range(len(inside) - 1) if inside[band] != inside[band + 1])
    return frozenset(band + side for band in edges for side in (0, 1))
