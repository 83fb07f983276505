"""What can be asked of a rule set. Each function imports its solver when called, as scipy is slow to load."""

from collections.abc import Callable

from knowledge.engine.evidence import Vocabulary
from knowledge.engine.model import Model
from knowledge.engine.rules import RuleSet
from knowledge.errors import InputError
from knowledge.i18n import gettext as _


def fit(rule_set: RuleSet, *, progress: Callable[[float], None] | None = None) -> Model:
    """The distribution that obeys the enabled rules and is otherwise closest to the base rates."""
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


def _vocabulary(rule_set: RuleSet) -> Vocabulary:
    if not rule_set.variables:
        raise InputError(_("The rules declare no variable. Begin with a line such as: var Rain{yes, no};"))
    return Vocabulary(rule_set.variables)
