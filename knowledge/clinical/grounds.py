"""Which rules stand behind each entered finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from knowledge.clinical.base import Knowledge, atoms_of
from knowledge.clinical.catalogue import Catalogue, Finding
from knowledge.clinical.scale import Floats
from knowledge.clinical.sentences import ORIGIN_LABELS, origin_label, rule_sentence
from knowledge.engine import Rule
from knowledge.i18n import language


@dataclass(frozen=True, eq=False)
class Ground:
    """A rule behind a reason."""

    rule: Rule
    catalogue: Catalogue = field(repr=False)
    touched: Mapping[str, frozenset[int]]
    """For each finding's variable in the rule, the states that the rule bears on."""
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
        source = self.rule.source
        repeats = source.lower() in ("", ORIGIN_LABELS.get(self.rule.origin))
        return self.origin if repeats else f"{self.origin}: {source}"

    @property
    def estimate(self) -> bool:
        return self.rule.origin == "estimate"

    def to_json(self) -> dict[str, Any]:
        rule = self.rule
        counts = list(rule.counts) if rule.counts else None
        return {"sentence": self.sentence, "origin": rule.origin, "source": rule.source, "counts": counts}


@dataclass(frozen=True)
class _Index:
    alone: list[Ground] = field(default_factory=list)
    paired: list[Ground] = field(default_factory=list)


def grounds_for(knowledge: Knowledge, evidence: Mapping[str, Floats]) -> dict[str, tuple[Ground, ...]]:
    """By variable: the rules on the entered value alone, then those that tie it to other entered values.

    A value with no rule of its own is weighed through its ties, or gets what the rules on other bands leave over.
    """
    indexes = knowledge.derived(_indexes)
    states = {variable: weights.nonzero()[0].tolist() for variable, weights in evidence.items()}

    def all_entered(ground: Ground) -> bool:
        return not any(touched.isdisjoint(states.get(name, ())) for name, touched in ground.touched.items())

    found = {}
    for variable, entered in states.items():
        index = indexes[variable]
        alone = [ground for ground in index.alone if not ground.touched[variable].isdisjoint(entered)]
        paired = [ground for ground in index.paired if not ground.touched[variable].isdisjoint(entered)]
        tied = [ground for ground in paired if all_entered(ground)]
        found[variable] = tuple(alone + tied or paired or index.alone + index.paired)
    return found


def _indexes(knowledge: Knowledge) -> dict[str, _Index]:
    catalogue = knowledge.catalogue
    indexes = {variable: _Index() for variable in catalogue.by_variable}
    for rule in knowledge.base.rule_set().rules:
        named: dict[str, set[str]] = {}
        for atom in (*atoms_of(rule.event), *atoms_of(rule.given)):
            if atom.variable in indexes and not rule.disabled:
                named.setdefault(atom.variable, set()).add(atom.value)
        touched = {variable: _touched(catalogue.by_variable[variable], values) for variable, values in named.items()}
        ground = Ground(rule, catalogue, touched)
        for variable in touched:
            (indexes[variable].alone if len(touched) == 1 else indexes[variable].paired).append(ground)
    return indexes


def _touched(finding: Finding, named: set[str]) -> frozenset[int]:
    """A rule about “12 or more” bears on the two bands that meet at 12; one about an option, on all options."""
    if finding.scale is None:
        return frozenset(range(len(finding.states)))
    inside = [state in named for state in finding.states]
    if len(named) == 1 and not (inside[0] or inside[-1]):
        return frozenset([inside.index(True)])
    return frozenset(
        band + side for band in range(len(inside) - 1) for side in (0, 1) if inside[band] != inside[band + 1]
    )
