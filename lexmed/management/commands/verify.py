from collections.abc import Mapping
from math import isclose
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from diagnosis.calculator.blinding import gated_advice
from diagnosis.records.course.amendments import amended_advice
from diagnosis.records.course.entries import PatientRecord, record_of
from diagnosis.records.course.moments import moments
from diagnosis.records.models import Examination, Patient
from knowledge import versions
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress
from lexmed.operations import schema


class Command(BaseCommand):
    help = (
        "Advise every archived examination again under its own knowledge version, as saved and as amended, and compare."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        site.connect()
        schema.require_current_tables()
        patients = Patient.objects.order_by("pk")
        count, total, differing = patients.count(), 0, 0
        with progress(_("Advising again")) as report:
            for done, pk in enumerate(list(patients.values_list("pk", flat=True)), 1):
                patient = patients.filter(pk=pk).first()
                record = record_of(patient, for_display=True) if patient else PatientRecord()
                findings = {moment.entry: moment.findings for moment in moments(record)}
                for examination in record.history:
                    total += 1
                    if fault := _fault(examination, findings.get(examination)):
                        differing += 1
                        self.stdout.write(fault % {"examination": examination})
                report(done / count)
        if differing:
            raise CommandError(
                _("%(count)d of %(total)d examinations are not reproduced.") % {"count": differing, "total": total}
            )
        self.stdout.write(_("All %(total)d examinations are reproduced.") % {"total": total})


def _fault(examination: Examination, findings_now: Mapping[str, str] | None) -> str:
    """Return what is wrong with it, if anything. `findings_now` is None for an entry that no longer counts."""
    knowledge, present = versions.load(examination.version_id), examination.present
    try:
        advice = advise(knowledge, read_findings(knowledge.catalogue, examination.findings), **examination.terms)
    except InputError:
        advice = None
    if advice is None or not _same(gated_advice(advice, blinded=examination.blinded).to_json(), examination.advice):
        return _("%(examination)s differs")
    if findings_now is not None and findings_now != present.findings:
        return _("%(examination)s does not have the findings that the patient's entries give")
    if (amended := amended_advice(examination)) and not _same(amended, present.advice):
        return _("%(examination)s differs in its amended advice")
    return ""


def _same(now: dict[str, Any], saved: dict[str, Any]) -> bool:
    """Return whether both advise the same action and test, with the same figures apart from rounding errors."""
    if any(now[part] != saved.get(part) for part in ("recommendation", "next_test")):
        return False
    for part in ("probabilities", "expected_costs"):
        new, old = now.get(part) or {}, saved.get(part) or {}
        if new.keys() != old.keys() or not all(isclose(new[name], old[name], rel_tol=1e-9) for name in new):
            return False
    return True
