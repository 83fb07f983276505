"""What callers get. Advice keeps the shape that `lexmed diagnose --json` prints."""

from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field


class Refusal(BaseModel):
    detail: str
    errors: dict[str, str] = Field(description="A message for each place at fault, such as findings.age.")


def refusals(*statuses: int, shape: type[BaseModel] = Refusal) -> dict[int, Any]:
    """Those that every operation can answer with, and the given ones."""
    return dict.fromkeys(sorted({401, 403, 413, 429, 503, *statuses}), shape)


class Echo(BaseModel):
    typed: str
    value: str = Field(description="With its unit, in every language the same. It can be sent again.")
    read_as: str = Field(description="How it was understood, for a person to check.")


class Advice(BaseModel):
    # What the clinical layer adds reaches callers without a change here.
    model_config = ConfigDict(extra="allow")

    probabilities: dict[str, float] | None = Field(
        description="By outcome, from 0 to 1. Null where no figure is given."
    )
    appendicitis: float | None = Field(description="Inflamed or perforated.")
    expected_costs: dict[str, float] | None = Field(description="By action, withheld ones included.")
    recommendation: str | None = Field(description="Null without findings or outside the model's scope.")
    next_test: str | None = Field(None, description="The test that further work-up should begin with.")
    cautions: list[str] = Field(description="Show them with the recommendation.")
    urgent: bool = Field(description="A caution comes before any calculation.")
    withheld: list[str] = Field(description="The actions that a guard took off the list.")
    options: list[str] = Field([], description="Options to discuss, such as antibiotics first.")
    must_not_miss: list[dict[str, str]] = Field([], description="Other causes, each with its name, label and check.")
    findings: dict[str, Echo]
    prior: float | None = Field(None, description="The probability of appendicitis that the answer started from.")
    setting: str | None = None
    cost_matrix: str
    knowledge: str = Field(description="The version that answered.")


class AdviceWithUncertainty(Advice):
    intervals: dict[str, list[float]] = Field({}, description="Sampling uncertainty, by outcome and for appendicitis.")
    close_call: bool = Field(False, description="Within that uncertainty, the advice could be of another kind.")
    alternatives: list[str] = Field([], description="What it could then be.")
    note: str = Field(description="A short text for the patient's notes.")


class ExplainedAdvice(AdviceWithUncertainty):
    plan: list[dict[str, Any]] | None = Field(description="Each result of the next test, and what it would lead to.")
    test_costs: dict[str, float] = Field(description="By test, its expected cost with all that would follow it.")
    unasked: list[str] = Field(description="Findings that are not entered and could change the advice by a guard.")
    explanation: dict[str, Any] | None = Field(
        description="Each finding's step from the prior to the result, in log odds."
    )
    rules: dict[str, Any] = Field(description="By finding, the rules behind its step.")
    next_examinations: list[dict[str, Any]] = Field(description="What is worth examining next.")
    scores: dict[str, Any] = Field(description="The clinical scores.")
    rarity: dict[str, Any] | None = Field(description="How unusual these findings are to the model.")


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
    reveals: list[str]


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
    advice_changed: bool = Field(description="A carried value changed. The three fields above follow it.")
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
    carried: list[str] = Field(description="The findings that it took over from earlier entries.")
    sources: dict[str, UUID] = Field(description="By carried finding, the examination where it was first entered.")
    software: str = Field(description="The release of Lexmed that gave the advice.")
    advice: AdviceWithUncertainty = Field(description="As it was given then, with the findings.")
    amended: AdviceWithUncertainty | None = Field(description="From the corrected findings, if a carried one changed.")


class ExaminationPage(BaseModel):
    examinations: list[ExaminationSummary] = Field(description="The last saved first.")
    next: str | None = Field(description="Send it as cursor for the next page. Null on the last.")
