"""A laid-out graph as SVG. It uses attributes alone, so it needs no style sheet and passes a strict CSP."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise

from knowledge.drawing.layered_graph import Box, Edge, Node, Route, lay_out

INK, LINE, MARKED_LINE, FILL = "#1c2530", "#6b7f96", "#b3590a", "#dce8f5"
THINNEST, WIDEST = 1.0, 9.0


def draw_graph(nodes: Sequence[Node], edges: Sequence[Edge], title: str) -> str:
    """Markup with every text escaped. It has its natural size, so put it in a box that scrolls."""
    layout = lay_out(nodes, edges)
    width, height = f"{layout.width:.0f}", f"{layout.height:.0f}"
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="graph" role="img" aria-label="{escape(title)}" ',
            f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-size="12">',
            *map(_edge, sorted(layout.routes, key=lambda route: route.edge.marked)),
            *map(_box, layout.boxes),
            "</svg>",
        ]
    )


def _edge(route: Route) -> str:
    width = THINNEST + (WIDEST - THINNEST) * min(max(route.edge.strength, 0), 1)
    colour = MARKED_LINE if route.edge.marked else LINE
    (tip_x, tip_y), (start_x, start_y) = route.points[-1], route.points[0]
    arrow = 5 + width
    back = tip_x - arrow if tip_x > start_x else tip_x + arrow
    path = f"M{start_x:.1f} {start_y:.1f}"
    for (x0, y0), (x1, y1) in pairwise((*route.points[:-1], (back, tip_y))):
        middle = (x0 + x1) / 2
        path += f"C{middle:.1f} {y0:.1f} {middle:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"
    head = f"M{tip_x:.1f} {tip_y:.1f}L{back:.1f} {tip_y - arrow * 0.55:.1f}v{arrow * 1.1:.1f}z"
    return (
        f'<g class="edge"><title>{escape(route.edge.title)}</title>'
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:.1f}" stroke-opacity="0.85"/>'
        f'<path d="{head}" fill="{colour}"/></g>'
    )


def _box(box: Box) -> str:
    fill, weight = (FILL, "bold") if box.node.marked else ("#fff", "normal")
    return (
        f'<g class="node"><title>{escape(box.node.label)}</title>'
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" rx="5" '
        f'fill="{fill}" stroke="{INK}" stroke-opacity="0.6"/>'
        f'<text x="{box.x + box.width / 2:.1f}" y="{box.y + box.height / 2 + 4:.1f}" text-anchor="middle" '
        f'fill="{INK}" font-weight="{weight}">{escape(box.node.caption)}</text></g>'
    )
