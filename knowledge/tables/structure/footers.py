"""The lines that database clients and report writers print below a table, or between its pages."""

import re

_ROWS = r"(?:rows?|records?|results?|entries|zeilen?|datens[aä]tze?)\b"
_DATE_OR_TIME = r"(?:\d{4}-\d\d-\d\d(?!\d)|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d)"
_FOOTER = re.compile(
    rf"""
      \W* \d[\d.,\ ]* \s {_ROWS}                 # (2 rows affected), 2 record(s) selected.
    | [^\W\d]\D{{1,60}} \s {_DATE_OR_TIME}         # Completion time: 2024-05-13, Elapsed: 00:00:01
    | [^\d:]{{0,30}} (?:{_ROWS}|time|zeit) [^\d:]{{0,30}} : \s+ \d     # Time: 1.2 ms, Row count: 2
    | (?:page|seite) \s \d+ \s? (?:of|von|/)
    | (?:sql>|\*\*\*|--) \s+ \w                  # a prompt or a comment
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_footer(text: str) -> bool:
    """Return whether the text counts rows or pages, gives the time of the export, or is a client's prompt."""
    return len(text.split(maxsplit=1)) > 1 and _FOOTER.match(text) is not None


def is_sentence_among_ids(text: str, first_id: str) -> bool:
    """Return whether several words stand in a column whose ids are codes such as `P-017`, and so not names."""
    ids_are_codes = len(first_id.split()) == 1 and any(map(str.isdigit, first_id))
    return ids_are_codes and len(text.split()) > 2
