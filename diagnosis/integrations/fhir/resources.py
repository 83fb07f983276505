"""The parts of FHIR R4's resources that are read. Elements not named here are passed over."""

from typing import Annotated, Any, Literal, TypeVar

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from diagnosis.api.problems import Problem, place_of
from diagnosis.integrations.fhir import codes

MEDIA_TYPE = "application/fhir+json"
MAX_ENTRIES = 50_000
MAX_ADDRESS = 2000
MAX_ELEMENTS = 200
"""The most elements in one object. FHIR defines far fewer for any."""
MAX_SHOWN = 80
"""The most characters that are quoted from a text of the record."""

Resource = dict[str, Any]
Address = Annotated[str, Field(max_length=MAX_ADDRESS)]
System = Annotated[Address, AfterValidator(codes.canonical)]

# Every list has a limit and stops at its first fault, since each item and each error costs far more than its bytes.
# Where every entry needs a default, it comes from a factory, since pydantic makes a slow copy of any other.
Item = TypeVar("Item")
Few = Annotated[list[Item], Field(max_length=100, fail_fast=True)]
Many = Annotated[list[Item], Field(max_length=5000, fail_fast=True)]


class BadBundle(Problem):
    def __init__(self, place: str, message: str) -> None:
        super().__init__(422, message, {place: message})


class Element(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Coding(Element):
    system: System = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: Few[Coding] = Field(default_factory=list)
    text: str = ""

    @property
    def texts(self) -> list[str]:
        """The concept in words. Local codes are included, since they are often names, such as CRP_POC."""
        local = (coding.code for coding in self.coding if not codes.scheme_of(coding.system))
        return [text for text in (self.text, *(coding.display for coding in self.coding), *local) if text]

    @property
    def shown(self) -> str:
        return next(iter(self.texts), " ".join(coding.code for coding in self.coding))[:MAX_SHOWN]

    @property
    def pairs(self) -> set[tuple[str, str]]:
        return {(coding.system, coding.code.strip()) for coding in self.coding}

    def codes_in(self, system: str) -> set[str]:
        return {code for each, code in self.pairs if each == system}


class Quantity(Element):
    value: float | None = None
    comparator: Literal["<", "<=", ">=", ">"] | None = None
    unit: str = ""
    system: System = ""
    code: str = ""


class Identifier(Element):
    model_config = ConfigDict(frozen=True)

    system: str = ""
    value: str = ""


class Reference(Element):
    reference: Address = ""
    display: str = ""
    identifier: Identifier | None = None


class Period(Element):
    start: str = ""
    end: str = ""


class Repeat(Element):
    boundsPeriod: Period | None = None


class Timing(Element):
    event: Few[str] = []
    repeat: Repeat = Repeat()


class Modifiable(Element):
    modifierExtension: Few[Any] = Field(default_factory=list)
    implicitRules: str = ""


class Open(Modifiable):
    """An element that keeps what is not named here, to see which form of value[x] or abatement[x] it has."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _has_few_elements(cls, stated: object) -> object:
        if isinstance(stated, dict) and len(stated) > MAX_ELEMENTS:
            raise ValueError(_("An object can have at most %(limit)d elements.") % {"limit": MAX_ELEMENTS})
        return stated


class PatientLink(Element):
    type: str = ""


class Name(Element):
    use: str = ""
    text: str = ""
    family: str = ""
    given: Few[str | None] = []


class Patient(Modifiable):
    id: str = ""
    identifier: Many[Identifier] = []
    gender: Literal["male", "female", "other", "unknown"] = "unknown"
    birthDate: str = ""
    name: Few[Name] = []
    deceasedBoolean: bool = False
    deceasedDateTime: str = ""
    link: Many[PatientLink] = []


class Measurement(Open):
    """An Observation, or one of its components."""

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
    effectiveTiming: Timing | None = None
    issued: str = ""
    specimen: Reference | Few[Reference] = []
    result: Many[Reference] = []
    hasMember: Many[Reference] = []


class Observation(Measurement, Event):
    status: Literal[
        "registered", "preliminary", "final", "amended", "corrected", "cancelled", "entered-in-error", "unknown"
    ]
    focus: Few[Reference] = []
    bodySite: Concept | None = None
    method: Concept | None = None
    component: Many[Measurement] = []


class Collection(Element):
    collectedDateTime: str = ""
    collectedPeriod: Period | None = None


class Specimen(Element):
    type: Concept | None = None
    collection: Collection = Collection()
    receivedTime: str = ""


class Statement(Open):
    """A Condition, Procedure, Encounter, Flag or DiagnosticReport, as far as it says that and when something held."""

    code: Concept = Field(default_factory=Concept)
    status: str = ""
    clinicalStatus: Concept = Field(default_factory=Concept)
    verificationStatus: Concept = Field(default_factory=Concept)
    onsetDateTime: str = ""
    onsetPeriod: Period | None = None
    performedDateTime: str = ""
    performedPeriod: Period | None = None
    effectiveDateTime: str = ""
    effectivePeriod: Period | None = None
    period: Period | None = None
    recordedDate: str = ""
    issued: str = ""
    abatementDateTime: str = ""

    @property
    def states(self) -> set[str]:
        return {self.status, *(c.code for c in (*self.clinicalStatus.coding, *self.verificationStatus.coding))}


class Issue(Element):
    severity: str = ""
    code: str = ""
    details: Concept = Field(default_factory=Concept)
    diagnostics: str = ""


class Issues(Element):
    issue: Few[Issue] = []


class Coded(Element):
    code: Concept = Field(default_factory=Concept)


class Codes(Coded):
    """A resource's codes alone. The rest is validated only if one of them is of interest."""

    component: Many[Coded] = Field(default_factory=list)


class Typed(Element):
    resourceType: str = Field(min_length=1)


class Container(Element):
    id: Address = ""
    contained: Many[Resource] = Field(default_factory=list)


class BundleEntry(Element):
    fullUrl: Address = ""
    resource: Resource | None = Field(None, description="Any resource, or a Bundle of them.")
    search: Resource = Field(default_factory=dict)
    request: Resource = Field(default_factory=dict)
    response: Resource = Field(default_factory=dict)


class BundleLink(Element):
    relation: str = ""
    url: str = ""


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
                    "code": {"coding": [{"system": system, "code": code}]},
                    **value,
                }
            }
            for system, code, value in (
                (codes.FINDING, "leukocytes", {"valueQuantity": {"value": 13, "system": codes.UCUM, "code": "10*9/L"}}),
                (codes.FINDING, "pain_rlq", {"valueBoolean": True}),
            )
        ),
    ],
}


class Bundle(Element):
    """A FHIR R4 Bundle of any type. Its other elements are passed over."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    resourceType: Literal["Bundle"]
    implicitRules: str = ""
    total: int | None = None
    link: Few[BundleLink] = []
    entry: list[BundleEntry] = Field([], max_length=MAX_ENTRIES, fail_fast=True)


class RiskAssessment(BaseModel):
    """A FHIR R4 RiskAssessment."""

    resourceType: Literal["RiskAssessment"]
    status: Literal["final", "preliminary"] = Field(description="Preliminary if the data are partial or in doubt.")
    method: Resource = Field(description="Names the knowledge version and the cost matrix.")
    subject: Resource
    occurrenceDateTime: str = Field(description="When the assessment was made.")
    basis: list[Resource] = Field([], description="The resources used, each with the value as it was read.")
    prediction: list[Resource] = Field([], description="For each outcome, probabilityDecimal as a percentage.")
    mitigation: str = Field("", description="Urgent cautions, any recommendation, other cautions, what was left out.")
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
    """Raise BadBundle for a modifier extension or implicit rules. Either may negate the element, so FHIR forbids
    ignoring them.
    """
    if element.modifierExtension:
        raise BadBundle(f"{place}.modifierExtension", _("A modifier extension may change what this means."))
    refuse_implicit_rules(element.implicitRules, f"{place}.implicitRules")


def refuse_implicit_rules(rules: str, place: str) -> None:
    if rules:
        raise BadBundle(place, _("Implicit rules may change what this means."))
