"""The stored cohorts, as other pages use them."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Catalogue
from knowledge.clinical.cases import Cases
from knowledge.cohorts.case_blob import unpack
from knowledge.cohorts.models import Cohort
from knowledge.errors import InputError


class CohortGone(InputError):
    def __init__(self) -> None:
        super().__init__(_("A cohort was deleted or replaced in the meantime. Choose again."))


def stored_cohorts() -> QuerySet[Cohort]:
    return Cohort.objects.defer("packed")


def load_cases(cohort: Cohort, catalogue: Catalogue) -> Cases:
    """Return the cohort's cases. There may be two million, so call this in a job and not in a request."""
    content = Cohort.objects.filter(pk=cohort.pk).values_list("packed", flat=True).first()
    if content is None:
        raise CohortGone
    return unpack(bytes(content), catalogue)
