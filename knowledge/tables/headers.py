"""Which finding a header names."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from knowledge.base.catalogue import Catalogue, fold
from knowledge.tables.cells import column_letters, name_key
from knowledge.tables.mapping import ID, OUTCOME, ColumnMapping
from knowledge.tables.statements import BREAK, as_unit, legend_in, unit_in
from knowledge.tables.vocabulary import Vocabulary

ARCHIVE = "archive:"
"""The columns that the archive's export adds to a case table start with this."""

_LONGEST = 120
_NUMBER = ("id", "nr", "no", "number", "nummer")
_IDS = [
    ID,
    *(whose + number for whose in ("pat", "patient", "patienten", "fall", "case", "record") for number in _NUMBER),
    *(whose + number for whose in ("study", "studien", "subject", "aufnahme", "encounter") for number in _NUMBER),
    *("pid", "mrn", "pseudonym", "lfdnr", "nr", "nummer"),
]
"""What hospitals call the id, the best first."""
_FOOTNOTE_MARKS = "*†‡¹² "
_UNIT_WORDS = ("unit", "units", "einheit")


class HeaderReader:
    """Knows each finding by its name, its labels and its variable, with a unit or codes behind it."""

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
        self.names = dict.fromkeys(_IDS, ID) | aliases | {name_key(catalogue.outcome_variable): OUTCOME} | own
        self.starts = {key[:2] for key in (*self.names, *self._mapped)}
        self.named = lru_cache(maxsize=10_000)(self._named)

    def knows(self, header: str) -> bool:
        return name_key(header) in self._mapped or self.named(header) is not None

    def feeds(self, header: str) -> str | None:
        """The field that the mapping, or else the header itself, gives this column."""
        name = self._feeds.get(name_key(header)) or self.named(header)
        return name if name == ID or name in self.vocabularies else None

    def _named(self, header: str) -> str | None:
        if len(header) > _LONGEST:
            return None
        header = header.rstrip(_FOOTNOTE_MARKS)
        if name := self.names.get(name_key(header)):
            return name
        for gap in BREAK.finditer(header):
            name = self.names.get(name_key(header[: gap.start()]))
            if name in self.vocabularies and explains(self.vocabularies[name], header[gap.end() :]):
                return name
        return None

    def unit_column(self, header: str, before: str | None) -> str | None:
        """The measurement whose units this column holds: “CRP unit”, or “Unit” next to the field `before`."""
        key = re.sub(r"[()\[\]]|\d+$", "", name_key(header))
        for word in _UNIT_WORDS:
            if key.endswith(word) or key.startswith(word):
                rest = key.removesuffix(word) if key.endswith(word) else key.removeprefix(word)
                name = (self._feeds.get(rest) or self.names.get(rest)) if rest else before
                if name in self.vocabularies and self.vocabularies[name].scale:
                    return name
        return None


def explains(words: Vocabulary, remark: str) -> bool:
    """Any remark but a unit or codes may change the meaning, as in “temperature (day 2)”, so it is not guessed at."""
    remark = remark.strip().strip("()[] ")
    if legend := legend_in(remark):
        stated = {word for pair in legend.items() for part in pair for word in re.findall(r"\w+", part)}
        others = [word for word in re.findall(r"[^\s,;()\[\]=:]+", remark) if set(re.findall(r"\w+", word)) - stated]
        unit = as_unit(words.scale, " ".join(others)) if words.scale else ""
        return not others or bool(words.scale and unit and unit == unit_in(words.scale, remark))
    if words.scale:
        return bool(as_unit(words.scale, remark))
    listed = [word for word in re.split(r"[/,;|]| or | oder ", remark) if word.strip()]
    listed = listed if len(listed) > 1 else remark.replace("_", " ").split()
    return len(listed) > 1 and all(map(words.reads, listed))


def id_rank(header: str) -> int:
    return _IDS.index(name_key(header))


def is_archives(header: str) -> bool:
    return fold(header).startswith(ARCHIVE)


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """The headers. One that is empty or repeated gets its column's letter in brackets."""
    uses = Counter(map(name_key, header))
    return tuple(
        name if name_key(name) and uses[name_key(name)] == 1 else f"{name} [{column_letters(index)}]".lstrip()
        for index, name in enumerate(header)
    )
