"""Stages, guards, tests and laws in words, a line for each fact."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from knowledge.base import laws
from knowledge.base.catalogue import HOME, Catalogue
from knowledge.base.criteria import Criteria, RiskRange, Situation
from knowledge.base.guards import TEST, WEIGHED, Guard, Stage
from knowledge.base.knowledge_base import KnowledgeBase
from knowledge.base.workup import DiagnosticTest, Surcharge
from knowledge.changes.describe import action_labels, exact, fact, interval
from knowledge.i18n import gettext as _
from knowledge.i18n import in_quotes


def criteria_lines(
    base: KnowledgeBase, criteria: Criteria, situations: Sequence[Situation] | None = None
) -> Iterator[str]:
    """Yield whom the criteria apply to. Laws have their own `situations`; by default those of the base are meant."""
    known, named = base.situations if situations is None else situations, criteria.situations
    labels = {each.name: in_quotes(each.label) for each in known if each.name in named}
    every, some = (
        [*(labels[name] for name in names), *(each.sentence(base.catalogue) for each in conditions)]
        for names, conditions in ((criteria.when, criteria.all_of), (criteria.any_when, criteria.any_of))
    )
    if every:
        yield fact(_("When"), _(" and ").join(every))
    if some:
        yield fact(_("And when") if every else _("When"), _(" or ").join(some))
    if criteria.unless:
        yield fact(_("Unless"), _(" or ").join(labels[name] for name in criteria.unless))
    if ranged := dict.fromkeys(each.finding for each in criteria.conditions if each.by_range):
        yield fact(_("Also met by a range that reaches the limit"), _findings(base.catalogue, ranged))


def _findings(catalogue: Catalogue, names: Iterable[str]) -> str:
    return ", ".join(catalogue.finding(name).label for name in names)


def _values(catalogue: Catalogue, options: Mapping[str, Iterable[str]]) -> str:
    pairs = ((catalogue.finding(name), option) for name, own in options.items() for option in own)
    return "; ".join(f"{finding.label} = {finding.state_label(option)}" for finding, option in pairs)


def _risk_lines(catalogue: Catalogue, risk: RiskRange) -> Iterator[str]:
    if risk.depends_on_risk:
        lead = _("Only at this probability of “%(outcome)s”") % {
            "outcome": catalogue.outcome(catalogue.complication).label
        }
        yield fact(lead, interval(risk.risk_from, risk.risk_below))


def time_of_day(hour: float) -> str:
    return "{:02d}:{:02d}".format(*divmod(round(hour * 60) % (24 * 60), 60))


def test_lines(base: KnowledgeBase, test: DiagnosticTest) -> Iterator[str]:
    catalogue = base.catalogue
    if test.switched_off:
        yield _("Switched off: never advised")
    yield fact(_("Reveals"), _findings(catalogue, test.reveals) or _("the findings that a guard misses"))
    if test.hours:
        yield fact(_("Hours until its result"), exact(test.hours))
    if test.open_hours:
        yield fact(_("Available"), "–".join(map(time_of_day, test.open_hours)))
    if test.action:
        yield fact(_("Advised as"), catalogue.action(test.action).label)
    if test.advances:
        yield fact(_("Durations that grow by its hours"), _findings(catalogue, test.advances))
    if test.starts:
        yield fact(_("Durations that are counted from it"), _findings(catalogue, test.starts))
    yield from criteria_lines(base, test)


def surcharge_words(base: KnowledgeBase, surcharge: Surcharge) -> str:
    return " · ".join([f"× {exact(surcharge.factor)}", *criteria_lines(base, surcharge)])


def stage_of(base: KnowledgeBase, guard: Guard) -> Stage:
    return next(stage for stage in base.stages if stage.name == guard.stage)


def _advice_sets(base: KnowledgeBase, names: Iterable[str]) -> str:
    labels = base.catalogue.action_sets | {TEST + test.name: test.label for test in base.tests}
    return ", ".join(labels[name] for name in names)


def effect_lines(base: KnowledgeBase, guard: Guard) -> Iterator[str]:
    catalogue, tests = base.catalogue, _(", else ").join(base.test(name).label for name in guard.tests)
    if guard.advises:
        yield fact(_("Advises"), catalogue.action(guard.advises).label)
    if guard.advises and tests:
        yield fact(_("Asks for"), tests)
    if guard.otherwise:
        yield fact(_("If none of these can be done"), catalogue.action(guard.otherwise).label)
    if guard.withholds:
        yield fact(_("Withholds"), _advice_sets(base, guard.withholds))
    if guard.defers:
        yield fact(_("Asks first, in place of what it withholds, for"), tests)
    if guard.no_figure:
        yield _("Gives no figure")
    if guard.assumes:
        yield fact(_("Assumes"), _values(catalogue, {name: [option] for name, option in guard.assumes.items()}))
    if guard.discounts:
        yield fact(_("Counts for less"), _values(catalogue, guard.discounts))
        yield fact(_("Doubt"), interval(guard.doubt, guard.doubt))


def guard_lines(base: KnowledgeBase, guard: Guard) -> Iterator[str]:
    yield from criteria_lines(base, guard)
    yield from effect_lines(base, guard)
    if guard.when_advised:
        yield fact(_("Its text is shown only with"), _advice_sets(base, guard.when_advised))
    yield from _risk_lines(base.catalogue, guard)
    if guard.option:
        yield _("Shown as an option to discuss")
    if guard.treatment:
        yield _("Shown as a line of the treatment")
    if guard.urgent:
        yield _("Shown as urgent")


def advice_labels(base: KnowledgeBase) -> dict[str, str]:
    """Return the label of each name that a stage's precedence can hold."""
    return {each.name: each.label for each in (*base.catalogue.actions, *base.tests)}


def stage_lines(base: KnowledgeBase, stage: Stage) -> Iterator[str]:
    if stage.precedence:
        lead = _("Tests that are done first") if stage.name == WEIGHED else _("Where its guards differ, the first wins")
        yield fact(lead, " › ".join(map(advice_labels(base).__getitem__, stage.precedence)))
    if stage.yields:
        yield _("Guards of later stages can withhold its advice")


def placement_words(base: KnowledgeBase, guard: Guard) -> str:
    """Return sentences that say which other guards can overrule this one, given its stage."""
    stage, catalogue = stage_of(base, guard), base.catalogue
    earlier = base.stages[: base.stages.index(stage)]
    if not guard.advises:
        overruling = [in_quotes(each.label) for each in earlier if not each.yields]
        withheld = {catalogue.kinds[action.name] for action in catalogue.actions_in(guard.withholds)}
        if not (overruling and withheld - {HOME}):
            return _("It sets no advice, and it holds in every stage.")
        message = _("What it withholds can still be advised by a guard of %(stages)s, except going home.")
        return message % {"stages": _(" or ").join(overruling)}
    action = catalogue.action(guard.advises)
    facts = {"action": in_quotes(action.label), "stages": _(" or ").join(in_quotes(each.label) for each in earlier)}
    if earlier:
        first = _("It advises %(action)s unless a guard of %(stages)s sets the advice.") % facts
    else:
        first = _("It advises %(action)s before any other stage is heard.") % facts
    if not action.reserved and (stage.yields or catalogue.kinds[action.name] == HOME):
        second = _("Any other guard can withhold that.")
    else:
        second = _("No guard of a later stage can withhold that.")
    rank, labels = stage.rank(guard.advises, next(iter(guard.tests), None)), advice_labels(base)
    ahead = ", ".join(labels[name] for name in stage.precedence[:rank])
    third = _("Within its stage, these go first: %(advice)s.") % {"advice": ahead} if ahead else ""
    return f"{first} {second} {third}".strip()


def clause_words(base: KnowledgeBase, clause: laws.Clause) -> str:
    catalogue = base.catalogue
    whom = [*criteria_lines(base, clause, base.laws.situations), *_risk_lines(catalogue, clause)]
    demands = {
        _("Must be advised one of"): action_labels(catalogue, clause.expects),
        _("Must not be advised"): action_labels(catalogue, clause.forbids),
        _("No text says"): ", ".join(map(in_quotes, clause.never_says)),
    }
    stated = [fact(lead, words) for lead, words in demands.items() if words]
    stated += [_("The advice is urgent")] if clause.alarm else []
    return " → ".join([" · ".join(whom) or _("Every patient"), " · ".join(stated)])


def law_lines(base: KnowledgeBase, law: laws.Law) -> Iterator[str]:
    catalogue = base.catalogue
    yield from criteria_lines(base, law, base.laws.situations)
    yield from (clause_words(base, clause) for clause in law.clauses)
    for report in law.completions:
        values = _values(catalogue, {name: [option] for name, option in report.items()})
        yield fact(_("Gets the same advice without its last finding"), values)
    if law.findings:
        yield fact(_("Tried for"), _findings(catalogue, law.findings))
    if law.kind == laws.PLANS_END:
        yield fact(_("Hours of observation at most"), exact(law.hours))
