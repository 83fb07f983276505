"""Tells the network formats apart by how a file begins, since their file name endings vary from tool to tool."""

import re
from pathlib import Path

from knowledge.engine.errors import ParseError
from knowledge.engine.files import decode, read_limited, refuse_if_too_long
from knowledge.engine.networks import bif, hugin
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.xmlbif import read_xmlbif
from knowledge.i18n import gettext as _

_OPENING = re.compile(
    rf"(?:\s|{bif.COMMENT}|{hugin.COMMENT})*+"
    r"(?:(?P<xml><)|(?P<bif>network|variable|probability)\b|(?P<hugin>net|node|discrete|class)\b)",
    re.IGNORECASE,
)


def read_network(path: str | Path) -> Network:
    return parse_network(read_limited(Path(path)), str(path))


def is_network(data: bytes | str) -> bool:
    """Whether it begins as a network file does. No rule file does."""
    return _format(data) is not None


def parse_network(data: bytes | str, file: str = "") -> Network:
    """Read BIF, XMLBIF 0.3 or Hugin. `file` is the name to give in errors."""
    refuse_if_too_long(data, file)
    kind = _format(data)
    if kind is None:
        raise ParseError(_("This is not a network in the BIF, XMLBIF or Hugin format."), 1, 1, file)
    if kind == "xml":
        return read_xmlbif(data, file)
    return (bif.read_bif if kind == "bif" else hugin.read_hugin)(decode(data, file), file)


def _format(data: bytes | str) -> str | None:
    match = _OPENING.match(decode(data.decode(errors="replace") if isinstance(data, bytes) else data))
    return match.lastgroup if match else None
