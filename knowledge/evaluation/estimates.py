"""The physicians' own estimates in a case table."""

from dataclasses import replace

import numpy as np

from knowledge.base.catalogue import Catalogue, Finding
from knowledge.base.scale import Floats, Scale
from knowledge.clinical.cases import Cases
from knowledge.i18n import gettext as _

ESTIMATE = "physician_estimate"


def with_estimate(catalogue: Catalogue) -> Catalogue:
    """It is read like a finding, so that it can be mapped and has its bad cells reported."""
    estimate = Finding(ESTIMATE, catalogue.sections[0].name, {"en": "archive:own_estimate"}, scale=Scale("%", 0, 100))
    return catalogue if ESTIMATE in catalogue else replace(catalogue, findings=(*catalogue.findings, estimate))


def in_percent(cases: Cases) -> tuple[Cases, list[str]]:
    """The cases of one table, and a note if its estimates were shares."""
    if not cases.examined(ESTIMATE).any() or np.nanmax(cases.values[ESTIMATE]) > 1:
        return cases, []
    note = _("No estimate is above 1, so they are read as shares, not as percentages.")
    return replace(cases, values={**cases.values, ESTIMATE: 100 * cases.values[ESTIMATE]}), [note]


def split_off(cases: Cases) -> tuple[Cases, Floats | None]:
    return cases.without([ESTIMATE]), cases.values[ESTIMATE] / 100 if cases.examined(ESTIMATE).any() else None
