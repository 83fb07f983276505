"""Which knowledge a command answers from."""

import os
import sys

from knowledge.appendicitis import shipped_fingerprint
from knowledge.base.knowledge_base import Knowledge
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from lexmed.cli.progress import progress
from lexmed.operations import home


def current_knowledge() -> Knowledge:
    """The published knowledge where there is a database, else the shipped one. Says which."""
    knowledge = published_knowledge()
    if knowledge is not None:
        print(
            _("Using the published knowledge, version %(number)s.") % {"number": knowledge.version},
            file=sys.stderr,
        )
        return knowledge

    from knowledge.appendicitis.fitted import shipped_knowledge

    print(_("Using the shipped knowledge."), file=sys.stderr)
    return shipped_knowledge(lambda: progress(_("Fitting it, which is needed only once")))


def published_knowledge() -> Knowledge | None:
    if not (os.environ.get("DATABASE_URL") or home.database_file().exists()):
        return None
    import django
    from django.db import DatabaseError, connection

    django.setup()
    from knowledge import versions
    from knowledge.editing import upgrade
    from knowledge.models import Version
    from lexmed.cli.site import pending_migrations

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
