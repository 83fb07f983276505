"""From format 2 to format 3."""

from knowledge.base.formats.records import Records


def upgrade(records: Records) -> None:
    """Rewrite the records in place. So far format 3 only adds fields whose defaults are what format 2 meant."""
