"""The counted rules of the differential, from a table of emergency visits for abdominal pain.

The table has a row for each visit: year, age, sex, temperature, a column for each complaint, and the diagnosis.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knowledge.appendicitis.sources import VISITS, VISITS_SCALED
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.differential import DISEASE, Differential
from knowledge.clinical.cases import Cases, band_indices
from knowledge.clinical.implications import Implied
from knowledge.clinical.values import read_findings
from knowledge.engine import Formula, Is, Rule, all_of
from knowledge.learning.wilson import wilson

FILE = "nhamcs-abdominal.csv"
CREDIT = (
    "Counted from the public-use files of the National Hospital Ambulatory Medical Care Survey, 2016-2019\n"
    "(CDC, NCHS), unweighted. The grouping of its diagnosis codes is model-written."
)
MEASURED = ("age", "sex", "temperature")
VOLUNTEERED = {
    "nausea": 0.67,
    "diarrhoea": 0.6,
    "flank_pain": 0.4,
    "dysuria": 0.22,
    "vaginal_bleeding": 0.5,
    "vaginal_discharge": 0.25,
}
"""By complaint, the model-written share of the patients with it who mention it.

The table holds only the complaints that a patient brought up. Dividing by this share turns its counts into frequencies,
and leaves the ratios between diseases as they were counted.
"""
FEWEST = 50
"""With fewer visits than this, only a disease's frequency is counted."""
ERRORS = 1.0
"""How many standard errors a rule's interval reaches to each side.

The fit takes the end that is nearer to the usual share, so a small count says little.
"""
HIGHEST = 0.95


@dataclass(frozen=True, eq=False)
class Visits:
    cases: Cases
    diagnoses: np.ndarray
    years: np.ndarray
    upper_pain: np.ndarray

    def take(self, rows: np.ndarray) -> "Visits":
        return Visits(self.cases.take(rows), self.diagnoses[rows], self.years[rows], self.upper_pain[rows])


def read_visits(path: Path, catalogue: Catalogue) -> Visits:
    """Read the table. Its column for lower abdominal pain is not used, since it does not say which side hurts."""
    with path.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    names = (*MEASURED, *VOLUNTEERED, "vomiting")
    readings = [read_findings(catalogue, {name: row[name] for name in names if row[name]}) for row in rows]
    cases = Implied(catalogue, Cases.from_readings(catalogue, readings)).cases
    diagnoses, years, upper = (np.array([row[name] for row in rows]) for name in ("diagnosis", "year", "upper_pain"))
    return Visits(cases, diagnoses, years, upper == "yes")


def with_counted(differential: Differential, catalogue: Catalogue, visits: Visits) -> Differential:
    """Return the differential with its induced rules counted anew from the visits.

    No rule is induced for a finding and a disease that a stated rule is about.
    """
    stated = [rule for rule in differential.rules if rule.origin != "induced"]
    taken = {_subject(rule) for rule in stated}
    counted = _rules(differential.catalogue_in(catalogue), visits)
    return replace(differential, rules=(*(rule for rule in counted if _subject(rule) not in taken), *stated))


def _subject(rule: Rule) -> tuple[object, Formula | None]:
    """Return what a rule is about: a finding under a condition, whatever its value, or else the rule's own event."""
    if rule.given and isinstance(rule.event, Is):
        return rule.event.variable, rule.given
    return rule.event, rule.given


def _rules(catalogue: Catalogue, visits: Visits) -> Iterator[Rule]:
    female = visits.cases.has(catalogue.finding("sex"), "female")
    for name in catalogue.outcome_names[:-1]:
        disease, ill = Is(DISEASE, name), visits.diagnoses == name
        if ill.any():
            yield _rule(disease, [], ill, errors=0)
        if ill.sum() < FEWEST:
            continue
        for finding in map(catalogue.finding, MEASURED):
            yield from _measured(finding, disease, band_indices(finding, visits.cases)[ill])
        has = {each: visits.cases.has(catalogue.finding(each), "yes") for each in (*VOLUNTEERED, "vomiting")}
        for complaint, mentioned in VOLUNTEERED.items():
            # A man's “no” follows from his sex, and must not count for anything.
            given, among = ([Is("sex", "female")], ill & female) if complaint.startswith("vaginal") else ([], ill)
            yield _rule(Is(complaint, "yes"), [disease, *given], has[complaint][among], mentioned)
        yield _rule(Is("vomiting", "yes"), [disease, Is("nausea", "yes")], has["vomiting"][ill & has["nausea"]])


def _measured(finding: Finding, disease: Is, states: np.ndarray) -> Iterator[Rule]:
    known = states[states >= 0]
    # Of two states, a rule on the first settles the second.
    ruled = finding.states[:1] if len(finding.states) == 2 else finding.states
    for index, state in enumerate(ruled):
        yield _rule(Is(finding.name, state), [disease], known == index)


def _rule(event: Is, given: Sequence[Is], hits: np.ndarray, mentioned: float = 1.0, errors: float = ERRORS) -> Rule:
    """Return a rule with the Wilson interval of the share of `hits`, scaled up if only a share is `mentioned`."""
    low, high = wilson(float(hits.mean()), len(hits), errors)
    if mentioned < 1:
        low, high = min(low / mentioned, HIGHEST), min(high / mentioned, HIGHEST)
    counts, source = (float(hits.sum()), float(len(hits))), VISITS_SCALED if mentioned < 1 else VISITS
    return Rule(event, all_of(given) if given else None, round(low, 4), round(high, 4), "induced", source, counts)
