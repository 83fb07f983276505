from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, include, path

from diagnosis.api import errors, views
from diagnosis.api.root import PREFIX, api


def _operation(pattern: URLPattern) -> URLPattern:
    # Ninja keeps an id as text, and the audit log takes only typed ids from a URL.
    route = str(pattern.pattern).replace("<uuidstr:", "<uuid:")
    # Each operation checks its caller's token; a redirect to the sign-in page would be no answer to a program.
    return path(route, login_not_required(errors.refusing_methods(pattern.callback)), name=pattern.name)


_operations = [_operation(each) for each in api.urls[0] if isinstance(each, URLPattern) and each.name != "api-root"]

app_name = "api"
urlpatterns = [
    path("", views.reference, name="home"),
    path("openapi.json", views.openapi, name="openapi"),
    path("tokens/", views.token_list, name="tokens"),
    path("tokens/<uuid:pk>/revoke/", views.revoke, name="revoke"),
    path(PREFIX, include([*_operations, path("<path:rest>", views.unknown, name="unknown")])),
]
