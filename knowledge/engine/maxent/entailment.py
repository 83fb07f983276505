"""What the rules say about a query by themselves, without maximum entropy."""

from knowledge.engine.errors import ImpossibleEvidence, TooLarge
from knowledge.engine.evidence import Vocabulary
from knowledge.engine.maxent.cone import Cone
from knowledge.engine.maxent.conflicts import minimal_conflict, support_of
from knowledge.engine.maxent.problem import Numbered, compile_part, open_rule
from knowledge.engine.rules import Query
from knowledge.i18n import gettext as _

_QUERY = -1
"""The index under which the query is added to the rules."""


def entailed_bounds(vocabulary: Vocabulary, rules: Numbered, query: Query) -> tuple[float, float]:
    if len((support := support_of(vocabulary, rules)).stranded):
        raise minimal_conflict(vocabulary, rules, support)
    try:
        cone = Cone(compile_part(vocabulary, {**rules, _QUERY: open_rule(query)}))
    except TooLarge:
        raise TooLarge(_("The query names too many variables at once for its bounds to be worked out.")) from None
    if len(cone.support().stranded):
        raise ImpossibleEvidence
    return cone.extremes(_QUERY)
