from typing import Any

from django.core.management import call_command
from django.db import migrations

# SQLite loses a table's triggers when a migration rebuilds it: such a migration must create them again.
TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb.lower()} BEFORE {verb} ON accounts_auditentry "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        for verb in ("UPDATE", "DELETE")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'The audit log is append-only.'; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON accounts_auditentry "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in TRIGGERS[editor.connection.vendor]:
        editor.execute(statement, params=None)
    call_command("createcachetable", database=editor.connection.alias, verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [migrations.RunPython(create)]
