"""The findings that can be entered, the outcomes and the actions. All of it is data in a knowledge version."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knowledge.base.record_terms import RecordTerms
from knowledge.base.scale import Scale
from knowledge.base.validation import (
    InvalidKnowledge,
    require_distinct,
    require_known,
    require_label,
    require_name,
)
from knowledge.engine import Variable
from knowledge.errors import InputError
from knowledge.i18n import Labels, pick
from knowledge.i18n import gettext as _
from knowledge.unicode import normalize
from knowledge.wording import nearest, with_suggestion

HOME, STAY, OPERATE = KINDS = ("home", "stay", "operate")
"""Every disposition is of one of these kinds. Misses and needless operations are counted by them."""
PATIENT, HISTORY, IMAGING, SAMPLE, SIGN = HOLDS = ("patient", "history", "imaging", "sample", "sign")
"""The kinds of finding, by how long a value holds in an episode. docs/archive.md has the rules."""
ENTERED, MISSING = "entered", "missing"
SPAN = re.compile(r"(\d+(?:\.\d+)?)?\.\.(\d+(?:\.\d+)?)?")
"""Values of a measurement, such as `12..56`: from the first number and below the second. Either may be left out."""
SINGLE = "action:"
"""Where a list takes dispositions, this prefix names one action instead."""
RESERVED = ("id", "outcome", "costs")
"""Tables and forms use these names beside the findings."""
NOT_EXAMINED = ("", "?", "na", "n/a", "n.a.", "notexamined", "nichtuntersucht")


class UnknownFinding(InputError):
    pass


def fold(text: str) -> str:
    """Return the text without the differences that carry no meaning: case, spaces, and look-alike characters."""
    return "".join(normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Named:
    name: str
    labels: Labels

    def __post_init__(self) -> None:
        require_name(self.name)
        require_label(self.labels, self.name)

    @property
    def label(self) -> str:
        return pick(self.labels)


@dataclass(frozen=True)
class Section(Named):
    folded: bool = False
    """The section starts collapsed, and the form opens it when the advice asks for one of its findings."""
    shortcut_labels: Labels = field(default_factory=dict)
    shortcut: Mapping[str, str] = field(default_factory=dict)
    """By finding of this section, the option that one tap enters where nothing is entered yet."""

    @property
    def shortcut_label(self) -> str:
        return pick(self.shortcut_labels)


@dataclass(frozen=True)
class Option(Named):
    spellings: tuple[str, ...] = ()
    """What else people type for it, beside its name and labels."""
    loinc: tuple[str, ...] = ()
    """Codes of another finding's Observation that also state this option, as one for a rectal temperature does."""


YES_NO = (Option("yes", {"en": "yes", "de": "ja"}), Option("no", {"en": "no", "de": "nein"}))
_COMMON_SPELLINGS = {
    "yes": ("y", "ja", "j", "1", "1.0", "1,0", "true", "wahr", "+", "pos", "positive", "positiv"),
    "no": ("n", "nein", "0", "0.0", "0,0", "false", "falsch", "neg", "negative", "negativ"),
}


@dataclass(frozen=True)
class Outcome(Named):
    phrases: Labels = field(default_factory=dict)
    spellings: tuple[str, ...] = ()
    """What else a table may call it, beside its name and labels."""

    @property
    def phrase(self) -> str:
        """The outcome in the words that complete the phrase “patients with …”."""
        return pick(self.phrases) or self.label


@dataclass(frozen=True)
class OutcomeGroup(Outcome):
    members: tuple[str, ...] = ()
    coarse_labels: Labels = field(default_factory=dict)
    """The label for a recorded outcome that names only the group, and none of its members."""


@dataclass(frozen=True)
class Disposition(Named):
    """What becomes of the patient. Guards withhold these, and advice that could move between two is a close call."""

    kind: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known(self.kind, KINDS, self.name)
        if self.name in KINDS:
            require_known(self.kind, [self.name], self.name)


@dataclass(frozen=True)
class Action(Named):
    disposition: str
    descriptions: Labels = field(default_factory=dict)
    reserved: bool = False
    """If set, only a guard can advise this action, and no guard can withhold it."""

    @property
    def description(self) -> str:
        return pick(self.descriptions)


@dataclass(frozen=True)
class Finding:
    """A finding is a measurement if it has a scale. Otherwise its value is one of its options, by default yes or no."""

    name: str
    section: str
    labels: Labels
    variable: str | None = None
    """Its name in the rules. A finding without one feeds only guards and scores."""
    options: tuple[Option, ...] = ()
    scale: Scale | None = None
    folded: bool = False
    """The form hides it in a collapsed part until it could matter for the patient."""
    hints: Labels = field(default_factory=dict)
    part_of: str | None = None
    """The finding whose examination also gives this one. They are suggested as one."""
    holds: str = SIGN
    """Which of `HOLDS` it is. That decides whether its value still counts at a re-examination."""
    holds_hours: float = 12
    """For a sample: a re-examination this long afterwards no longer uses it."""
    lapses_between: tuple[float, ...] = ()
    """For a sign or a sample: a value outside these two limits is too alarming to lapse, and holds until repeated."""
    positive: tuple[str, ...] = ()
    """The options that show disease on imaging, or that are too alarming to lapse at a re-examination."""
    positive_from: float | None = None
    """For a measurement: the value from which it is positive in the same sense."""
    conclusive: tuple[str, ...] = ()
    """For imaging: the options that settle the question.

    Once such a scan is entered, a later scan that has no conclusive options does not reset the hours since the scan.
    """
    for_life: tuple[str, ...] = ()
    """The options that also hold in later episodes."""
    after_operation: str | None = None
    """The option that holds once the patient has been operated."""
    loinc: tuple[str, ...] = ()
    snomed: tuple[str, ...] = ()
    record: RecordTerms = field(default_factory=RecordTerms)
    report_names: tuple[str, ...] = ()
    """What laboratory reports call it."""
    report_parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a percentage that reports may split: the names of each part. The first may stand for all of them."""
    ambiguous_names: tuple[str, ...] = ()
    """Those of its report names that also mean something else, as TLC is the total lung capacity."""
    count_names: tuple[str, ...] = ()
    """For a percentage: the names under which reports and tables give it as a count."""
    column_names: tuple[str, ...] = ()
    """What else the header of a case table may call it."""
    contradictions: tuple[Mapping[str, tuple[str, ...]], ...] = ()
    """Options of this and other findings that cannot all hold. `entered` and `missing` can stand for an option."""
    completion: Mapping[str, str] = field(default_factory=dict)
    """Options of this and other findings that make up one report.

    If the others are entered with these options and this finding is left out, it counts as the option given here. An
    ultrasound without signs of appendicitis thus counts as one that did not see the appendix.
    """
    ask_when: tuple[Mapping[str, tuple[str, ...]], ...] = ()
    """The form unfolds it when one of these holds. They are written like contradictions, and may hold a `SPAN`."""

    def __post_init__(self) -> None:
        require_name(self.name)
        require_label(self.labels, self.name)
        require_known(self.holds, HOLDS, self.name)
        names = {"name": self.name}
        if self.name in RESERVED:
            raise InvalidKnowledge(_("“%(name)s” is reserved and cannot name a finding.") % names)
        if self.variable is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", self.variable):
            raise InvalidKnowledge(
                _("The variable of “%(name)s” must be a letter followed by letters, digits or underscores.") % names
            )
        self._check_links_to_other_findings()
        if self.lapses_between and (len(self.lapses_between) != 2 or not self.scale):
            raise InvalidKnowledge(_("“lapses_between” of “%(name)s” needs a measurement and two limits.") % names)
        if self.scale:
            if self.options:
                raise InvalidKnowledge(_("“%(name)s” can have options or a scale, not both.") % names)
            if self.variable and not self.scale.edges:
                raise InvalidKnowledge(_("“%(name)s” needs a band edge to be used in rules.") % names)
            return
        if not self.options:
            object.__setattr__(self, "options", YES_NO)
        self._check_options()

    def _check_links_to_other_findings(self) -> None:
        names = {"name": self.name}
        if any(self.name not in each or len(each) < 2 or not all(each.values()) for each in self.contradictions):
            raise InvalidKnowledge(_("A contradiction of “%(name)s” must name it and another finding.") % names)
        if self.completion and (self.name not in self.completion or len(self.completion) < 2):
            raise InvalidKnowledge(_("The completion of “%(name)s” must name it and another finding.") % names)
        wanted = (value for cue in self.ask_when for values in cue.values() for value in values)
        if any(".." in value and not SPAN.fullmatch(value) for value in wanted):
            raise InvalidKnowledge(_("In “ask_when” of “%(name)s”, write a span of values as 12..56.") % names)

    def _check_options(self) -> None:
        if len(self.options) not in range(2, 51):
            raise InvalidKnowledge(_("“%(name)s” needs between 2 and 50 options.") % {"name": self.name})
        require_distinct([*NOT_EXAMINED, *(word for option in self.options for word in _words_for(option))])
        for option_name in (*self.for_life, *self.positive, *self.conclusive, *filter(None, [self.after_operation])):
            require_known(option_name, self.states, self.name)

    @property
    def label(self) -> str:
        return pick(self.labels)

    @property
    def hint(self) -> str:
        return pick(self.hints)

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The values of its variable: its bands or its options."""
        return self.scale.states if self.scale else tuple(option.name for option in self.options)

    @cached_property
    def vocabulary(self) -> Mapping[str, str]:
        """The option that each folded word stands for."""
        words = {word: name for name in self.states for word in _COMMON_SPELLINGS.get(name, ())}
        return words | {word: option.name for option in self.options for word in _words_for(option)}

    def state_label(self, state: str) -> str:
        """Return a band or an option in words. One that the finding no longer has is returned as its bare name."""
        if state not in self.states:
            return state
        index = self.states.index(state)
        return self.scale.span_label(index, index) if self.scale else self.options[index].label

    def state_of(self, value: str | float) -> str:
        if self.scale:
            return self.states[self.scale.band(np.array([float(value)]))[0]]
        return str(value)


def _words_for(option: Option) -> set[str]:
    return {fold(word) for word in (option.name, *option.labels.values(), *option.spellings) if word.strip()}


@dataclass(frozen=True)
class Catalogue:
    findings: tuple[Finding, ...]
    sections: tuple[Section, ...]
    outcomes: tuple[Outcome, ...]
    actions: tuple[Action, ...]
    dispositions: tuple[Disposition, ...]
    outcome_variable: str
    outcome_groups: tuple[OutcomeGroup, ...]
    target: str
    """The group whose probability is the headline: the disease that is suspected."""
    complication: str
    """The member of that group which is explained and evaluated apart."""

    def __post_init__(self) -> None:
        for parts in (self.findings, self.sections, self.actions, self.dispositions):
            require_distinct(part.name for part in parts)
        require_distinct([*self.outcome_names, *(group.name for group in self.outcome_groups)])
        require_distinct([self.outcome_variable, *(f.variable for f in self.findings if f.variable)])
        require_distinct(code for finding in self.findings for code in (*finding.loinc, *finding.snomed))
        require_known(self.target, self.groups, "target")
        require_known(self.complication, self.groups[self.target], self.target)
        for group, members in self.groups.items():
            for member in members:
                require_known(member, self.outcome_names, group)
        if not self.actions or self.ill.all():
            raise InvalidKnowledge(_("There must be an action, and an outcome other than appendicitis."))
        for kind in KINDS:
            require_known(kind, [each.name for each in self.dispositions], "dispositions")
        for action in self.actions:
            require_known(action.disposition, [each.name for each in self.dispositions], action.name)
        for finding in self.findings:
            require_known(finding.section, [section.name for section in self.sections], finding.name)
            self._check_correction(finding)
            self._check_part(finding)

    def _check_part(self, finding: Finding) -> None:
        whole = self._by_name.get(finding.part_of or "")
        if whole and (whole.part_of or not (whole.variable and finding.variable)):
            raise InvalidKnowledge(
                _("“%(name)s” can only be part of a finding that is part of no other, and both need a variable.")
                % {"name": finding.name}
            )

    def _check_correction(self, finding: Finding) -> None:
        correction = finding.scale.correction if finding.scale else None
        # Without the other finding there is nothing to correct by, and the value stands as measured.
        if correction and correction.finding in self:
            options = tuple(option.name for option in self.finding(correction.finding).options)
            if tuple(correction.amounts) != options:
                raise InvalidKnowledge(
                    _("The correction of “%(name)s” needs an amount for each of these, in order: %(options)s.")
                    % {"name": finding.name, "options": ", ".join(options)}
                )

    @cached_property
    def _by_name(self) -> Mapping[str, Finding]:
        return {finding.name: finding for finding in self.findings}

    @cached_property
    def by_variable(self) -> Mapping[str, Finding]:
        return {finding.variable: finding for finding in self.findings if finding.variable}

    @cached_property
    def modelled(self) -> tuple[Finding, ...]:
        return tuple(self.by_variable.values())

    @cached_property
    def outcome_names(self) -> tuple[str, ...]:
        return tuple(outcome.name for outcome in self.outcomes)

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        return tuple(action.name for action in self.actions)

    @cached_property
    def groups(self) -> Mapping[str, tuple[str, ...]]:
        return {group.name: group.members for group in self.outcome_groups}

    @cached_property
    def recordable(self) -> tuple[str, ...]:
        """What a record can give as its outcome: an outcome, or only its group."""
        return (*self.outcome_names, *self.groups)

    @cached_property
    def ill(self) -> np.ndarray:
        """Which outcomes belong to the target."""
        return self.outcome_mask(self.target)

    @cached_property
    def kinds(self) -> Mapping[str, str]:
        """By action, the kind of its disposition."""
        kinds = {disposition.name: disposition.kind for disposition in self.dispositions}
        return {action.name: kinds[action.disposition] for action in self.actions}

    @cached_property
    def finding_names(self) -> tuple[str, ...]:
        return tuple(finding.name for finding in self.findings)

    @property
    def action_sets(self) -> dict[str, str]:
        """The label of each name that `actions_in` takes."""
        return {each.name: each.label for each in self.dispositions} | {SINGLE + a.name: a.label for a in self.actions}

    @cached_property
    def action_set_names(self) -> tuple[str, ...]:
        return tuple(self.action_sets)

    def actions_in(self, names: Collection[str]) -> tuple[Action, ...]:
        """Return the actions that these names cover. A name is a disposition, a kind, or `action:` and one action.

        A kind covers all its dispositions, so that a guard also holds for actions and dispositions that are added
        later.
        """
        return tuple(a for a in self.actions if {a.disposition, self.kinds[a.name], SINGLE + a.name} & set(names))

    def actions_named(self, names: Collection[str]) -> tuple[Action, ...]:
        """Like `actions_in`, but a name may also be an action's without the prefix, as in a test patient's lists."""
        return self.actions_in([SINGLE + name if name in self.action_names else name for name in names])

    def with_parts(self, names: Collection[str]) -> tuple[str, ...]:
        """These findings, and those that the same examinations give."""
        return tuple(f.name for f in self.findings if f.name in names or f.part_of in names)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def finding(self, name: str) -> Finding:
        if name not in self._by_name:
            message = _("There is no finding called “%(name)s”.") % {"name": name[:60]}
            raise UnknownFinding(with_suggestion(message, self._nearest(name)))
        return self._by_name[name]

    def _nearest(self, name: str) -> str | None:
        known = {
            fold(word): finding.name
            for finding in self.findings
            for word in (*finding.labels.values(), finding.variable or finding.name, finding.name)
        }
        typed = fold(name[:60])
        begun = next((word for word in known if len(typed) > 2 and word.startswith(typed)), None)
        return known.get(begun or nearest(typed, known) or "")

    def outcome(self, name: str) -> Outcome:
        """Return the outcome or the group of that name."""
        return (*self.outcomes, *self.outcome_groups)[self.recordable.index(name)]

    @property
    def recorded_labels(self) -> dict[str, str]:
        """The label of each outcome and group, as a recorded diagnosis shows it."""
        coarse = {group.name: pick(group.coarse_labels) or group.label for group in self.outcome_groups}
        return {outcome.name: outcome.label for outcome in self.outcomes} | coarse

    def names_within(self, name: str) -> tuple[str, ...]:
        """Return the name, followed by the names of its members if it is a group's."""
        return (name, *self.groups.get(name, ()))

    def action(self, name: str) -> Action:
        return self.actions[self.action_names.index(name)]

    def whole_of(self, finding: Finding) -> Finding | None:
        """The measurement of which this one is a percentage, unless a site has removed it."""
        whole = self._by_name.get(finding.scale.share_of or "") if finding.scale else None
        return whole if whole and whole.scale else None

    @cached_property
    def contradictions(self) -> tuple[Mapping[str, tuple[str, ...]], ...]:
        """The contradictions of all findings, except those that name a finding or an option that a site has removed."""
        stated = (each for finding in self.findings for each in finding.contradictions)
        return tuple(each for each in stated if all(self._has_options(*part) for part in each.items()))

    @cached_property
    def completions(self) -> Mapping[str, Mapping[str, str]]:
        """Each finding's completion, except those that name a finding or an option that a site has removed."""
        return {
            finding.name: finding.completion
            for finding in self.findings
            if finding.completion and all(self._has_options(name, [each]) for name, each in finding.completion.items())
        }

    def _has_options(self, name: str, options: Collection[str]) -> bool:
        return name in self and set(options) <= {ENTERED, MISSING, *(each.name for each in self.finding(name).options)}

    def in_section(self, section: str) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.section == section)

    def outcome_mask(self, name: str | None) -> np.ndarray:
        """Which outcomes an outcome or a group allows. None, an unknown outcome, allows none."""
        members = self.groups.get(name or "", (name,))
        return np.array([outcome in members for outcome in self.outcome_names])

    @cached_property
    def states(self) -> Mapping[str, tuple[str, ...]]:
        """The values of each variable of the model, the outcome first."""
        findings = {variable: finding.states for variable, finding in self.by_variable.items()}
        return {self.outcome_variable: self.outcome_names, **findings}

    def variables(self) -> tuple[Variable, ...]:
        """The variables of the model, the outcome first."""
        return tuple(Variable(name, values) for name, values in self.states.items())
