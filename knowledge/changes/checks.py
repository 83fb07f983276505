"""What a draft is held to before it is published."""

from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from knowledge.base.knowledge_base import Knowledge, KnowledgeBase
from knowledge.changes.quantities import outcomes_of
from knowledge.clinical.checks import Check, run_checks
from knowledge.engine import variables_of
from knowledge.i18n import LANGUAGES, pick

CheckRecord = dict[str, Any]


def check_records(knowledge: Knowledge) -> list[CheckRecord]:
    """In every language, since the admin who reads them need not be the one who queued the fit."""
    records: dict[str, CheckRecord] = {}
    for language in LANGUAGES:
        with translation.override(language):
            for check in (_nothing_outdated(knowledge.base), _no_gaps(knowledge.base), *run_checks(knowledge)):
                record = records.setdefault(
                    check.name, {"name": check.name, "passed": check.passed, "text": {}, "detail": {}}
                )
                record["text"][language], record["detail"][language] = check.text, check.detail
    return list(records.values())


def read_checks(records: list[CheckRecord]) -> list[Check]:
    return [Check(each["name"], pick(each["text"]), each["passed"], pick(each["detail"])) for each in records]


def _nothing_outdated(base: KnowledgeBase) -> Check:
    count = sum(not rule.disabled for rule in base.outdated_rules)
    detail = _("Rules that are left out of the model: %(count)d.") % {"count": count} if count else ""
    return Check(
        "nothing_outdated", _("No rule speaks of bands, options or findings that are gone."), not count, detail
    )


def _no_gaps(base: KnowledgeBase) -> Check:
    """Where one outcome has no rule the fit assumes the base rate, and the contrast would pass for evidence."""
    catalogue = base.catalogue
    covered: dict[str, set[str]] = {}
    for rule in base.rules:
        if not rule.disabled and not base.retired_in(rule):
            # A rule on P(outcome | finding) leaves no outcome open: the prior settles the rest.
            reverse = catalogue.outcome_variable in variables_of(rule.event)
            for variable in variables_of(rule.event, rule.given if reverse else None):
                outcomes = catalogue.outcome_names if reverse else outcomes_of(catalogue, rule.given)
                covered.setdefault(variable, set()).update(outcomes)
    gaps = [
        _("“%(finding)s” has none for: %(outcomes)s.") % {"finding": finding.label, "outcomes": ", ".join(missing)}
        for variable, finding in catalogue.by_variable.items()
        if variable in covered and (missing := [o.label for o in catalogue.outcomes if o.name not in covered[variable]])
    ]
    return Check("no_gaps", _("A finding that has rules has one for every outcome."), not gaps, " ".join(gaps))
