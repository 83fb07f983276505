"""Directed graphs laid out and drawn as SVG. It knows nothing of what the nodes stand for."""

from knowledge.drawing.layered_graph import Edge, Layout, Node, lay_out
from knowledge.drawing.svg import draw_graph

__all__ = ["Edge", "Layout", "Node", "draw_graph", "lay_out"]
