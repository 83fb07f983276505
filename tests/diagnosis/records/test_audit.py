from django.urls import reverse

from accounts.models import AuditEntry
from diagnosis.records.models import Examination
from tests.support.archive import CLASSIC, Form


def test_each_step_is_audited_without_patient_data(doctor, cast, signed_in, client_of, caplog):
    colleague = client_of(cast.colleague)
    form = Form.at(signed_in, reverse("records:new"))
    AuditEntry.objects.create(action="start")
    form.send({**CLASSIC, "record-pseudonym": "zqx", "record-name": "zqx"})
    examination = Examination.objects.get()
    patient = examination.episode.patient
    signed_in.get(patient.get_absolute_url())
    signed_in.post(reverse("records:action", args=[examination.pk]), {"action": "transfer", "reason": "zqx"})
    signed_in.post(reverse("records:release", args=[examination.episode_id]), {"for_review": "on"})
    signed_in.post(reverse("records:home"), {"query": "zqx"}, follow=True)
    signed_in.post(reverse("records:export"), {"rows": "episodes", "kind": "csv"})
    colleague.get(patient.get_absolute_url())
    signed_in.post(reverse("records:hand_over", args=[patient.pk]), {"recipient": cast.colleague.pk})
    colleague.post(reverse("records:answer"), {"patient": patient.pk})
    colleague.post(reverse("records:erase", args=[patient.pk]), {"understood": "on"})

    entries = AuditEntry.objects.filter(pk__gt=AuditEntry.objects.get(action="start").pk).order_by("pk")
    assert [(entry.actor.username, entry.action, str(patient.pk) in entry.subject) for entry in entries] == [
        ("physician", "saved", True),
        ("physician", "viewed", True),
        ("physician", "changed", True),
        ("physician", "released", True),
        ("physician", "viewed", False),
        ("physician", "exported", False),
        ("colleague", "refused", True),
        ("physician", "handover_offered", True),
        ("colleague", "handover_accepted", True),
        ("colleague", "erased", True),
    ]
    assert "zqx" not in repr(list(entries.values())) + caplog.text
