"""REDCap's exports, in which a patient has a row for each event and for each instance of a repeating form."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter

from knowledge.base.catalogue import PATIENT, Finding
from knowledge.i18n import gettext as _
from knowledge.tables.cells import Row, cell_at, code_key, is_missing, name_key, quoted
from knowledge.tables.headers import REDCAP_COLUMNS, REDCAP_EVENT, HeaderReader
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping
from knowledge.tables.plan import Feed, plan_columns
from knowledge.tables.structure.headings import Heading
from knowledge.tables.structure.patient_rows import Block


def is_redcap_export(heading: Heading) -> bool:
    return any(name_key(name) in REDCAP_COLUMNS for name in heading.header)


def is_checkbox(header: str) -> bool:
    """Return whether the column is one box of a checkbox field, as `signs___1` and `Signs (choice=Rebound)` are."""
    return re.search(r"\w___\w+$|\(choice=", header) is not None


def one_row_per_record(
    batches: Iterable[list[Block]], size: int, headers: HeaderReader, mapping: ColumnMapping
) -> Iterator[list[Block]]:
    """Yield batches of at most `size` rows, in which the rows of each record are joined.

    The table is held in memory, since a sorted export may have a record's rows anywhere.
    """
    blocks = list(chain.from_iterable(batches))
    # An export that was put together from several has the same header several times.
    for _header, group in groupby(blocks, key=attrgetter("heading.header", "heading.remarks")):
        alike = list(group)
        joiner = _Joiner(alike[0].heading, headers, mapping)
        records = joiner.records([row for block in alike for row in block.rows if row[1]])
        unsure = {number for block in alike for number in block.unsure}
        for start in range(0, len(records), size):
            joined = Block(alike[0].heading, unsure=unsure)
            for rows in records[start : start + size]:
                joiner.add(rows, joined)
            yield [joined]


class _Joiner:
    """Makes one row of a record's rows, for the exports that have one header."""

    def __init__(self, heading: Heading, headers: HeaderReader, mapping: ColumnMapping) -> None:
        self._heading = heading
        self._feeds = dict(plan_columns(heading, headers, mapping, None).feeds)
        self._id_feed = self._feeds.pop(ID, None)
        keys = list(map(name_key, heading.header))
        self._event_column = next((index for index, key in enumerate(keys) if key in REDCAP_EVENT), None)
        self._form_column = next((index for index, key in enumerate(keys) if key.endswith("repeatinstrument")), None)
        self._chosen_events = set(map(name_key, mapping.events))
        self._timeless = {name for name in self._feeds if _is_timeless(headers.vocabularies[name].finding)}

    def records(self, rows: Sequence[Row]) -> list[list[Row]]:
        """Return the rows of each record, in the order of the records' first rows."""
        if self._chosen_events and rows and not any(map(self._is_chosen, rows)):
            events = ", ".join(dict.fromkeys(map(self._event, rows)))
            message = _("The table has none of the mapping's events. It has: %(events)s.")
            raise UnreadableTable(message % {"events": events[:200]})
        column = self._record_column(rows)
        records: dict[str | int, list[Row]] = {}
        for number, cells in rows:
            records.setdefault(cell_at(cells, column).strip() or number, []).append((number, cells))
        return list(records.values())

    def _record_column(self, rows: Sequence[Row]) -> int | None:
        """Return the column that says which record a row belongs to.

        REDCap's own id is the first column, under any name. Another id may stand in only one of a record's rows.
        """
        named = self._id_feed.positions[0] if self._id_feed else None
        if all(cell_at(cells, named).strip() for _number, cells in rows):
            return named
        header = self._heading.header
        first_is_id = self._heading.feeds.get(0, ID) == ID and name_key(cell_at(header, 1)) in REDCAP_COLUMNS
        return 0 if first_is_id and name_key(header[0]) not in REDCAP_COLUMNS else named

    def add(self, rows: list[Row], block: Block) -> None:
        """Append the record to the block as one row, which has the number of its first."""
        if misshapen := [row for row in rows if self._heading.is_misshapen(row[1])]:
            block.rows.append(misshapen[0])  # The reader reports it, and so reads nothing of this patient.
            block.joined_into |= {row[0]: misshapen[0][0] for row in rows if row is not misshapen[0]}
            return
        number = rows[0][0]
        cells = [cell_at(rows[0][1], index) for index in range(len(self._heading.header))]
        sources = {name: self._rows_with(name, feed, rows) for name, feed in self._feeds.items()}
        for name, feed in self._feeds.items():
            for column in feed.read_positions:
                origin, cell = _first_filled(sources[name], column) or (number, "")
                cells[column] = cell
                if origin != number:
                    block.origins[number, column] = origin
        if self._id_feed and (identity := _first_filled(rows, self._id_feed.positions[0])):
            cells[self._id_feed.positions[0]] = identity[1]
        if fault := self._several_events(sources) or self._several_values(sources) or self._several_instances(sources):
            block.faults[number] = fault
        block.rows.append((number, cells))
        block.joined_into |= {later: number for later, _cells in rows[1:]}

    def _event(self, row: Row) -> str:
        return quoted(cell_at(row[1], self._event_column))

    def _is_chosen(self, row: Row) -> bool:
        return not self._chosen_events or name_key(self._event(row)) in self._chosen_events

    def _rows_with(self, name: str, feed: Feed, rows: list[Row]) -> list[Row]:
        """Return those of a record's rows that give a value for this field."""
        filled = [row for row in rows if not all(is_missing(cell_at(row[1], column)) for column in feed.positions)]
        if name == OUTCOME:
            return filled
        chosen = list(filter(self._is_chosen, filled))
        return chosen or (filled if name in self._timeless else [])

    def _several_events(self, sources: dict[str, list[Row]]) -> str:
        """Return a message if the findings come from several events, and else "".

        A CRP from the day after the operation must not fill the gap in the first examination. `sources` has the rows
        that give each field.
        """
        timed = (row for name, rows in sources.items() if name not in self._timeless for row in rows)
        events = dict.fromkeys(map(self._event, sorted(timed)))
        if len(events) < 2 or self._chosen_events:
            return ""
        own_columns = [name for name in self._heading.header if name_key(name) in REDCAP_COLUMNS]
        return _(
            "This patient has findings from several REDCap events: %(events)s. Name those of one examination as "
            "“events” in a mapping, or remove these columns to read each row as a patient: %(columns)s."
        ) % {"events": ", ".join(events), "columns": ", ".join(own_columns)}

    def _several_instances(self, sources: dict[str, list[Row]]) -> str:
        """Return a message if a repeating form gives its findings only over several instances, and else ""."""
        forms: dict[str, dict[int, set[str]]] = {}
        for name in sources.keys() - self._timeless:
            for number, cells in sources[name]:
                if form := cell_at(cells, self._form_column).strip():
                    forms.setdefault(form, {}).setdefault(number, set()).add(name)
        for form, findings_by_row in sorted(forms.items()):
            if set.union(*findings_by_row.values()) not in findings_by_row.values():
                return _(
                    "Rows %(rows)s repeat the REDCap form “%(form)s” with different findings, which may be from "
                    "different times. Keep the values of one examination, in one row."
                ) % {"rows": ", ".join(map(str, sorted(findings_by_row)[:10])), "form": quoted(form)}
        return ""

    def _several_values(self, sources: dict[str, list[Row]]) -> str:
        """Return a message if two of a record's rows differ in a field, and else ""."""
        for name, rows in sources.items():
            for column in self._feeds[name].read_positions if len(rows) > 1 else ():
                cells = {number: cell_at(row, column) for number, row in rows}
                # An empty cell in a column of units does differ: it may mean another unit.
                is_unit = column == self._feeds[name].units
                values = {code_key(cell): number for number, cell in cells.items() if is_unit or not is_missing(cell)}
                if len(values) > 1:
                    first, second, *_others = sorted(values.values())
                    return _(
                        "Rows %(first)d and %(second)d repeat a REDCap form or event of one patient, and differ in "
                        "“%(column)s”. Keep the value of one examination."
                    ) % {"first": first, "second": second, "column": self._heading.names[column]}
        return ""


def _is_timeless(finding: Finding | None) -> bool:
    """Return whether it is the outcome (None), or a finding such as sex, for which the event does not matter."""
    return finding is None or (finding.holds == PATIENT and not finding.after_operation)


def _first_filled(rows: Sequence[Row], column: int) -> tuple[int, str] | None:
    cells = ((number, cell_at(row, column)) for number, row in rows)
    return next(((number, cell) for number, cell in cells if not is_missing(cell)), None)
