"""The archive's pages. Messages are kept in the session, so none of them names a patient."""

from django.views.decorators.http import require_http_methods

from accounts.roles import Role, role_required

physicians_only = role_required(Role.PHYSICIAN)
form_methods = require_http_methods(["GET", "POST"])
