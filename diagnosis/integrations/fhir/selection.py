"""Which Observation counts for each finding: the latest, if it is known to be of the present illness."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import KINDS, Contents, Entry
from diagnosis.integrations.fhir.illness import EPISODE, FUTURE_SLACK, RECENT, Illness, Occasion, Standing, lasts
from diagnosis.integrations.fhir.observations import Candidate, agreed, candidates_in, latest_of
from diagnosis.integrations.fhir.resources import BadBundle
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span
from diagnosis.records.course.values import DURATIONS, HOUR, PAIN_HOURS, counted_on
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.incomplete_record import Doubt
from knowledge.clinical.values import Reading, UnreadableValue, read_share

PREGNANT = "pregnant"
PREGNANCY = timedelta(weeks=44)
"""Longer than any lasts."""


@dataclass(frozen=True)
class Observed:
    reading: Reading
    site: str | None
    """Of the thermometer."""
    entry: Entry
    when: Span


@dataclass
class Selection:
    used: dict[str, Observed] = field(default_factory=dict)
    unused: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By reason, the places of the resources that were passed over."""
    older: dict[str, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    earlier: dict[str, Observed] = field(default_factory=dict)
    """The last word, from before this illness, on findings that last."""

    def use(self, observed: Observed) -> None:
        self.used[observed.reading.finding.name] = observed
        self.older.pop(observed.reading.finding.name, None)

    def leave_out(self, finding: Finding, when: Span) -> None:
        if finding.name not in self.used:
            self.older.setdefault(finding.name, named(finding, when))

    def doubt(self, text: str, finding: Finding, when: Span, grave: bool = False) -> None:
        self.doubts.append(Doubt(text % {"finding": named(finding, when)}, grave))


def named(finding: Finding, when: Span) -> str:
    return f"{finding.label} ({when.shown})" if when.text else finding.label


def select(catalogue: Catalogue, contents: Contents, occasion: Occasion) -> Selection:
    selection = Selection()
    candidates = _gather(catalogue, contents, occasion, selection)
    since = occasion.at - EPISODE
    episode = Illness.at(occasion.at, onset=since)
    # In a record that reaches back, a laboratory's value without a date could be from any time.
    reaches_back = any(c.when.last < since for rivals in candidates.values() for c in rivals if not lasts(c.finding))
    chooser = _Chooser(catalogue, occasion, selection, trusts_undated=not (occasion.fetched or reaches_back))
    if PAIN_HOURS in candidates:
        chooser.choose(candidates.pop(PAIN_HOURS), episode)
    illness = Illness.at(occasion.at, _onset(selection.used.get(PAIN_HOURS), occasion.at))
    # A count becomes a percentage of its whole, so that comes first.
    for rivals in sorted(candidates.values(), key=lambda rivals: bool(catalogue.whole_of(rivals[0].finding))):
        chooser.choose(rivals, episode if lasts(rivals[0].finding) else illness)
    for name in selection.used.keys() & DURATIONS:
        _count_on(selection, selection.used[name], occasion.at)
    return selection


def _count_on(selection: Selection, noted: Observed, at: datetime) -> None:
    """As in the archive, a duration grows from the time at which it was noted."""
    if noted.when is UNDATED:
        return
    least, most = (counted_on(noted.reading, at - moment) for moment in (noted.when.last, noted.when.first))
    selection.use(replace(noted, reading=least))
    if noted.reading.finding.name == PAIN_HOURS and float(least.value) < EPISODE / HOUR <= float(most.value):
        text = _("%(finding)s has no time of day, so the pain may have lasted five days by now.")
        selection.doubt(text, noted.reading.finding, noted.when)


def _gather(
    catalogue: Catalogue, contents: Contents, occasion: Occasion, selection: Selection
) -> dict[str, list[Candidate]]:
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    for entry in contents.entries:
        if entry.kind not in KINDS:
            selection.unused[_("a kind of resource that is not read")].append(entry.place)
        for found in candidates_in(catalogue, contents, entry) if entry.kind == "Observation" else ():
            if isinstance(found, str):
                selection.unused[found].append(entry.place)
            elif occasion.chosen and found.when.first > occasion.at:
                selection.unused[_("after the time of the assessment")].append(found.place)
            else:
                candidates[found.finding.name].append(found)
    return candidates


def _onset(duration: Observed | None, at: datetime) -> datetime | None:
    if duration is None:
        return None
    # The later of the possible times, so that nothing from before the pain slips in.
    return min(duration.when.last, at) - timedelta(hours=float(duration.reading.value))


@dataclass(frozen=True)
class _Chooser:
    catalogue: Catalogue
    occasion: Occasion
    selection: Selection
    trusts_undated: bool

    def choose(self, rivals: list[Candidate], illness: Illness) -> None:
        selection, finding = self.selection, rivals[0].finding
        by: dict[Standing, list[Candidate]] = {standing: [] for standing in Standing}
        for rival in rivals:
            by[self._standing(rival, illness)].append(rival)
        present, unsure, older = by[Standing.PRESENT], by[Standing.OPEN], by[Standing.OLDER]
        chosen = self._take_latest(present) if present else None
        if lasts(finding) and (unsure or older):
            self._remember([*unsure, *older])
        # One that is known to precede the chosen value cannot have overtaken it.
        rivalling = [each for each in unsure if not chosen or each.when.last >= chosen.when.first]
        if rivalling and not lasts(finding):
            text = _("%(finding)s is left out: its time does not show that it is of the present illness.")
            selection.doubt(text, finding, _newest(rivalling).when)
        elif (unsure or older) and not present:
            selection.leave_out(finding, _newest([*unsure, *older]).when)
        for rival in rivals:
            if rival is not chosen and not (
                finding.name in selection.used and selection.used[finding.name].entry is rival.entry
            ):
                is_present = self._standing(rival, illness) is Standing.PRESENT
                reason = _("not the latest of its finding") if is_present else _("not of the present illness")
                selection.unused[reason].append(rival.place)

    def _standing(self, candidate: Candidate, illness: Illness) -> Standing:
        if candidate.when is UNDATED:
            vouched = self.trusts_undated or (candidate.code.codes_in(codes.FINDING) and not self.occasion.fetched)
            return Standing.PRESENT if vouched else Standing.OPEN
        return Standing.OPEN if candidate.when is UNKNOWN else illness.standing(candidate.when)

    def _take_latest(self, present: list[Candidate]) -> Candidate:
        """Whatever is wrong with the latest, an older one never stands in for it."""
        selection, at = self.selection, self.occasion.at
        chosen = _newest(present)
        try:
            latest = latest_of(present)
            chosen = latest[0]
            if chosen.when.first > at + FUTURE_SLACK:
                problem = _("This Observation is dated in the future: %(time)s.")
                raise BadBundle(chosen.place, problem % {"time": chosen.when.text})
            reading, site = agreed(self.catalogue, latest)
            if reading and reading.finding is not chosen.finding:
                reading = self._as_share(reading, chosen)
        except Problem:
            if not self.occasion.fetched:
                raise
            reading = site = None
        finding = chosen.finding
        if reading is None:
            text = _("%(finding)s has no value that can be read, and no earlier value stands in for it.")
            selection.doubt(text, finding, chosen.when, grave=lasts(finding))
            selection.unused[_("no value")].append(chosen.place)
            return chosen
        selection.use(Observed(reading, site, chosen.entry, chosen.when))
        if chosen.when.last < at - RECENT and not lasts(finding):
            selection.doubt(_("%(finding)s is more than a day old."), finding, chosen.when)
        return chosen

    def _as_share(self, count: Reading, chosen: Candidate) -> Reading | None:
        """Only of the same sample: against another hour's total, a count gives a percentage that never was."""
        whole = self.selection.used.get(count.finding.name)
        if whole is None or whole.reading.censored or whole.when != chosen.when:
            return None
        try:
            return read_share(chosen.finding, count.canonical, count.finding, float(whole.reading.value))
        except UnreadableValue as error:
            raise BadBundle(chosen.place, f"{chosen.finding.name}: {error}") from None

    def _remember(self, earlier: list[Candidate]) -> None:
        """An appendix that was removed stays so, and a pregnancy outlasts the week in which it was noted."""
        newest = _newest(earlier)
        try:
            reading, _site = agreed(self.catalogue, latest_of(earlier))
        except Problem:
            reading = None
        finding = newest.finding
        if reading and reading.value in finding.for_life and finding.name not in self.selection.used:
            self.selection.use(Observed(reading, None, newest.entry, newest.when))
        elif reading:
            self.selection.earlier[finding.name] = Observed(reading, None, newest.entry, newest.when)
        elif finding.name not in self.selection.used and (
            finding.for_life or newest.when.last > self.occasion.at - PREGNANCY
        ):
            text = _("%(finding)s has no value that can be read, and no earlier value stands in for it.")
            self.selection.doubt(text, finding, newest.when, grave=True)


def _newest(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.when.first)
