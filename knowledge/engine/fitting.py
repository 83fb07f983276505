"""What can be asked of a rule set. Each function imports its solver when called, as scipy is slow to load."""

from collections.abc import Callable, Collection

from knowledge.engine.evidence import Vocabulary
from knowledge.engine.model import Model
from knowledge.engine.rules import Query, Rule, RuleSet
from knowledge.errors import InputError
from knowledge.i18n import gettext as _


def fit(rule_set: RuleSet, *, progress: Callable[[float], None] | None = None) -> Model:
    """Return the distribution that obeys the enabled rules and is otherwise closest to the base rates."""
    from knowledge.engine.maxent.problem import enabled_rules
    from knowledge.engine.maxent.solving import solve

    done = 0.0

    def report(share: float) -> None:
        nonlocal done
        if progress and share > done:
            progress(done := share)

    model = solve(_vocabulary(rule_set), enabled_rules(rule_set), report)
    report(1.0)
    return model


def bounds(rule_set: RuleSet, query: Query) -> tuple[float, float]:
    """Return the least and the greatest value of the query over all distributions that obey the rules."""
    from knowledge.engine.maxent.entailment import entailed_bounds
    from knowledge.engine.maxent.problem import enabled_rules

    return entailed_bounds(_vocabulary(rule_set), enabled_rules(rule_set), query)


def smallest_widening(rule_set: RuleSet, fixed: Collection[int] = ()) -> dict[int, Rule]:
    """Rules to put in place of those at these indices, so that nothing conflicts. Empty if nothing does.

    Each minimal conflict is mended by the one rule that has to move least. Where that drives a rule step by step to
    0 or 1, the conflicts' rules share the move instead. A rule that no interval can save, as its condition is
    impossible, comes back disabled. Rules at the `fixed` indices are left alone; if they conflict among themselves,
    that Conflict is raised.
    """
    from knowledge.engine.maxent.problem import enabled_rules
    from knowledge.engine.maxent.widening import widen

    return widen(_vocabulary(rule_set), enabled_rules(rule_set), fixed)


def _vocabulary(rule_set: RuleSet) -> Vocabulary:
    if not rule_set.variables:
        raise InputError(_("The rules declare no variable. Begin with a line such as: var Rain{yes, no};"))
    return Vocabulary(rule_set.variables)
