"""What every part of a knowledge base demands of its names and labels."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from knowledge.errors import InputError
from knowledge.i18n import Labels
from knowledge.i18n import gettext as _
from knowledge.wording import nearest, with_suggestion


class InvalidKnowledge(InputError):
    """A finding, guard, cost matrix or other part of a knowledge base cannot be used as defined."""


def require_name(name: str) -> None:
    """Raise an error unless the name can be typed on a command line, head a column and name a form field."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise InvalidKnowledge(
            _(
                "“%(name)s” cannot be a name. Begin with a small letter, and use at most 40 small letters, "
                "digits and underscores."
            )
            % {"name": name}
        )


def require_label(labels: Labels, name: str) -> None:
    if not any(text.strip() for text in labels.values()):
        raise InvalidKnowledge(_("“%(name)s” needs a text in at least one language.") % {"name": name})


def require_distinct(names: Iterable[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InvalidKnowledge(_("The name “%(name)s” is used more than once.") % {"name": name})


def require_known(name: str, known: Collection[str], user: str) -> None:
    """Raise an error unless the name is among the known ones. `user` is the name of what refers to it."""
    if name not in known:
        message = _("“%(user)s” refers to “%(name)s”, which is not defined.") % {"user": user, "name": name}
        raise InvalidKnowledge(with_suggestion(message, nearest(name, known)))
