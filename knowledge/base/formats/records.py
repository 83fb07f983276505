"""The TOML files of an old format, before any reader has checked their shape."""

from typing import Any

Record = dict[str, Any]
Records = dict[str, Record]
"""By path. An import of loose files holds only some of them."""


def tables(record: Record, key: str) -> list[Record]:
    """Return the tables of a list. Whatever has another shape is left for the reader to refuse."""
    items = record.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
