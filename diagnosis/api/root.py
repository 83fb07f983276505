"""The API put together, and its description in OpenAPI."""

from typing import Any

import pydantic
from django.conf import settings
from django.urls import reverse
from ninja import NinjaAPI

from diagnosis.api import errors
from diagnosis.api.extensions import extensions
from diagnosis.api.operations import advice, examinations
from diagnosis.api.parsing import StrictParser

PREFIX = "v1/"


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        """Generated clients name their methods after this, so it must not follow the module's path."""
        return operation.view_func.__name__


api = Api(
    title="Lexmed",
    version=settings.LEXMED_VERSION,
    description="A second opinion on suspected appendicitis, for research and teaching. Not a medical device.",
    urls_namespace="api",
    parser=StrictParser(),
    # Ninja's own pages need inline styles, which the site's content security policy forbids.
    openapi_url=None,
    docs_url=None,
)
for router in (advice.router, examinations.router, *(extension.router for extension in extensions())):
    api.add_router("", router)
for kind in errors.HANDLED:
    api.add_exception_handler(kind, errors.refuse)  # type: ignore[arg-type]
api.add_exception_handler(pydantic.ValidationError, errors.fail_without_data)  # type: ignore[arg-type]


def description() -> dict[str, Any]:
    schema = api.get_openapi_schema(path_prefix=reverse("api:home") + PREFIX)
    # Ninja knows one media type for a whole API.
    for extension in extensions():
        operation = schema["paths"][reverse(f"api:{extension.url_name}")]["post"]
        for part in (operation["requestBody"], *operation["responses"].values()):
            part["content"] = {extension.media_type: part["content"]["application/json"]}
    return schema
