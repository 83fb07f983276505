"""What reading a table gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext as _
from knowledge.i18n import ngettext
from knowledge.tables.limits import UnreadableTable


@dataclass(frozen=True, slots=True)
class Problem:
    """A cell or a row that cannot be read."""

    row: int
    """The row's number as a spreadsheet shows it."""
    column: str
    """Empty if the row as a whole cannot be read."""
    text: str
    message: str
    index: int
    """The row's position among the cases."""
    field: str = ""
    """The finding that the cell was meant for, or `outcome`."""

    def __str__(self) -> str:
        details = {"row": self.row, "column": self.column, "message": self.message}
        if self.column:
            return _("Row %(row)d, column “%(column)s”: %(message)s") % details
        return _("Row %(row)d: %(message)s") % details


@dataclass(frozen=True)
class Chunk:
    """Some consecutive cases of a table."""

    start: int
    """How many cases came before."""
    cases: Cases
    """Every row. What could not be read stands as not examined."""
    problems: tuple[Problem, ...]
    rows: Sequence[int]
    """Each case's row, as a spreadsheet numbers it."""
    archive: Mapping[str, Sequence[str]]
    """The columns that an archive's export adds, by their names without the prefix."""


@dataclass(frozen=True)
class Table:
    cases: Cases
    """Every row. What could not be read stands as not examined, so look at `problems` first."""
    problems: tuple[Problem, ...]
    unknown_columns: tuple[str, ...]
    fingerprint: str
    problem_count: int
    notes: tuple[str, ...]
    """What the user should be told, in sentences: the unknown columns, other sheets, skipped titles."""
    synthetic: int
    """How many rows are marked as made up. Nothing may be learned from them."""
    has_outcome: bool
    """Whether any column gives the outcome."""

    def require_readable(self) -> None:
        if self.problems:
            heading = ngettext(
                "%(count)d cell or row cannot be read:", "%(count)d cells or rows cannot be read:", self.problem_count
            )
            listed = [*map(str, self.problems[:20]), *(["…"] if self.problem_count > 20 else [])]
            raise UnreadableTable("\n".join([heading % {"count": self.problem_count}, *listed]))


def notes_on(table: Table) -> list[str]:
    """Return the notes to show beside figures that were calculated from this table."""
    synthetic = [_("It holds synthetic patients, who say nothing about real ones.")] if table.synthetic else []
    return [*table.notes, *synthetic]


def require_real(synthetic: int) -> None:
    """Raise an error if any rows are marked as synthetic. `synthetic` is their number."""
    if synthetic:
        raise UnreadableTable(
            _("Nothing is learned from synthetic patients. Remove the rows marked in “archive:synthetic”.")
        )
