"""Which knowledge a command answers from."""

import sys

from knowledge.base.knowledge_base import Knowledge
from knowledge.i18n import gettext as _
from lexmed.cli.progress import progress
from lexmed.operations.published import published_knowledge


def current_knowledge() -> Knowledge:
    """Return the published knowledge if there is any, or else the shipped one. Standard error is told which."""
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
