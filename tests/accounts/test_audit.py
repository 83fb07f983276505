import re

import pytest
from django.db import DatabaseError, transaction

from accounts.audit import Action, record
from accounts.models import AuditEntry


@pytest.mark.parametrize("tamper", [lambda rows: rows.update(subject="other"), lambda rows: rows.delete()])
def test_the_database_refuses_to_alter_the_log(cast, tamper):
    record(cast.physician, Action.VIEWED, "patient:1")
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        tamper(AuditEntry.objects.all())
    assert AuditEntry.objects.get().subject == "patient:1"


def test_a_refusal_is_logged_without_what_was_typed(cast, client_of):
    client_of(cast.physician).get(f"/accounts/people/{cast.admin.pk}/?name=typed")
    entry = AuditEntry.objects.get(action="refused")
    assert (entry.actor, entry.subject) == (cast.physician, f"accounts:person {cast.admin.pk}")


def test_the_log_is_filtered_and_paged_without_gaps(cast, client_of):
    for number in range(130):
        record(cast.physician, Action.VIEWED, f"patient:{number}")
        record(cast.colleague, Action.VIEWED, "patient:999")
    client = client_of(cast.manager)
    first = client.get("/accounts/audit/", {"actor": cast.physician.pk, "action": "viewed"}).text
    older = re.search(r'href="(\?[^"]+)">Older', first)[1].replace("&amp;", "&")
    both = first + client.get(f"/accounts/audit/{older}").text
    assert re.findall(r"patient:(\d+)", both) == [str(number) for number in reversed(range(130))]
