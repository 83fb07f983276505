"""What callers send. A field that is not known is refused, since a misspelt one would be lost in silence."""

from datetime import MAXYEAR, MINYEAR, date, datetime
from typing import Annotated, Any, Self
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from diagnosis.api.limits import MAX_BATCH
from diagnosis.api.values import Value, wrong_kind
from knowledge.base.knowledge_base import KnowledgeBase, PriorChoice
from knowledge.base.settings import LEAST, MOST

MAX_FINDINGS = 500
EXAMPLE: dict[str, Any] = {
    "age": 23,
    "sex": "male",
    "pain_rlq": True,
    "guarding": "local",
    "rebound": True,
    "temperature": 37.9,
    "leukocytes": "13000 /µl",
}


def _single_value(value: Any) -> Value:
    if fault := wrong_kind(value):
        raise ValueError(fault)
    return value


def _as_text(value: Any) -> str:
    """Refuse a date or time that is a number, which Pydantic would take for seconds since 1970."""
    if not (isinstance(value, str) and value[4:5] == "-"):
        raise ValueError(_("Give it in the form 2026-03-31, or 2026-03-31T14:30:00+02:00 with a time."))
    return value


Findings = Annotated[
    dict[str, Annotated[Value, PlainValidator(_single_value, json_schema_input_type=str | float | bool | None)]],
    Field(
        max_length=MAX_FINDINGS,
        description="By the catalogue's names. A text is read as in the form, with or without a unit; "
        "true and false are yes and no; null is not examined.",
    ),
]
Costs = Annotated[str | None, Field(description="The name of a cost matrix. Without it, the default applies.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Terms(Body):
    costs: Costs = None
    setting: str | None = Field(None, description="The name of a setting. Without it or prior, the default applies.")
    prior: float | None = Field(
        None, strict=True, ge=LEAST, le=MOST, description="The probability of appendicitis before any finding."
    )

    unavailable: list[Annotated[str, Field(max_length=80)]] | None = Field(
        None,
        max_length=50,
        description="The names of tests that cannot be had now. Without it, those that are outside their hours.",
    )

    def lacking(self, base: KnowledgeBase, moment: datetime | None = None) -> tuple[str, ...]:
        """Return the names of the tests that cannot be had: those given, or else those closed at the moment."""
        if self.unavailable is None:
            # A time in the year 1 or 9999 may overflow in another time zone. Saving refuses it later.
            is_usable = moment is not None and MINYEAR < moment.year < MAXYEAR
            return base.closed_at(timezone.localtime(moment if is_usable else None))
        return base.unavailable(self.unavailable)

    @model_validator(mode="after")
    def _one_prior(self) -> Self:
        if self.setting and self.prior:
            raise ValueError(_("Give either setting or prior."))
        return self

    @property
    def prior_choice(self) -> PriorChoice:
        return self.setting or self.prior


class Question(Terms):
    model_config = ConfigDict(json_schema_extra={"examples": [{"findings": EXAMPLE}]})

    findings: Findings


class BatchPatient(Body):
    id: Annotated[str, Field(max_length=100)] | Annotated[int, Field(strict=True)] | None = Field(
        None, description="Yours to choose. It is returned with the result."
    )
    # A value of the wrong kind is that patient's error, not the batch's.
    findings: dict[str, Any] = Field(max_length=MAX_FINDINGS, description="As for one patient.")


class Batch(Terms):
    model_config = ConfigDict(json_schema_extra={"examples": [{"patients": [{"id": "a", "findings": EXAMPLE}]}]})

    patients: list[BatchPatient] = Field(max_length=MAX_BATCH)


class NewPatient(Body):
    pseudonym: str = Field("", max_length=60, description="One is made up if this is empty.")
    name: str = Field("", max_length=200)
    birth_date: Annotated[date, BeforeValidator(_as_text)] | None = Field(
        None, description="Gives the age where the findings have none."
    )
    record_number: str = Field("", max_length=60)
    separate: bool = Field(
        False, strict=True, description="Make a new record although one of yours seems to be the same person."
    )


class NewExamination(Terms):
    """At most one of patient, patient_id, episode_id, adds_to and corrects. With none, the patient is new."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"patient": {"pseudonym": "B-17"}, "findings": EXAMPLE}]})

    findings: Findings
    patient: NewPatient | None = Field(None, description="A new patient.")
    patient_id: UUID | None = Field(None, description="A new episode of this patient.")
    episode_id: UUID | None = Field(None, description="A re-examination within this episode: the signs start afresh.")
    adds_to: UUID | None = Field(None, description="Late results for this examination.")
    corrects: UUID | None = Field(None, description="Supersedes this entry: what is not named stays as it was.")
    reason: str = Field("", description="For a correction, which needs one.")
    examined_at: Annotated[AwareDatetime, BeforeValidator(_as_text)] | None = Field(
        None,
        description="With its time zone. Without it: now, the time of the entry that is corrected, "
        "or that of an earlier examination that results are added to.",
    )
    estimate: float | None = Field(
        None, strict=True, ge=0, le=1, description="The physician's own probability of appendicitis, from 0 to 1."
    )
    decision: str = Field(
        "", max_length=80, description="For a study: the action that the physician would take, sent with estimate."
    )

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        places = (self.patient, self.patient_id, self.episode_id, self.adds_to, self.corrects)
        if sum(place is not None for place in places) > 1:
            raise ValueError(_("Give only one of patient, patient_id, episode_id, adds_to and corrects."))
        if self.reason and not self.corrects:
            raise ValueError(_("Only a correction has a reason."))
        return self
