"""Which names the rule language takes without quotes."""

import re
import unicodedata

WORD = r"[\w.+\-\u0300-\u036f]+"
BARE = re.compile(WORD)


def is_bare(name: str) -> bool:
    return bool(BARE.fullmatch(name)) and unicodedata.is_normalized("NFC", name)
