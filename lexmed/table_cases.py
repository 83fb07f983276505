"""Tables as the cases of an evaluation, for the command and the Python function alike."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Finding
from knowledge.base.knowledge_base import Knowledge
from knowledge.base.scale import Scale
from knowledge.clinical.cases import Cases
from knowledge.errors import InputError
from knowledge.evaluation import Options, Report, counted_in, evaluate
from knowledge.i18n import gettext as _
from knowledge.tables import fingerprint
from knowledge.tables.reader import Progress

ESTIMATE = "physician_estimate"


class EvaluationCases:
    def __init__(self, knowledge: Knowledge, counted: Collection[str]) -> None:
        """`counted` names cohorts that are known to hold some of the patients."""
        if unknown := set(counted) - set(knowledge.base.counts):
            details = {"name": min(unknown), "names": ", ".join(knowledge.base.counts)}
            raise InputError(_("There is no cohort “%(name)s”. The rules were induced from: %(names)s.") % details)
        self._knowledge, self._counted = knowledge, set(counted)
        self._parts: dict[str, Cases] = {}
        own = knowledge.catalogue
        # Read like a finding, so that it can be mapped and has its bad cells reported.
        estimate = Finding(ESTIMATE, own.sections[0].name, {"en": "archive:own_estimate"}, scale=Scale("%", 0, 100))
        self.catalogue = own if ESTIMATE in own else replace(own, findings=(*own.findings, estimate))
        """The one to read the tables with."""

    def add(self, cases: Cases) -> list[str]:
        """Returns what the user should be told."""
        notes = []
        if cases.examined(ESTIMATE).any() and np.nanmax(cases.values[ESTIMATE]) <= 1:
            notes.append(_("No estimate is above 1, so they are read as shares, not as percentages."))
            cases = replace(cases, values={**cases.values, ESTIMATE: 100 * cases.values[ESTIMATE]})
        findings = cases.without([ESTIMATE])
        if self._parts.setdefault(fingerprint(findings, self._knowledge.catalogue), cases) is not cases:
            notes.append(_("It holds the same cases as an earlier table, so they are used once."))
        self._counted.update(counted_in(self._knowledge.base, findings))
        return notes

    def evaluate(self, options: Options, progress: Progress = None) -> Report:
        cases = Cases.concatenate(list(self._parts.values()))
        estimates = cases.values[ESTIMATE] / 100 if cases.examined(ESTIMATE).any() else None
        findings = cases.without([ESTIMATE])
        return evaluate(
            self._knowledge, findings, options, counted=self._counted, estimates=estimates, progress=progress
        )
