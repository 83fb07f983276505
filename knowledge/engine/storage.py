"""A model as bytes: a line naming the format, a line of JSON, the tables as plain doubles, and a checksum."""

import json
import math
import zlib
from collections.abc import Sequence

import numpy as np

from knowledge.engine.elimination import Array
from knowledge.engine.rules import Variable
from knowledge.engine.tree import Tree
from knowledge.errors import InputError
from knowledge.i18n import gettext as _

_FORMAT = b"lexmed-model 1"


def pack(variables: Sequence[Variable], tree: Tree, tables: Sequence[Array]) -> bytes:
    header = {"variables": [[each.name, each.values, each.base] for each in variables], "scopes": tree.scopes}
    numbers = b"".join(table.astype("<f8").tobytes() for table in tables)
    body = b"\n".join([_FORMAT, json.dumps(header).encode(), numbers])
    return body + _checksum(body)


def unpack(data: bytes) -> tuple[list[Variable], Tree, list[Array]]:
    body = bytes(data[:-4])
    if not body.startswith(_FORMAT + b"\n") or _checksum(body) != bytes(data[-4:]):
        raise InputError(_("The stored model is damaged, or in a format that this version cannot read."))
    text, numbers = body.split(b"\n", 2)[1:]
    header = json.loads(text)
    variables = [
        Variable(name, tuple(values), None if base is None else tuple(base))
        for name, values, base in header["variables"]
    ]
    tree = Tree(tuple(len(variable.values) for variable in variables), tuple(map(tuple, header["scopes"])))
    flat = np.frombuffer(numbers, dtype="<f8").astype(float)
    tables, start = [], 0
    for shape in tree.shapes[:-1]:
        end = start + math.prod(shape)
        tables.append(flat[start:end].reshape(*shape, 1))
        start = end
    return variables, tree, tables


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "little")
