"""The knowledge that this machine's installation has published, for code that also runs without one."""

import os
import sys

from knowledge.appendicitis import shipped_fingerprint
from knowledge.base.knowledge_base import Knowledge
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.operations import home
from lexmed.operations.schema import pending_migrations


def published_knowledge() -> Knowledge | None:
    if not (os.environ.get("DATABASE_URL") or home.database_file().exists()):
        return None
    import django
    from django.db import DatabaseError, connection

    django.setup()
    from knowledge import versions
    from knowledge.editing import upgrade
    from knowledge.models import Version

    try:
        if Version._meta.db_table in connection.introspection.table_names() and versions.live_number():
            if (live := Version.objects.latest("number")).shipped_fingerprint == shipped_fingerprint():
                return versions.live()
            if pending_migrations():
                print(_("The database is not set up for this release. Run `lexmed setup` first."), file=sys.stderr)
            elif upgrade.undecided(live):
                print(upgrade.notice_for_physicians(), file=sys.stderr)
            return versions.live()
    except DatabaseError as error:
        # Falling back would answer from other rules and costs than the site's own.
        raise InputError(_("The database cannot be read: %(error)s") % {"error": error}) from None
    return None
