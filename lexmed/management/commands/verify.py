from math import isclose
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from diagnosis.records.models import Examination
from knowledge import versions
from knowledge.clinical.advice import advise
from knowledge.clinical.values import read_findings
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli import site
from lexmed.cli.progress import progress
from lexmed.operations import schema


class Command(BaseCommand):
    help = "Advise every archived examination again under its own knowledge version, and compare with what was saved."

    def handle(self, *args: Any, **options: Any) -> None:
        site.connect()
        schema.require_current_tables()
        examinations = Examination.objects.order_by("version_id")
        total, differing, version = examinations.count(), 0, 0
        with progress(_("Advising again")) as report:
            for done, examination in enumerate(examinations.iterator(chunk_size=200), 1):
                if examination.version_id != version:
                    version, knowledge = examination.version_id, versions.load(examination.version_id)
                try:
                    readings = read_findings(knowledge.catalogue, examination.findings)
                    advice = advise(knowledge, readings, examination.costs, examination.setting or examination.prior)
                    same = _same(advice.to_json(), examination.advice)
                except InputError:
                    same = False
                if not same:
                    differing += 1
                    self.stdout.write(_("%(examination)s differs") % {"examination": examination})
                report(done / total)
        if differing:
            raise CommandError(
                _("%(count)d of %(total)d examinations are not reproduced.") % {"count": differing, "total": total}
            )
        self.stdout.write(_("All %(total)d examinations are reproduced.") % {"total": total})


def _same(now: dict[str, Any], saved: dict[str, Any]) -> bool:
    figures = [(now[part] or {}, saved[part] or {}) for part in ("probabilities", "expected_costs")]
    return all(now[part] == saved.get(part) for part in ("recommendation", "next_test")) and all(
        new.keys() == old.keys() and all(isclose(value, old[name], rel_tol=1e-9) for name, value in new.items())
        for new, old in figures
    )
