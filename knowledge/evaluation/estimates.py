"""The physicians' own estimates in a case table."""

from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.scale import Floats, Scale
from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext as _

ESTIMATE = "physician_estimate"


def with_estimate(catalogue: Catalogue) -> Catalogue:
    """Return the catalogue with the estimate as one more finding, so that its column is mapped and checked like any."""
    estimate = Finding(ESTIMATE, catalogue.sections[0].name, {"en": "archive:own_estimate"}, scale=Scale("%", 0, 100))
    return catalogue if ESTIMATE in catalogue else replace(catalogue, findings=(*catalogue.findings, estimate))


def in_percent(cases: Cases) -> tuple[Cases, list[str]]:
    """Return one table's cases with their estimates in percent, and a note for the user if they were shares."""
    if not cases.examined(ESTIMATE).any() or np.nanmax(cases.values[ESTIMATE]) > 1:
        return cases, []
    note = _("No estimate is above 1, so they are read as shares, not as percentages.")
    return replace(cases, values={**cases.values, ESTIMATE: 100 * cases.values[ESTIMATE]}), [note]


def split_off(cases: Cases) -> tuple[Cases, Floats | None]:
    """Return the cases without the estimates, and the estimates as probabilities, or None if there are none."""
    return cases.without([ESTIMATE]), cases.values[ESTIMATE] / 100 if cases.examined(ESTIMATE).any() else None
