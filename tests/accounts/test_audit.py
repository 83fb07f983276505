import re

import pytest
from django.db import DatabaseError, transaction

from accounts.audit import Action, record
from accounts.custody import name_deputy
from accounts.models import AuditEntry
from accounts.people import set_roles
from diagnosis.records.sharing.handover import reassign
from tests.support.archive import save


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


def test_a_physician_sees_that_their_role_was_changed_and_their_patients_reassigned(published, cast, client_of):
    save(cast.physician)
    set_roles(cast.manager, cast.physician, ["reviewer"])
    name_deputy(cast.physician, cast.colleague)
    reassign(cast.manager, cast.physician, cast.colleague)
    for user, actions in ((cast.physician, ["reassigned", "deputy_named", "roles_changed"]), (cast.admin, [])):
        assert [entry.action for entry, _label in client_of(user).get("/accounts/").context["changes"]] == actions


def test_the_log_is_filtered_and_paged_without_gaps(cast, client_of):
    for number in range(130):
        record(cast.physician, Action.VIEWED, f"patient:{number}")
        record(cast.colleague, Action.VIEWED, "patient:999")
    client = client_of(cast.manager)
    first = client.get("/accounts/audit/", {"actor": cast.physician.pk, "action": "viewed"}).text
    older = re.search(r'href="(\?[^"]+)">Older', first)[1].replace("&amp;", "&")
    both = first + client.get(f"/accounts/audit/{older}").text
    assert re.findall(r"patient:(\d+)", both) == [str(number) for number in reversed(range(130))]
