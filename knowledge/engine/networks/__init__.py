"""Bayesian networks: read from BIF, XMLBIF, XDSL and Hugin files, written as BIF. See docs/networks.md.

`reading` picks the format's reader, and `assembly` checks what that finds and makes a `Network` of it. A small network
becomes an ordinary `Model`. A large one becomes a `pruning.PruningModel`, which plans each `question` by itself.
"""

from knowledge.engine.networks.export import portable, write_bif
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.reading import is_network, parse_network, read_network

__all__ = ["Network", "is_network", "parse_network", "portable", "read_network", "write_bif"]
