"""Doubts from what was not read: results that may be one of ours, and gaps in the record."""

from collections.abc import Iterable
from itertools import chain

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.gaps import Gap, Hidden
from diagnosis.integrations.fhir.illness import Occasion, Standing, lasts
from diagnosis.integrations.fhir.observations import MAX_COMPARED, Candidate
from diagnosis.integrations.fhir.selection import NO, PREGNANCY, YES, Selection
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from knowledge.clinical.incomplete_record import Doubt

MAX_REASONS = 5


def doubt_suspects(selection: Selection, occasion: Occasion) -> None:
    """Add a doubt for each finding with a result that may be its newest, and let no older value stand in for that."""
    for name, suspects in selection.suspects.items():
        newest_first = sorted(suspects, key=lambda suspect: suspect.when.first, reverse=True)
        rivals = [each for each in newest_first if _may_be_newest(each, selection, occasion)]
        differing = (each for each in rivals[:MAX_COMPARED] if _may_differ(each, selection))
        # Those beyond the limit are not compared, so they have to count as different.
        suspect = next(chain(differing, rivals[MAX_COMPARED:]), None)
        if suspect is None:
            continue
        if suspect.part:
            text = _("%(finding)s is left out: “%(text)s” is only a part, and the rest cannot be added to it.")
        else:
            text = _("%(finding)s may be in the record as “%(text)s”, which Lexmed cannot read for sure.")
        selection.doubt(text, suspect.finding, suspect.when, grave=True, text=suspect.quoted)
        if name in selection.used and selection.used[name].when.last < suspect.when.first:
            del selection.used[name]


def _may_be_newest(suspect: Candidate, selection: Selection, occasion: Occasion) -> bool:
    """Return whether the suspect may be the latest word on its finding.

    For a lasting finding such as pregnancy, only a known yes makes it irrelevant. A later no does not.
    """
    finding, when = suspect.finding, suspect.when
    if lasts(finding):
        return not selection.is_yes(finding.name) and (bool(finding.for_life) or when.last >= occasion.at - PREGNANCY)
    used = selection.used.get(finding.name)
    is_overtaken = used is not None and when.last < used.when.first
    return selection.illness.standing(when) is not Standing.OLDER and not is_overtaken


def _may_differ(suspect: Candidate, selection: Selection) -> bool:
    """Return whether the suspect could change the value in use, and does not merely repeat it."""
    finding, when = suspect.finding, suspect.when
    used = selection.used.get(finding.name)
    if selection.is_ruled_out(finding.name):
        return suspect.apparent_value == YES
    if lasts(finding) and selection.episode.standing(when) is Standing.OLDER:
        overtaken = used is not None and not finding.for_life
        return suspect.apparent_value == YES or (suspect.apparent_value is None and not overtaken)
    if used is None:
        # A finding that is left unanswered is treated with at least the caution of a no.
        return suspect.apparent_value != NO
    # Beside a value of its own moment, a result in another unit is a further line of the same report.
    same_moment = not lasts(finding) and when.first == when.last == used.when.first == used.when.last
    return suspect.apparent_value != used.reading.value and not (same_moment and suspect.apparent_value is None)


def doubt_gaps(vocabulary: Vocabulary, gaps: list[Gap], selection: Selection) -> None:
    """Add a doubt if the gaps could hide something that is still open."""
    if reasons := reasons_of(gap for gap in gaps if Hidden.RESULTS in gap.hides):
        text = _("This is only a part of the record (%(reasons)s), so newer values may be missing.")
        selection.doubts.insert(0, Doubt(text % {"reasons": reasons}, grave=True))
        return
    reasons_to_doubt: list[Gap] = []
    labels = []
    for finding in vocabulary.findings:
        is_settled = selection.is_yes(finding.name) or selection.is_ruled_out(finding.name)
        if is_settled or YES not in finding.states or not vocabulary.has_codes_for(finding):
            continue
        kind = Hidden.OPERATIONS if finding.for_life else Hidden.STATES
        if hiding := [gap for gap in gaps if kind in gap.hides]:
            reasons_to_doubt += hiding
            labels.append(finding.label)
    if labels:
        text = _("This is only a part of the record (%(reasons)s), so it may not show: %(findings)s.")
        facts = {"reasons": reasons_of(reasons_to_doubt), "findings": ", ".join(labels)}
        selection.doubts.insert(0, Doubt(text % facts, grave=True))


def reasons_of(gaps: Iterable[Gap]) -> str:
    return "; ".join(list(dict.fromkeys(gap.reason for gap in gaps))[:MAX_REASONS])
