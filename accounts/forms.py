from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from accounts import custody
from accounts.audit import Action
from accounts.models import Policy, User
from accounts.roles import Role

_NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})
_DATE = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
_WHAT_ROLES_DO = _(
    "Physicians keep their own patients. Knowledge admins edit rules and costs. Reviewers see released cases "
    "without names. Account managers invite people and read the audit log. No role opens another's patients."
)
_WITHOUT_A_ROLE = _("Without a role, a person can use the calculator and the playground, as a student would.")


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=_("New password"), strip=False, widget=_NEW_PASSWORD, help_text=_("At least 12 characters.")
    )
    again = forms.CharField(label=_("The password again"), strip=False, widget=_NEW_PASSWORD)

    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_password(self) -> str:
        owner = self.user or User(username=self.cleaned_data.get("username", ""))
        password_validation.validate_password(self.cleaned_data["password"], owner)
        return str(self.cleaned_data["password"])

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return str(self.cleaned_data["again"])


class ReopeningForm(PasswordForm):
    archive_code = forms.CharField(
        label=_("Your archive code"), max_length=100, widget=forms.TextInput({"autocomplete": "off"})
    )

    field_order = ["archive_code"]

    def clean_archive_code(self) -> str:
        code = str(self.cleaned_data["archive_code"])
        if code and not (self.user and custody.is_code_of(self.user, code)):
            raise forms.ValidationError(_("This is not your archive code, or it has been used."))
        return code


class ResetForm(ReopeningForm):
    def __init__(self, data: Any, *, user: User, asks_for_code: bool) -> None:
        super().__init__(data, user=user)
        self.fields["archive_code"].required = False
        self.fields["archive_code"].help_text = _("Without it you can sign in, but your patients stay sealed.")
        if not asks_for_code:
            del self.fields["archive_code"]


class DeputyForm(forms.Form):
    deputy = forms.ModelChoiceField(User.objects.none(), label=_("Deputy"), required=False, empty_label=_("nobody"))

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data, initial={"deputy": user.deputy_id})
        others = User.objects.filter(is_active=True, is_physician=True).exclude(pk=user.pk)
        self.fields["deputy"].queryset = others.order_by("username")  # type: ignore[attr-defined]


class JoinForm(PasswordForm):
    name = forms.CharField(label=_("Your name, as colleagues will see it"), max_length=100, required=False)
    username = forms.CharField(
        label=_("User name"),
        max_length=60,
        help_text=_("You sign in with this. Letters, digits and . _ - only."),
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    field_order = ["name", "username"]

    def clean_username(self) -> str:
        username = User.normalize_username(self.cleaned_data["username"]).lower()
        User._meta.get_field("username").run_validators(username)
        if User.objects.filter(username=username).exists():
            raise forms.ValidationError(_("This user name is taken."))
        return str(username)


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(
        label=_("Roles"),
        choices=Role.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=format_lazy("{} {}", _WHAT_ROLES_DO, _WITHOUT_A_ROLE),
    )


class InvitationForm(RolesForm):
    name = forms.CharField(label=_("Who it is for"), max_length=100)
    field_order = ["name"]


class PolicyForm(forms.ModelForm):  # type: ignore[type-arg, unused-ignore]
    class Meta:
        model = Policy
        fields = ["require_two_factor", "calculator_needs_sign_in", "idle_minutes"]


class AuditFilter(forms.Form):
    actor = forms.ModelChoiceField(
        User.objects.order_by("username"), label=_("Person"), required=False, empty_label=_("anyone")
    )
    action = forms.ChoiceField(label=_("Event"), choices=[("", _("any")), *Action.choices], required=False)
    since = forms.DateField(label=_("From"), required=False, widget=_DATE)
    until = forms.DateField(label=_("Until"), required=False, widget=_DATE)
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)
