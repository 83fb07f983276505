"""Rows that stand among the patients but cannot be read as one."""

import re
from collections.abc import Sequence
from itertools import pairwise

from knowledge.i18n import gettext as _
from knowledge.tables.cells import Row, cell_at
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.results import Problem
from knowledge.tables.structure.patient_rows import Block


def row_fault(row: Row, block: Block) -> str | None:
    """Return why none of the row's cells can be trusted, or None if they can."""
    number, cells = row
    if number in block.faults:
        return block.faults[number]
    if number in block.unsure:
        return _("This row may be a summary, not a patient. Remove it, or give the patient another id.")
    if block.heading.is_misshapen(cells):
        return _(
            "The row has %(found)d cells where %(expected)d are expected, so its values may stand in the "
            "wrong columns. A value that holds the separator, such as 38,5, needs quotation marks."
        ) % {"found": len(cells), "expected": len(block.heading.header)}
    return None


def refuse_unknown_header(problems: Sequence[Problem], block: Block, field_count: int) -> None:
    """Raise an error for a row with a different unreadable word in every field's column.

    Such a row is probably a header in unknown words, and the rows below it may have their values in another order.
    """
    words: dict[int, set[str]] = {}
    for problem in problems:
        if problem.field and problem.text[:1].isalpha():
            words.setdefault(problem.row, set()).add(problem.text)
    suspects = {row for row, texts in words.items() if len(texts) == field_count > 1}
    if not suspects:
        return
    for (number_above, cells_above), (number, cells) in pairwise(block.rows[:-1]):
        follows_gap = not cells_above or number_above < number - 1
        has_patient_id = re.search(r"\d", cell_at(cells, block.heading.id_column))
        # With few columns, a patient may have a mistyped word in each, so the row must also stand apart.
        if number in suspects and (field_count > 3 or follows_gap) and not has_patient_id:
            raise UnreadableTable(
                _("Row %(row)d looks like a further header, but names no finding. Rename its cells, or remove it.")
                % {"row": number}
            )
