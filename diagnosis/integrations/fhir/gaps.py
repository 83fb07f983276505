"""Signs that a Bundle is only a part of the record, each with what it could hide."""

import re
from dataclasses import dataclass
from enum import Flag, auto

from django.utils.translation import gettext as _

from diagnosis.integrations.fhir.phrases import Phrases, words_of
from diagnosis.integrations.fhir.resources import Issue, Issues, Resource, parse


class Hidden(Flag):
    """The kinds of information that a missing part of the record could hold."""

    RESULTS = auto()
    STATES = auto()
    """Conditions that hold for a time, such as a pregnancy."""
    OPERATIONS = auto()
    """Earlier operations, which count for life."""
    COMPLAINTS = auto()


NOTHING, ANYTHING = Hidden(0), ~Hidden(0)
HIDDEN_IN = {
    "Observation": Hidden.RESULTS | Hidden.STATES,
    "Condition": Hidden.STATES | Hidden.OPERATIONS | Hidden.COMPLAINTS,
    "Procedure": Hidden.OPERATIONS,
    "Encounter": Hidden.COMPLAINTS,
    **dict.fromkeys(("AllergyIntolerance", "CarePlan", "Claim", "Coverage", "Device", "DocumentReference"), NOTHING),
    **dict.fromkeys(("Goal", "Immunization", "MedicationRequest", "MedicationStatement"), NOTHING),
}
"""By type of resource, what is missed if a search for it fails.

An Encounter may mention a pregnancy, but is not where a record keeps one, so its absence raises no doubt about that.
"""
MAX_QUOTED = 160

_SEARCH = re.compile(r"(?:^|/)(\w+)(?:/_search)?/?$")
_PARTIAL = {"incomplete", "too-costly", "timeout", "throttled", "transient"}
_WITHHELD = {"suppressed", "forbidden", "security"}
_UNREAD_KINDS = Phrases(
    *("dental", "periodontal", "genomic*", "genetic*", "radiotherapy", "oncology", "imaging", "nursing", "SDOH"),
    *("daily living", "LDA", "lines drains", "care plan", "goal*", "infection*", "smartdata", "functional", "family"),
    *("medication*", "allerg*", "immuni*", "device*", "questionnaire*", "billing", "insurance", "phenotype*"),
)
_READ_KINDS = Phrases(
    *("lab", "labs", "laborator*", "blood", "vital*", "surg*", "medical history", "problem*", "diagnos*", "pregnan*"),
    *("obstetr*", "reproductive", "sensitive", "confidential"),
    unless=["care plan problem*", "dental surg*", "family medical history"],
)


@dataclass(frozen=True)
class Gap:
    reason: str
    hides: Hidden
    cuts_short: bool = True
    """Whether newer results under the listed codes may be missing, so that those at hand cannot be trusted."""


def hidden_by(search: str, otherwise: Hidden) -> Hidden:
    """Return what the answer to a search's URL can hold, or `otherwise` if the URL does not tell."""
    path, _mark, query = search.partition("?")
    kind = _SEARCH.search(path[-100:])
    if "include" in query:
        return ANYTHING
    return HIDDEN_IN.get(kind[1], otherwise) if kind else otherwise


def gaps_in(outcome: Resource, place: str, hides: Hidden) -> list[Gap]:
    """Return the gaps that an OperationOutcome reports."""
    gaps = []
    for issue in parse(Issues, outcome, place).issue:
        if issue.code in _PARTIAL or issue.severity in ("error", "fatal"):
            gaps.append(Gap(_("the server could not answer in full"), hides))
        elif issue.code in _WITHHELD:
            gaps.append(_withheld(issue, hides))
    return gaps


def _withheld(issue: Issue, hides: Hidden) -> Gap:
    """Some servers remark at nearly every search on kinds of record that the client may not see, such as dental ones.

    That hides nothing only if the remark names such a kind, and none that is read.
    """
    texts = [issue.diagnostics, *issue.details.texts]
    words = words_of(texts)
    harmless = _UNREAD_KINDS.found_in(words) and not _READ_KINDS.found_in(words)
    reason = _("the server withholds some entries")
    if remark := next(filter(None, texts), ""):
        reason += f": “{remark[:MAX_QUOTED]}”"
    return Gap(reason, NOTHING if harmless else hides, cuts_short=False)
