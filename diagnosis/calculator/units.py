"""The units that the form offers beside a number, since a phone's number pad cannot type them."""

from contextlib import suppress
from dataclasses import dataclass

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading, UnreadableValue, lacks_unit, read_value


@dataclass(frozen=True)
class UnitChoice:
    value: str
    """What is added to the number. Empty for the unit that a number alone is read in."""
    label: str


def unit_field(name: str) -> str:
    return f"{name}-unit"


def unit_choices(catalogue: Catalogue, finding: Finding) -> tuple[UnitChoice, ...]:
    """Return the units to choose from, or none where the size of the number tells its unit.

    A part of a whole, as neutrophils are of leukocytes, can be a percentage or a count, and neither is preselected.
    """
    scale, whole = finding.scale, catalogue.whole_of(finding)
    if scale is None:
        return ()
    if whole and whole.scale:
        times = "× " if whole.scale.unit[:1].isdigit() else ""
        return UnitChoice(scale.unit, scale.unit_label), UnitChoice(times + whole.scale.unit, whole.scale.unit_label)
    other = next((unit for unit in scale.other_units if unit.bare == "never"), None)
    return (UnitChoice("", scale.unit_label), UnitChoice(other.name, other.label)) if other else ()


def as_entered(catalogue: Catalogue, reading: Reading) -> tuple[str, str]:
    """Return the text and the unit choice that give this reading. A count stays a count, and mg/dL becomes mg/L."""
    scale, choices = reading.finding.scale, unit_choices(catalogue, reading.finding)
    assert scale
    if whole := catalogue.whole_of(reading.finding):
        # A count is in one of the whole's units, and the field has room for the number alone.
        with suppress(UnreadableValue):
            if not lacks_unit(reading.typed) and (count := read_value(whole, reading.typed)):
                return count.canonical.split()[0], choices[-1].value
        return split_unit(reading.typed, choices)
    # An unusual value is accepted only with its unit typed out.
    if not scale.accepts(float(reading.value)):
        return reading.canonical, ""
    return reading.canonical.split()[0], ""


def with_unit(text: str, unit: str) -> str:
    """Return the text with the chosen unit added, unless a unit is already typed out in it."""
    return f"{text.strip()} {unit}" if unit and lacks_unit(text) else text


def split_unit(text: str, choices: tuple[UnitChoice, ...]) -> tuple[str, str]:
    """Return the number and the chosen unit that `with_unit` would join into this text."""
    for choice in choices:
        if choice.value and text.endswith(f" {choice.value}") and lacks_unit(number := text.removesuffix(choice.value)):
            return number.strip(), choice.value
    return text, ""
