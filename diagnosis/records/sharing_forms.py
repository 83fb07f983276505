"""The forms that let somebody else see or own a patient."""

from collections.abc import Sequence

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from diagnosis.records.forms import RecordForm
from diagnosis.records.lookup.board import Row
from diagnosis.records.models import Team
from diagnosis.records.sharing import handover
from diagnosis.records.sharing.shares import Party, colleagues_of, teams_of
from diagnosis.records.sharing.teams import members_of


class HandoverForm(RecordForm):
    recipient = forms.ModelChoiceField(User.objects.none(), label=_("To"))

    def __init__(self, data: QueryDict | None, user: User) -> None:
        super().__init__(data)
        self.fields["recipient"].queryset = colleagues_of(user)  # type: ignore[attr-defined]


class ReassignmentForm(HandoverForm):
    giver = forms.ModelChoiceField(User.objects.none(), label=_("From"))
    field_order = ["giver", "recipient"]

    def __init__(self, data: QueryDict | None, user: User) -> None:
        super().__init__(data, user)
        deputies = User.objects.filter(pk__in=handover.departed().values("deputy")).order_by("username")
        self.fields["recipient"].queryset = deputies  # type: ignore[attr-defined]
        self.fields["giver"].queryset = handover.departed()  # type: ignore[attr-defined]


class ShiftForm(HandoverForm):
    patients = forms.MultipleChoiceField(
        label=_("Patients"),
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "required": _("Tick at least one patient."),
            "invalid_choice": _("One of them is no longer yours, or has left the board. Check the list."),
        },
    )

    def __init__(self, data: QueryDict | None, user: User, rows: Sequence[Row]) -> None:
        super().__init__(data, user)
        self.offer("patients", [(str(row.patient), row.pseudonym) for row in rows])
        self.initial["patients"] = [str(row.patient) for row in rows]


class ShareForm(RecordForm):
    parties = forms.MultipleChoiceField(label=_("Share with"), widget=forms.CheckboxSelectMultiple, required=False)

    def __init__(self, data: QueryDict | None, user: User, chosen: Sequence[Party]) -> None:
        super().__init__(data, initial={"parties": [party.reference for party in chosen]})
        offered: list[Party] = [*teams_of(user), *colleagues_of(user), *chosen]
        self._parties = {party.reference: party for party in offered}
        self.offer("parties", [(reference, _described(party)) for reference, party in self._parties.items()])

    @property
    def chosen(self) -> list[Party]:
        return [self._parties[reference] for reference in self.cleaned_data["parties"]]


class TeamForm(RecordForm):
    name = forms.CharField(label=_("Name of the new team"), max_length=60)


class MemberForm(RecordForm):
    colleague = forms.ModelChoiceField(User.objects.none(), label=_("Add a physician"))

    def __init__(self, data: QueryDict | None, user: User, team: Team) -> None:
        super().__init__(data)
        # One who was added by a first click is still a valid choice for the second.
        members = [] if data else [each.member_id for each in members_of(team)]
        self.fields["colleague"].queryset = colleagues_of(user).exclude(pk__in=members)  # type: ignore[attr-defined]


def _described(party: Party) -> str:
    """A team is shown with its members, as its name alone does not say who would see the patient."""
    if isinstance(party, Team):
        return f"{party}: {', '.join(str(each.member) for each in members_of(party))}"
    return str(party)
