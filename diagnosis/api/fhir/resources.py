"""The parts of FHIR R4's resources that are read. Elements not named here are passed over."""

from typing import Any, Literal, TypeVar

from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from diagnosis.api.fhir import codes
from diagnosis.api.problems import Problem, place_of

MEDIA_TYPE = "application/fhir+json"
MAX_ENTRIES = 5000

Resource = dict[str, Any]


class BadBundle(Problem):
    def __init__(self, place: str, message: str) -> None:
        super().__init__(422, message, {place: message})


class Element(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: list[Coding] = []
    text: str = ""


class Quantity(Element):
    value: float | None = None
    comparator: Literal["<", "<=", ">=", ">"] | None = None
    unit: str = ""
    system: str = ""
    code: str = ""


class Identifier(Element):
    model_config = ConfigDict(frozen=True)

    system: str = ""
    value: str = ""


class Reference(Element):
    reference: str = ""
    identifier: Identifier | None = None


class Period(Element):
    start: str = ""
    end: str = ""


class Modifiable(Element):
    modifierExtension: list[Any] = []


class Patient(Modifiable):
    id: str = ""
    identifier: list[Identifier] = []
    gender: Literal["male", "female", "other", "unknown"] = "unknown"
    birthDate: str = ""


class Measurement(Modifiable):
    """An Observation, or one of its components."""

    model_config = ConfigDict(extra="allow")

    code: Concept
    valueQuantity: Quantity | None = None
    valueBoolean: bool | None = None
    valueCodeableConcept: Concept | None = None
    valueString: str | None = None

    @property
    def value_names(self) -> list[str]:
        """The forms of value[x] that it has, also those that cannot be read."""
        return sorted(name for name, value in self if name.startswith("value") and value is not None)


class Event(Modifiable):
    """What an Observation and a DiagnosticReport share."""

    status: str = ""
    subject: Reference | None = None
    effectiveDateTime: str = ""
    effectiveInstant: str = ""
    effectivePeriod: Period | None = None
    issued: str = ""
    result: list[Reference] = []
    hasMember: list[Reference] = []


class Observation(Measurement, Event):
    status: Literal[
        "registered", "preliminary", "final", "amended", "corrected", "cancelled", "entered-in-error", "unknown"
    ]
    focus: list[Reference] = []
    bodySite: Concept | None = None
    method: Concept | None = None
    component: list[Measurement] = []


class Codes(Element):
    """An Observation's codes alone. One that Lexmed does not read is not validated further."""

    code: Concept = Concept()
    component: list["Codes"] = []


class Typed(Element):
    resourceType: str = Field(min_length=1)


class Container(Element):
    id: str = ""
    contained: list[Resource] = []


class BundleEntry(Element):
    fullUrl: str = ""
    resource: Resource | None = Field(None, description="A Patient, an Observation or a DiagnosticReport.")


_EXAMPLE: Resource = {
    "resourceType": "Bundle",
    "type": "collection",
    "entry": [
        {"resource": {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "2003-05-17"}},
        *(
            {
                "resource": {
                    "resourceType": "Observation",
                    "status": "final",
                    "subject": {"reference": "Patient/p"},
                    "effectiveDateTime": "2026-03-31T14:30:00+02:00",
                    "code": {"coding": [{"system": system, "code": code}]},
                    **value,
                }
            }
            for system, code, value in (
                (codes.LOINC[0], "6690-2", {"valueQuantity": {"value": 13, "system": codes.UCUM, "code": "10*9/L"}}),
                (codes.FINDING, "pain_rlq", {"valueBoolean": True}),
            )
        ),
    ],
}


class Bundle(Element):
    """A FHIR R4 Bundle of any type. Its other elements are passed over."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    resourceType: Literal["Bundle"]
    entry: list[BundleEntry] = Field(max_length=MAX_ENTRIES)


class RiskAssessment(BaseModel):
    """A FHIR R4 RiskAssessment."""

    resourceType: Literal["RiskAssessment"]
    status: Literal["final", "preliminary"] = Field(description="Preliminary if the Observations lie too far apart.")
    method: Resource = Field(description="Names the knowledge version and the cost matrix.")
    subject: Resource
    occurrenceDateTime: str = Field(description="The time of the newest Observation used, or now.")
    basis: list[Resource] = Field([], description="The Observations used, each with the value as it was read.")
    prediction: list[Resource] = Field(description="For each outcome, probabilityDecimal as a percentage.")
    mitigation: str = Field("", description="Urgent cautions, the recommendation if there is one, other cautions.")
    note: list[Resource] = Field(description="The advice in words with its cautions, then what was not used.")


class OperationOutcome(BaseModel):
    """A FHIR R4 OperationOutcome."""

    resourceType: Literal["OperationOutcome"]
    issue: list[Resource] = Field(description="Each with its diagnostics, and an expression for the place at fault.")


Kind = TypeVar("Kind", bound=Element)


def parse(kind: type[Kind], resource: Resource, place: str) -> Kind:
    try:
        return kind.model_validate(resource)
    except ValidationError as invalid:
        errors = {f"{place}.{place_of(each['loc'])}": each["msg"] for each in invalid.errors()}
        raise Problem(422, _("The request cannot be read."), errors) from None


def refuse_modifiers(element: Modifiable, place: str) -> None:
    """FHIR forbids using an element whose modifier extensions are not understood: one may negate it."""
    if element.modifierExtension:
        raise BadBundle(f"{place}.modifierExtension", _("A modifier extension may change what this means."))
