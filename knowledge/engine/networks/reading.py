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

_COMMENTS = re.compile(rf"(?:\s|{bif.COMMENT}|{hugin.COMMENT})*+")
_XML_DECLARATIONS = r"(?:<[?!][^>]*>\s*){0,9}"
_NOT_READ = {
    "Netica (.dne)": r"bnet\b",
    "GeNIe (.dsl)": r"net\s+\w+\s*\{\s*HEADER\b",
    "MSBN (.dsc)": r"belief\s+network\b",
    "MSBNx (.xbn)": rf"{_XML_DECLARATIONS}<ANALYSISNOTEBOOK\b",
    "OpenMarkov (.pgmx)": rf"{_XML_DECLARATIONS}<ProbModelXML\b",
    "UAI (.uai)": r"(?:BAYES|MARKOV)\s+\d",
    "R (.rda, .rds)": r"(?:RDX\d\n)?X\n\x00",
}
"""How the files of other programs begin. They are recognised so that the refusal can name their format."""
_READ = {"xml": "<", "bif": r"(?:network|variable|probability)\b", "hugin": r"(?:net|node|discrete|class)\b"}
_OPENINGS = {name: re.compile(opening, re.IGNORECASE) for name, opening in (_NOT_READ | _READ).items()}


def read_network(path: str | Path) -> Network:
    return parse_network(read_limited(Path(path)), str(path))


def is_network(data: bytes | str) -> bool:
    """Return whether the data begins as a network file does, in any known format. No rule file does."""
    return _format(unpacked(data) if isinstance(data, bytes) else data) is not None


def parse_network(data: bytes | str, file: str = "") -> Network:
    """Read BIF, XMLBIF 0.3, XDSL or Hugin, packed with gzip or not. `file` is the name to give in errors."""
    data = unpacked(data, file) if isinstance(data, bytes) else data
    refuse_if_too_long(data, file, MAX_FILE_LENGTH)
    kind = _format(data)
    if kind is None:
        raise ParseError(_("This is not a network in the BIF, XMLBIF, XDSL or Hugin format."), 1, 1, file)
    if kind in _NOT_READ:
        message = _("This network is in the format of %(format)s. Save or convert it as BIF, XMLBIF, XDSL or Hugin.")
        raise ParseError(message % {"format": kind}, 1, 1, file)
    if kind == "xml":
        return read_xml(data, file, {"BIF": XmlBif, "SMILE": Xdsl})
    return (bif.read_bif if kind == "bif" else hugin.read_hugin)(decode(data, file), file)


def _format(data: bytes | str) -> str | None:
    text = decode(data.decode(errors="replace") if isinstance(data, bytes) else data)
    comments = _COMMENTS.match(text)
    start = comments.end() if comments else 0
    return next((name for name, opening in _OPENINGS.items() if opening.match(text, start)), None)
