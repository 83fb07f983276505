"""The values that a row could mean, read by the finding's own units and limits."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from knowledge.base.catalogue import SAMPLE, Catalogue, Finding
from knowledge.base.scale import Unit
from knowledge.clinical.values import Reading, UnreadableValue, read_value, unit_named
from knowledge.clinical.values.lab_results import Figure, Layout, Result, result_of
from knowledge.clinical.values.lab_rows import Row
from knowledge.clinical.values.lab_samples import Specimen
from knowledge.clinical.values.lab_tokens import FOREIGN, Kind, Name, has, is_among
from knowledge.i18n import gettext as _

_PER_FIELD = re.compile(r"/ ?(?:[hl]pf|gf)")


@dataclass(frozen=True)
class Mention:
    """A place where the report gives a finding. Its `candidates` are the values that it may mean."""

    name: Name
    text: str
    candidates: tuple[Reading, ...]
    doubt: str = ""
    lacks_unit: bool = False
    """Whether the candidates differ only in the unit that is supposed."""
    is_rival: bool = True
    """Whether it may be a result of this finding in blood. If so, a different result elsewhere is in doubt."""

    def doubted(self, doubt: str) -> "Mention":
        """Return the mention with this doubt, unless it has one already."""
        return replace(self, doubt=self.doubt or doubt)


def mention_of(
    catalogue: Catalogue, row: Row, text: str, layout: Layout, specimen: Specimen, *, in_company: bool
) -> Mention | None:
    """Return what a row says of its finding, or None if the name is only spoken of.

    `in_company` says that the report has other findings too.
    """
    finding, result = row.name.finding, result_of(row, layout)
    whole = catalogue.whole_of(finding)
    readings, problem = [], ""
    for figure in result.figures:
        for owner, unit in _units(row, result, figure, whole):
            try:
                readings.append(_read(owner, f"{figure.number} {unit}", is_part=bool(row.name.part)))
            except UnreadableValue as error:
                problem = problem or str(error)
    candidates = _distinct(readings, finding, prefers_share=not result.doubt and row.has(Kind.UNIT))
    has_unit = row.has(Kind.UNIT)
    is_stray = has(row.qualifiers, *FOREIGN)
    if not candidates and (is_stray or finding.holds != SAMPLE):
        return None
    # “Band”, “neu” and “T” are also ordinary words.
    is_short = all(len(token.text) <= 4 for token in row.qualifiers if token.name)
    if is_stray and not has_unit and ((whole and is_short) or finding.holds != SAMPLE):
        return None
    doubt = result.doubt if candidates else problem or _("No result is recognised in this line.")
    if len(candidates) > 1 and has_unit:
        doubt = doubt or _("More than one number in this line could be the result.")
    lacks_unit = len(candidates) > 1 and not has_unit
    mention = Mention(row.name, text, candidates, doubt, lacks_unit=lacks_unit, is_rival=not result.may_be_legend)
    if finding.holds != SAMPLE:
        return mention.doubted(_site_reminder(catalogue, row))
    if _may_not_be_blood(row, result, specimen, is_share=bool(whole), in_company=in_company):
        return replace(mention, doubt=_("This may not be a blood value."), is_rival=False)
    if _may_name_something_else(row, result, in_company=in_company):
        return mention.doubted(_("This may be the result of another test."))
    return mention


def with_correction(catalogue: Catalogue, mention: Mention, numbers: Sequence[str], comment: str) -> Mention:
    """Return the mention in doubt, and with the `numbers` that a comment gives in its place as further candidates.

    It stays as it is if none of the numbers can be a value of its finding.
    """
    whole = catalogue.whole_of(mention.name.finding)
    readings = []
    for text in numbers:
        # A number without a unit is in that of the result which it corrects.
        units = {"" if " " in text else each.typed.partition(" ")[2] for each in mention.candidates} or {""}
        for finding, unit in product(filter(None, (mention.name.finding, whole)), sorted(units)):
            with suppress(UnreadableValue):
                readings.append(_read(finding, f"{text} {unit}".strip(), is_part=bool(mention.name.part)))
    candidates = tuple(dict.fromkeys((*mention.candidates, *readings)))
    if candidates == mention.candidates:
        return mention
    doubt = _("A comment may correct this result.")
    return replace(mention, text=f"{mention.text}\n{comment}", candidates=candidates, doubt=doubt, lacks_unit=False)


def _may_name_something_else(row: Row, result: Result, *, in_company: bool) -> bool:
    """Return whether the row has only an ambiguous name, such as TLC, and nothing else shows what that means."""
    names = [token for token in row.qualifiers if token.name]
    if not all(is_among(name, row.name.finding.ambiguous_names) for name in names):
        return False
    # “L” is the flag for a low result, but also stands for litres.
    may_be_litres = any(token.text == "l" for token in row.tokens[1:2])
    has_unit = any(figure.unit for figure in result.figures)
    return not has_unit and (may_be_litres or not (in_company or result.normal))


def _units(row: Row, result: Result, figure: Figure, whole: Finding | None) -> list[tuple[Finding, str]]:
    """Return each unit that a figure may be in, with the finding that knows the unit. A count is in the total's."""
    finding = row.name.finding
    assert finding.scale
    if figure.unit:
        return [(whole if whole and whole.scale and unit_named(whole.scale, figure.unit) else finding, figure.unit)]
    shares = [(finding, _spelled(unit)) for unit in finding.scale.units]
    if not whole or not whole.scale:
        return shares
    counts = [(whole, _spelled(unit)) for unit in whole.scale.units]
    if any(re.match(r"#|abs", token.text) or is_among(token, finding.count_names) for token in row.qualifiers):
        return counts
    if result.normal and not row.name.part:
        # No laboratory's normal percentage ends as low as its normal count does.
        is_percentage = finding.scale.bounds[0] <= result.normal[1] <= 100
        return shares[:1] if is_percentage else [*shares[1:], *counts]
    # The parts come from a count of 100 cells under the microscope, which gives whole percentages.
    if row.name.part and figure.number.isdigit() and int(figure.number[:4]) <= 100:
        return shares[:1]
    return [*shares, *counts]


def _spelled(unit: Unit) -> str:
    return f"× {unit.name}" if unit.name[:1].isdigit() else unit.name


def _read(finding: Finding, text: str, *, is_part: bool) -> Reading:
    """Return the reading of a number with its unit. A part, such as the bands, may be below the finding's minimum."""
    try:
        reading = read_value(finding, text)
    except UnreadableValue:
        if not is_part or not finding.scale:
            raise
        reading = read_value(replace(finding, scale=replace(finding.scale, minimum=0, minimum_excluded=False)), text)
    assert reading
    return replace(reading, finding=finding)


def _distinct(readings: list[Reading], finding: Finding, *, prefers_share: bool) -> tuple[Reading, ...]:
    """Return the readings without those that repeat another: 100.6 °F beside 38.1 °C, or a percentage's count."""
    own = [reading for reading in readings if reading.finding is finding]
    kept: list[Reading] = []
    for reading in own if own and prefers_share else readings:
        if not any(_is_conversion(reading, each) for each in kept):
            kept.append(reading)
    return tuple(kept)


def _is_conversion(a: Reading, b: Reading) -> bool:
    in_one_unit = a.typed.split()[1:] == b.typed.split()[1:]
    is_close = math.isclose(float(a.value), float(b.value), abs_tol=0 if in_one_unit else 0.06)
    return a.finding is b.finding and a.censored == b.censored and is_close


def _may_not_be_blood(row: Row, result: Result, specimen: Specimen, *, is_share: bool, in_company: bool) -> bool:
    scale = row.name.finding.scale
    assert scale
    if row.has(Kind.SPECIMEN) or any(_PER_FIELD.search(figure.unit) for figure in result.figures):
        return True
    # A finding that can be 0, such as CRP, is no count of cells, and urine is not tested for it.
    if scale.minimum == 0:
        return specimen is Specimen.OTHER
    # Only in blood does the normal number of cells start above 0.
    if result.normal and result.normal[0] > 0:
        return False
    if specimen > Specimen.MENTIONED:
        return True
    if is_share or scale.unit == "%":
        return False
    return any(_may_be_urine(row, result, figure, specimen, in_company=in_company) for figure in result.figures)


def _may_be_urine(row: Row, result: Result, figure: Figure, specimen: Specimen, *, in_company: bool) -> bool:
    """Return whether a count of cells looks like one in urine.

    There, cells are graded by a dipstick (25, 75, 500), or counted per microlitre and mostly in hundreds.
    """
    scale = row.name.finding.scale
    assert scale
    if figure.unit:
        unit = unit_named(scale, figure.unit)
        if unit is scale.units[0]:
            return False
        if re.fullmatch(r"\D*\d{1,3}(?:[.,]\d\d?)?", figure.number):
            return True
    elif re.fullmatch(r"\d{1,3}", figure.number):
        is_graded = any("+" in token.text for token in row.tokens)
        if is_graded or not in_company or int(figure.number) >= 25:
            return True
    return specimen is Specimen.MENTIONED or bool(result.normal)


def _site_reminder(catalogue: Catalogue, row: Row) -> str:
    """Return a reminder if the row names what corrects the value, such as the thermometer's site."""
    correction = row.name.finding.scale.correction if row.name.finding.scale else None
    if correction is None:
        return ""
    other = catalogue.finding(correction.finding)
    for token in (*row.all_tokens, *row.rest[:3]):
        option = other.vocabulary.get(token.text.removesuffix("ly"))
        if option and correction.amounts[option]:
            return _("Enter “%(finding)s” too: %(option)s.") % {
                "finding": other.label,
                "option": other.state_label(option),
            }
    return ""
