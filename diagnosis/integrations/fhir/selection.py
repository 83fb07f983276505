"""Which Observation counts for each finding: the latest, if it is known to be of the present illness."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from diagnosis.api.problems import Problem
from diagnosis.integrations.fhir import codes
from diagnosis.integrations.fhir.entries import KINDS, Contents, Entry
from diagnosis.integrations.fhir.illness import (
    CLOCK_SLACK,
    EPISODE,
    FUTURE_SLACK,
    RECENT,
    Illness,
    Occasion,
    Standing,
    lasts,
)
from diagnosis.integrations.fhir.observations import (
    Candidate,
    agreed_value,
    candidates_in,
    latest_of,
    suspects_in_report,
)
from diagnosis.integrations.fhir.parts import add_parts
from diagnosis.integrations.fhir.resources import BadBundle
from diagnosis.integrations.fhir.times import UNDATED, UNKNOWN, Span
from diagnosis.integrations.fhir.vocabulary import Vocabulary
from diagnosis.records.course.values import DURATIONS, HOUR, PAIN_HOURS, counted_on
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.incomplete_record import Doubt
from knowledge.clinical.values import Reading, UnreadableValue, read_share

PREGNANT, YES, NO = "pregnant", "yes", "no"
PREGNANCY = timedelta(weeks=44)
"""No pregnancy lasts longer, so an older record of one is past."""
MAX_PRESENT = 10_000
"""The most results of the last five days that a Bundle may hold."""


@dataclass(frozen=True)
class Observed:
    """A finding's value, with the resource and the time that it is from."""

    reading: Reading
    site: str | None
    """For a temperature, where it was taken."""
    entry: Entry
    when: Span


@dataclass
class Selection:
    """What has been taken from a record so far, and what has been left out or doubted."""

    episode: Illness
    """The last five days. Lasting findings, such as pregnancy, count as present within them."""
    illness: Illness
    """The time since the pain began. All other findings count as present within it."""
    gender: str
    used: dict[str, Observed] = field(default_factory=dict)
    unused: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By reason, the places of the resources that were passed over."""
    older: dict[str, str] = field(default_factory=dict)
    """By finding, the label and time of a value that was left out as too old."""
    doubts: list[Doubt] = field(default_factory=list)
    doubted: set[str] = field(default_factory=set)
    """The names of the findings that the doubts are about."""
    earlier: dict[str, Observed] = field(default_factory=dict)
    """For each lasting finding, its latest value from before this illness."""
    suspects: dict[str, list[Candidate]] = field(default_factory=lambda: defaultdict(list))
    """By finding, the results that suggest it without stating it."""

    def is_yes(self, name: str) -> bool:
        return name in self.used and self.used[name].reading.value == YES

    def is_ruled_out(self, name: str) -> bool:
        """Whether the patient cannot have it, so that only a plain yes in the record is worth a doubt."""
        sex = self.used["sex"].reading.value if "sex" in self.used else self.gender
        return name == PREGNANT and sex == "male"

    def use(self, observed: Observed) -> None:
        self.used[observed.reading.finding.name] = observed
        self.older.pop(observed.reading.finding.name, None)

    def leave_out(self, finding: Finding, when: Span) -> None:
        if finding.name not in self.used:
            self.older.setdefault(finding.name, label_with_time(finding, when))

    def doubt(self, wording: str, finding: Finding, when: Span, grave: bool = False, text: str = "") -> None:
        """Add a doubt about a finding. `wording` has the placeholder `finding`, and may have `text`."""
        self.doubts.append(Doubt(wording % {"finding": label_with_time(finding, when), "text": text}, grave))
        self.doubted.add(finding.name)

    def drop_doubted_denials(self) -> None:
        """Leave unanswered each finding whose “no” is in doubt, so that the advice and the form ask for it."""
        for name in self.doubted & self.used.keys():
            if self.used[name].reading.value == NO:
                del self.used[name]


def label_with_time(finding: Finding, when: Span) -> str:
    return f"{finding.label} ({when.shown})" if when.text else finding.label


def select(vocabulary: Vocabulary, contents: Contents, occasion: Occasion) -> Selection:
    catalogue = vocabulary.catalogue
    episode = Illness.at(occasion.at, onset=occasion.at - EPISODE)
    selection = Selection(episode, episode, contents.patient.gender)
    candidates = _gather(vocabulary, contents, occasion, selection)
    chooser = _Chooser(catalogue, occasion, selection)
    if PAIN_HOURS in candidates:
        chooser.choose(candidates.pop(PAIN_HOURS), episode)
    selection.illness = illness = Illness.at(occasion.at, _onset(selection.used.get(PAIN_HOURS), occasion.at))
    # A neutrophil count is divided by the leukocytes, so those are chosen first.
    for rivals in sorted(candidates.values(), key=lambda rivals: bool(catalogue.whole_of(rivals[0].finding))):
        chooser.choose(rivals, episode if lasts(rivals[0].finding) else illness)
    for name in selection.used.keys() & DURATIONS:
        _add_elapsed_time(selection, selection.used[name], occasion.at)
    return selection


def _add_elapsed_time(selection: Selection, noted: Observed, at: datetime) -> None:
    """Lengthen a duration, such as that of the pain, by the time since it was noted."""
    if noted.when is UNDATED:
        return
    least, most = (counted_on(noted.reading, at - moment) for moment in (noted.when.last, noted.when.first))
    selection.use(replace(noted, reading=least))
    if noted.reading.finding.name == PAIN_HOURS and float(least.value) < EPISODE / HOUR <= float(most.value):
        text = _("%(finding)s has no time of day, so the pain may have lasted five days by now.")
        selection.doubt(text, noted.reading.finding, noted.when)


def _gather(
    vocabulary: Vocabulary, contents: Contents, occasion: Occasion, selection: Selection
) -> dict[str, list[Candidate]]:
    """Return the candidates that state a finding, by its name, and put the suspects aside in the selection."""
    readers = {"Observation": candidates_in, "DiagnosticReport": suspects_in_report}
    offered: dict[str, list[Candidate]] = defaultdict(list)
    present = 0
    for entry in contents.entries:
        if present > MAX_PRESENT:
            problem = _("A Bundle can hold at most %(limit)d results of the present illness.")
            raise BadBundle("entry", problem % {"limit": MAX_PRESENT})
        if entry.kind not in KINDS:
            selection.unused[_("a kind of resource that is not read")].append(entry.place)
        if entry.kind not in readers:
            continue
        for found in readers[entry.kind](vocabulary, contents, entry):
            if isinstance(found, str):
                selection.unused[found].append(entry.place)
            elif occasion.chosen and found.when.first > occasion.at:
                selection.unused[_("after the time of the assessment")].append(found.place)
            else:
                offered[found.finding.name].append(found)
                present += found.when.last >= selection.episode.possibly_since
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    for name, rivals in offered.items():
        for rival in add_parts(rivals):
            if rival.certain:
                candidates[name].append(rival)
            else:
                selection.suspects[name].append(rival)
                selection.unused[_("no code that Lexmed reads")].append(rival.place)
    return candidates


def _onset(duration: Observed | None, at: datetime) -> datetime | None:
    if duration is None:
        return None
    # The later of the possible times, so that nothing from before the pain slips in.
    return min(duration.when.last, at) - timedelta(hours=float(duration.reading.value))


@dataclass(frozen=True)
class _Chooser:
    """Picks one of a finding's candidates, and notes in the selection what became of the others."""

    catalogue: Catalogue
    occasion: Occasion
    selection: Selection

    def choose(self, rivals: list[Candidate], illness: Illness) -> None:
        selection, finding = self.selection, rivals[0].finding
        rivals = self._without_future(rivals)
        by_standing: dict[Standing, list[Candidate]] = {standing: [] for standing in Standing}
        for rival in rivals:
            by_standing[self._standing(rival, illness)].append(rival)
        present, unsure, older = by_standing[Standing.PRESENT], by_standing[Standing.OPEN], by_standing[Standing.OLDER]
        chosen = self._take_latest(present) if present else None
        if lasts(finding) and (unsure or older):
            self._keep_earlier([*unsure, *older])
        if chosen and lasts(finding) and finding.name in selection.used and not selection.is_yes(finding.name):
            self._doubt_denial(chosen, rivals)
        # One that is known to precede the chosen value cannot have overtaken it.
        rivalling = [each for each in unsure if not chosen or each.when.last >= chosen.when.first]
        if rivalling and not lasts(finding):
            text = _("%(finding)s is left out: its time does not show that it is of the present illness.")
            selection.doubt(text, finding, _newest(rivalling).when, grave=any(r.when is UNDATED for r in rivalling))
        elif (unsure or older) and not present:
            selection.leave_out(finding, _newest([*unsure, *older]).when)
        used = selection.used.get(finding.name)
        for rival in rivals:
            if rival is not chosen and not (used and used.entry is rival.entry):
                is_present = self._standing(rival, illness) is Standing.PRESENT
                reason = _("not the latest of its finding") if is_present else _("not of the present illness")
                selection.unused[reason].append(rival.place)

    def _without_future(self, rivals: list[Candidate]) -> list[Candidate]:
        """Return the candidates that are not dated ahead. Such a date is wrong, and raises a doubt."""
        at = self.occasion.at
        ahead = {rival for rival in rivals if rival.when.first > at + CLOCK_SLACK}
        if ahead:
            last = _newest([rival for rival in rivals if rival in ahead])
            if last.when.first > at + FUTURE_SLACK and not self.occasion.fetched:
                problem = _("This Observation is dated in the future: %(time)s.")
                raise BadBundle(last.place, problem % {"time": last.when.text})
            text = _("%(finding)s is dated in the future, and is left out: “%(text)s”.")
            self.selection.doubt(text, last.finding, last.when, grave=True, text=last.quoted)
        return [rival for rival in rivals if rival not in ahead]

    def _doubt_denial(self, denial: Candidate, rivals: list[Candidate]) -> None:
        """Add a doubt if the latest answer is no but an earlier yes still weighs.

        That is a yes of the last five days, or a positive test that no later test has answered.
        """
        selection = self.selection
        tests = [rival for rival in rivals if not rival.code.codes_in(codes.LOINC) & codes.PREGNANCY_STATUS]
        last_test = _newest(tests) if tests else None
        for rival in sorted(rivals, key=lambda rival: rival.when.first, reverse=True):
            recent = selection.episode.standing(rival.when) is not Standing.OLDER
            unanswered = rival is last_test and rival.when.last > self.occasion.at - PREGNANCY
            if (recent or unanswered) and rival.when != denial.when and rival.apparent_value == YES:
                text = _("%(finding)s is in the record, and a later answer denies it.")
                selection.doubt(text, rival.finding, rival.when, grave=True)
                return

    def _standing(self, candidate: Candidate, illness: Illness) -> Standing:
        if candidate.when is UNDATED:
            # A caller who names a finding states it for now. A laboratory's value could be from any time.
            vouched = candidate.code.codes_in(codes.FINDING) and not self.occasion.fetched
            return Standing.PRESENT if vouched else Standing.OPEN
        return Standing.OPEN if candidate.when is UNKNOWN else illness.standing(candidate.when)

    def _take_latest(self, present: list[Candidate]) -> Candidate:
        """Use the latest candidate and return it. If it cannot be read, no older one is used in its place."""
        selection, at = self.selection, self.occasion.at
        chosen = _newest(present)
        try:
            latest = latest_of(present)
            chosen = latest[0]
            reading, site = agreed_value(self.catalogue, latest)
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
        """Return a count as a percentage of the same sample's total, or None if that total is missing."""
        whole = self.selection.used.get(count.finding.name)
        if whole is None or whole.reading.censored or whole.when != chosen.when:
            return None
        try:
            return read_share(chosen.finding, count.canonical, count.finding, float(whole.reading.value))
        except UnreadableValue as error:
            raise BadBundle(chosen.place, f"{chosen.finding.name}: {error}") from None

    def _keep_earlier(self, earlier: list[Candidate]) -> None:
        """Keep a lasting finding's latest value from before this illness, such as a pregnancy noted weeks ago."""
        newest = _newest(earlier)
        try:
            reading, _site = agreed_value(self.catalogue, latest_of(earlier))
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
