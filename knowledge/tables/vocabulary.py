"""The words in which a table gives a finding or the outcome."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from knowledge.base.catalogue import Catalogue, Finding, fold
from knowledge.base.scale import Scale, Unit
from knowledge.clinical.values import Reading, UnreadableValue, find_unit, read_value
from knowledge.i18n import gettext as _
from knowledge.tables.cells import DASHES, as_number, code_and_label, is_missing, name_key, quoted, without_float_noise
from knowledge.tables.mapping import OUTCOME
from knowledge.tables.statements import LONGEST, as_unit, looks_like_missing_code, means_missing, unit_in

Value = tuple[float, int]
"""A number or the index of an option, and the side on which it is censored."""

BOOLEAN_LETTERS = {"t": "true", "f": "false"}
_FLAGS = (" H", " L", "↑", "↓")
"""A laboratory's marks for high and low."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Reads single cells of the field `name`, which is a finding or the outcome."""

    name: str
    catalogue: Catalogue
    _readable: dict[str, bool] = field(default_factory=dict, repr=False)
    _units: dict[str, Unit | None] = field(default_factory=dict, repr=False)

    @cached_property
    def finding(self) -> Finding | None:
        return None if self.name == OUTCOME else self.catalogue.finding(self.name)

    @cached_property
    def scale(self) -> Scale | None:
        """The measurement's scale.

        That of a percentage also has the units of a count, which `cross_checks` converts.
        """
        scale, counted = self.finding.scale if self.finding else None, self._whole
        if scale is None or counted is None:
            return scale
        return replace(scale, other_units=(*scale.other_units, *(replace(u, bare="ask") for u in counted.units)))

    @property
    def _whole(self) -> Scale | None:
        """The scale of the finding that this one is a percentage of, such as the leukocytes' for the neutrophils."""
        whole = self.finding and self.catalogue.whole_of(self.finding)
        return whole.scale if whole else None

    def states_count(self, header: str) -> bool:
        """Return whether the header of a percentage, such as the neutrophils', gives the unit or a name of a count."""
        if not (self._whole and self.finding):
            return False
        return bool(unit_in(self._whole, header)) or name_key(header) in map(name_key, self.finding.count_names)

    def states_share(self, header: str) -> bool:
        """Return whether the header of a percentage says that it is one."""
        return bool(self._whole and self.finding and self.finding.scale and unit_in(self.finding.scale, header))

    @cached_property
    def _outcomes(self) -> dict[str, int]:
        """The index among the recordable outcomes, for each of their names, labels and spellings."""
        names = self.catalogue.recordable
        outcomes = [self.catalogue.outcome(name) for name in reversed(names)]
        words = [(word, each.name) for each in outcomes for word in (*each.spellings, *each.labels.values())]
        return {name_key(word): names.index(name) for word, name in (*words, *zip(names, names, strict=True))}

    def read(self, text: str, unit: str = "") -> Value | None:
        """Return the cell's value, or None for not examined. `unit` is that of a number without one.

        Of a labelled value such as `1. No`, the label decides, since each study has its own codes.
        """
        try:
            return self._read_plain(text, unit)
        except UnreadableValue:
            code, label = code_and_label(text) or ("", "")
            if code and means_missing(label) and not self.reads(label) and self._may_be_missing_code(code):
                return None
            if code and not self.scale and not code.isalpha() and self.reads(label):
                return self._read_plain(label, unit)
            raise

    def _may_be_missing_code(self, code: str) -> bool:
        """In `38 (unknown)` the number is a measurement, and something else is unknown."""
        return is_missing(code) or (not code.isalpha() and (not self.scale or looks_like_missing_code(code)))

    def _read_plain(self, text: str, unit: str) -> Value | None:
        """A finding's own options come before the words for no value, since a site may have one called “unknown”."""
        finding = self.finding
        if finding is None:
            if name_key(text) in self._outcomes:
                return self._outcomes[name_key(text)], 0
            if is_missing(text) or not text.strip(DASHES):
                return None
            raise UnreadableValue(not_understood(text, self.catalogue.recordable))
        if finding.scale:
            # Among options, a dash may as well be the opposite of +.
            if is_missing(text) or not text.strip(DASHES) or text == "None":
                return None
            if text.endswith(_FLAGS) and not as_unit(finding.scale, text[-1]):
                text = text[:-1]
            text = without_float_noise(text)
        elif fold(text) not in finding.vocabulary:
            if is_missing(text):
                return None
            text = _as_option(text, finding)
        reading = read_value(finding, text, unit or None)
        if reading is None:
            return None
        if isinstance(reading.value, str):
            return finding.states.index(reading.value), 0
        return reading.value, reading.censored

    def shown(self, value: Value | None) -> str:
        if value is None:
            return _("not examined")
        if self.finding is None:
            return self.catalogue.recorded_labels[self.catalogue.recordable[int(value[0])]]
        state = value[0] if self.scale else self.finding.states[int(value[0])]
        return Reading(state, "", self.finding, value[1]).shown

    def units_among(self, text: str) -> list[Unit]:
        """Return each of the scale's units that a sentence mentions. Single letters are too often something else."""
        if self.scale is None:
            return []
        if len(self._units) > 10_000:
            self._units.clear()
        words = re.split(r"[\s,;:=()\[\]]+", re.sub(r"\s*/\s*", "/", text[:LONGEST]))
        words = [word for word in words if 1 < len(word) < 16 and as_number(word) is None]
        for word in set(words) - self._units.keys():
            spelling = as_unit(self.scale, word)
            self._units[word] = find_unit(self.scale, spelling) if spelling else None
        return [unit for word in words if (unit := self._units[word])]

    def site_in(self, text: str) -> str:
        """Return the site that a text names, such as “axillary”, or "".

        A site is an option of the finding that corrects this one, as the thermometer's site corrects the temperature.
        """
        correction = self.scale.correction if self.scale else None
        if correction is None or correction.finding not in self.catalogue:
            return ""
        known = self.catalogue.finding(correction.finding).vocabulary
        return next((known[fold(word)] for word in re.findall(r"[^\W\d_]+", text) if fold(word) in known), "")

    def reads(self, text: str) -> bool:
        """Return whether the text is a value of this field without any mapping. “Not examined” is no value."""
        if text not in self._readable:
            if len(self._readable) > 10_000:
                self._readable.clear()
            try:
                self._readable[text] = self.read(text.strip()) is not None
            except UnreadableValue:
                self._readable[text] = False
        return self._readable[text]


def _as_option(text: str, finding: Finding) -> str:
    """Return an option's usual spelling for `neg.`, for SPSS's `1,00` and `.00`, and for PostgreSQL's `t` and `f`."""
    number = as_number(text)
    if number is not None and number.is_integer() and number < 1000:
        return str(int(number))
    if "true" in finding.vocabulary and text in BOOLEAN_LETTERS:
        return BOOLEAN_LETTERS[text]
    word = fold(text).removesuffix(".")
    return word if word in finding.vocabulary else text


def not_understood(cell: str, options: tuple[str, ...]) -> str:
    details = {"text": quoted(cell), "options": ", ".join(options)}
    return _("“%(text)s” is not understood. Use one of: %(options)s.") % details
