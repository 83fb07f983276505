"""The patient for whom a record system opened Lexmed, and how the archive finds them again."""

import hashlib
from dataclasses import astuple, dataclass

from django.core import signing

from accounts.models import User
from diagnosis.records.models import Episode
from diagnosis.records.ownership import visible_episodes


@dataclass(frozen=True)
class Launched:
    """The patient whom a record system named, with the warnings about what could not be read from their record.

    The findings form carries it in a signed field, so that every page up to the save can show it.
    """

    key: str
    name: str
    birth_date: str
    """As the record gives it, which may be only a year."""
    warnings: list[str]

    @classmethod
    def read(cls, signed: str) -> "Launched | None":
        try:
            return cls(*signing.loads(signed, salt=__name__))
        except signing.BadSignature:
            return None

    @property
    def signed(self) -> str:
        return signing.dumps(astuple(self), salt=__name__)

    @property
    def fields(self) -> dict[str, str]:
        """What the form for a new patient starts with."""
        is_whole_date = len(self.birth_date) == len("2000-01-31")
        return {"launch": self.signed, "name": self.name, "birth_date": self.birth_date if is_whole_date else ""}


def external_key(fhir_url: str, patient_id: str) -> str:
    """Return a digest of the patient's address in the record system, which is enough to recognise them."""
    return hashlib.sha256(f"{fhir_url.rstrip('/')}/Patient/{patient_id}".encode()).hexdigest()


def last_episode(user: User, key: str) -> Episode | None:
    """Return the latest episode of that patient which this physician may open."""
    episodes = visible_episodes(user).filter(patient__external_key=key).select_related("patient", "care")
    return episodes.order_by("-last_examined_at").first() if key else None
