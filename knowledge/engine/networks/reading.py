"""Tells the network formats apart by how a file begins, since their file name endings vary from tool to tool."""

import re
from pathlib import Path

from knowledge.engine.errors import ParseError
from knowledge.engine.files import MAX_FILE_LENGTH, decode, read_limited, refuse_if_too_long, unpacked
from knowledge.engine.networks import bif, hugin
from knowledge.engine.networks.elements import read_xml
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.xdsl import Xdsl
from knowledge.engine.networks.xmlbif import XmlBif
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
    return _format(unpacked(data) if isinstance(data, bytes) else data) is not None


def parse_network(data: bytes | str, file: str = "") -> Network:
    """Read BIF, XMLBIF 0.3, XDSL or Hugin, packed with gzip or not. `file` is the name to give in errors."""
    data = unpacked(data, file) if isinstance(data, bytes) else data
    refuse_if_too_long(data, file, MAX_FILE_LENGTH)
    kind = _format(data)
    if kind is None:
        raise ParseError(_("This is not a network in the BIF, XMLBIF, XDSL or Hugin format."), 1, 1, file)
    if kind == "xml":
        return read_xml(data, file, {"BIF": XmlBif, "SMILE": Xdsl})
    return (bif.read_bif if kind == "bif" else hugin.read_hugin)(decode(data, file), file)


def _format(data: bytes | str) -> str | None:
    match = _OPENING.match(decode(data.decode(errors="replace") if isinstance(data, bytes) else data))
    return match.lastgroup if match else None
