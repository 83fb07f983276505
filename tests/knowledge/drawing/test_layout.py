import random
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

from knowledge.drawing import Edge, Node, draw_graph, lay_out


def network(size, seed, cyclic=False):
    rng = random.Random(seed)
    nodes = [Node(str(n), "x" * rng.randint(1, 60)) for n in range(size)]
    pairs = [(rng.randrange(size if cyclic else n), n) for n in range(1, size) for _parent in range(rng.randint(0, 3))]
    return nodes, [Edge(str(tail), str(head)) for tail, head in pairs if tail != head]


@pytest.mark.parametrize(("size", "cyclic"), [(0, False), (1, False), (12, True), (30, True), (110, False)])
def test_boxes_lie_apart_and_edges_join_their_ends_without_crossing_a_box(size, cyclic):
    nodes, edges = network(size, size, cyclic)
    layout = lay_out(nodes, edges)
    boxes = {box.node.name: box for box in layout.boxes}
    assert (len(boxes), len(layout.routes)) == (size, len(edges))
    for box in layout.boxes:
        assert 0 <= box.x <= layout.width - box.width
        assert 0 <= box.y <= layout.height - box.height
    for a, b in combinations(layout.boxes, 2):
        assert a.x + a.width < b.x or b.x + b.width < a.x or abs(a.y - b.y) > a.height
    for route in layout.routes:
        for (x, y), name in ((route.points[0], route.edge.tail), (route.points[-1], route.edge.head)):
            assert x in (boxes[name].x, boxes[name].x + boxes[name].width)
            assert y == pytest.approx(boxes[name].y + boxes[name].height / 2)
        assert cyclic or route.points[0][0] < route.points[-1][0]
        for (x0, y0), (x1, y1) in pairwise(route.points):
            x, y = (x0 + x1) / 2, (y0 + y1) / 2
            assert not any(b.x < x < b.x + b.width and b.y < y < b.y + b.height for b in layout.boxes)


def test_a_tree_is_drawn_without_crossings_in_whatever_order_it_comes():
    nodes = [Node(str(n), str(n)) for n in random.Random(1).sample(range(31), 31)]
    routes = lay_out(nodes, [Edge(str((n - 1) // 2), str(n)) for n in range(1, 31)]).routes
    for (a0, a1), (b0, b1) in combinations((route.points for route in routes), 2):
        assert a0[0] != b0[0] or (a0[1] - b0[1]) * (a1[1] - b1[1]) >= 0


def test_stronger_edges_are_wider_and_labels_stay_text():
    nodes = [Node("a", "<script>&"), Node("b", "B"), Node("c", "C")]
    svg = ElementTree.fromstring(draw_graph(nodes, [Edge("a", "b", 0.1, "<i>"), Edge("a", "c", 0.9)], 'A "graph"'))
    weak, strong = (float(path.get("stroke-width")) for path in svg.findall(".//{*}path[@stroke-width]"))
    assert weak < strong
    assert [text.text for text in svg.findall(".//{*}text")] == ["<script>&", "B", "C"]
    assert svg.get("aria-label") == 'A "graph"'
