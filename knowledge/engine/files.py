"""Rule and network files as text, within one limit of size."""

from pathlib import Path

from knowledge.engine.errors import ParseError
from knowledge.i18n import gettext as _

MAX_LENGTH = 5_000_000
"""In bytes of a file, or characters of a text."""


def read_limited(path: Path) -> bytes:
    """One byte more than the limit at most, so that a huge file is refused without being read whole."""
    with path.open("rb") as file:
        data = file.read(MAX_LENGTH + 1)
    refuse_if_too_long(data, str(path))
    return data


def refuse_if_too_long(data: bytes | str, file: str) -> None:
    if len(data) > MAX_LENGTH:
        raise ParseError(_("The text is longer than %(limit)d characters.") % {"limit": MAX_LENGTH}, 1, 1, file)


def decode(data: bytes | str, file: str = "") -> str:
    """UTF-8 text without a byte order mark, and with plain line ends."""
    try:
        text = data.decode() if isinstance(data, bytes) else data
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].split(b"\n")
        raise ParseError(_("This is not UTF-8 text. Save it as UTF-8."), len(lines), len(lines[-1]) + 1, file) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
