"""Tables as the cases of an evaluation, for the command and the Python function alike."""

from collections.abc import Collection

from knowledge.base.knowledge_base import Knowledge
from knowledge.clinical.cases import Cases
from knowledge.errors import InputError
from knowledge.evaluation import Options, Report, counted_in, evaluate
from knowledge.evaluation.estimates import in_percent, split_off, with_estimate
from knowledge.i18n import gettext as _
from knowledge.tables import fingerprint
from knowledge.tables.reader import Progress


class EvaluationCases:
    """Collects the cases of several tables, and evaluates the knowledge on all of them together."""

    def __init__(self, knowledge: Knowledge, counted: Collection[str]) -> None:
        """`counted` names cohorts that are known to hold some of the patients."""
        if unknown := set(counted) - set(knowledge.base.counts):
            details = {"name": min(unknown), "names": ", ".join(knowledge.base.counts)}
            raise InputError(_("There is no cohort “%(name)s”. The rules were induced from: %(names)s.") % details)
        self._knowledge, self._counted = knowledge, set(counted)
        self._parts: dict[str, Cases] = {}
        self.catalogue = with_estimate(knowledge.catalogue)
        """The catalogue to read the tables with. It has the physicians' estimate as one more finding."""

    def add(self, cases: Cases) -> list[str]:
        """Add one table's cases, and return the notes that the user should be shown."""
        cases, notes = in_percent(cases)
        findings, _estimates = split_off(cases)
        key = fingerprint(findings, self._knowledge.catalogue)
        if self._parts.setdefault(key, cases) is not cases:
            notes.append(_("It holds the same cases as an earlier table, so they are used once."))
        self._counted.update(counted_in(self._knowledge.base, findings))
        return notes

    def evaluate(self, options: Options, progress: Progress = None) -> Report:
        findings, estimates = split_off(Cases.concatenate(list(self._parts.values())))
        return evaluate(
            self._knowledge, findings, options, counted=self._counted, estimates=estimates, progress=progress
        )
