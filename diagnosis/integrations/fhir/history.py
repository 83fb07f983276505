"""What Conditions, Procedures and earlier Observations say about today: a pregnancy, an appendectomy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.resources import Codes, Statement, parse, refuse_modifiers
from diagnosis.integrations.fhir.selection import PREGNANCY, PREGNANT, YES, Observed, Selection
from diagnosis.integrations.fhir.suggestions import suggested_by_statement
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span, ends_of, span_between
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.base.catalogue import Finding
from knowledge.clinical.values import read_value

_VOID = {"entered-in-error", "refuted", "not-done", "preparation"}
_UNSURE = {"unconfirmed", "provisional", "differential", "in-progress", "on-hold", "stopped", "unknown"}
_OVER = {"inactive", "remission", "resolved"}


@dataclass(frozen=True)
class Stated:
    """A Condition or a Procedure that has not been taken back."""

    entry: Entry
    statement: Statement
    when: Span
    ended: Span | None
    suspected_as: str = ""
    """Its words, if they or its code only suggest the finding."""

    @property
    def sure(self) -> bool:
        return not (self.suspected_as or self.statement.states & _UNSURE)

    def over_by(self, moment: datetime) -> bool:
        if self.ended:
            return self.ended.last < moment
        abated = any(name.startswith("abatement") and value for name, value in self.statement)
        return abated or bool(self.statement.states & _OVER)


def stated_in(contents: Contents, entry: Entry) -> Stated | None:
    statement = parse(Statement, entry.resource, entry.place)
    if statement.states & _VOID:
        return None
    contents.require_same_patient(entry)
    refuse_modifiers(statement, entry.place)
    begun = (statement.onsetDateTime, statement.performedDateTime)
    periods = (*ends_of(statement.onsetPeriod), *ends_of(statement.performedPeriod))
    when = span_between(*begun, *periods, place=entry.place) or span_between(statement.recordedDate, place=entry.place)
    return Stated(entry, statement, when or UNDATED, span_between(statement.abatementDateTime, place=entry.place))


def add_history(vocabulary: Vocabulary, contents: Contents, occasion: Occasion, selection: Selection) -> None:
    statements = list(_statements(vocabulary, contents, occasion, selection))
    for finding in vocabulary.catalogue.findings:
        if finding.scale is None and YES in finding.states:
            about = [stated for each, stated in statements if each is finding]
            _settle(finding, sorted(about, key=lambda s: s.when.first, reverse=True), occasion.at, selection)


def _statements(
    vocabulary: Vocabulary, contents: Contents, occasion: Occasion, selection: Selection
) -> Iterator[tuple[Finding, Stated]]:
    for entry in contents.entries:
        if entry.kind not in ("Condition", "Procedure"):
            continue
        code = parse(Codes, entry.resource, entry.place).code
        known = vocabulary.stated_by(code)
        words, suggested = suggested_by_statement(vocabulary, entry, code)
        suspected = [each for each in suggested if each not in known and not selection.is_ruled_out(each.name)]
        if not (known or suspected):
            selection.unused[_("no code that Lexmed reads")].append(entry.place)
        elif (stated := stated_in(contents, entry) if known else _if_readable(contents, entry)) is None:
            selection.unused[_("entered in error or cancelled")].append(entry.place)
        elif occasion.chosen and stated.when.first > occasion.at:
            selection.unused[_("after the time of the assessment")].append(entry.place)
        else:
            yield from ((finding, stated) for finding in known)
            yield from ((finding, replace(stated, suspected_as=words)) for finding in suspected)


def _if_readable(contents: Contents, entry: Entry) -> Stated | None:
    """A fault in what may not even be ours refuses nothing, and leaves its time open."""
    try:
        return stated_in(contents, entry)
    except Problem:
        return Stated(entry, Statement(), UNKNOWN, None)


def _settle(finding: Finding, statements: list[Stated], at: datetime, selection: Selection) -> None:
    today, earlier = selection.used.get(finding.name), selection.earlier.get(finding.name)
    if today and today.reading.value == YES:
        return
    for_life = YES in finding.for_life
    claims: list[tuple[Entry, Span, bool]] = []
    suspected = {stated.entry: stated.suspected_as for stated in statements if stated.suspected_as}
    for stated in statements:
        if for_life or not stated.over_by(at):
            claims.append((stated.entry, stated.when, stated.sure))
        elif not stated.suspected_as:
            selection.leave_out(finding, stated.when)
    if earlier and earlier.reading.value == YES:
        ended = any(s.ended and earlier.when.last <= s.ended.last < at for s in statements if not s.suspected_as)
        if for_life or not ended:
            claims.append((earlier.entry, earlier.when, for_life or finding.name == PREGNANT))

    denial = today or (earlier if earlier and earlier.reading.value != YES else None)
    for entry, when, sure in sorted(claims, key=lambda claim: not claim[2]):
        past = finding.name == PREGNANT and when.last < at - PREGNANCY
        # An answer without a date is today's, and so later than any claim.
        overtaken = denial and (denial.when.first > when.last or (denial is today and denial.when is UNDATED))
        if entry in suspected:
            # A denial weighs no more against a pregnancy that is given in words than against a coded one.
            if not past:
                text = _("%(finding)s may be in the record as “%(text)s”, which Lexmed cannot read for sure.")
                selection.doubt(text, finding, when, grave=True, text=suspected[entry])
                return
        elif past or (overtaken and not for_life and (entry.kind == "Observation" or not sure)):
            selection.leave_out(finding, when)
        elif not sure:
            selection.doubt(
                _("%(finding)s is in the record, but is not confirmed for today."), finding, when, grave=True
            )
            return
        elif overtaken and not for_life:
            text = _("%(finding)s is in the record, and a later answer denies it.")
            selection.doubt(text, finding, when, grave=True)
            return
        elif reading := read_value(finding, YES):
            selection.use(Observed(reading, None, entry, when))
            if today and (for_life or today.when.last >= when.first):
                text = _("%(finding)s is in the record and counts, although an Observation denies it.")
                selection.doubt(text, finding, when, grave=True)
            return
