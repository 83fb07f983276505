"""What the paste box shows for the lines of a laboratory report."""

from dataclasses import dataclass, replace
from typing import Any

from diagnosis.calculator.units import as_entered
from knowledge.appendicitis import shipped_base
from knowledge.base.catalogue import Catalogue, Finding
from knowledge.clinical.values import Reading
from knowledge.clinical.values.lab_report import Line, read_report


@dataclass(frozen=True)
class Offer:
    """A value that can be taken into the form."""

    shown: str
    printed: str
    """The number and unit that it was converted from, if it was."""
    text: str
    unit: str
    empties: tuple[str, ...]
    """The findings to clear when this value is taken, because what the form holds for them is of another sample."""


def proposals_context(live: Catalogue, report: str) -> dict[str, Any]:
    catalogue = replace(live, findings=tuple(map(_with_shipped_names, live.findings)))
    lines = read_report(catalogue, report)
    rows = [(line, [_offer(catalogue, line.finding, each) for each in _readings(line)]) for line in lines]
    emptied = {name for _line, offers in rows for offer in offers for name in offer.empties}
    return {
        "rows": rows,
        "emptied": [finding for finding in catalogue.findings if finding.name in emptied],
        # The template words the button once for each number of values that could be taken.
        "counts": range(1, len({line.finding.name for line, offers in rows if offers}) + 1),
    }


def _with_shipped_names(finding: Finding) -> Finding:
    """Return the finding with the names that this release knows for it in laboratory reports, beside the site's own.

    A site with older knowledge would otherwise not recognise some lines, such as that of the band neutrophils.
    """
    shipped = shipped_base().catalogue
    if not finding.report_names or finding.name not in shipped:
        return finding
    known = shipped.finding(finding.name)
    names = (*finding.report_names, *known.report_names)
    return replace(
        finding,
        report_names=names,
        report_parts=finding.report_parts or known.report_parts,
        ambiguous_names=finding.ambiguous_names or known.ambiguous_names,
        count_names=finding.count_names or known.count_names,
    )


def _readings(line: Line) -> tuple[Reading, ...]:
    return (line.reading,) if line.reading else line.candidates


def _offer(catalogue: Catalogue, finding: Finding, reading: Reading) -> Offer:
    text, unit = as_entered(catalogue, replace(reading, finding=finding))
    # The neutrophils of an earlier sample do not belong to these leukocytes, and a count needs the total of its own.
    empties = [share.name for share in catalogue.findings if catalogue.whole_of(share) is finding]
    if (whole := catalogue.whole_of(finding)) and finding.scale and unit not in ("", finding.scale.unit):
        empties.append(whole.name)
    is_converted = _number(reading.typed) != _number(reading.canonical)
    return Offer(reading.shown, reading.typed if is_converted else "", text, unit, tuple(empties))


def _number(text: str) -> str:
    """Return the digits of the leading number, which a decimal comma or trailing zeros do not change."""
    whole, _point, decimals = text.split()[0].replace(",", ".").partition(".")
    return f"{whole}.{decimals.rstrip('0')}"
