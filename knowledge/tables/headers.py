"""Which finding a header names."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from knowledge.base.catalogue import Catalogue, fold
from knowledge.tables.cells import column_letters, name_key
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping
from knowledge.tables.statements import BREAK, as_unit, legend_in, unit_in
from knowledge.tables.vocabulary import Vocabulary

ARCHIVE = "archive:"
"""The columns that the archive's export adds to a case table start with this."""

REDCAP_EVENT = ("redcapeventname", "eventname")
REDCAP_COLUMNS = (*REDCAP_EVENT, "redcaprepeatinstrument", "redcaprepeatinstance", "repeatinstrument", "repeatinstance")
"""The columns by which REDCap tells a patient's rows apart, in its exports with names and with labels."""

_LONGEST = 120
_NUMBER = ("id", "nr", "no", "number", "nummer")
_IDS = [
    ID,
    *(whose + number for whose in ("pat", "patient", "patienten", "fall", "case", "record") for number in _NUMBER),
    *(whose + number for whose in ("study", "studien", "subject", "aufnahme", "encounter") for number in _NUMBER),
    *("pid", "mrn", "pseudonym", "lfdnr", "nr", "nummer", "participantid"),
]
"""What hospitals call the id, the best first."""
_FOOTNOTE_MARKS = "*†‡¹² "
_UNIT_WORDS = ("unit", "units", "einheit")
_NEUTRAL_PREFIXES = ("patient", "total", "serum", "plasma", "blood", "body", "gesamt")
_NEUTRAL_SUFFIXES = ("count", "level", "value", "result", "concentration", "wert", "zahl")
_MEASUREMENT = re.compile(f"(?:{'|'.join(_NEUTRAL_PREFIXES)})?(.+?)(?:{'|'.join(_NEUTRAL_SUFFIXES)})?")
"""A measurement's name among words that do not change its meaning, as in “Serum CRP level”."""
_IN_BRACKETS = re.compile(r"\s*\(([^()]+)\)")


class HeaderReader:
    """Recognises the header of a column: a name for a field, perhaps with a unit or codes behind it.

    A finding's own names are its name, its labels and its variable. Its synonyms are the `column_names`,
    `count_names` and `report_names` in the knowledge. All are compared as `name_key` gives them.
    """

    def __init__(self, catalogue: Catalogue, mapping: ColumnMapping) -> None:
        self.vocabularies = {
            name: Vocabulary(name, catalogue) for name in (OUTCOME, *(finding.name for finding in catalogue.findings))
        }
        self._mapped = {name_key(column) for column in (*mapping.needed, *mapping.ignored)}
        self._feeds = {name_key(source.column): name for name, source in mapping.fields.items() if source.column}
        aliases = {
            name_key(word): finding.name
            for finding in catalogue.findings
            for word in (*finding.labels.values(), finding.variable or finding.name)
        }
        own = {name_key(name): name for name in (*self.vocabularies, ID)}
        self.own_names = dict.fromkeys(_IDS, ID) | aliases | {name_key(catalogue.outcome_variable): OUTCOME} | own
        # In a report, “T 38.1” is plain from its number. As a header, one or two letters could be anything.
        reported = {name_key(word): each.name for each in catalogue.findings for word in each.report_names}
        listed = {
            name_key(word): each.name for each in catalogue.findings for word in (*each.column_names, *each.count_names)
        }
        self.names = {key: name for key, name in reported.items() if len(key) > 2} | listed | self.own_names
        self.starts = {key[:2] for key in (*self.names, *self._mapped, *_NEUTRAL_PREFIXES)}
        """The first two letters of the known headers, by which most cells are quickly told from a header."""
        self.named = lru_cache(maxsize=10_000)(self._named)

    def knows(self, header: str) -> bool:
        """Return whether the header names a field, or the mapping mentions it."""
        return name_key(header) in self._mapped or self.named(header) is not None

    def feeds(self, header: str) -> str | None:
        """Return the field that the mapping, or else the header itself, gives this column."""
        name = self._feeds.get(name_key(header)) or self.named(header)
        return name if name == ID or name in self.vocabularies else None

    def _named(self, header: str) -> str | None:
        if len(header) > _LONGEST:
            return None
        return self._by_own_name(header) or self._by_synonym(header)

    def _by_own_name(self, header: str) -> str | None:
        return self._with_remark(header, self.own_names.get)

    def _by_synonym(self, header: str) -> str | None:
        if header.startswith("%"):
            header = f"{header[1:]} %"
        for brackets in _IN_BRACKETS.finditer(header):
            # The brackets may repeat the name, as in “C-reactive protein (CRP)”.
            repeated = self.names.get(name_key(brackets[1]))
            if repeated and repeated == self._with_remark(header.replace(brackets[0], ""), self._synonym):
                return repeated
        return self._with_remark(header, self._synonym)

    def _synonym(self, key: str) -> str | None:
        if key in self.names:
            return self.names[key]
        match = _MEASUREMENT.fullmatch(key)
        name = self.names.get(match[1]) if match else None
        return name if name in self.vocabularies and self.vocabularies[name].scale else None

    def _with_remark(self, header: str, look_up: Callable[[str], str | None]) -> str | None:
        """Return the field that the header names, alone or followed by nothing but its unit or its codes."""
        header = header.rstrip(_FOOTNOTE_MARKS)
        if name := look_up(name_key(header)):
            return name
        for gap in BREAK.finditer(header):
            name = look_up(name_key(header[: gap.start()]))
            if name in self.vocabularies and explains(self.vocabularies[name], header[gap.end() :]):
                return name
        return None

    def preferred(self, headers: Mapping[int, str]) -> dict[int, str]:
        """Return the field of each column that names one, unless another column is a better source of that field."""
        named = {index: name for index, header in headers.items() if (name := self.named(header))}
        ranks = {index: self._rank(name, headers[index]) for index, name in named.items()}
        best = {name: min(ranks[index] for index in named if named[index] == name) for name in named.values()}
        return {index: name for index, name in named.items() if ranks[index] == best[name]}

    def _rank(self, name: str, header: str) -> tuple[int, ...]:
        """Return a key by which the best column for a field comes first.

        A blood count gives the neutrophils twice. The percentage is better than the count, since it needs no other
        column.
        """
        if name == ID:
            key = name_key(header.rstrip(_FOOTNOTE_MARKS))
            return (_IDS.index(key) if key in _IDS else len(_IDS),)
        words = self.vocabularies[name]
        return words.states_count(header), not words.states_share(header), not self._by_own_name(header)

    def unit_column(self, header: str, before: str | None) -> str | None:
        """Return the measurement whose units this column holds, as “CRP unit” does.

        A plain “Unit” belongs to `before`, the field of the column to its left.
        """
        key = re.sub(r"[()\[\]]|\d+$", "", name_key(header))
        for word in _UNIT_WORDS:
            if key.endswith(word) or key.startswith(word):
                rest = key.removesuffix(word) if key.endswith(word) else key.removeprefix(word)
                name = (self._feeds.get(rest) or self._synonym(rest)) if rest else before
                if name in self.vocabularies and self.vocabularies[name].scale:
                    return name
        return None


def explains(words: Vocabulary, remark: str) -> bool:
    """Return whether a remark behind a name gives only the unit, the codes or the options.

    Any other remark may change the meaning, as in “temperature (day 2)”, so such a column is not guessed at.
    """
    remark = remark.strip().strip("()[] ")
    if legend := legend_in(remark):
        in_legend = set(re.findall(r"\w+", " ".join([*legend, *legend.values()])))
        pieces = re.findall(r"[^\s,;()\[\]=:]+", remark)
        others = [piece for piece in pieces if not in_legend.issuperset(re.findall(r"\w+", piece))]
        unit = as_unit(words.scale, " ".join(others)) if words.scale else ""
        return not others or bool(words.scale and unit and unit == unit_in(words.scale, remark))
    if words.scale:
        return bool(as_unit(words.scale, remark))
    # It may list the options, as in “yes/no”.
    listed = [word for word in re.split(r"[/,;|]| or | oder ", remark) if word.strip()]
    listed = listed if len(listed) > 1 else remark.replace("_", " ").split()
    return len(listed) > 1 and all(map(words.reads, listed))


def is_archive_column(header: str) -> bool:
    """Return whether this is one of the columns that the archive's export adds."""
    return fold(header).startswith(ARCHIVE)


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """Return a distinct name for each column. An empty or repeated header gets its column's letter in brackets."""
    uses = Counter(map(name_key, header))
    return tuple(
        name if name_key(name) and uses[name_key(name)] == 1 else f"{name} [{column_letters(index)}]".lstrip()
        for index, name in enumerate(header)
    )
