"""What a column's header says about its cells, and so which column feeds which finding."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from knowledge.base.catalogue import Catalogue, Finding, fold
from knowledge.clinical.values import UnreadableValue, find_unit
from knowledge.i18n import gettext as _
from knowledge.tables.cells import as_number, column_letters, is_missing, name_key, shown
from knowledge.tables.limits import UnreadableTable
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping, Field

_LONGEST = 120
_BREAK = re.compile(r"\s+in\s+|[\s_,(\[/]|(?=[%°])")
_CODE = re.compile(r"(\w+)\s*[=:]\s*([^\W\d]+)")


class HeaderReader:
    """Knows each finding by its name, its labels and its variable, with a unit or codes behind it."""

    def __init__(self, catalogue: Catalogue, mapping: ColumnMapping) -> None:
        self._catalogue = catalogue
        self._mapped = {name_key(column) for column in (*mapping.needed, *mapping.ignored)}
        aliases = {
            name_key(word): finding.name
            for finding in catalogue.findings
            for word in (*finding.labels.values(), finding.variable or finding.name)
        }
        own = {name_key(name): name for name in (*(f.name for f in catalogue.findings), ID, OUTCOME)}
        self._names = aliases | {name_key(catalogue.outcome_variable): OUTCOME} | own

    def knows(self, header: str) -> bool:
        return name_key(header) in self._mapped or self.read(header) is not None

    def read(self, header: str) -> tuple[str, Field] | None:
        if len(header) > _LONGEST:
            return None
        if name := self._names.get(name_key(header)):
            return name, Field(header)
        for gap in _BREAK.finditer(header):
            name = self._names.get(name_key(header[: gap.start()]))
            if name and name in self._catalogue:
                remark = header[gap.end() :].strip().strip("()[] ")
                if source := _qualified(self._catalogue.finding(name), header, remark):
                    return name, source
        return None


def _qualified(finding: Finding, header: str, remark: str) -> Field | None:
    """Any remark but a unit or codes may change the meaning, as in “temperature (day 2)”, so it is not guessed at."""
    if finding.scale:
        for unit in (remark, remark.replace("_per_", "/").replace("_", "/"), "/" + remark.removeprefix("per_")):
            try:
                find_unit(finding.scale, unit)
            except UnreadableValue:
                continue
            return Field(header, unit=unit)
        return None
    codes = dict(_CODE.findall(remark))
    words = [*codes.values(), *re.findall(r"\w+", _CODE.sub("", remark))]
    if len(words) > 1 and all(fold(word) in finding.vocabulary for word in words):
        return Field(header, codes=codes)
    return None


@dataclass(frozen=True)
class Plan:
    fields: Mapping[str, Field]
    positions: Mapping[str, tuple[int, ...]]
    """For each field, where its columns stand."""
    unused: tuple[int, ...]
    """Columns that neither feed a field nor are left out on purpose."""


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """The headers. One that is empty or repeated gets its column's letter in brackets."""
    uses = Counter(map(name_key, header))
    return tuple(
        name if name_key(name) and uses[name_key(name)] == 1 else f"{name} [{column_letters(index)}]".lstrip()
        for index, name in enumerate(header)
    )


def plan_columns(header: Sequence[str], catalogue: Catalogue, mapping: ColumnMapping) -> Plan:
    places: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        places.setdefault(name_key(name), []).append(index)
    for index, name in enumerate(column_names(header)):
        places.setdefault(name_key(name), [index])

    fields = {name: source for name, source in mapping.fields.items() if name in catalogue or name in (ID, OUTCOME)}
    lacking = [column for source in fields.values() for column in source.columns if name_key(column) not in places]
    if lacking:
        raise UnreadableTable(
            _("The mapping needs columns that the table does not have: %(columns)s.")
            % {"columns": ", ".join(dict.fromkeys(lacking))}
        )
    positions = {
        name: tuple(_only(places[name_key(column)], column) for column in source.columns)
        for name, source in fields.items()
    }
    settled = {index for indices in positions.values() for index in indices}
    settled.update(index for column in mapping.ignored for index in places.get(name_key(column), ()))

    reader = HeaderReader(catalogue, mapping)
    unused = []
    for index, text in enumerate(header):
        if index in settled:
            continue
        found = reader.read(text)
        if found is None or found[0] in mapping.fields:
            unused.append(index)
            continue
        name, fields[found[0]] = found
        positions[name] = (_only([*positions.get(name, ()), index], name),)
    return Plan(fields, positions, tuple(unused))


def with_units_row(plan: Plan, cells: Sequence[str], catalogue: Catalogue) -> Plan | None:
    """The plan with the units that this row states below the header. None if it is a patient's row."""
    stated = {}
    for name, source in plan.fields.items():
        index = plan.positions[name][0]
        text = shown(cells[index]).strip("()[]-– ") if index < len(cells) else ""
        if name in catalogue and catalogue.finding(name).scale and source.column and not is_missing(text):
            stated[name] = text
    if any(as_number(cell) is not None for cell in cells):
        return None
    if not any(_qualified(catalogue.finding(name), name, unit) for name, unit in stated.items()):
        return None
    fields = {name: replace(source, unit=source.unit or stated.get(name, "")) for name, source in plan.fields.items()}
    return replace(plan, fields=fields)


def _only(indices: list[int], name: str) -> int:
    if len(indices) > 1:
        raise UnreadableTable(
            _("The columns %(first)s and %(second)s both stand for “%(name)s”. Rename or remove one of them.")
            % {"first": column_letters(indices[0]), "second": column_letters(indices[1]), "name": name}
        )
    return indices[0]
