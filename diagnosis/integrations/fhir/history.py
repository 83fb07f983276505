"""What the rest of a record says about today: a pregnancy, an appendectomy, immunosuppression.

That rest is the statements (see `resources.Statement`) and the Observations from before the present illness.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir.entries import Contents, Entry
from diagnosis.integrations.fhir.illness import Occasion
from diagnosis.integrations.fhir.observations import Candidate
from diagnosis.integrations.fhir.resources import Codes, Concept, Statement, parse, refuse_modifiers
from diagnosis.integrations.fhir.selection import PREGNANCY, PREGNANT, YES, Observed, Selection
from diagnosis.integrations.fhir.suggestions import suggested_by_statement
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span, ends_of, span_between
from diagnosis.integrations.fhir.vocabulary import Mention, Vocabulary, as_procedure
from knowledge.base.catalogue import Finding
from knowledge.clinical.values import read_value

_STATING_KINDS = ("Condition", "Procedure")
_MENTIONING_KINDS = ("Encounter", "DiagnosticReport", "Flag")
"""These raise a doubt at most, whatever their codes: the reason for a visit is not yet a diagnosis."""
_VOID = {"entered-in-error", "refuted", "not-done", "preparation", "cancelled"}
_UNSURE = {"unconfirmed", "provisional", "differential", "in-progress", "on-hold", "stopped", "unknown"}
_OVER = {"inactive", "remission", "resolved"}


@dataclass(frozen=True)
class Stated:
    """A statement that has not been taken back, with its times."""

    entry: Entry
    statement: Statement
    when: Span
    ended: Span | None
    mention: Mention | None = None
    """Set if the statement only suggests the finding."""

    def over_by(self, moment: datetime) -> bool:
        if self.ended:
            return self.ended.last < moment
        abated = any(name.startswith("abatement") and value for name, value in self.statement)
        return abated or bool(self.statement.states & _OVER)


@dataclass(frozen=True)
class _Claim:
    """A resource that says, more or less surely, that the patient has a finding."""

    entry: Entry
    when: Span
    sure: bool
    mention: Mention | None = None


def stated_in(contents: Contents, entry: Entry) -> Stated | None:
    """Return the entry's statement, or None if it was taken back."""
    statement = parse(Statement, entry.resource, entry.place)
    if statement.states & _VOID:
        return None
    contents.require_same_patient(entry)
    refuse_modifiers(statement, entry.place)
    moments = (statement.onsetDateTime, statement.performedDateTime, statement.effectiveDateTime)
    periods = (statement.onsetPeriod, statement.performedPeriod, statement.effectivePeriod, statement.period)
    ends = [end for period in periods for end in ends_of(period)]
    happened = span_between(*moments, *ends, place=entry.place)
    when = happened or span_between(statement.recordedDate, statement.issued, place=entry.place)
    return Stated(entry, statement, when or UNDATED, span_between(statement.abatementDateTime, place=entry.place))


def add_history(vocabulary: Vocabulary, contents: Contents, occasion: Occasion, selection: Selection) -> None:
    """Add to the selection the findings that the history states, and the doubts that it raises."""
    by_finding: dict[str, list[Stated]] = defaultdict(list)
    for entry in contents.entries:
        if entry.kind in _STATING_KINDS or entry.kind in _MENTIONING_KINDS:
            for finding, stated in _findings_in(vocabulary, contents, entry, occasion, selection):
                if stated.mention and finding.scale:
                    _suspect_measurement(stated, stated.mention, selection)
                else:
                    by_finding[finding.name].append(stated)
    for finding in vocabulary.catalogue.findings:
        if finding.scale is None and YES in finding.states and not selection.is_yes(finding.name):
            newest_first = sorted(by_finding[finding.name], key=lambda stated: stated.when.first, reverse=True)
            _settle(finding, _claims(finding, newest_first, occasion.at, selection), occasion.at, selection)


def _findings_in(
    vocabulary: Vocabulary, contents: Contents, entry: Entry, occasion: Occasion, selection: Selection
) -> list[tuple[Finding, Stated]]:
    """Return each finding that the entry states or mentions. If there is none, note the reason in the selection."""
    code = Concept() if entry.kind == "Encounter" else parse(Codes, entry.resource, entry.place).code
    if entry.kind == "Procedure":
        code = as_procedure(code)
    known = vocabulary.stated_by(code) if entry.kind in _STATING_KINDS else []
    mentions = [
        mention
        for name, mention in suggested_by_statement(vocabulary, entry, code).items()
        if mention.finding not in known and not selection.is_ruled_out(name)
    ]
    if not (known or mentions):
        reason = _("no code that Lexmed reads")
    elif (stated := stated_in(contents, entry) if known else _stated_if_readable(contents, entry)) is None:
        reason = _("entered in error or cancelled")
    elif occasion.chosen and stated.when.first > occasion.at:
        reason = _("after the time of the assessment")
    else:
        suggested = [(mention.finding, replace(stated, mention=mention)) for mention in mentions]
        return [*((finding, stated) for finding in known), *suggested]
    if entry.kind in _STATING_KINDS:
        selection.unused[reason].append(entry.place)
    return []


def _stated_if_readable(contents: Contents, entry: Entry) -> Stated | None:
    """A fault in a resource that only suggests a finding does not refuse the Bundle. Its time is then unknown."""
    try:
        return stated_in(contents, entry)
    except Problem:
        return Stated(entry, Statement(), UNKNOWN, None)


def _suspect_measurement(stated: Stated, mention: Mention, selection: Selection) -> None:
    """Let a value in a remark, such as “temp 39.4”, be weighed against the Observations of its finding."""
    try:
        # A Condition's notes are written when it is recorded, which may be long after its onset.
        when = span_between(stated.statement.recordedDate, place=stated.entry.place) or stated.when
    except Problem:
        when = UNKNOWN
    # Problem lists hold undated entries such as “Hypertension, BP 150/90” for years.
    if when is not UNDATED or stated.entry.kind not in _STATING_KINDS:
        code = Concept(text=mention.words)
        suspect = Candidate(mention.finding, code, [stated.entry], None, when, UNDATED, certain=False)
        selection.suspects[mention.finding.name].append(suspect)


def _claims(finding: Finding, statements: list[Stated], at: datetime, selection: Selection) -> list[_Claim]:
    """Return the claims that the record does not show to have ended, the sure ones first."""
    for_life = YES in finding.for_life
    ends = [stated.ended.last for stated in statements if stated.ended and not stated.mention]
    last_end = max((end for end in ends if end < at), default=None)

    def has_ended_since(when: Span) -> bool:
        return not for_life and last_end is not None and when.last <= last_end

    claims = []
    for stated in statements:
        # That a complaint is over does not end the pregnancy in its note.
        in_passing = stated.mention is not None and stated.mention.in_passing
        is_over = not (for_life or in_passing) and stated.over_by(at)
        if stated.mention:
            if not (is_over or has_ended_since(stated.when)):
                claims.append(_Claim(stated.entry, stated.when, sure=False, mention=stated.mention))
        elif is_over:
            selection.leave_out(finding, stated.when)
        else:
            claims.append(_Claim(stated.entry, stated.when, sure=not stated.statement.states & _UNSURE))
    earlier = selection.earlier.get(finding.name)
    if earlier and earlier.reading.value == YES and not has_ended_since(earlier.when):
        claims.append(_Claim(earlier.entry, earlier.when, sure=for_life or finding.name == PREGNANT))
    return sorted(claims, key=lambda claim: not claim.sure)


def _settle(finding: Finding, claims: list[_Claim], at: datetime, selection: Selection) -> None:
    """Let the first claim that still holds fill in the finding or raise a doubt. The finding is not yes so far."""
    for_life = YES in finding.for_life
    denial_today, earlier = selection.used.get(finding.name), selection.earlier.get(finding.name)
    denial = denial_today or (earlier if earlier and earlier.reading.value != YES else None)
    # An answer without a date is today's, and so later than any claim.
    denied_just_now = denial_today is not None and denial_today.when is UNDATED
    for claim in claims:
        when = claim.when
        is_past = finding.name == PREGNANT and when.last < at - PREGNANCY
        denied_later = not for_life and (denied_just_now or (denial is not None and denial.when.first > when.last))
        if claim.mention:
            if is_past or (denial_today and _yields_to_a_denial(claim.mention)):
                continue
            text = _("%(finding)s may be in the record as “%(text)s”, which Lexmed cannot read for sure.")
            # Immunosuppression speaks against going home, but not against an operation.
            selection.doubt(text, finding, when, grave=for_life or finding.name == PREGNANT, text=claim.mention.words)
        elif is_past or (denied_later and (claim.entry.kind == "Observation" or not claim.sure)):
            selection.leave_out(finding, when)
            continue
        elif not claim.sure:
            text = _("%(finding)s is in the record, but is not confirmed for today.")
            selection.doubt(text, finding, when, grave=True)
        elif denied_later:
            text = _("%(finding)s is in the record, and a later answer denies it.")
            selection.doubt(text, finding, when, grave=True)
        elif reading := read_value(finding, YES):
            selection.use(Observed(reading, None, claim.entry, when))
            if denial_today and (for_life or denial_today.when.last >= when.first):
                text = _("%(finding)s is in the record and counts, although an Observation denies it.")
                selection.doubt(text, finding, when, grave=True)
        return


def _yields_to_a_denial(mention: Mention) -> bool:
    """Return whether a “no” from this illness settles the mention.

    It never settles a pregnancy, since “not pregnant” is often copied forward, nor an operation that has an entry of
    its own. An operation that is named in passing is often only planned.
    """
    finding = mention.finding
    return finding.name != PREGNANT and (mention.in_passing or not finding.for_life)
