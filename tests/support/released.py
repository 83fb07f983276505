"""The knowledge that a release shipped, from its frozen database."""

import json
import lzma
import sqlite3
from contextlib import closing

from tests.support.commands import ROOT


def released_files(release):
    content = bytearray(lzma.decompress((ROOT / f"tests/releases/{release}.sqlite3.xz").read_bytes()))
    content[18:20] = b"\1\1"  # SQLite opens no database in memory whose header says WAL
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(content)
        return json.loads(database.execute("SELECT files FROM knowledge_version WHERE number = 1").fetchone()[0])
