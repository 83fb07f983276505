"""The lines of a report as the reader expects them, with each result beside or below the name of its test.

HL7 messages and tables with a column for each test are rewritten as such lines. Other text stays as it is.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrintedLine:
    pasted: str
    """What the physician is shown as the source of a value."""
    text: str
    """What is read."""
    doubt: str = ""
    """Why a result in this line must not be proposed, if the rewriting has found a reason."""
