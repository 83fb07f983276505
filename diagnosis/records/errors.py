"""Why the archive refuses a write. Nothing has changed when one of these is raised."""

from django.utils.translation import gettext as _

from diagnosis.records.models import Examination, Patient
from knowledge.errors import InputError


class Refused(InputError):
    """`field` names the value at fault, if one is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class AdviceNotSeen(Refused):
    def __init__(self, version_shown: str) -> None:
        super().__init__(
            _("New knowledge was published while you were typing. Check the advice as it is now, then save again.")
            if version_shown
            else _("No advice was on the screen. Check it now, then save again.")
        )


class FindingsMoved(Refused):
    def __init__(self) -> None:
        super().__init__(
            _("The record holds findings that your advice did not include. Check the advice now, then save again.")
        )


class Outdated(Refused):
    """The examination to correct or withdraw has a successor, which is `newer`."""

    def __init__(self, newer: Examination) -> None:
        super().__init__(_("A newer entry was saved in the meantime. Nothing was saved."))
        self.newer = newer


class ChangedMeanwhile(Refused):
    def __init__(self) -> None:
        super().__init__(
            _("This was changed in another window. Compare it with what you entered, then save again to replace it.")
        )


class AlreadyKnown(Refused):
    def __init__(self, patients: list[Patient]) -> None:
        super().__init__(_("Is this a patient that you already have?"))
        self.patients = patients
