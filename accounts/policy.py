from django.contrib.auth.decorators import login_not_required

from accounts.roles import View


def open_unless_site_requires_sign_in(view: View) -> View:
    return login_not_required(view)
