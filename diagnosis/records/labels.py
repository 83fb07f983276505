"""Actions and outcomes in words, including those that the archive has beside the catalogue's."""

from django.utils.translation import gettext as _

from diagnosis.records.models import Disposition, Status
from knowledge.base.catalogue import Catalogue

NEVER_ADVISED = (Disposition.ANTIBIOTICS, Disposition.TRANSFER, Disposition.LEFT)


def action_labels(catalogue: Catalogue) -> dict[str, str]:
    advised = {action.name: action.label for action in catalogue.actions}
    return advised | {action.value: str(action.label) for action in NEVER_ADVISED if action not in advised}


def outcome_labels(catalogue: Catalogue) -> dict[str, str]:
    coarse = {
        "appendicitis": _("Appendicitis, grade unknown"),
        "no_appendicitis": _("No appendicitis, cause unknown"),
    }
    exact = {outcome.name: outcome.label for outcome in catalogue.outcomes}
    return exact | {group: coarse.get(group, group) for group in catalogue.outcome_groups}


def recommendation_label(catalogue: Catalogue, recommendation: str | None) -> str:
    return catalogue.action(recommendation).label if recommendation else _("No recommendation")


def result_label(catalogue: Catalogue, status: str, outcome: str) -> str:
    return outcome_labels(catalogue).get(outcome, outcome) if outcome else str(Status(status).label)
