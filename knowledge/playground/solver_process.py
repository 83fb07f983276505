"""The work on one source: parse, fit, draw and answer. It runs in a process of its own, without Django.

Standard input is a line of JSON with the request, then the source. Standard output is the result as JSON.
"""

import base64
import json
import os
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from knowledge import i18n
from knowledge.drawing import Edge, Node, draw_graph
from knowledge.engine import (
    Model,
    Not,
    Query,
    RuleSet,
    TooLarge,
    bounds,
    fit,
    parse,
    parse_query,
    variables_of,
    write_query,
)
from knowledge.engine.files import decode
from knowledge.engine.networks import Network, is_network, parse_network, write_bif
from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.playground import limits


def work(source: bytes, ask: str) -> dict[str, Any]:
    """Return the model, the graph and the answers. With `ask`, that query is answered in place of the source's own."""
    network, rule_set = _read(source)
    queries = [parse_query(ask, rule_set.variables)] if ask else rule_set.queries
    model = _whole(network) if network else fit(rule_set)
    answers = [_answer(model, query, None if network else rule_set) for query in queries]
    if network:
        arrows = [(parent, child) for child, parents in network.parents.items() for parent in parents]
    else:
        arrows = _arrows(rule_set)
    graph = "" if ask or len(arrows) > limits.MAX_ARROWS else _graph(rule_set, arrows)
    return {"model": base64.b64encode(model.to_bytes()).decode(), "graph": graph, "answers": answers}


def export(source: bytes) -> dict[str, Any]:
    network, rule_set = _read(source)
    text = write_bif(network or Network.from_model(fit(rule_set)))
    if len(text) > limits.MAX_EXPORT:
        raise InputError(_("The network is too large to download. The command “lexmed query --export” writes it."))
    return {"bif": text}


def _read(source: bytes) -> tuple[Network | None, RuleSet]:
    """Return the network, if the source is one, and the rule set. A network's rule set has only its variables."""
    network = parse_network(source) if is_network(source) else None
    rule_set = RuleSet(network.variables, ()) if network else parse(decode(source))
    variables = rule_set.variables
    names = [name for variable in variables for name in (variable.name, *variable.values)]
    if (
        len(variables) > limits.MAX_VARIABLES
        or len(names) - len(variables) > limits.MAX_VALUES
        or len(rule_set.queries) > limits.MAX_QUERIES
        or any(len(name) > limits.MAX_NAME for name in names)
    ):
        message = _(
            "The playground takes %(variables)d variables, %(values)d values in all, names of %(letters)d letters "
            "and %(queries)d queries. The command “lexmed query” takes more."
        )
        facts = {"variables": limits.MAX_VARIABLES, "values": limits.MAX_VALUES, "letters": limits.MAX_NAME}
        raise InputError(message % {**facts, "queries": limits.MAX_QUERIES})
    return network, rule_set


def _whole(network: Network) -> Model:
    """Return the network's model as one junction tree, which is the form that can be stored."""
    try:
        return network.model(limits.MAX_CELLS)
    except TooLarge:
        message = _("This network is too large for the playground. The command “lexmed query” answers it.")
        raise InputError(message) from None


def _answer(model: Model, query: Query, rule_set: RuleSet | None) -> dict[str, Any]:
    answer: dict[str, Any] = {"query": write_query(query)}
    try:
        answer["probability"] = model.probability(query.event, query.given)
        answer["certain"] = model.probability(Not(query.event), query.given) == 0
        if rule_set:
            answer["bounds"] = bounds(rule_set, query)
    except InputError as error:
        answer["problem"] = str(error)
    return answer


def _arrows(rule_set: RuleSet) -> list[tuple[str, str]]:
    """Return the graph's arrows: from each rule's condition to its event, and along the variables of one event."""
    arrows: dict[tuple[str, str], None] = {}
    for rule in rule_set.rules:
        if not rule.disabled:
            heads = variables_of(rule.event)
            arrows |= dict.fromkeys((tail, head) for tail in variables_of(rule.given) for head in heads if tail != head)
            arrows |= dict.fromkeys(pairwise(heads))
    return list(arrows)


def _graph(rule_set: RuleSet, arrows: list[tuple[str, str]]) -> str:
    def shown(name: str) -> str:
        return "".join(letter if letter.isprintable() else "\ufffd" for letter in name)

    nodes = [Node(variable.name, shown(variable.name)) for variable in rule_set.variables]
    edges = [Edge(tail, head, title=shown(f"{tail} → {head}")) for tail, head in arrows]
    return draw_graph(nodes, edges, _("Which variables depend on each other"))


def _confine() -> None:
    """Lower this process's priority, and limit its processor time and memory."""
    if sys.platform != "win32":
        import resource

        os.nice(limits.NICENESS)
        # With the soft limit at the hard one, the process is killed without leaving a core file.
        for kind, limit in ((resource.RLIMIT_CPU, limits.CPU_SECONDS), (resource.RLIMIT_AS, limits.MEMORY_BYTES)):
            # Refused where a lower limit is in force already, and for memory on macOS.
            with suppress(ValueError):
                resource.setrlimit(kind, (limit, limit))


def main() -> None:
    _confine()
    request = json.loads(sys.stdin.buffer.readline())
    for folder in request["catalogues"]:
        i18n.add_catalogue(Path(folder))
    source = sys.stdin.buffer.read()
    try:
        result = export(source) if request.get("export") else work(source, request["ask"])
    except InputError as error:
        result = {"error": str(error)}
    except MemoryError:
        result = {"error": _("This needs more memory than the playground has.")}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
