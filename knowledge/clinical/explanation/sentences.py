"""Rules in clinical words."""

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.engine import And, Formula, Is, Not, Or, Rule, all_of, atoms_of, variables_of
from knowledge.i18n import gettext as _
from knowledge.i18n import gettext_noop
from knowledge.wording import number, with_percent_sign

ORIGIN_LABELS = {
    "induced": gettext_noop("induced from cases"),
    "literature": gettext_noop("from the literature"),
    "estimate": gettext_noop("model-written estimate"),
    "admin": gettext_noop("local rule"),
    "prior": gettext_noop("local prior"),
}


def origin_label(rule: Rule) -> str:
    return _(ORIGIN_LABELS.get(rule.origin, ORIGIN_LABELS["admin"]))


def rule_sentence(catalogue: Catalogue, rule: Rule) -> str:
    """Such as: Of patients with an inflamed appendix, 43–93% have “Rebound tenderness: yes”."""
    parts = {"share": share_words(rule.low, rule.high), "event": formula_words(catalogue, rule.event)}
    if rule.given is None:
        return _("Of all patients, %(share)s have %(event)s.") % parts
    parts["condition"] = formula_words(catalogue, rule.given)
    return _("Of patients with %(condition)s, %(share)s have %(event)s.") % parts


def share_words(low: float, high: float) -> str:
    """Return a rule's bounds in percent. Unlike an answer of the model, they can be exactly 0 or 100%."""
    first, last = _figure(low, 0), _figure(high, 0)
    if first == last and low != high:
        first, last = _figure(low, 1), _figure(high, 1)
    return with_percent_sign(last if first == last else f"{first}–{last}")


def _figure(share: float, decimals: int) -> str:
    """Return the share in percent, with more decimals where it would otherwise round to 0 or 100."""
    while 0 < share < 1 and decimals < 4 and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return number(round(100 * share, decimals))


def formula_words(catalogue: Catalogue, formula: Formula) -> str:
    names = variables_of(formula)
    if len(names) == 1 and (words := _about_one_variable(catalogue, names[0], formula)):
        return words
    if isinstance(formula, Is):
        finding = catalogue.by_variable.get(formula.variable)
        return _quoted(finding.label if finding else formula.variable, formula.value)
    if isinstance(formula, Not):
        return _("anything but %(statement)s") % {"statement": _nested(catalogue, formula.part)}
    if isinstance(formula, Or):
        return _(" or ").join(_nested(catalogue, part) for part in formula.parts)
    # Two bounds on one measurement read better as one range.
    groups: dict[tuple[str, ...], list[Formula]] = {}
    for part in formula.parts:
        groups.setdefault(variables_of(part), []).append(part)
    parts = [all_of(group) for group in groups.values()] if len(groups) > 1 else formula.parts
    return _(" and ").join(_nested(catalogue, part) for part in parts)


def _nested(catalogue: Catalogue, formula: Formula) -> str:
    """Return the words for a part of a larger formula, in brackets unless they are a single statement."""
    words = formula_words(catalogue, formula)
    # This mark opens an English quotation and closes a German one.
    single = words.count("“") == 1 and len(variables_of(formula)) == 1
    return words if single or isinstance(formula, Is) else f"({words})"


def _about_one_variable(catalogue: Catalogue, variable: str, formula: Formula) -> str | None:
    """Return the states in which the formula holds, in words. None if there are none, or the catalogue lacks a name."""
    finding = catalogue.by_variable.get(variable)
    states = finding.states if finding else catalogue.outcome_names
    is_known = finding is not None or variable == catalogue.outcome_variable
    if not (is_known and _uses_only(formula, states)):
        return None
    chosen = [state for state in states if holds(formula, state)]
    if not chosen:
        return None
    if finding:
        return _quoted(finding.label, _states_words(finding, chosen))
    if set(chosen) == set(catalogue.groups[catalogue.target]):
        return catalogue.outcome(catalogue.target).phrase
    return _(" or ").join(catalogue.outcome(name).phrase for name in chosen)


def _states_words(finding: Finding, chosen: list[str]) -> str:
    if finding.scale is None:
        return _(" or ").join(finding.state_label(state) for state in chosen)
    # Neighbouring bands are named as one range.
    runs: list[list[int]] = []
    for band in map(finding.states.index, chosen):
        if runs and runs[-1][-1] == band - 1:
            runs[-1].append(band)
        else:
            runs.append([band])
    return _(", or ").join(finding.scale.span_label(run[0], run[-1]) for run in runs)


def _quoted(label: str, state: str) -> str:
    return _("“%(finding)s: %(state)s”") % {"finding": label, "state": state}


def _uses_only(formula: Formula, states: tuple[str, ...]) -> bool:
    return all(atom.value in states for atom in atoms_of(formula))


def holds(formula: Formula, state: str) -> bool:
    """Whether a formula about one variable is true in this state."""
    if isinstance(formula, Is):
        return formula.value == state
    if isinstance(formula, Not):
        return not holds(formula.part, state)
    return (all if isinstance(formula, And) else any)(holds(part, state) for part in formula.parts)
