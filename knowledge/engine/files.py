"""Rule and network files as text, packed with gzip or not, within limits of size."""

import gzip
import io
import zlib
from pathlib import Path

from knowledge.engine.errors import ParseError
from knowledge.i18n import gettext as _

MAX_LENGTH = 5_000_000
"""In characters of a text of rules."""

MAX_FILE_LENGTH = 50_000_000
"""In bytes of any file once it is unpacked, or characters of a network."""

_GZIP = b"\x1f\x8b"


def read_limited(path: Path) -> bytes:
    """Return the file's unpacked content. A huge file is refused without being read whole."""
    with path.open("rb") as file:
        return unpacked(file.read(MAX_FILE_LENGTH + 1), str(path))


def unpacked(data: bytes, file: str = "", limit: int = MAX_FILE_LENGTH) -> bytes:
    """Return the data, unpacked if it is in gzip format. No more than the limit is ever unpacked."""
    refuse_if_too_long(data, file, limit)
    if not data.startswith(_GZIP):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            data = packed.read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise ParseError(_("This gzip file is damaged or cut short. Download it again."), 1, 1, file) from None
    if len(data) > limit:
        raise ParseError(_("Unpacked, the file is larger than %(limit)d MB.") % {"limit": limit // 10**6}, 1, 1, file)
    if data.startswith(_GZIP):
        raise ParseError(_("This file is packed with gzip twice. Unpack it once."), 1, 1, file)
    return data


def refuse_if_too_long(data: bytes | str, file: str, limit: int = MAX_LENGTH) -> None:
    if len(data) > limit:
        raise ParseError(_("The text is longer than %(limit)d characters.") % {"limit": limit}, 1, 1, file)


def decode(data: bytes | str, file: str = "") -> str:
    """Return UTF-8 data as text, without a byte order mark and with plain line ends."""
    try:
        text = data.decode() if isinstance(data, bytes) else data
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].split(b"\n")
        raise ParseError(_("This is not UTF-8 text. Save it as UTF-8."), len(lines), len(lines[-1]) + 1, file) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
