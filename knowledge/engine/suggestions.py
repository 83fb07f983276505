"""Messages for names that do not exist, each with the nearest one that does."""

from collections.abc import Iterable
from itertools import islice

from knowledge.engine.rules import Variable
from knowledge.i18n import gettext as _

_LONGEST = 60
_MOST_CANDIDATES = 5000


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def nearest(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    folded = {shortened(candidate).casefold(): candidate for candidate in islice(known, _MOST_CANDIDATES)}
    return shortened(folded[get_close_matches(shortened(name).casefold(), folded, n=1, cutoff=0)[0]])


def unknown_variable(name: str, known: Iterable[str]) -> str:
    names = list(known)
    if not names:
        message = _("There is no variable “%(name)s”. Declare it first, as in: var %(name)s{yes, no};")
        return message % {"name": shortened(name)}
    message = _("There is no variable “%(name)s”. The nearest name is “%(nearest)s”.")
    return message % {"name": shortened(name), "nearest": nearest(name, names)}


def unknown_value(value: str, variable: Variable) -> str:
    return _("%(variable)s has no value “%(value)s”. The nearest value is “%(nearest)s”.") % {
        "variable": shortened(variable.name),
        "value": shortened(value),
        "nearest": nearest(value, variable.values),
    }
