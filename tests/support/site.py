"""A site with published knowledge and a fixed cast of people."""

from contextlib import nullcontext
from itertools import islice
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from django.utils import translation

from accounts.allowance import COUNTS
from knowledge.base.files import fingerprint

PASSWORD = "correct horse battery staple"
CAST = {
    "physician": "is_physician",
    "colleague": "is_physician",
    "admin": "is_knowledge_admin",
    "second_admin": "is_knowledge_admin",
    "reviewer": "is_reviewer",
    "manager": "is_account_manager",
}


@pytest.fixture(scope="session")
def shipped():
    from knowledge.appendicitis.fitted import shipped_knowledge

    return shipped_knowledge()


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker, shipped):
    """Extend pytest-django's set-up: publish once, and move the rows to spare tables, which Django never empties.

    `published` copies them back, which is far quicker than encoding and sending a megabyte for each test.
    """
    from knowledge import versions

    with django_db_blocker.unblock(), connection.cursor() as cursor:
        version = versions.publish(shipped, after=0, by=None, reason="", shipped_fingerprint=fingerprint(shipped.base))
        cursor.execute("CREATE TABLE spare_version AS SELECT * FROM knowledge_version")
        cursor.execute("CREATE TABLE spare_fit AS SELECT version_id, number, arrays FROM knowledge_fit")
        version.delete()


@pytest.fixture
def published(db):
    """The shipped knowledge as version 1."""
    from knowledge import versions

    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO knowledge_version SELECT * FROM spare_version")
        cursor.execute("INSERT INTO knowledge_fit (version_id, number, arrays) SELECT * FROM spare_fit")
    return versions.live()


@pytest.fixture
def cast(db, django_user_model):
    create = django_user_model.objects.create_user
    return SimpleNamespace(**{name: create(name, password=PASSWORD, **{role: True}) for name, role in CAST.items()})


@pytest.fixture
def client_of():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def run_jobs(db, monkeypatch):
    """Run the queued jobs here and now, and those that they queue."""
    from knowledge.jobs.run import Run
    from knowledge.jobs.running import run_job, unattended

    def run(limit=None):
        with monkeypatch.context() as patch:
            # The thread that renews a lease has its own connection, and cannot see the test's uncommitted rows.
            patch.setattr(Run, "leased", lambda self: nullcontext())
            for job in islice(iter(unattended().order_by("pk").first, None), limit):
                run_job.apply((job.pk,), throw=True)

    return run


@pytest.fixture
def worker(transactional_db):
    """The server's own background thread."""
    from knowledge.jobs.dispatcher import dispatcher

    dispatcher.start()
    yield dispatcher
    dispatcher.stop()


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_audit_triggers():
    """Django empties the tables between tests, which the audit log refuses. The triggers hold at all other times."""
    operations = type(connection.ops)
    flush = operations.execute_sql_flush

    def flush_all(self, statements):
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                (trigger,) = cursor.execute("SELECT sql FROM sqlite_master WHERE name = 'audit_no_delete'").fetchone()
            before, after = "DROP TRIGGER audit_no_delete", trigger
        else:
            before, after = (f"ALTER TABLE accounts_auditentry {verb} TRIGGER USER" for verb in ("DISABLE", "ENABLE"))
        flush(self, [before, *statements, "DELETE FROM rate_limits", after])

    operations.execute_sql_flush = flush_all
    yield
    operations.execute_sql_flush = flush


@pytest.fixture(scope="session", autouse=True)
def _no_model_permissions():
    """Roles are fields of the account. Django would still make its unused permissions anew after each flush."""
    from django.db.models.signals import post_migrate

    assert post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture(autouse=True)
def _fresh_allowances():
    """All tests send from one address."""
    COUNTS.clear()


@pytest.fixture(autouse=True)
def _english_again():
    """A German request through Django's test client leaves German active in the thread."""
    yield
    translation.deactivate()
