"""Times, actions and outcomes in words, including those that the archive has beside the catalogue's."""

from datetime import datetime

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from diagnosis.records.models import Disposition, Status
from knowledge.base.catalogue import Catalogue

NEVER_ADVISED = (Disposition.ANTIBIOTICS, Disposition.TRANSFER, Disposition.LEFT)


def time_label(moment: datetime) -> str:
    return date_format(timezone.localtime(moment), _("j M Y, H:i"))


def action_labels(catalogue: Catalogue) -> dict[str, str]:
    advised = {action.name: action.label for action in catalogue.actions}
    return advised | {action.value: str(action.label) for action in NEVER_ADVISED if action not in advised}


def outcome_filters(catalogue: Catalogue) -> dict[str, str]:
    """In a filter a group stands for all its members too."""
    return {name: catalogue.outcome(name).label for name in catalogue.recordable}


def result_label(catalogue: Catalogue, status: str, outcome: str) -> str:
    return catalogue.recorded_labels.get(outcome, outcome) if outcome else str(Status(status).label)
