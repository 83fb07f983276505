"""The physician's own earlier cases that look most like an examination."""

from dataclasses import dataclass

import numpy as np

from diagnosis.records.findings import CASE_FINDINGS, cases_from, catalogue_of
from diagnosis.records.models import Episode, Examination, Status
from knowledge.base.catalogue import Finding
from knowledge.base.scale import Floats
from knowledge.clinical.cases import Cases

SEARCHED = 2000
"""Only so many of the latest confirmed episodes are searched, which keeps the page as quick in a large archive."""
LISTED = 8
# A finding that the other case lacks neither agrees nor differs.
_NOT_EXAMINED = 0.5


@dataclass(frozen=True)
class Neighbour:
    episode: Episode
    similarity: float
    """From 0 to 1: the mean agreement over this examination's findings."""


def most_similar(examination: Examination) -> list[Neighbour]:
    episode, catalogue = examination.episode, catalogue_of(examination)
    findings = [finding for finding in catalogue.modelled if finding.name in examination.present.findings]
    earlier = Episode.objects.filter(
        owner=episode.owner_id,
        status=Status.CONFIRMED,
        last_examined_at__lt=examination.examined_at,
        synthetic=episode.synthetic,
        decisive__isnull=False,
    ).exclude(patient=episode.patient_id)
    rows = list(earlier.order_by("-last_examined_at", "id").values_list("pk", CASE_FINDINGS)[:SEARCHED])
    if not rows or not findings:
        return []
    cases = cases_from(catalogue, [examination.present.findings, *(row[1] for row in rows)])
    similarity = 1 - np.mean([_distances(finding, cases) for finding in findings], axis=0)
    best = {rows[i][0]: float(similarity[i]) for i in np.argsort(-similarity, kind="stable")[:LISTED]}
    episodes = Episode.objects.select_related("patient", "latest", "decisive").in_bulk(best)
    return [Neighbour(episodes[pk], value) for pk, value in best.items() if pk in episodes]


def _distances(finding: Finding, cases: Cases) -> Floats:
    """Return how far each other case is from the first one in this finding, from 0 to 1.

    For a measurement, that is the share of its bands that lies between the two values.
    """
    if finding.scale:
        low, high = cases.limits(finding)
        bounds = finding.scale.bounds
        steps = np.linspace(0, 1, len(bounds))
        place = (np.interp(low, bounds, steps) + np.interp(high, bounds, steps)) / 2
        apart = np.abs(place[1:] - place[0])
    else:
        column = cases.values[finding.name]
        apart = (column[1:] != column[0]).astype(float)
    return np.where(cases.examined(finding.name)[1:], apart, _NOT_EXAMINED)
