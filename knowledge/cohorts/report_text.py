"""The check of an upload, in the words and rows that its page shows."""

from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.cohorts.checking import Report
from knowledge.cohorts.distributions import Spread
from knowledge.tables.mapping import OUTCOME
from knowledge.wording import with_percent_sign


@dataclass(frozen=True)
class SpreadTable:
    label: str
    cohorts: list[tuple[str, int]]
    """Each one's name and size, the upload's first."""
    rows: list[tuple[str, list[tuple[int, str]]]]
    """For each state and cohort, the share as a number and as text."""
    warnings: list[str]


def summary(report: Report, catalogue: Catalogue) -> dict[str, Any]:
    findings = [finding for finding in catalogue.findings if finding.name in report.examined]
    labels = catalogue.recorded_labels
    tables = [_table(each, catalogue.finding(each.finding)) for each in report.spreads if each.finding in catalogue]
    return {
        "outcomes": [(labels.get(name, name), rows) for name, rows in sorted(report.outcomes.items())],
        "findings": [(finding.label, report.examined[finding.name]) for finding in findings],
        "preview": [
            [labels.get(row[OUTCOME], row[OUTCOME]), *(row.get(finding.name, "") for finding in findings)]
            for row in report.preview
        ],
        "spreads": sorted((table for table in tables if len(table.rows) > 1), key=lambda table: not table.warnings),
        "suspects": [table.label for table in tables if table.warnings],
    }


def _table(spread: Spread, finding: Finding) -> SpreadTable:
    if finding.scale:
        # Only for its labels: the site may have narrowed the range since the shipped cohorts were counted.
        limits = (finding.scale.minimum, finding.scale.ceiling, *spread.edges)
        scale = replace(
            finding.scale, edges=spread.edges, minimum=min(limits) - 1, maximum=max(limits) + 1, maximum_with_unit=None
        )
        states = [scale.span_label(band, band) for band in range(len(spread.own))]
    else:
        states = [option.label for option in finding.options]
    counts = [(_("This table"), spread.own), *spread.shipped.items()]
    shares = [[round(100 * count / sum(column)) for count in column] for _name, column in counts]
    rows = [
        (state, [(share, with_percent_sign(str(share))) for share in row])
        for state, row in zip(states, zip(*shares, strict=True), strict=False)
    ]
    return SpreadTable(finding.label, [(name, sum(column)) for name, column in counts], rows, _warnings(spread))


def _warnings(spread: Spread) -> list[str]:
    warnings = []
    if spread.better_unit:
        warnings.append(
            _("These values fit the shipped cohorts much better as %(unit)s.") % {"unit": spread.better_unit}
        )
    elif spread.is_far:
        warnings.append(_("This is far from every shipped cohort. The unit or the codes may be wrong."))
    if spread.points_against:
        text = _("It points to the opposite outcome than in “%(cohort)s”. Its codes, or the outcome's, may be swapped.")
        warnings.append(text % {"cohort": spread.points_against})
    return warnings
