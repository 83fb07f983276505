"""What callers get. Advice keeps the shape that `lexmed diagnose --json` prints."""

from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, create_model

from knowledge.clinical import advice_json


class Refusal(BaseModel):
    detail: str
    errors: dict[str, str] = Field(description="A message for each place at fault, such as findings.age.")


def refusals(*statuses: int, shape: type[BaseModel] = Refusal) -> dict[int, Any]:
    """Return the schema for the given statuses, and for those that every operation can refuse with."""
    return dict.fromkeys(sorted({401, 403, 413, 429, 503, *statuses}), shape)


class Echo(BaseModel):
    typed: str
    value: str = Field(description="With its unit, in every language the same. It can be sent again.")
    read_as: str = Field(description="How it was understood, for a person to check.")


def _with_members(name: str, *members: advice_json.Member) -> Any:
    """Return a model whose fields are the given members of the advice's JSON."""
    fields: dict[str, Any] = {
        each.name: (each.kind, Field(each.default, description=each.description)) for each in members
    }
    return create_model(name, **fields)


_ADVICE = (*advice_json.FIGURES, *advice_json.VERDICT, *advice_json.OTHER_CAUSES, *advice_json.TERMS)
_Advised: Any = _with_members("Advised", *_ADVICE)
_Uncertain: Any = _with_members("Uncertain", *advice_json.UNCERTAINTY, *advice_json.NOTE)
_Explained: Any = _with_members("Explained", *advice_json.EXPLANATION)


class Advice(_Advised):
    # Stored advice can hold more than today's members.
    model_config = ConfigDict(extra="allow")

    findings: dict[str, Echo]


class AdviceWithUncertainty(_Uncertain, Advice):
    pass


class ExplainedAdvice(_Explained, AdviceWithUncertainty):
    pass


class AdvisedRow(Advice):
    id: str | int | None


class UnreadRow(BaseModel):
    id: str | int | None
    error: str
    errors: dict[str, str] = Field(description="A message for each finding at fault.")
    recommendation: str | None = Field(None, description="Only where the readable findings call for urgent review.")
    cautions: list[str] = []
    urgent: bool = False


class BatchResults(BaseModel):
    knowledge: str = Field(description="The one version that answered the whole batch.")
    unread: int = Field(description="How many results have an error in place of advice.")
    results: list[AdvisedRow | UnreadRow] = Field(description="In the order of the patients.")


class Labelled(BaseModel):
    name: str
    label: str


class ActionEntry(Labelled):
    description: str
    disposition: str = Field(description="Home, stay or operate.")


class Measure(BaseModel):
    unit: str = Field(description="Of the limits, and of a number sent without one.")
    minimum: float
    maximum: float
    accepted: str = Field(description="The range in words.")
    units: list[str] = Field(description="All that are understood.")
    edges: list[float] = Field(description="Between the model's bands.")


class FindingEntry(Labelled):
    section: str
    hint: str
    modelled: bool = Field(description="False if it feeds only guards and scores.")
    loinc: list[str] = Field(description="The codes by which a FHIR Observation can state it.")
    snomed: list[str]
    options: list[Labelled] = Field(description="Empty for a measurement.")
    scale: Measure | None


class CostMatrixEntry(Labelled):
    default: bool
    costs: dict[str, dict[str, float]] = Field(description="By action, then by outcome.")
    tests: dict[str, float] = Field(description="The cost of each test that it weighs.")


class TestEntry(Labelled):
    description: str
    reveals: list[str] = Field(description="Empty for the examination, whose findings the advice names.")


class SettingEntry(Labelled):
    default: bool
    prior: float


class CatalogueListing(BaseModel):
    knowledge: str
    sections: list[Labelled]
    findings: list[FindingEntry]
    outcomes: list[Labelled]
    actions: list[ActionEntry]
    cost_matrices: list[CostMatrixEntry]
    tests: list[TestEntry]
    settings: list[SettingEntry]


class ExaminationSummary(BaseModel):
    id: UUID
    patient_id: UUID
    episode_id: UUID
    kind: Literal["first", "results", "again"]
    state: Literal["current", "corrected", "withdrawn"] = Field(description="Only a current one should be acted on.")
    examined_at: datetime
    saved_at: datetime
    appendicitis: float | None
    recommendation: str | None
    next_test: str | None
    advice_changed: bool = Field(description="The findings of its moment changed. The three fields above follow it.")
    blinded: bool = Field(description="A study hid the advice, which then holds nothing but alarms.")
    awaits_estimate: bool = Field(description="A study waits for an entry with estimate and decision in this episode.")
    synthetic: bool = Field(description="The patient belongs to a demo.")


class PatientIdentity(BaseModel):
    pseudonym: str
    name: str
    birth_date: date | None
    record_number: str


class SavedExamination(ExaminationSummary):
    patient: PatientIdentity
    author: str
    corrects: UUID | None
    corrected_by: UUID | None
    reason: str = Field(description="For the correction.")
    estimate: float | None
    decision: str | None = Field(description="The physician's own, for a study.")
    stated: dict[str, str | None] = Field(description="What this entry itself states. Null takes a value back.")
    carried: list[str] = Field(description="The findings that it took over from earlier entries.")
    sources: dict[str, UUID] = Field(description="By carried finding, the examination where it was first entered.")
    software: str = Field(description="The release of Lexmed that gave the advice.")
    advice: AdviceWithUncertainty = Field(description="As it was given then, with the findings.")
    amended: AdviceWithUncertainty | None = Field(description="From its findings as they stand now, if they changed.")


class ExaminationPage(BaseModel):
    examinations: list[ExaminationSummary] = Field(description="The last saved first.")
    next: str | None = Field(description="Send it as cursor for the next page. Null on the last.")
