"""Unicode's normal forms, in time proportional to the length of the text."""

import re
import unicodedata
from typing import Literal

# Every character that is or decomposes to a combining mark. The two half-width marks count as letters.
_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){31,}")
_LONGEST_RUN = 30


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Return the text in a normal form, except that combining marks are ordered in runs of at most 30.

    Python sorts a run in quadratic time. No language has a longer one: see the Stream-Safe Text Format of UAX #15.
    """
    if text.isascii():
        return text
    cuts = [cut for run in _MARKS.finditer(text) for cut in range(run.start() + _LONGEST_RUN, run.end(), _LONGEST_RUN)]
    pieces = (text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return "".join(unicodedata.normalize(form, piece) for piece in pieces)  # noqa: TID251
