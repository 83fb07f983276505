"""What the formats of workbooks have in common: merged cells, comments, and their limits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from knowledge.errors import InputError
from knowledge.i18n import gettext as _
from knowledge.tables import limits
from knowledge.tables.cells import Rows
from knowledge.tables.limits import UnreadableTable

Place = tuple[int, int]
"""A row and a column, counted from 0."""
Merge = tuple[Place, Place]
"""The first and the last cell."""


@dataclass(frozen=True)
class Page:
    """One sheet of a workbook."""

    height: int
    cells: Callable[[], Iterable[list[str]]]
    """Returns the rows from the sheet's first, each as a new list."""
    merges: Sequence[Merge] = ()
    comments: Sequence[tuple[Place, str]] = ()

    def rows(self) -> Rows:
        """Yield the numbered rows, with a merged cell's value in all the cells that it covers."""
        waiting = sorted(self.merges, reverse=True)
        running: list[tuple[int, int, list[str]]] = []
        with damage_reported():
            for index, cells in enumerate(self.cells()):
                while waiting and waiting[-1][0][0] == index:
                    (_top, left), (bottom, right) = waiting.pop()
                    if left < len(cells) and cells[left]:
                        running.append((bottom, left, [cells[left]] * (min(right + 1, limits.MAX_COLUMNS) - left)))
                if running:
                    for _bottom, left, texts in running:
                        cells += [""] * (left - len(cells))
                        cells[left : left + len(texts)] = texts
                    running = [merge for merge in running if merge[0] > index]
                while cells and not cells[-1]:
                    cells.pop()
                yield index + 1, cells


class Area:
    """Counts the cells of a workbook's sheets against the limit.

    Sheets are held in memory as rectangles, so one stray cell far from the table costs as much as a full sheet.
    """

    def __init__(self) -> None:
        self.left = limits.MAX_CELLS

    def check(self, height: int, width: int) -> None:
        if height > limits.MAX_ROWS:
            raise limits.too_many_rows()
        if width > limits.MAX_COLUMNS:
            raise limits.too_many_columns()
        if height * width > self.left:
            raise UnreadableTable(
                _("The sheets of a workbook can span at most %(limit)d cells. Save the sheet as CSV.")
                % {"limit": limits.MAX_CELLS}
            )

    def take(self, height: int, width: int) -> None:
        self.check(height, width)
        self.left -= height * width


def check_sheets(count: int) -> None:
    if count > limits.MAX_SHEETS:
        raise UnreadableTable(_("A workbook can have at most %(limit)d sheets.") % {"limit": limits.MAX_SHEETS})


def damaged() -> UnreadableTable:
    return UnreadableTable(_("The workbook is damaged, or not an xlsx, xls or ods file. Open it and save it again."))


def locked() -> UnreadableTable:
    return UnreadableTable(_("The workbook has a password. Save it without one."))


@contextmanager
def damage_reported() -> Iterator[None]:
    """Turn any error of a workbook library into the message that the workbook is damaged."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # the libraries share no base class, and a panic in Rust is no Exception
        raise damaged() from error
