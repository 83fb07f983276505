"""Free text on its way into the archive."""

import unicodedata

from django.utils.translation import gettext as _

from diagnosis.records.errors import Refused
from knowledge.unicode import normalize

MAX_REASON = 2000


def checked(text: str, limit: int, field: str) -> str:
    """Return the text normalised and stripped, or refuse it. The forms check the same, but the API has no form."""
    if len(text) > limit:
        raise Refused(_("This can have at most %(limit)d characters.") % {"limit": limit}, field)
    if any(unicodedata.category(c) in ("Cc", "Cs") and c not in "\t\r\n" for c in text):
        raise Refused(_("This contains a control character. Type it again instead of pasting it."), field)
    return normalize("NFC", text).strip()
