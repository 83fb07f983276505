"""Bayesian networks: read from BIF, XMLBIF, XDSL and Hugin files, written as BIF. See docs/networks.md."""

from knowledge.engine.networks.export import portable, write_bif
from knowledge.engine.networks.network import Network
from knowledge.engine.networks.reading import is_network, parse_network, read_network

__all__ = ["Network", "is_network", "parse_network", "portable", "read_network", "write_bif"]
