from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery_codes
from allauth.mfa.totp import views as totp
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django.views.generic import RedirectView

from accounts.views import activity, custody, links, people, presence

own = [
    path("", activity.profile, name="profile"),
    path("who/", presence.who, name="who"),
    path("archive-code/", custody.archive_code, name="archive_code"),
    path("deputy/", custody.deputy, name="deputy"),
    path("sealed/", custody.sealed, name="sealed"),
    path("join/<str:token>/", links.join, name="join"),
    path("reset/<str:token>/", links.reset, name="reset"),
    path("people/", people.everyone, name="people"),
    path("people/<int:pk>/", people.person, name="person"),
    path("people/<int:pk>/deactivate/", people.deactivate, name="deactivate"),
    path("people/<int:pk>/reactivate/", people.reactivate, name="reactivate"),
    path("people/<int:pk>/reset/", people.issue_reset, name="issue_reset"),
    path("links/<int:pk>/revoke/", people.revoke, name="revoke"),
    path("policy/", people.policy, name="policy"),
    path("audit/", activity.audit_log, name="audit"),
]

_form = require_http_methods(["GET", "POST"])

# allauth's views are listed one by one, under its names, so that its sign-up and mail pages do not exist here.
urlpatterns = [
    path("", include((own, "accounts"))),
    path("sso/", include("accounts.sso.urls")),
    path("sign-in/", _form(account.login), name="account_login"),
    path("sign-in/code/", _form(mfa.authenticate), name="mfa_authenticate"),
    path("sign-out/", login_not_required(require_POST(account.logout)), name="account_logout"),
    path("inactive/", require_GET(account.account_inactive), name="account_inactive"),
    path("confirm/", _form(account.reauthenticate), name="account_reauthenticate"),
    path("confirm/code/", _form(mfa.reauthenticate), name="mfa_reauthenticate"),
    path("password/", _form(account.password_change), name="account_change_password"),
    path("two-factor/", require_GET(RedirectView.as_view(pattern_name="accounts:profile")), name="mfa_index"),
    path("two-factor/on/", _form(totp.activate_totp), name="mfa_activate_totp"),
    path("two-factor/off/", _form(totp.deactivate_totp), name="mfa_deactivate_totp"),
    path("two-factor/recovery/", require_GET(recovery_codes.view_recovery_codes), name="mfa_view_recovery_codes"),
    path("two-factor/recovery/new/", _form(recovery_codes.generate_recovery_codes), name="mfa_generate_recovery_codes"),
]
