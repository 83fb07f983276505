"""The TOML files of an old format, before any reader has checked their shape."""

from typing import Any

Record = dict[str, Any]
Records = dict[str, Record]
"""The parsed files by their path. An import may hold only some of a knowledge base's files."""


def tables(record: Record, key: str) -> list[Record]:
    """Return the tables of a list. Whatever has another shape is left for the reader to refuse."""
    items = record.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
