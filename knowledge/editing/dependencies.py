"""Which variables the rules tie together, and how strongly they depend on each other in the fitted model."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Floats
from knowledge.drawing import Edge, Node, draw_graph
from knowledge.engine import variables_of
from knowledge.wording import number


@dataclass(frozen=True)
class Link:
    tail: Node
    head: Node
    bits: float
    """Mutual information with the outcome or, between two findings, given the outcome."""

    @property
    def shown(self) -> str:
        return number(round(self.bits, 3), 3)


def nodes_of(knowledge: Knowledge) -> dict[str, Node]:
    catalogue = knowledge.catalogue
    outcome = Node(catalogue.outcome_variable, _("Outcome"), marked=True)
    return {outcome.name: outcome, **{name: Node(name, each.label) for name, each in catalogue.by_variable.items()}}


def links_of(knowledge: Knowledge) -> list[Link]:
    """Return a link for each pair of variables that share a rule, the strongest first.

    A link starts at the outcome if that is one of the two, and otherwise at the rule's condition.
    """
    outcome, nodes = knowledge.catalogue.outcome_variable, nodes_of(knowledge)
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for rule in knowledge.base.rule_set().rules:
        if not rule.disabled:
            for pair in combinations(sorted(variables_of(rule.given, rule.event), key=outcome.__ne__), 2):
                pairs.setdefault(frozenset(pair), pair)
    links = []
    for tail, head in pairs.values():
        names = [tail, head] if tail == outcome else [outcome, tail, head]
        links.append(Link(nodes[tail], nodes[head], _information(knowledge.model.joint(names, {}))))
    return sorted(links, key=lambda link: -link.bits)


def _information(joint: Floats) -> float:
    """Return the mutual information in bits between the last two axes, given any axes before them."""
    apart = joint.sum(-1, keepdims=True) * joint.sum(-2, keepdims=True)
    together, seen = joint * joint.sum((-2, -1), keepdims=True), joint > 0
    return max(0.0, float(joint[seen] @ np.log2(together[seen] / apart[seen])))


def picture(knowledge: Knowledge, links: list[Link]) -> str:
    strongest = max((link.bits for link in links), default=0) or 1
    edges = [
        Edge(
            link.tail.name,
            link.head.name,
            # Information grows with the square of a correlation, so the root keeps weak links visible.
            math.sqrt(link.bits / strongest),
            _("%(first)s and %(second)s: %(bits)s bits")
            % {"first": link.tail.label, "second": link.head.label, "bits": link.shown},
            marked=not link.tail.marked,
        )
        for link in links
    ]
    title = _("The dependency graph. The table below lists its links.")
    return draw_graph(list(nodes_of(knowledge).values()), edges, title)
