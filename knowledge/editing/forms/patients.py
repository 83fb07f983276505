"""A test patient: findings, and the advice that every version must or must not give."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from knowledge.base.catalogue import Finding, Section, fold
from knowledge.base.knowledge_base import KnowledgeBase, TestPatient
from knowledge.changes import edits
from knowledge.clinical.values import InvalidFindings, read_findings
from knowledge.editing.forms.fields import EditForm, action_field
from knowledge.i18n import pick


class PatientForm(EditForm):
    def __init__(self, data: Any, base: KnowledgeBase, revision: int, item: TestPatient | None) -> None:
        super().__init__(data, base, revision, item)
        self.add_texts("label", _("Name"), (item.labels or {"en": item.name}) if item else {})
        typed = {name.lower(): text for name, text in item.findings.items()} if item else {}
        for finding in self.catalogue.findings:
            self.fields[f"finding-{finding.name}"] = _field(finding, typed.get(finding.name, ""))
        actions = {action.name: action.label for action in self.catalogue.actions}
        actions |= {each.name: each.label for each in self.catalogue.dispositions}
        self.fields["expected"] = action_field(actions, _("Must be advised one of"), getattr(item, "expected", ()))
        self.fields["forbidden"] = action_field(actions, _("Must not be advised"), getattr(item, "forbidden", ()))
        if base.tests:
            self.fields["next_test"] = forms.ChoiceField(
                label=_("Next test"),
                choices=[("", _("Any")), *((test.name, test.label) for test in base.tests)],
                required=False,
                initial=item and item.next_test,
            )
        self.fields["example"] = forms.BooleanField(
            label=_("Offer it as an example on the form"), required=False, initial=bool(item and item.example)
        )

    @property
    def sections(self) -> list[tuple[Section, list[forms.BoundField]]]:
        return [
            (section, [self[f"finding-{finding.name}"] for finding in self.catalogue.in_section(section.name)])
            for section in self.catalogue.sections
        ]

    def _findings(self) -> dict[str, str]:
        typed = {each.name: self.cleaned_data.get(f"finding-{each.name}") for each in self.catalogue.findings}
        return {name: text for name, text in typed.items() if text}

    def clean(self) -> None:
        self.require_text("label")
        try:
            read_findings(self.catalogue, self._findings())
        except InvalidFindings as invalid:
            for name, message in invalid.errors.items():
                self.add_error(f"finding-{name}", message)
        expected, forbidden = (set(self.cleaned_data.get(name, ())) for name in ("expected", "forbidden"))
        if not expected | forbidden:
            self.add_error("expected", _("Tick an action that must be advised, or one that must not."))
        elif expected & forbidden:
            self.add_error("forbidden", _("An action cannot be both expected and forbidden."))

    def changed_base(self) -> KnowledgeBase:
        data, labels = self.cleaned_data, self.texts("label")
        taken = [patient.name for patient in self.base.test_patients]
        name = self.item.name if self.item else edits.name_for(labels.get("en") or pick(labels), taken, "patient")
        demands = tuple(data["expected"]), tuple(data["forbidden"])
        patient = TestPatient(name, self._findings(), *demands, labels, data["example"], data.get("next_test") or None)
        return edits.put_patient(self.base, patient)


def _field(finding: Finding, typed: str) -> forms.Field:
    if finding.scale:
        label = f"{finding.label} ({finding.scale.unit_label})" if finding.scale.unit else finding.label
        return forms.CharField(label=label, required=False, initial=typed)
    choices = [("", _("not examined")), *((option.name, option.label) for option in finding.options)]
    return forms.ChoiceField(
        label=finding.label, choices=choices, required=False, initial=finding.vocabulary.get(fold(typed))
    )
