from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from knowledge.versions import NothingPublished


class StillBuilding(MiddlewareMixin):
    """Web processes may be up before a worker has built the first version."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, NothingPublished):
            return None
        response = render(request, "503.html", {"message": str(exception)}, status=503)
        response["Retry-After"] = "5"
        return response
